"""Sets up a transformers model so that each document of a packed row attends only to itself.

A forward hook on the encoder finds the documents from `position_ids`, and passes them to a custom
attention function. Before the first batch on each device and in each precision, `proof` checks that
the documents are really isolated.
"""

import dataclasses
import inspect
from typing import Any

import transformers

from tf_bertprep._base.messages import warn
from tf_bertprep.torch import documents, proof
from tf_bertprep.torch.documents import MAX_MASKED_WIDTH, Heads, PackedDocuments
from tf_bertprep.torch.tensors import Tensor, torch

_IMPLEMENTATION = "tf_bertprep_packed"
_KEYWORD = "packed_documents"

Inputs = dict[str, Any]


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    if (found := options.pop(_KEYWORD, None)) is None:
        return _ORDINARY(module, query, key, value, mask, **options)  # type: ignore[no-any-return]
    scale, window = options.get("scaling"), options.get("sliding_window")
    heads = Heads(query, key, value, scale, options.get("dropout", 0.0), window)
    return found.attend(heads).contiguous(), None


# Registered on import, so that a model that is unpickled in another process finds its attention.
_ORDINARY = transformers.AttentionInterface()["sdpa"]
transformers.AttentionInterface.register(_IMPLEMENTATION, _attention)
transformers.AttentionMaskInterface.register(
    _IMPLEMENTATION, transformers.AttentionMaskInterface()["sdpa"]
)


@dataclasses.dataclass(frozen=True)
class _Route:
    """How document boundaries are passed to a model's attention layers."""

    # Whether the custom attention function is used. If not, an additive mask is passed, for models
    # that do not support `AttentionInterface`.
    by_function: bool = True
    fuses: bool = False

    def inputs(self, is_first: Tensor, dtype: "torch.dtype", is_masked: bool) -> Inputs:
        found = PackedDocuments.of(is_first, is_masked=is_masked, fuses=self.fuses)
        if self.by_function:
            # A four-dimensional placeholder stops transformers from building a mask of its own.
            return {"attention_mask": torch.ones_like(is_first)[:, None, None], _KEYWORD: found}
        hidden = torch.tensor(torch.finfo(dtype).min, dtype=dtype, device=is_first.device)
        return {"attention_mask": ~found.square_mask() * hidden}


class _PackingHook:
    def __init__(self, name: str, first_position: int, length: int, is_flat: bool) -> None:
        self.name, self.first_position, self.length = name, first_position, length
        self.has_wide_rows = is_flat or length > MAX_MASKED_WIDTH
        # The verified route for each `_setting`: device, precision and attention implementation.
        self.routes: dict[tuple[Any, ...], _Route] = {}

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __call__(self, encoder: Any, values: tuple[Any, ...], inputs: Inputs) -> Any:
        named = dict(zip(_parameter_names(encoder), values, strict=False)) | inputs
        is_first = self._first_tokens(_positions_by_row(named), named.get("attention_mask"))
        if is_first is None:
            return None
        weight = encoder.get_input_embeddings().weight
        if _setting(encoder) not in self.routes:
            route = self._proved_route(encoder)
            self.routes[_setting(encoder)] = route
        route, is_masked = self.routes[_setting(encoder)], is_first.shape[1] <= MAX_MASKED_WIDTH
        return (), named | route.inputs(is_first, weight.dtype, is_masked)

    def _first_tokens(self, positions: Tensor | None, mask: Any) -> Tensor | None:
        """Marks the first token of each document and of the padding, or returns None if the
        positions are not those of packed rows.
        """
        if positions is None or positions.ndim != 2:
            return None
        if mask is None:
            mask = torch.ones_like(positions)
        elif not torch.is_tensor(mask) or mask.shape != positions.shape:
            return None
        is_token = mask != 0
        begins = is_token & (positions == self.first_position)
        goes_on = is_token[:, :-1] & (begins[:, 1:] | (positions.diff() == 1))
        if not (begins[:, 0].all() & (goes_on | ~is_token[:, 1:]).all()):
            return None
        return begins | is_token.diff(prepend=is_token[:, :1])

    def _proved_route(self, encoder: Any) -> _Route:
        config, weight = encoder.config, encoder.get_input_embeddings().weight
        own, config._attn_implementation = config._attn_implementation, _IMPLEMENTATION
        if fault := self._fault(encoder, _Route()):
            config._attn_implementation = own
            if self.has_wide_rows or self._fault(encoder, _Route(by_function=False)):
                raise self.refusal(fault)
            return _Route(by_function=False)
        if not documents.may_fuse(weight):
            return _Route()
        if fault := proof.fault_of_kernel(weight) or self._fault(encoder, _Route(fuses=True)):
            warn(f"Packed rows use slower attention, since under PyTorch's varlen_attn {fault}.")
        return _Route(fuses=not fault)

    def _fault(self, encoder: Any, route: _Route) -> str | None:
        dtype = encoder.get_input_embeddings().weight.dtype
        also_grouped = self.has_wide_rows and route == _Route()
        for is_masked in (True, False) if also_grouped else (True,):

            def set_apart(is_first: Tensor, is_masked: bool = is_masked) -> Inputs:
                return route.inputs(is_first, dtype, is_masked)

            if fault := proof.fault_of_model(encoder, set_apart, self.first_position, self.length):
                return fault
        return None

    def refusal(self, fault: str) -> ValueError:
        return ValueError(
            f"{self.name} cannot take strategy='packed': on a row of two documents, {fault}. Use "
            "strategy='doc_sentences', whose rows have one document each."
        )


