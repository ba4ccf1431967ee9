"""manymat.torch beside torch.linalg, on a GPU if there is one."""

import numpy as np
import pytest
import torch
from references import check_all, well_conditioned
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import manymat.linalg
import manymat.torch as mt

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def draw(*shape, dtype=torch.float64):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, dtype=dtype, generator=generator).to(DEVICE)


def definite(a):
    return a @ a.mH + torch.eye(a.shape[-1], device=a.device)


def eigh(la, a):
    values, vectors = la.eigh(a + a.mH)
    return values, vectors.abs()


def svd(la, a):
    u, s, vh = la.svd(a, full_matrices=False)
    return u.abs(), s, vh.abs(), u @ vh


def qr(la, a):
    q, r = la.qr(a)
    phases = r.diagonal(0, -2, -1).sgn()
    return q * phases[..., None, :], r * phases.conj()[..., None]


def lstsq(la, a, b):
    # On a GPU PyTorch's takes no wide matrices.
    return mt.lstsq(a, b).solution if la is mt else la.pinv(a) @ b


def eig(la, a):
    values, vectors = la.eig(a)
    order = (values.real + values.imag / 100).argsort(-1)
    largest = vectors.take_along_dim(vectors.abs().argmax(-2, keepdim=True), -2)
    # manymat's largest entries are real already, and its gradient has to keep them so.
    vectors = vectors * (largest.real.sign() if la is mt else largest.sgn().conj())
    return values.take_along_dim(order, -1), vectors.take_along_dim(order[..., None, :], -1)


def eigh_generalized(la, a, b):
    if la is mt:
        values, vectors = mt.eigh(a + a.mH, b=definite(b))
        return values, vectors.abs(), mt.eigvalsh(a + a.mH, "U", b=definite(b))
    inverse = la.inv(la.cholesky(definite(b)))
    values, vectors = la.eigh(inverse @ (a + a.mH) @ inverse.mH)
    return values, (inverse.mH @ vectors).abs(), values


def polar(la, a):
    if la is mt:
        return *mt.polar(a), mt.polar(a, "left").P
    u, _, vh = la.svd(a, full_matrices=False)
    return u @ vh, (u @ vh).mH @ a, a @ (u @ vh).mH


def nearest_rotation(la, a):
    if la is mt:
        return mt.polar(a.real, proper=True).U
    u, _, vh = la.svd(a.real)
    return u @ vh + (la.det(u @ vh).detach() - 1)[..., None, None] * u[..., -1:] @ vh[..., -1:, :]


def kabsch(la, source, target, weights=None):
    source, target, weights = source.real, target.real, None if weights is None else weights.abs()
    if la is mt:
        return tuple(mt.kabsch(source, target, weights))
    weights = torch.ones_like(source[..., :1]) if weights is None else weights[..., None]
    start, end = ((weights * own).sum(-2, True) / weights.sum(-2, True) for own in (source, target))
    rotation = nearest_rotation(la, (weights * (target - end)).mT @ (source - start))
    return rotation, (end - start @ rotation.mT)[..., 0, :]


def spectral(ours, scalar):
    def function(la, a):
        if la is mt:
            return ours(definite(a) / 4)
        values, vectors = la.eigh(definite(a) / 4)
        return vectors * scalar(values)[..., None, :] @ vectors.mH

    return function


def cond(la, a):
    # PyTorch's own has no gradient under torch.func.
    return mt.cond(a, 1) if la is mt else la.matrix_norm(a, 1) * la.matrix_norm(la.inv(a), 1)


def tridiagonal(la, lower, diagonal, upper, b):
    if la is mt:
        return mt.solve_tridiagonal(lower, diagonal + 3, upper, b)
    return la.solve(lower.diag_embed(-1) + (diagonal + 3).diag_embed() + upper.diag_embed(1), b)


