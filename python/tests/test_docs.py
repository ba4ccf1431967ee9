"""The examples of the docstrings, the README, the manual and python/examples."""

import doctest
import importlib
import inspect
import re
import runpy
from pathlib import Path

import pytest

import manymat.linalg as la

ROOT = Path(__file__).parents[2]
TOPICS = {getattr(la, name).__module__ for name in la.__all__ if inspect.isfunction(getattr(la, name))}


@pytest.mark.parametrize(
    "name", ["", "._kabsch_segments", "._segments", "._sparse", ".linalg.status", ".torch", *sorted(TOPICS)]
)
def test_docstrings(name):
    found = doctest.testmod(importlib.import_module("manymat" + name.removeprefix("manymat")))
    assert found.attempted and not found.failed


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_pages(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("name", ["normals.py", "train_rotations.py"])
def test_examples(name, monkeypatch, capsys):
    """Each asserts its own results."""
    monkeypatch.setattr("sys.argv", [name])
    runpy.run_path(str(ROOT / "python/examples" / name), run_name="__main__")
    assert capsys.readouterr().out
