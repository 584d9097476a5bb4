"""Checks a transformers model against a dataset's options, and prepares it for the batches."""

import inspect
import sys
from collections.abc import Mapping
from typing import Any

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import ModelInputs
from tf_bertprep.corpus.examples import Maker
from tf_bertprep.corpus.options import Options
from tf_bertprep.torch.tensors import torch
from tf_bertprep.vocab import Vocab

_MAX_SPARE_EMBEDDINGS = 1024  # Some checkpoints round their size up, or reserve ids.
_PAIR_LABEL = "next_sentence_label"
_PAIR_STRATEGIES = {_PAIR_LABEL: "next_sentence", "sentence_order_label": "sentence_order"}


def require_model(model: Any, options: Options) -> None:
    """Refuses packed rows for transformers without `model`, since its attention must be set up for
    them, and refuses `model` with any other layout.
    """
    is_for_transformers = options.layout.startswith("huggingface")
    if model is None and is_for_transformers and options.strategy == "packed":
        raise ValueError(
            "strategy='packed' needs model=, so that its attention can be set up to keep the "
            "documents apart. For a model of your own, pass layout='tf' and use its document_ids."
        )
    if model is not None and not is_for_transformers:
        raise ValueError(
            f"model= is for the layouts of transformers, not layout={options.layout!r}; drop one."
        )


def fit(model: Any, maker: Maker) -> dict[str, str]:
    """Checks the rows against the model, and sets it up for packed rows.

    Returns a map from the batch's keys to the model's names for them, where those differ.
    """
    if model is None:
        return {}
    model, options = _unwrapped(model), maker.options
    _check_sizes(model, maker.vocab, options.max_seq_length)
    if model.config.name_or_path:
        _check_is_checkpoints_vocab(model.config, maker.vocab)
    names = _label_names(model, options.strategy)
    if options.strategy == "packed":
        from tf_bertprep.torch.attention import keep_documents_apart

        is_flat = options.layout == "huggingface_flat"
        keep_documents_apart(model, maker.first_position or 0, options.max_seq_length, is_flat)
    return names


def follow(model: Any, maker: Maker) -> None:
    """Sets up `Trainer`'s current model for packed rows, since `model_init` may have created it
    after the dataset.
    """
    if maker.options.strategy == "packed" and maker.options.layout.startswith("huggingface"):
        from tf_bertprep.torch.attention import is_set_up

        if not is_set_up(model):
            fit(model, maker)


def renamed(batch: ModelInputs, names: Mapping[str, str]) -> ModelInputs:
    return {names.get(key, key): value for key, value in batch.items()} if names else batch


def _unwrapped(model: Any) -> Any:
    """Returns the one `PreTrainedModel` inside a wrapper such as DDP, `torch.compile` or a
    `LightningModule`.
    """
    transformers, found = sys.modules.get("transformers"), []
    waiting = [model] if transformers and isinstance(model, torch.nn.Module) else []
    while transformers and waiting:
        if isinstance(module := waiting.pop(), transformers.PreTrainedModel):
            found.append(module)
        else:
            waiting.extend(module.children())
    if len(found) != 1:
        name = type(model).__name__ if callable(model) else arguments.describe(model)
        raise TypeError(
            f"model={name} holds {len(found)} models of transformers; pass one, such as "
            "AutoModelForMaskedLM gives. For a model of your own, pass layout='tf' instead."
        )
    return found[0]


def _check_sizes(model: Any, vocab: Vocab, length: int) -> None:
    name, config = type(model).__name__, model.config
    if len(vocab) > config.vocab_size:
        raise ValueError(
            f"The vocabulary has {len(vocab)} tokens, and {name} has {config.vocab_size}; pass "
            f"the model's own, or call model.resize_token_embeddings({len(vocab)})."
        )
    positions = getattr(config, "max_position_embeddings", None) or length
    for path, module in model.named_modules():
        # RoBERTa-style models number positions from the padding index plus one, so fewer are
        # usable.
        if path.endswith("position_embeddings") and getattr(module, "padding_idx", None):
            positions = module.num_embeddings - module.padding_idx - 1
    if length > positions:
        raise ValueError(
            f"max_seq_length={length} is more than the {positions} positions of {name}; use "
            f"{positions} or less, or a model with a larger max_position_embeddings."
        )


def _check_is_checkpoints_vocab(config: Any, vocab: Vocab) -> None:
    """Refuses another model's vocabulary that is small enough to pass the check of sizes.

    Any special id is accepted, since some published configs give the id of `<s>` for padding.
    """
    checkpoint, pad_id = config.name_or_path, getattr(config, "pad_token_id", None)
    special_ids = {vocab.pad_id, *vocab.description.table.special_ids.values()}
    if pad_id is not None and pad_id not in special_ids:
        raise ValueError(
            f"{checkpoint} pads with the id {pad_id}, which is not a special token of this "
            "vocabulary or token store; tokenize with the model's own vocabulary. To train it "
            f"with another, load it with pad_token_id={vocab.pad_id}."
        )
    if config.vocab_size - len(vocab) >= _MAX_SPARE_EMBEDDINGS:
        raise ValueError(
            f"{checkpoint} has {config.vocab_size} tokens, and this vocabulary or token store only "
            f"{len(vocab)}; tokenize with the model's own vocabulary. To train it with another, "
            f"call model.resize_token_embeddings({len(vocab)})."
        )


def _label_names(model: Any, strategy: str) -> dict[str, str]:
    name, parameters = type(model).__name__, inspect.signature(type(model).forward).parameters
    own = next((key for key in _PAIR_STRATEGIES if key in parameters), None)
    has_pairs = strategy in _PAIR_STRATEGIES.values()
    if own and not has_pairs:
        raise ValueError(
            f"{name} has no loss without {own}, which strategy={strategy!r} does not give; use "
            f"strategy={_PAIR_STRATEGIES[own]!r}, or AutoModelForMaskedLM."
        )
    if has_pairs and not own:
        warn(
            f"{name} has no head for the label of strategy={strategy!r}, and learns only from the "
            "masks; use AutoModelForPreTraining, or a strategy without pairs."
        )
    return {_PAIR_LABEL: own} if own else {}
