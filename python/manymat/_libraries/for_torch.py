"""PyTorch's tensors. Each routine is an operator, such as `torch.ops.manymat.eigh`, which takes the routine's words.

The batches of an operator's arguments broadcast. Its results end with the status.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._compile import _disable_dynamo
from torch.autograd import forward_ad

from .._types import NEVER, Array
from .torch_gradients import GRADIENTS
from .torch_gradients.rotations import solve_sylvester
from .torch_shapes import fake_results
from .torch_tensors import TENSORS, Tensors


class Torch(Tensors):
    def run(self, words: str, arrays: Sequence[Array], backend: str, raises: int) -> list[Array]:
        if _is_transformed():
            return _transformable(words, arrays, backend, raises)
        if torch.compiler.is_compiling():
            return _through_operator(words, arrays, backend, raises)
        # An operator costs several launches' worth of time, so it serves only where something watches.
        is_watched = torch._C._len_torch_dispatch_stack() > 0 or torch._C._is_tracing()
        for array in arrays:
            if (
                is_watched
                or type(array) is not Tensor
                or array.is_meta
                or (array.requires_grad and torch.is_grad_enabled())
            ):
                return _through_operator(words, arrays, backend, raises)
        return _compute(list(arrays), words, backend, raises)

    def has_values(self, result: Array) -> bool:
        if torch.compiler.is_compiling() or _is_transformed() or result.is_meta:
            return False
        return not (result.is_cuda and torch.cuda.is_current_stream_capturing())

    def as_pinv_of(self, a: Array, x: Array, backend: str) -> Array:
        return self.run("known_pinv", [a, x.detach()], backend, NEVER)[0]

    def needs_gradient(self, array: Array) -> bool:
        return _is_transformed() or (torch.is_grad_enabled() and array.requires_grad)

    def refuse_gradients(self, function: str, *arrays: Array) -> None:
        if any(self.needs_gradient(array) for array in arrays):
            raise NotImplementedError(f"{function} has no gradient or vmap: detach its arguments")


TORCH = Torch()


def _is_transformed() -> bool:
    return torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0


def _through_operator(words: str, arrays: Sequence[Tensor], backend: str, raises: int) -> list[Tensor]:
    return list(getattr(torch.ops.manymat, words.split(" ")[0])(list(arrays), words, backend, raises))


def _gradients(words: str, backend: str, saved: Sequence[Tensor], count: int, given: Sequence[Tensor]) -> list[Tensor]:
    """Of the `count` inputs, from those of the results. `saved` holds the inputs and then the results."""

    def run(words: str, *arrays: Tensor) -> list[Tensor]:
        return TORCH.run(words, arrays, backend, NEVER)

    inputs = saved[:count]
    found = GRADIENTS[words.split(" ")[0]](run, words, inputs, saved[count:], given)
    return [gradient.sum_to_size(own.shape) for gradient, own in zip(found, inputs, strict=True)]


def _save(ctx: Any, words: str, backend: str, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> None:
    ctx.words, ctx.backend, ctx.count = words, backend, len(inputs)
    ctx.save_for_backward(*inputs, *results)


def _is_number(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


class _Transformable(torch.autograd.Function):
    """An operator as `torch.func` and forward mode take it."""

    @staticmethod
    def forward(words: str, backend: str, raises: int, *arrays: Tensor) -> tuple[Tensor, ...]:
        return tuple(_through_operator(words, arrays, backend, raises))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        _save(ctx, inputs[0], inputs[1], inputs[3:], output)
        ctx.save_for_forward(*inputs[3:], *output)
        ctx.mark_non_differentiable(*(result for result in output if not _is_number(result)))

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *_gradients(ctx.words, ctx.backend, ctx.saved_tensors, ctx.count, given)

    @staticmethod
    def vmap(info: Any, in_dims: Any, words: str, backend: str, raises: int, *arrays: Tensor) -> Any:
        results, axes = _batched(info, [in_dims[3:]], list(arrays), words, backend, raises)
        return tuple(results), tuple(axes)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> tuple[Tensor | None, ...]:
        """The gradients are linear in those of the results, and this is that map's transpose."""
        # The tangents of outer levels stay, and have to be passed on.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [forward_ad.unpack_dual(tensor).primal for tensor in ctx.saved_tensors]
            results = saved[ctx.count :]
            zeros = [torch.zeros_like(result) for result in results if _is_number(result)]
            transposed = torch.func.vjp(partial(_gradients, ctx.words, ctx.backend, saved, ctx.count), zeros)[1]
            return *transposed(list(tangents[3:]))[0], *[None] * (len(results) - len(zeros))


# The compiler would trace the forward pass alone, so it leaves a transform to run as it is.
@_disable_dynamo
def _transformable(words: str, arrays: Sequence[Tensor], backend: str, raises: int) -> list[Tensor]:
    return list(_Transformable.apply(words, backend, raises, *arrays))  # type: ignore[no-untyped-call]


def _batched(info: Any, in_dims: Any, arrays: list[Tensor], words: str, backend: str, raises: int) -> Any:
    """The axis of `vmap` becomes the first of the batch."""
    moved = [
        array[None] if axis is None else array.movedim(axis, 0) for array, axis in zip(arrays, in_dims[0], strict=True)
    ]
    rank = max(array.ndim for array in moved)
    moved = [array[(slice(None), *[None] * (rank - array.ndim))] for array in moved]
    results = TORCH.run(words, moved, backend, raises)
    return results, [0] * len(results)


def _compute(arrays: list[Tensor], words: str, backend: str, raises: int) -> list[Tensor]:
    if words not in ("known_pinv", "sylvester"):
        return TENSORS.run(words, arrays, backend, raises)
    # These two are no routines of the registry, and exist for their gradients. The first passes on its second argument.
    if words == "known_pinv":
        x = TENSORS.copy(arrays[1])
    else:
        x = solve_sylvester(lambda words, *inputs: TENSORS.run(words, inputs, backend, NEVER), *arrays)
    return [x, x.new_zeros(x.shape[:-2], dtype=torch.int32)]


def _fake(arrays: list[Tensor], words: str, backend: str, raises: int) -> list[Tensor]:
    return fake_results(words, arrays)


def _setup_context(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    _save(ctx, inputs[1], inputs[2], inputs[0], output)


def _backward(ctx: Any, given: list[Tensor]) -> tuple[list[Tensor], None, None, None]:
    return _gradients(ctx.words, ctx.backend, ctx.saved_tensors, ctx.count, given), None, None, None


def _register(name: str) -> None:
    operator = torch.library.custom_op(f"manymat::{name}", _compute, mutates_args=())
    operator.register_fake(_fake)
    operator.register_autograd(_backward, setup_context=_setup_context)
    operator.register_vmap(_batched)


for _name in GRADIENTS:
    _register(_name)
