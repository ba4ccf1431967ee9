"""Trains a network to tell how a set of points has been rotated, with an SVD as its last layer.

The network gives nine numbers, and the SVD projects them to the nearest rotation. It starts at the identity, whose
three singular values are equal. The gradient of torch.linalg.svd is NaN there, and that of manymat.torch.svd is right.

It needs PyTorch, and uses CUDA if there is a GPU.
"""

import torch
from torch import Tensor, nn

import manymat.torch as mt

POINTS, BATCH, STEPS = 12, 128, 150


def nearest_rotation(matrices: Tensor) -> Tensor:
    """U·Vh, with the last singular vector reversed where that would be a reflection."""
    u, _, vh = mt.svd(matrices)
    sign = mt.det((u @ vh).detach()).sign()
    signs = torch.stack([torch.ones_like(sign), torch.ones_like(sign), sign], dim=-1)
    rotations: Tensor = (u * signs[..., None, :]) @ vh
    return rotations


class RotationNetwork(nn.Module):
    """From sets of points (batch, points, 3) to rotations (batch, 3, 3)."""

    def __init__(self, points: int, width: int = 64) -> None:
        super().__init__()
        head = nn.Linear(width, 9)
        with torch.no_grad():
            head.weight.zero_()
            head.bias.copy_(torch.eye(3).flatten())
        self.layers = nn.Sequential(nn.Flatten(), nn.Linear(3 * points, width), nn.GELU(), head)

    def forward(self, points: Tensor) -> Tensor:
        return nearest_rotation(self.layers(points).unflatten(-1, (3, 3)))


def sample(shape: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Noisy copies of a shape (points, 3) in uniformly random orientations, and their rotations."""
    rotations = nearest_rotation(torch.randn(count, 3, 3, device=shape.device))
    points = shape @ rotations.mT
    return points + 0.02 * torch.randn_like(points), rotations


def degrees_between(first: Tensor, second: Tensor) -> Tensor:
    cosines = ((first * second).sum((-2, -1)) - 1) / 2
    return cosines.clamp(-1, 1).acos().rad2deg()


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    shape = torch.randn(POINTS, 3, device=device)
    network = RotationNetwork(POINTS).to(device)
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-2)

    losses = []
    for step in range(STEPS + 1):
        points, truth = sample(shape, BATCH)
        predicted = network(points)
        loss = (predicted - truth).square().sum((-2, -1)).mean()
        optimizer.zero_grad()
        loss.backward()
        assert all(weights.grad is not None and weights.grad.isfinite().all() for weights in network.parameters())
        optimizer.step()
        losses.append(loss.item())
        if step % 30 == 0:
            error = degrees_between(predicted.detach(), truth).mean()
            print(f"step {step:3} on {device}: loss {losses[-1]:.4f}, mean error {error:.1f} degrees")
    assert losses[-1] < losses[0] / 20


if __name__ == "__main__":
    main()