def qr_pivoted(la, a):
    q, r, order = mt.qr(a if la is mt else a.detach(), pivoting=True)
    if la is mt:
        return q.abs(), r.real.abs(), mt.qr(a, "r", pivoting=True).R.real.diagonal(0, -2, -1).abs()
    q, r = la.qr(a.take_along_dim(order[..., None, :], -1))
    return q.abs(), r.real.abs(), r.real.diagonal(0, -2, -1).abs()


SQUARE, TALL, WIDE = (2, 3, 3), (2, 3, 2), (2, 2, 3)

# Functions of a library and of matrices of these shapes, whose results do not depend on a choice of signs.
CASES = {
    "cholesky": (lambda la, a: la.cholesky(definite(a)), SQUARE),
    "cholesky upper": (lambda la, a: la.cholesky(definite(a), upper=True), SQUARE),
    "det": (lambda la, a: la.det(a), SQUARE),
    "slogdet": (lambda la, a: tuple(la.slogdet(a)), SQUARE),
    "inv": (lambda la, a: la.inv(a), SQUARE),
    "eigh": (eigh, SQUARE),
    "eigvalsh": (lambda la, a: la.eigvalsh(a + a.mH, "U"), SQUARE),
    "svd": (svd, SQUARE),
    "svd tall": (svd, TALL),
    "svd wide": (svd, WIDE),
    "svdvals": (lambda la, a: la.svdvals(a), TALL),
    "qr tall": (qr, TALL),
    "qr wide": (qr, WIDE),
    "pinv tall": (lambda la, a: la.pinv(a), TALL),
    "pinv wide": (lambda la, a: la.pinv(a), WIDE),
    "pinv hermitian": (lambda la, a: la.pinv(a + a.mH, hermitian=True), SQUARE),
    "solve": (lambda la, a, b: la.solve(a, b), SQUARE, TALL),
    "solve shared": (lambda la, a, b: la.solve(a, b), (3, 3), TALL),
    "solve vectors": (lambda la, a, b: la.solve(a, b), SQUARE, (2, 3)),
    "solve right": (lambda la, a, b: la.solve(a, b, left=False), SQUARE, (2, 3, 3)),
    "triangular": (lambda la, a, b: la.solve_triangular(definite(a), b, upper=True), SQUARE, TALL),
    "unit": (lambda la, a, b: la.solve_triangular(a, b, upper=True, left=False, unitriangular=True), SQUARE, WIDE),
    "lstsq tall": (lstsq, TALL, (2, 3, 1)),
    "lstsq wide": (lstsq, WIDE, (2, 2, 1)),
    "solve broadcast": (lambda la, a, b: la.solve(a, b), (2, 3, 4, 4), (2, 1, 4, 5)),
    "matmul broadcast": (lambda la, a, b: la.matmul(a, b), (2, 1, 3, 3), (3, 3, 2)),
    "eig": (eig, SQUARE),
    "eigvals": (lambda la, a: la.eigvals(a).exp().sum(-1), SQUARE),
    "eigh generalized": (eigh_generalized, SQUARE, (3, 3)),
    "polar tall and wide": (polar, TALL),
    "polar proper": (nearest_rotation, (4, 3, 3)),
    "kabsch": (kabsch, (2, 4, 2), (4, 2)),
    "kabsch weighted": (kabsch, (5, 3), (2, 5, 3), (3, 1, 5)),
    "matrix_exp": (lambda la, a: la.matrix_exp(a), SQUARE),
    "matrix_exp hermitian": (spectral(lambda a: mt.matrix_exp(a, hermitian=True), torch.exp), SQUARE),
    "sqrtm": (spectral(mt.sqrtm, torch.sqrt), SQUARE),
    "logm": (spectral(mt.logm, torch.log), SQUARE),
    "power": (spectral(lambda a: mt.fractional_matrix_power(a, 1.7), lambda x: x**1.7), SQUARE),
    "tridiagonal": (tridiagonal, (2,), (2, 3), (1, 2), TALL),
    "qr pivoted": (qr_pivoted, WIDE),
    "matrix_power": (lambda la, a: tuple(la.matrix_power(a, n) for n in (0, 1, -3)), SQUARE),
    "norms": (lambda la, a: (la.cond(a), la.matrix_norm(a, "nuc"), la.norm(a, -2, (0, 2))), SQUARE),
    "cond": (cond, SQUARE),
    "tensors": (lambda la, a, b: (la.tensorinv(a, 1), la.tensorsolve(a, b, (1, 2))), (4, 2, 2), (4,)),
    "multi_dot": (lambda la, a, b: la.multi_dot([b, a, a.mT]), (3, 2), (3,)),
}


