"""Times whole calls from Python beside numpy, PyTorch and CuPy, and checks their results.

python python/benchmark.py --csv benches/results/h200_python.csv
python python/benchmark.py --csv benches/results/h200_python.csv --plot benches/results/h200_python.svg
"""

import argparse
import csv
import importlib
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import manymat.linalg
import manymat.torch

CASES = [
    "py/cuda/eigh/f32/n3/b16",
    "py/cuda/eigh/f32/n3/b1048576",
    "py/cuda/svd/f32/n3/b1048576",
    "py/cuda/inv/f32/n4/b1048576",
    "py/cuda/solve/f32/n6/b262144",
    "py/cuda/cholesky/f32/n32/b16384",
    "py/cuda/eigh/f32/n32/b16384",
    "py/cuda/eigh-and-backward/f32/n3/b1048576",
    "py/cupy/eigh/f32/n3/b1048576",
    "py/cupy/inv/f32/n4/b1048576",
    "py/cupy/eigh/f32/n32/b16384",
    "py/numpy/eigh/f64/n3/b1",
    "py/numpy/eigh/f32/n3/b64",
    "py/numpy/eigh/f32/n3/b1048576",
    "py/numpy/inv/f32/n4/b1048576",
    "py/numpy/cholesky/f32/n32/b65536",
    "py/numpy/eigh/f32/n32/b16384",
]

# cuSOLVER's batched eigh refuses more members than about this, so its users cut their batches.
PIECE = 16384

Call = Callable[[], Any]


def microseconds(call: Call, wait: Call) -> float:
    """The median over about half a second, and over three calls at least."""
    times: list[float] = []
    while len(times) < 4 or sum(times[1:]) < 0.5:
        start = time.perf_counter()
        call()
        wait()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:])


def compute(la: Any, routine: str, a: Any, b: Any) -> list[Any]:
    if routine == "eigh-and-backward":
        a = a.detach().requires_grad_()
        values, vectors = la.eigh(a)
        return [*torch.autograd.grad(values[:, 0].sum() + vectors[:, 0, 0].square().sum(), a)]
    results = la.solve(a, b) if routine == "solve" else getattr(la, routine)(a)
    return list(results) if isinstance(results, tuple) else [results]


def on_host(array: Any) -> Any:
    return array.numpy(force=True) if isinstance(array, torch.Tensor) else getattr(array, "get", lambda: array)()


def check(routine: str, results: list[Any], a: Any, b: Any) -> None:
    """The last members, against PyTorch in double precision, up to signs."""
    expected = compute(torch.linalg, routine, torch.tensor(a[-256:]).double(), torch.tensor(b[-256:]).double())
    for own, other in zip(results, expected, strict=True):
        errors = abs(abs(on_host(own[-256:])) - abs(on_host(other)))
        assert np.isfinite(errors).all() and np.median(errors) < 1e-5 * abs(on_host(other)).max(), routine


def in_pieces(la: Any, routine: str, a: Any, b: Any) -> Call:
    """A peer's call, on as much of the batch at a time as it takes."""
    size = len(a)
    while True:
        try:
            compute(la, routine, a[:size], b[:size])
            return lambda: [compute(la, routine, a[at : at + size], b[at : at + size]) for at in range(0, len(a), size)]
        except RuntimeError:
            if size <= PIECE:
                raise
            size //= 2


def measure(case: str) -> tuple[float, str, float]:
    _, library, routine, dtype, size, batch = case.split("/")
    n, random = int(size[1:]), np.random.default_rng(0)
    x = random.uniform(-1, 1, (int(batch[1:]), n, n)).astype("float" + dtype[1:])
    a, b = x @ x.mT + np.eye(n, dtype=x.dtype) if routine != "svd" else x, x[..., :1].copy()
    ours: Any = manymat.torch if library == "cuda" else manymat.linalg
    wait: Call = torch.cuda.synchronize
    inputs: tuple[Any, Any]
    peers: dict[str, Call]
    if library == "numpy":
        inputs, tensors, wait = (a, b), (torch.from_numpy(a), torch.from_numpy(b)), lambda: None
        peers = {"numpy.linalg": lambda: compute(np.linalg, routine, a, b)}
        peers["torch.linalg on the CPU"] = lambda: compute(torch.linalg, routine, *tensors)
        if torch.cuda.is_available():
            there = tensors[0].cuda()
            on_gpu = in_pieces(torch.linalg, routine, there, there)
            peers["torch.linalg through the GPU"] = lambda: (
                there.copy_(tensors[0]),
                [result.cpu() for piece in on_gpu() for result in piece],
            )
    else:
        module = importlib.import_module("torch" if library == "cuda" else library)
        inputs = (
            (torch.tensor(a).cuda(), torch.tensor(b).cuda())
            if library == "cuda"
            else (module.array(a), module.array(b))
        )
        whole = len(a) <= PIECE
        peer = (
            (lambda: compute(module.linalg, routine, *inputs)) if whole else in_pieces(module.linalg, routine, *inputs)
        )
        peers = {f"{module.__name__}.linalg": peer}
    check(routine, compute(ours, routine, *inputs), a, b)
    time_us = microseconds(lambda: compute(ours, routine, *inputs), wait)
    peer_us, name = min((microseconds(call, wait), name) for name, call in peers.items())
    return time_us, name, peer_us


def plot(table: Path, picture: Path) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    rows = list(csv.DictReader(table.read_text().splitlines()))[::-1]
    figure, axes = pyplot.subplots(figsize=(8, 0.8 + 0.27 * len(rows)), layout="constrained")
    groups = {
        "cuda": "CUDA tensors, beside torch.linalg",
        "cupy": "CuPy's arrays, beside cupy.linalg",
        "numpy": "numpy's arrays, beside the faster\nof numpy and PyTorch",
    }
    for library, label in groups.items():
        own = {
            at: float(row["peer_us"]) / float(row["ours_us"])
            for at, row in enumerate(rows)
            if f"/{library}/" in row["case"]
        }
        bars = axes.barh(list(own), [gain - 1 for gain in own.values()], left=1, label=label)
        axes.bar_label(bars, [f"{gain:,.0f}×" if gain >= 10 else f"{gain:.1f}×" for gain in own.values()], padding=3)
    parts = [row["case"].split("/")[2:] for row in rows]
    names = [
        f"{name.replace('-', ' ')}: {int(batch[1:]):,} of {n[1:]}×{n[1:]}, {dtype}" for name, dtype, n, batch in parts
    ]
    axes.set(yticks=range(len(rows)), yticklabels=names, xscale="log", xlabel="Speed-up of a whole call")
    axes.set_xlim(0.25, 2 * axes.get_xlim()[1])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(picture, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("filter", nargs="?", default="", help="run the cases that contain this")
    parser.add_argument("--csv", type=Path, help="write the times here")
    parser.add_argument("--plot", type=Path, help="time nothing, and draw the times of --csv here")
    arguments = parser.parse_args()
    if arguments.plot:
        return plot(arguments.csv or parser.error("--plot needs --csv"), arguments.plot)
    lines = ["case,ours_us,peer,peer_us,copy_us"]
    for case in CASES:
        if arguments.filter in case and (torch.cuda.is_available() or "/numpy/" in case):
            ours, name, theirs = measure(case)
            print(f"{case:44}{ours:12.1f} µs{theirs / ours:9.2f} times {name}", flush=True)
            lines.append(f"{case},{ours:.1f},{name},{theirs:.1f},")
    if arguments.csv:
        arguments.csv.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
