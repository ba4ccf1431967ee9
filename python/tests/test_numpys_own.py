"""Runs numpy's test_linalg.py, where it is installed, with manymat's functions in the place of numpy's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import manymat.linalg as la


def test_no_name_is_missing():
    assert set(np.linalg.__all__) <= set(la.__all__)


def test_numpys_tests_pass(tmp_path):
    tests = Path(np.linalg.__file__).parent / "tests" / "test_linalg.py"
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-m", "pytest", "-q", "-rsx", "-p", "numpys_own", "-p", "no:cacheprovider", tests]
    variables = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    run = subprocess.run(command, cwd=tmp_path, env=variables | {"PYTHONPATH": paths}, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