def case(name, dtype=torch.float64):
    function, *shapes = CASES[name]
    return function, [draw(*shape, dtype=dtype).requires_grad_() for shape in shapes]


def loss(function, la):
    def total(*inputs):
        results = function(la, *inputs)
        return sum(result.real.sin().sum() for result in (results if isinstance(results, tuple) else [results]))

    return total


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_results_and_derivatives_of_two_orders(name, dtype):
    function, inputs = case(name, dtype)
    assert_close(function(mt, *inputs), function(torch.linalg, *inputs))
    torch.manual_seed(0)
    options = {"fast_mode": True, "check_batched_grad": False}
    assert gradcheck(lambda *inputs: function(mt, *inputs), inputs, check_forward_ad=True, **options)
    assert gradgradcheck(lambda *inputs: function(mt, *inputs), inputs, **options)


@pytest.mark.parametrize("name", CASES)
def test_vmap_of_gradients(name):
    function, (first, *rest) = case(name)
    many = torch.stack([first.detach() + 0.1 * step for step in range(3)], 1)
    found = torch.vmap(torch.func.grad(loss(function, mt)), (1, *[None] * len(rest)))(many, *rest)
    expected = [torch.func.grad(loss(function, torch.linalg))(one, *rest) for one in many.unbind(1)]
    assert_close(found, torch.stack(expected))


@pytest.mark.parametrize("name", ["eigh", "det", "solve", "svdvals", "qr tall", "pinv hermitian"])
@pytest.mark.parametrize("inner", [torch.func.jacrev, torch.func.jacfwd])
def test_hessians(name, inner):
    function, inputs = case(name)
    expected = torch.func.jacrev(torch.func.jacrev(loss(function, torch.linalg)))(*inputs)
    assert_close(torch.func.jacfwd(inner(loss(function, mt)))(*inputs), expected)


@pytest.mark.parametrize(
    ("words", "shapes"),
    [
        ("cholesky", [SQUARE]),
        ("det", [SQUARE]),
        ("eigh", [SQUARE]),
        ("eigh upper=true values_only=true", [SQUARE]),
        ("inv", [(3, 3)]),
        ("known_pinv", [TALL, WIDE]),
        ("lstsq", [TALL, SQUARE]),
        ("matmul transpose_a=conjugate", [TALL, (3, 4)]),
        ("pinv", [WIDE]),
        ("qr mode=reduced", [TALL]),
        ("qr mode=r", [TALL]),
        ("qr mode=complete", [WIDE]),
        ("solve", [(3, 3), TALL]),
        ("solve_triangular upper=true", [SQUARE, TALL]),
        ("svd", [WIDE]),
        ("svd values_only=true", [TALL]),
    ],
)
def test_operators(words, shapes):
    inputs = [draw(*shape, dtype=torch.complex128) for shape in shapes]
    inputs[0] = definite(inputs[0]) if words == "cholesky" else inputs[0]
    operator = getattr(torch.ops.manymat, words.split()[0]).default
    found = torch.library.opcheck(operator, ([own.requires_grad_() for own in inputs], words, "auto", 0))
    assert set(found.values()) == {"SUCCESS"}


