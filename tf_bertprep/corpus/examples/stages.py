"""The three steps that take a group of blocks to model inputs."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Array, ModelInputs
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.records import Skipped
from tf_bertprep.vocab import Vocab

Outputs = dict[str, NDArray[Any]]  # Rows, under the core's names.


class Spares(NamedTuple):
    """The corpus's first two documents: random partners for a group that holds only one."""

    ids: NDArray[np.int32] = np.zeros(0, np.int32)
    sentence_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    document_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    second_start: tuple[int, int] = (0, 0)  # A file, and an offset in it.


@dataclasses.dataclass
class Skips:
    """What `on_bad="skip"` has dropped."""

    count: int = 0
    first: str = ""

    def add(self, group: Group, check: _core.TextCheck) -> None:
        """Takes a group, and the check that its text has been through."""
        broken = [text for run in group for text in run.texts if isinstance(text, Skipped)]
        self.count += len(broken) + check.skipped_count
        if not self.first:
            self.first = (
                broken[0].message() if broken else check.first_skipped.decode(errors="replace")
            )

    def warn(self) -> None:
        if self.count:
            warn(
                f"Skipped {self.count:,} broken record(s) or run(s) of bad bytes. "
                f"The first was {self.first}"
            )


@dataclasses.dataclass(frozen=True)
class Examples:
    """A group's examples in their final order, with the seed and epoch of their masks."""

    ids: NDArray[np.int32]
    segment_splits: NDArray[np.int64]
    is_random_next: NDArray[np.bool_]  # Empty unless they are pairs.
    kept_count: int  # How many of the documents' ids they keep.
    count: int
    seed: int
    epoch: int


class Stages:
    def __init__(self, vocab: Vocab, options: Options) -> None:
        self.vocab = vocab
        self.options = options
        self.recipe = options.recipe(vocab)
        self._packing = options.packing()
        self._reading = _core.ReadOptions(
            options.documents,
            split_text=options.splits_sentences(of_records=False),
            split_records=options.splits_sentences(of_records=True),
            skip_line_tails=options.skips_line_tails,
            split=options.validation_split(),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Stages, (self.vocab, self.options)

    def read(self, group: Group, skips: Skips | None = None) -> _core.Documents:
        check = self.options.text_check()
        documents = _core.Documents(self.vocab._compiled, group, self._reading, check)
        if skips is not None and self.options.on_bad == "skip":
            skips.add(group, check)
        return documents

    def pack(self, documents: _core.Documents, spares: Spares, key: Sequence[int]) -> Examples:
        """`key` begins with the seed and the epoch."""
        packed = documents.pack(
            self._packing, self.vocab.sep_id, self.options.shuffle, key, *spares
        )
        count = (len(packed["segment_splits"]) - 1) // self._packing.segment_count
        return Examples(**packed, count=count, seed=key[0], epoch=key[1])

    def pad_and_mask(self, examples: Examples, begin: int, end: int) -> Outputs:
        """The masks are those of `bert_pretrain_preprocess`."""
        dtype, segment_count = self.recipe.layout.dtype, self._packing.segment_count
        run = _core.pad_and_mask_int32 if dtype == "int32" else _core.pad_and_mask_int64
        outputs = run(
            self.vocab._compiled,
            examples.ids,
            examples.segment_splits[begin * segment_count : end * segment_count + 1],
            segment_count,
            self.options.max_seq_length,
            self.recipe.native_masking,
            examples.seed,
            examples.epoch,
        )
        if segment_count == 2:
            outputs["is_random_next"] = examples.is_random_next[begin:end].astype(dtype)
        return outputs

    def arrange(self, outputs: Mapping[str, Array]) -> ModelInputs:
        layout, label = self.recipe.layout, outputs.get("is_random_next")
        return layout.arrange(outputs, {} if label is None else {layout.pair_label_key: label})
