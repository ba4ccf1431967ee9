"""The gradients of general eigenproblems, rotations and functions of matrices, where they are hard to get right."""

import pytest
import torch
from test_torch import DEVICE, definite, draw
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import manymat.linalg as la
import manymat.torch as mt

FAST = {"fast_mode": True, "check_batched_grad": False}


def gradient(result, of):
    return torch.autograd.grad(result, of)[0]


def test_known_gradients_at_equal_values():
    a = (2 * torch.eye(2, device=DEVICE)).requires_grad_()
    assert_close(gradient(mt.polar(a).U[0, 1], a), a.new_tensor([[0, 0.25], [-0.25, 0]]))
    a = (4 * torch.eye(2, device=DEVICE)).requires_grad_()
    assert_close(gradient(mt.sqrtm(a).sum(), a), torch.full_like(a, 0.25))


# Each function of Hermitian matrices, and that of numbers.
SPECTRAL = {
    "exp": (lambda a: mt.matrix_exp(a, hermitian=True), torch.exp),
    "general exp": (lambda a: mt.matrix_exp((a + a.mT) / 2), torch.exp),
    "sqrt": (mt.sqrtm, torch.sqrt),
    "log": (mt.logm, torch.log),
    "power": (lambda a: mt.fractional_matrix_power(a, -0.3), lambda x: x**-0.3),
}


@pytest.mark.parametrize("name", SPECTRAL)
@pytest.mark.parametrize("gap", [0, 3e-7, 1e-4, 0.1])
def test_gradients_in_single_precision_at_close_values(name, gap):
    function, scalar = SPECTRAL[name]
    turn, weights = torch.linalg.qr(draw(8, 3, 3)).Q, draw(8, 3, 3).flip(0)
    values = turn.new_tensor([2, 2 + gap, 0.5])
    # A step along the imaginary axis parts equal values without cancellation.
    rows = values[:, None] + 1e-20j
    slopes = ((scalar(rows) - scalar(values)) / (rows - values)).real
    slopes = torch.where(values[:, None] == values, scalar(rows).imag / 1e-20, slopes)
    expected = turn @ (slopes * (turn.mT @ (weights + weights.mT) @ turn) / 2) @ turn.mT
    a = (turn * values @ turn.mT).float().requires_grad_()
    found = gradient((function(a) * weights).sum(), a).double()
    assert_close(found, expected, rtol=0, atol=100 * torch.finfo(a.dtype).eps * float(expected.abs().max()))


@pytest.mark.parametrize(
    ("exponent", "values"), [(2, [-1, 1, 0]), (3, [-2, -2, 0]), (-1, [-1, 1, 3]), (1, [0, 0, 1]), (0, [0, 1, 2])]
)
def test_gradients_of_whole_powers_at_any_signs(exponent, values):
    a, weights = torch.tensor(values, device=DEVICE).double().diag().requires_grad_(), definite(draw(3, 3))
    found, expected = (
        gradient((power(a, exponent) * weights).sum(), a)
        for power in (mt.fractional_matrix_power, torch.linalg.matrix_power)
    )
    assert_close(found, expected)


def test_a_negative_power_has_a_finite_gradient_at_distant_eigenvalues():
    a = torch.tensor([1e10, 1e-10], device=DEVICE).diag().requires_grad_()
    expected = torch.tensor([[-2e-30, -1e10], [-1e10, -2e30]], device=DEVICE)
    assert_close(gradient(mt.fractional_matrix_power(a, -2).sum(), a), expected, rtol=1e-5, atol=0)


def test_points_of_no_weight_have_no_gradient():
    points = draw(4, 3).requires_grad_()
    rotation, shift = mt.kabsch(points, points.flip(0), torch.zeros_like(points[:, 0]))
    assert_close(gradient(rotation.sum() + shift.sum(), points), torch.zeros_like(points))


@pytest.mark.parametrize("root", [mt.sqrtm, lambda a: mt.fractional_matrix_power(a, 0.5)])
def test_a_root_has_a_gradient_at_a_constant_rank(root):
    b = torch.tensor([[2.0], [0], [0]], device=DEVICE, requires_grad=True)
    assert_close(gradient(root(b @ b.mT).sum(), b), gradient((b @ b.mT / b.norm()).sum(), b))


@pytest.mark.parametrize(
    ("function", "diagonal"),
    [
        (lambda a: tuple(mt.polar(a)), [2, 2, 2]),
        (lambda a: tuple(mt.polar(a, proper=True)), [2, 2, -1]),
        (lambda a: tuple(mt.polar(a, proper=True)), [2, 2, 0]),
        (lambda a: tuple(mt.kabsch(torch.eye(3).to(a), a)), [1, 1, 1]),
        (lambda a: mt.sqrtm(a + a.mT), [2, 2, 2]),
        (mt.matrix_exp, [0, 0, 0]),
    ],
)
def test_two_orders_at_repeated_values(function, diagonal):
    a = torch.tensor(diagonal, device=DEVICE).double().diag().requires_grad_()
    torch.manual_seed(0)
    assert gradcheck(function, a, **FAST)
    assert gradgradcheck(function, a, **FAST)


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_the_gradient_of_an_exponential_is_linear_over_the_whole_range(size):
    a = draw(2, 3, 3).float().requires_grad_()
    assert_close(gradient(mt.matrix_exp(a).sum() * size, a) / size, gradient(torch.linalg.matrix_exp(a).sum(), a))


def test_equal_eigenvalues_of_a_general_matrix_have_a_gradient():
    a = (3 * torch.eye(3, device=DEVICE)).requires_grad_()
    assert_close(gradient(mt.eigvals(a).square().sum().real, a), 2 * a.detach())


@pytest.mark.parametrize("function", [mt.schur, lambda a: la.qr(a, "raw")])
def test_a_missing_gradient_is_an_error(function):
    with pytest.raises(NotImplementedError, match="has no gradient"):
        function(draw(3, 3).requires_grad_())[0].sum().backward()


@pytest.mark.parametrize("function", [mt.matrix_exp, mt.sqrtm, mt.logm, mt.eigvals, mt.cond, lambda a: mt.polar(a).P])
def test_gradients_of_empty_matrices(function):
    a = draw(2, 0, 0).requires_grad_()
    assert gradient(function(a).abs().sum(), a).shape == a.shape


@pytest.mark.parametrize("options", [{}, {"atol": 0.0}, {"atol": 1e-30}, {"tol": 0.0}, {"atol": 0.1, "rtol": 0.6}])
def test_ranks_have_pytorchs_cutoffs(options):
    a = torch.tensor([1, 0.5, 1e-20, 0], device=DEVICE).diag()
    assert_close(mt.matrix_rank(a, **options), torch.linalg.matrix_rank(a, **options))


def test_a_norm_has_a_gradient_at_zero():
    a = torch.zeros(2, 2, device=DEVICE, requires_grad=True)
    assert_close(gradient(mt.matrix_norm(a) + la.vector_norm(a), a), torch.zeros_like(a))


def test_compiled_whole():
    def step(a):
        square = definite(a)
        parts = [mt.eigvals(a).abs(), mt.polar(a).U, mt.logm(square), mt.matrix_power(a, 3), mt.cond(a)]
        parts += [mt.norm(a, 1, (1, 2)), mt.matrix_rank(a), mt.fractional_matrix_power(square, 0.25)]
        return sum(part.sum() for part in parts)

    a = draw(4, 3, 3).requires_grad_()
    compiled = torch.compile(step, fullgraph=True, backend="aot_eager")
    assert_close(gradient(compiled(a), a), gradient(step(a), a))