@pytest.mark.parametrize(
    ("words", "shapes"),
    [
        ("eig", [SQUARE]),
        ("eig values_only=true", [SQUARE]),
        ("eigh_generalized", [(2, 1, 3, 3), SQUARE]),
        ("eigh_generalized values_only=true", [(3, 3), SQUARE]),
        ("expm", [SQUARE]),
        ("expm_hermitian", [SQUARE]),
        ("kabsch", [TALL, TALL]),
        ("kabsch", [(3, 2), (4, 1, 3, 2), (2, 3, 1)]),
        ("logm", [SQUARE]),
        ("matmul", [(2, 3, 4, 4), (2, 1, 4, 5)]),
        ("polar", [WIDE]),
        ("powm exponent=0.3", [SQUARE]),
        ("qr_pivoted mode=complete", [TALL]),
        ("qr_pivoted mode=r", [TALL]),
        ("qr_pivoted mode=reduced", [WIDE]),
        ("qr_raw", [WIDE]),
        ("schur", [SQUARE]),
        ("solve_tridiagonal", [(2, 1), (4, 1, 3, 1), (2, 1), TALL]),
        ("sqrtm", [SQUARE]),
        ("sylvester", [(3, 3), SQUARE]),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.complex128])
def test_results_without_values_are_like_those_with(words, shapes, dtype):
    inputs = [draw(*shape, dtype=dtype.to_real() if words == "kabsch" else dtype) for shape in shapes]
    inputs[-1] = definite(inputs[-1]) if words.startswith("eigh") else inputs[-1]
    operator = getattr(torch.ops.manymat, words.split()[0])
    real, fake = (operator([own.to(device) for own in inputs], words, "auto", 0) for device in (DEVICE, "meta"))
    assert [(own.dtype, own.shape, own.stride()) for own in fake] == [
        (own.dtype, own.shape, own.stride()) for own in real
    ]


def test_compiled_whole_with_any_batch():
    def step(la, a):
        return loss(eigh, la)(a) + loss(svd, la)(a) + la.solve(definite(a), a).sum()

    compiled = torch.compile(
        step, fullgraph=True, dynamic=True, backend="inductor" if DEVICE == "cuda" else "aot_eager"
    )
    for batch in (4, 6):
        a = draw(batch, 3, 3).requires_grad_()
        assert_close(torch.autograd.grad(compiled(mt, a), a), torch.autograd.grad(step(torch.linalg, a), a))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("values", [(1, 1, 1), (2, 2, 5), (0, 0, 3), (0, 0, 0)])
def test_gradients_at_repeated_values(dtype, values):
    turn, weights = torch.linalg.qr(draw(8, 3, 3)).Q, draw(8, 3, 3).flip(0)
    exact = (turn * turn.new_tensor(values) @ turn.mT).requires_grad_()
    a = exact.detach().to(dtype).requires_grad_()

    def gradient(result, of):
        return torch.autograd.grad((result * weights).sum(), of)[0].double()

    w, v = mt.eigh(a)
    tolerances = {"rtol": 0, "atol": 1000 * torch.finfo(dtype).eps}
    assert_close(gradient(w.square().sum(), a), 2 * weights.sum() * exact.detach(), **tolerances)
    if values[1] != values[2]:
        # The projection on the repeated value's space is linear in A, up to the change of the values.
        w, v = mt.eigh(a)
        last = turn[..., 2:] @ turn[..., 2:].mT
        rest, symmetric = torch.eye(3, device=DEVICE) - last, (weights + weights.mT) / 2
        expected = (last @ symmetric @ rest + rest @ symmetric @ last) / (values[1] - values[2])
        assert_close(gradient(v[..., :2] @ v[..., :2].mT, a), expected, **tolerances)
    u, s, vh = mt.svd(a)
    found = gradient(u @ vh, a)
    assert found.isfinite().all()
    if min(values) > 0:
        polar = exact
        for _ in range(12):
            polar = (polar + torch.linalg.inv(polar).mT) / 2
        assert_close(found, gradient(polar, exact), **tolerances)