def keep_documents_apart(model: Any, first_position: int, length: int, is_flat: bool) -> None:
    """Hooks a `PreTrainedModel` for packed rows of `length` tokens. If its documents cannot be
    isolated, this raises and leaves the model unchanged.
    """
    encoder, name = model.base_model, type(model).__name__
    hook = _PackingHook(name, first_position, length, is_flat)
    earlier = _hooks(encoder)
    if earlier:
        # Another dataset has hooked this model, so the hook must allow the row widths of both.
        [hook] = earlier
        if hook.first_position != first_position:
            raise hook.refusal(f"positions begin at {hook.first_position}, not {first_position}")
        hook.length = max(hook.length, length)
        hook.has_wide_rows |= is_flat or length > MAX_MASKED_WIDTH
        hook.routes.clear()
    handle = None if earlier else encoder.register_forward_pre_hook(hook, with_kwargs=True)
    weight = encoder.get_input_embeddings().weight
    # The weights are not loaded or are sharded away, so the check waits for the first batch.
    if weight.is_meta or not weight.numel():
        return
    try:
        if "position_ids" in _parameter_names(model):
            positions = torch.arange(2, device=weight.device)[None] + first_position
            with proof.evaluating(model):
                model.forward(input_ids=torch.zeros_like(positions), position_ids=positions)
        if not hook.routes:
            raise hook.refusal("it gives no position_ids to its encoder")
    except BaseException:
        if handle:
            handle.remove()
        raise


def is_set_up(model: Any) -> bool:
    return any(map(_hooks, model.modules()))


def _positions_by_row(inputs: Inputs) -> Tensor | None:
    """Returns `position_ids` with a row for each example. Models broadcast a single row of them."""
    positions, tokens = inputs.get("position_ids"), inputs.get("input_ids")
    tokens = inputs.get("inputs_embeds") if tokens is None else tokens
    if positions is None or tokens is None or positions.ndim != 2 or len(positions) != 1:
        return positions
    return positions.expand(len(tokens), -1)


def _hooks(module: Any) -> list[_PackingHook]:
    return [each for each in module._forward_pre_hooks.values() if isinstance(each, _PackingHook)]


def _setting(encoder: Any) -> tuple[Any, ...]:
    """Returns everything that decides which kernels a forward pass runs, as a cache key."""
    weight = encoder.get_input_embeddings().weight
    precision = weight.dtype, documents.compute_dtype(weight)
    return weight.device, *precision, encoder.config._attn_implementation


def _parameter_names(module: Any) -> list[str]:
    return list(inspect.signature(type(module).forward).parameters)[1:]
