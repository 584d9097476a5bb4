"""Checks on the model's own device that a packed document gets the same hidden states as alone.

Each check returns None, or a clause for an error message that says what is wrong.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from tf_bertprep.torch import documents
from tf_bertprep.torch.documents import Heads, PackedDocuments
from tf_bertprep.torch.tensors import Tensor, torch

_MIN_ROW = 48
# The most that a document's states may change with its neighbour's tokens. Its own arithmetic is
# the same, so this holds in any precision.
_MAX_LEAK = 1e-4


@contextlib.contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Turns off dropout and gradients temporarily, without disturbing a training step in
    progress.
    """
    modes = {module: module.training for module in model.modules()}
    try:
        with torch.no_grad():
            model.eval()
            yield
    finally:
        for module, is_training in modes.items():
            module.training = is_training
        # Autocast has cached copies of the weights without gradients, which training must not
        # reuse.
        torch.clear_autocast_cache()


def fault_of_model(
    encoder: Any, set_apart: Callable[[Tensor], dict[str, Any]], first_position: int, length: int
) -> str | None:
    """Checks that two documents in one row are isolated. `set_apart` maps the mask of first tokens
    to the extra model inputs that should isolate them.
    """
    weight, config = encoder.get_input_embeddings().weight, encoder.config
    # Long enough for the second document to exceed the sliding window, if the row length allows.
    length = min(length, _MIN_ROW + 3 * (getattr(config, "sliding_window", None) or 0))
    cut = max(1, length // 4)
    columns = torch.arange(length, device=weight.device)[None]
    is_second = columns >= cut
    positions = columns - cut * is_second + first_position
    ids, others = _random_ids(config, length).to(weight.device)

    def packed(row: Tensor) -> Tensor:
        apart = set_apart(positions == first_position)
        return encoder.forward(input_ids=row, position_ids=positions, **apart)[0][0]

    with evaluating(encoder):
        try:
            states = packed(ids)
            beside_others = [packed(ids.where(own, others)) for own in (~is_second, is_second)]
            alone = [encoder.forward(input_ids=each)[0][0] for each in ids.tensor_split([cut], 1)]
            leaks = _errors(torch.cat([beside_others[0][:cut], beside_others[1][cut:]]), states)
            errors = _errors(states, torch.cat(alone))
        except torch.OutOfMemoryError:
            raise
        except Exception as error:
            return _failure(error)
    if not leaks.max() <= _MAX_LEAK:
        return "one document's states depend on the other's tokens"
    # The median is compared, since in half precision a few tokens of a deep model are far off.
    if not (worst := max(each.median() for each in errors.tensor_split([cut]))) <= _tolerance(
        weight
    ):
        return (
            f"a document's states differ by {worst:.2%} from its states alone, with positions "
            f"from first_position={first_position}"
        )
    return None


def fault_of_kernel(weight: Tensor) -> str | None:
    """Compares the fused kernel's outputs and gradients with masked attention in float32.

    Checking the model is not enough: an untrained one attends almost uniformly, so rounding in half
    precision could hide a wrong window.
    """
    generator, dtype = torch.Generator().manual_seed(0), documents.compute_dtype(weight)
    is_first = torch.arange(_MIN_ROW, device=weight.device)[None] % 37 == 0
    values = torch.randn(4, 1, 2, _MIN_ROW, 64, generator=generator, device="cpu").to(dtype)

    def results(fuses: bool, window: int | None) -> Tensor:
        query, key, value, slope = values.to(weight.device, dtype if fuses else torch.float32)
        inputs = [each.clone().requires_grad_() for each in (query, key, value)]
        found = PackedDocuments.of(is_first, is_masked=True, fuses=fuses)
        output = found.attend(Heads(inputs[0], inputs[1], inputs[2], 0.2, window=window))
        output = output.transpose(1, 2)
        return torch.stack([output, *torch.autograd.grad(output, inputs, slope)]).flatten(1)

    with torch.inference_mode(False), torch.enable_grad():
        for window in (None, 4):
            with torch.autocast(weight.device.type, enabled=False):
                try:
                    worst = _errors(results(True, window), results(False, window)).max()
                except Exception as error:
                    return _failure(error)
            if not worst <= _tolerance(weight):
                return f"the results differ by {worst:.2%} from those under a mask"
    return None


def _random_ids(config: Any, length: int) -> Tensor:
    """Returns two random rows of ids. They avoid the padding id, from which some models derive
    positions.
    """
    generator = torch.Generator().manual_seed(0)
    ids = torch.randint(config.vocab_size - 1, (2, 1, length), generator=generator, device="cpu")
    return ids + (ids >= (getattr(config, "pad_token_id", None) or 0))


def _errors(found: Tensor, expected: Tensor) -> Tensor:
    """Returns the relative L2 error of each vector along the last axis."""
    found, expected = found.detach().cpu().double(), expected.detach().cpu().double()
    return (found - expected).norm(dim=-1) / expected.norm(dim=-1).clamp(min=1e-30)


def _tolerance(weight: Tensor) -> float:
    """Returns the relative error to allow: about the square root of a matrix product's rounding
    error.

    That error is measured, since the dtype does not show whether TF32 is in use.
    """
    matrix = torch.randn(64, 64, generator=torch.Generator().manual_seed(0), device="cpu")
    rounded = matrix.to(weight.device, weight.dtype)
    error = _errors(rounded @ rounded, matrix.double() @ matrix.double()).mean()
    return 2 * math.sqrt(max(float(error), 1e-7))


def _failure(error: Exception) -> str:
    return f"it fails with {type(error).__name__}: {str(error).partition(chr(10))[0].rstrip('.')}"
