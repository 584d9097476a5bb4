"""A data collator that pads and masks examples that are already tokenized."""

import dataclasses
import hashlib
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf_bertprep import numpy
from tf_bertprep._base import arguments
from tf_bertprep._base.types import ModelInputs, RowsLike, Unpack
from tf_bertprep._rows import layouts, padding
from tf_bertprep._rows.masking import Masking, MaskingKeywords
from tf_bertprep.torch import callers, tensors
from tf_bertprep.torch.tensors import torch
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab, json_formats

_GUIDES = ("word_ids", "special_tokens_mask")
_SLOTS, _PROBES, _COUNT_BITS = 2**20, 16, 22


class _SavedTokenizer(NamedTuple):
    vocab: Vocab

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Saves the vocabulary. If it specifies no maximum sequence length (Google's BERT releases
        specify none), the length is taken from the model's config.json in `folder`.
        """
        description, config = self.vocab.description, os.path.join(folder, "config.json")
        if description.spec.max_seq_length is None and os.path.exists(config):
            positions = json_formats.read_object(config).get("max_position_embeddings")
            length = positions and positions - description.first_position
            spec = dataclasses.replace(description.spec, max_seq_length=length)
            description = description.with_spec(spec)
        Vocab.of_description(description).save(folder)


def tokenizer_to_save(vocab: Vocab) -> _SavedTokenizer | None:
    """Returns a value for a collator's `tokenizer` attribute, which `Trainer` saves with each
    checkpoint, or None if the vocabulary has only ids.
    """
    return _SavedTokenizer(vocab) if vocab.model.has_tokens else None


class _TrainerEpoch(callers.Observer):
    """Numbers the epochs from `Trainer`'s progress, which, unlike a count of calls, survives a
    resume.
    """

    number = 0

    def _observe(self) -> None:
        if (trainer := callers.trainer()) is None:
            self.number = 0
        # A resumed epoch then repeats its first rows, so the step is used, to give them new masks.
        elif trainer.args.ignore_data_skip:
            self.number = trainer.state.global_step
        else:
            self.number = int(trainer.state.epoch or 0)


class MaskingCollator:
    """Pads and masks a list of examples, in place of `DataCollatorForLanguageModeling`.

    An example is a row of ids that includes its special tokens, or a dict with `input_ids`. Its
    `word_ids` and `special_tokens_mask`, if any, guide the masking. Those two and `offset_mapping`
    are left out of the batch.

    Args:
        vocab: A `Vocab`, which may be from `Vocab.of_ids`, a path or a list of tokens.
        pad_to_multiple_of: Rounds up the width, which is otherwise that of the longest row.
        seed: Makes a run repeatable, across a resume too. Each batch still has new masks.
        **options: The masking options of `tf_bertprep.mask`.

    >>> collator = MaskingCollator(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"])
    >>> collator([[2, 5, 3]])["labels"].tolist()
    [[-100, 5, -100]]
    """

    @Masking.keywords()
    def __init__(
        self,
        vocab: VocabLike,
        *,
        pad_to_multiple_of: int | None = None,
        seed: int | None = None,
        **options: Unpack[MaskingKeywords],
    ) -> None:
        self._vocab, self._masking = as_vocab(vocab), Masking(**options)
        self._masking.for_core(self._vocab, layouts.of_rows("huggingface"), 1)
        self._masking.rate_at()
        self.tokenizer, self._pass = tokenizer_to_save(self._vocab), _TrainerEpoch()
        multiple = 1 if pad_to_multiple_of is None else pad_to_multiple_of
        self._multiple = arguments.in_range("pad_to_multiple_of", multiple, 1, 2**20)
        self._seed = None if seed is None else arguments.integer("seed", seed)
        # A hash table that counts how often each batch has been seen. It is in shared memory, or
        # each epoch's new workers would repeat the previous epoch's masks.
        self._seen = torch.zeros(1 if seed is None else _SLOTS, dtype=torch.int64).share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._seen.share_memory_()

    def __call__(self, examples: Sequence[RowsLike]) -> ModelInputs:
        records = [each if isinstance(each, Mapping) else {"input_ids": each} for each in examples]
        if not records or any("input_ids" not in each for each in records):
            raise ValueError("A batch needs examples, each a row of ids or a dict with input_ids.")
        columns = {key: [each[key] for each in records] for key in records[0]}
        columns.pop("offset_mapping", None)
        lengths = [len(row) for row in columns["input_ids"]]
        width = max(1, -(-max(lengths) // self._multiple)) * self._multiple
        rows = {key: self._column(key, values, lengths, width) for key, values in columns.items()}
        if np.array_equal(rows.get("labels", ()), rows["input_ids"]):
            # Labels that merely copy the ids, as recipes for causal models add, are replaced.
            del rows["labels"]

        epoch = 0 if self._seed is None else self._key_of(rows["input_ids"])
        batch = numpy.mask(self._vocab, rows, seed=self._seed, epoch=epoch, **vars(self._masking))
        return tensors.as_tensors({key: batch[key] for key in batch if key not in _GUIDES})

    def _key_of(self, ids: Any) -> int:
        """Returns the key that seeds a batch's masks: a hash of its ids and epoch, plus the number
        of times that it has been seen.
        """
        self._pass.refresh()
        hashed = ids.tobytes() + (b"%d" % self._pass.number if self._pass.number else b"")
        key = int.from_bytes(hashlib.sha256(hashed).digest()[:5], "little") << _COUNT_BITS
        seen, first = self._seen.numpy(), (key >> _COUNT_BITS) % (_SLOTS - _PROBES)
        for slot in range(first, first + _PROBES):
            if seen[slot] == 0 or seen[slot] >> _COUNT_BITS == key >> _COUNT_BITS:
                seen[slot] = (seen[slot] or key) + 1
                return int(seen[slot])
        return key

    def _column(self, key: str, values: list[Any], lengths: list[int], width: int) -> Any:
        """Pads a column that has a value for each token, and stacks any other."""
        if isinstance(values[0], str | bytes):
            raise TypeError(f"The examples have text under {key!r}; remove that column.")
        if not hasattr(values[0], "__len__") or getattr(values[0], "ndim", 1) != 1:
            return np.array(values)
        if list(map(len, values)) != lengths:
            return np.array(values)
        fills = {"input_ids": self._vocab.pad_id, "labels": self._vocab.pad_id, "word_ids": -1}
        return padding.padded(key, values, fills.get(key, 0), width)