def test_the_gradient_of_a_singular_determinant():
    a = torch.tensor([[1.0, 2], [2, 4]], device=DEVICE, requires_grad=True)
    assert_close(torch.autograd.grad(mt.det(a), a)[0], a.new_tensor([[4, -2], [-2, 1]]))


def logarithm(la, a):
    w, v = la.eigh(a)
    return v * w.log() @ v.mT


@pytest.mark.parametrize(
    ("function", "diagonal"),
    [
        (lambda la, a: la.slogdet(a).logabsdet, [100.0] * 20),
        (lambda la, a: la.pinv(a, atol=1e-6)[0, 1], [1.0, 1.0]),
        (lambda la, a: la.pinv(a, hermitian=True)[0, 1], [1.0, 1.0, 0.0]),
        (lambda la, a: logarithm(la, a)[0, 1], [1e-6, 2e-6, 1.0]),
        (lambda la, a: torch.autograd.grad(la.det(a), a, create_graph=True)[0][0, 1], [1.0, 0.0]),
    ],
)
def test_gradients_near_the_limits_of_single_precision(function, diagonal):
    a = torch.tensor(diagonal, device=DEVICE).diag().requires_grad_()
    found, expected = (torch.autograd.grad(function(la, a), a)[0] for la in (mt, torch.linalg))
    assert_close(found, expected, rtol=1e-5, atol=1e-6)


def test_autocast_and_compiled_transforms():
    a = 2 * torch.eye(2, device=DEVICE)
    with torch.autocast(DEVICE):
        assert_close(mt.inv(a @ a), a / 8)
    assert_close(torch.compile(torch.func.grad(lambda a: mt.eigvalsh(a).sum()), backend="aot_eager")(a), a / 2)
    for la in (mt, manymat.linalg):
        assert_close(torch.compile(la.lstsq, fullgraph=True, backend="eager")(a, a)[0], a / 2)


def test_errors_are_pytorchs_and_ex_gives_a_status():
    a = torch.tensor([[[1.0]], [[0.0]]], device=DEVICE)
    for function in (mt.inv, mt.cholesky, torch.vmap(mt.inv)):
        with pytest.raises(torch.linalg.LinAlgError, match=r"matrix \[1\]"):
            function(a)
    assert mt.inv_ex(a).info.tolist() == mt.cholesky_ex(a).info.tolist() == mt.solve_ex(a, a).info.tolist() == [0, 1]
    with pytest.raises(TypeError, match="bfloat16"):
        mt.inv(a.bfloat16())
    with pytest.raises(TypeError, match="PyTorch, not ndarray"):
        mt.inv(np.eye(2))


def test_numpys_names_take_tensors(random):
    a, tall, b = (random(5, *shape, dtype="complex64") for shape in [(2, 2), (3, 2), (2, 2)])
    tensors = [torch.from_numpy(np.conj(own)).to(DEVICE).conj() for own in (well_conditioned(a), tall, b)]
    check_all(manymat.linalg, *tensors, host=lambda tensor: tensor.numpy(force=True))


def test_tensors_with_no_data():
    assert mt.svd(torch.empty(5, 4, 2, device="meta")).U.shape == (5, 4, 4)
    assert manymat.linalg.lstsq(torch.empty(3, 2, device="meta"), np.ones(3))[1].shape == (1,)


@pytest.mark.parametrize("driver", [None, "gels"])
def test_residuals_come_as_in_pytorch(driver):
    a, b = draw(2, 5, 2), draw(2, 5, 1)
    assert_close(mt.lstsq(a, b, driver=driver).residuals, torch.linalg.lstsq(a, b, driver=driver).residuals)


def test_numpys_arrays_of_any_strides_go_beside_tensors():
    assert manymat.linalg.solve(torch.eye(1), np.ones((1, 1, 1))[::-1]).tolist() == [[[1]]]
