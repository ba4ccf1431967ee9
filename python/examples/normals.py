"""The normals of a point cloud, from the covariance of each point's nearest neighbours.

    python normals.py                          # a noisy torus, checked against its true normals
    python normals.py cloud.xyz -o normals.xyz # your own points, one `x y z` a line

It needs scipy.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

import manymat
import manymat.linalg as la

Floats = NDArray[np.float64]


def estimate_normals(points: Floats, neighbours: int) -> tuple[Floats, Floats]:
    """Unit normals (N, 3), of either sign, and the surface variation (N): 0 on a plane, and at most 1/3."""
    _, nearest = KDTree(points).query(points, k=neighbours, workers=-1)
    # The neighbours are read through their indices, so no (N, neighbours, 3) array is made.
    covariances = manymat.covariance(points, length=neighbours, indices=np.ravel(nearest)).matrices
    variances, axes = la.eigh(covariances)
    # A neighbourhood spreads least along its normal, and the eigenvalues ascend.
    return axes[..., 0], variances[:, 0] / np.maximum(variances.sum(1), np.finfo(np.float64).tiny)


def noisy_torus(count: int, tube_radius: float = 0.4, noise: float = 0.002) -> tuple[Floats, Floats]:
    """Points near a torus around the unit circle, and its normals there."""
    random = np.random.default_rng(0)
    around, across = random.uniform(0, 2 * np.pi, (2, count))
    centres = np.stack([np.cos(around), np.sin(around), np.zeros(count)], axis=1)
    normals = np.cos(across)[:, None] * centres + np.sin(across)[:, None] * [0, 0, 1]
    return centres + tube_radius * normals + random.normal(0, noise, (count, 3)), normals


def main() -> None:
    parser = argparse.ArgumentParser(description="Estimate the normals of a point cloud.")
    parser.add_argument("points", nargs="?", type=Path, help="a text file whose first three columns are x, y and z")
    parser.add_argument("-k", "--neighbours", type=int, default=24, help="how many points make a neighbourhood")
    parser.add_argument("-o", "--output", type=Path, help="a text file for each point and its normal")
    arguments = parser.parse_args()

    truth = None
    if arguments.points is None:
        points, truth = noisy_torus(30_000)
    else:
        try:
            points = np.loadtxt(arguments.points, usecols=(0, 1, 2), ndmin=2, encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            parser.error(f"cannot read {arguments.points}: {error}")
        if not np.isfinite(points).all():
            parser.error(f"{arguments.points} holds a NaN or an infinity")
    if not 3 <= arguments.neighbours <= len(points):
        parser.error(f"--neighbours must be from 3 to the number of points, which is {len(points)}")

    normals, variation = estimate_normals(points, arguments.neighbours)
    print(f"{len(points):,} normals; median surface variation {np.median(variation):.4f}")
    if arguments.output is not None:
        np.savetxt(arguments.output, np.hstack([points, normals]), fmt="%.12g")
    if truth is not None:
        errors = np.degrees(np.arccos(np.minimum(abs(np.vecdot(normals, truth)), 1)))
        print(f"degrees from the true normals: median {np.median(errors):.2f}, worst {errors.max():.2f}")
        assert np.median(errors) < 3 and errors.max() < 20


if __name__ == "__main__":
    main()
