"""Corpora that are no files: columns of tables, and texts that can be iterated again."""

import copy
import hashlib
import itertools
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tf_bertprep._base.types import Unchecked
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import decks, groups, records
from tf_bertprep.corpus.read.groups import Blocks, Group

_NAME = "The dataset"
_SAMPLED_ROWS = 256
# These two fix seeded results: a group of an iterable ends after a whole lot.
LOT_DOCUMENTS = 16
GROUP_LOTS = 256


def _blocks(numbered: Iterable[tuple[int, bytes]]) -> Blocks:
    columns = list(zip(*numbered, strict=True)) or [(), ()]
    return Blocks(0, _NAME.encode(), True, *columns)


def _texts(values: Iterable[object], first: int, options: Options) -> Iterator[tuple[int, bytes]]:
    return records.texts_of(values, first, f"{_NAME}, document", options)


def _digest(values: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(values)).encode()).hexdigest()[:16]


class ColumnCorpus:
    """Texts that can be sliced: of pandas, Arrow, `datasets`, NumPy or a tuple."""

    name = _NAME.lower()

    def __init__(self, column: Unchecked, inner_field: str | None = None) -> None:
        """With an `inner_field`, the values are records."""
        self._column = column
        self._inner_field = inner_field
        step = max(1, len(column) // _SAMPLED_ROWS)
        self.sample = [self.values(row, row + 1)[0] for row in range(0, len(column), step)]

    def __len__(self) -> int:
        return len(self._column)

    def values(self, begin: int, end: int) -> list[Any]:
        rows = (
            self._column.iloc[begin:end]
            if hasattr(self._column, "iloc")
            else self._column[begin:end]
        )
        to_list = getattr(rows, "to_pylist", None) or getattr(rows, "tolist", None)
        values = to_list() if to_list else list(rows)
        return [{self._inner_field: v} for v in values] if self._inner_field else values

    def readers(self, options: Options) -> list["_Rows"]:
        return [_Rows(self, options)]

    def fingerprint(self) -> str:
        return _digest([len(self), *self.sample])


class _Rows:
    """A unit holds runs of rows from all over a column, each of about a block's size."""

    def __init__(self, corpus: ColumnCorpus, options: Options) -> None:
        self._corpus, self._options = corpus, options
        sizes = [len(str(value)) + 64 for value in corpus.sample] or [1]
        row_bytes = sum(sizes) // len(sizes)
        self._deck = decks.Deck(
            [len(corpus)],
            block_size=max(
                1, decks.block_bytes(row_bytes * len(corpus), options.part) // row_bytes
            ),
            hand_size=groups.GROUP_BLOCKS,
            part=options.part,
            shuffle=options.shuffle,
        )
        self.unit_count = self._deck.hand_count

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[Group]:
        yield [
            _blocks(_texts(self._corpus.values(begin, end), begin + 1, self._options))
            for _, begin, end in self._deck.deal(unit, key)
        ]


class IterableCorpus:
    """Texts or records that come in their own order."""

    name = _NAME.lower()

    def __init__(self, documents: Iterable[object]) -> None:
        self.documents = documents
        # The first look is kept for the first pass, in case the documents come only once.
        self._first_look: Iterator[object] | None = itertools.tee(self._read(), 1)[0]
        self._process = os.getpid()
        self.is_surveyed = False
        self.sample = list(itertools.islice(self.read(), LOT_DOCUMENTS))
        self._look_again()

    def _look_again(self) -> None:
        """Drops the first look if it is needless, since an open iterator can be disturbed."""
        second = self._read()
        if _digest(probe := list(itertools.islice(second, 1))) == _digest(self.sample[:1]):
            self._first_look = None
        elif probe:  # Shuffled documents bring it again. Those that come only once do not.
            self._first_look = itertools.tee(_ending_with(probe[0], self.read(), second), 1)[0]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_first_look": None}

    def _read(self) -> Iterator[object]:
        return iter(self.documents)

    def read(self) -> Iterator[object]:
        if self._first_look is not None and self._process == os.getpid():
            look = copy.copy(self._first_look)
            self._first_look = None if self.is_surveyed else self._first_look
            return look
        documents = self._read()
        if not (first := list(itertools.islice(documents, 1))) and self.sample:
            raise ValueError(
                f"{_NAME} gave its documents once, and gives none for another pass; pass one that "
                "starts afresh each time, such as a function that makes a new generator."
            )
        return itertools.chain(first, documents)

    def parts_of(self, texts: Sequence[bytes], count: int) -> Iterable[int]:
        """By text and not by place, since each rank may see the documents in its own order."""
        return (zlib.crc32(text) % count for text in texts)

    def check_order_repeats(self) -> None:
        if _digest(itertools.islice(self._read(), LOT_DOCUMENTS)) != _digest(self.sample):
            raise ValueError(
                f"{_NAME} gives a worker other documents than it gave at first, so they cannot be "
                "divided; pass one that neither shuffles nor divides itself, or use no workers."
            )

    def readers(self, options: Options) -> list["_Documents"]:
        return [_Documents(self, options)]

    def fingerprint(self) -> str:
        return _digest(self.sample)


def _ending_with(
    probe: object, documents: Iterator[object], _kept_open: object
) -> Iterator[object]:
    has_come = False
    for document in documents:
        has_come = has_come or str(document) == str(probe)
        yield document
    if not has_come:
        yield probe


class TensorFlowCorpus(IterableCorpus):
    """A `tf.data.Dataset` of strings or rows of ids, so TensorFlow has been imported."""

    documents: Any

    def __init__(self, documents: Any) -> None:
        spec = documents.element_spec
        is_tensor = type(spec).__name__ == "TensorSpec"
        self.holds_text = is_tensor and spec.dtype.name == "string"
        if not self.holds_text and not (is_tensor and spec.dtype.is_integer and spec.shape.rank):
            raise TypeError(
                f"corpus is a dataset of {spec}; map it to one string a document, or to "
                "one row of ids."
            )
        for _ in range((spec.shape.rank or 0) - (0 if self.holds_text else 1)):
            documents = documents.unbatch()
        super().__init__(documents)

    def _look_again(self) -> None:
        """It cannot: a second iterator would read ahead, and advance a seeded shuffle."""

    def _read(self) -> Iterator[object]:
        if not self.holds_text:
            return (ids for ids in self.documents.as_numpy_iterator())
        lots = self.documents.batch(GROUP_LOTS).as_numpy_iterator()
        return itertools.chain.from_iterable(lots)

    def fingerprint(self) -> str:
        """A shuffled dataset begins with other documents each time, and is still the same."""
        return _digest([int(self.documents.cardinality())])

    def parts_of(self, texts: Sequence[bytes], count: int) -> Iterable[int]:
        import tensorflow as tf

        return list(tf.strings.to_hash_bucket_fast(list(map(bytes, texts)), count).numpy())


class _Documents:
    """The whole iterable is one unit."""

    unit_count = 1

    def __init__(self, corpus: IterableCorpus, options: Options) -> None:
        self._corpus, self._options = corpus, options

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[Group]:
        numbered = _texts(self._corpus.read(), 1, self._options)
        group: list[tuple[int, bytes]] = []
        size = 0
        for lot in groups.batched(self._of_this_part(numbered), LOT_DOCUMENTS):
            group += lot
            size += sum(len(text) for _, text in lot)
            if size >= groups.GROUP_BYTES or len(group) == GROUP_LOTS * LOT_DOCUMENTS:
                yield [_blocks(group)]
                group, size = [], 0
        if group:
            yield [_blocks(group)]

    def _of_this_part(self, numbered: Iterator[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        index, count = self._options.part
        if count == 1:
            yield from numbered
        for lot in groups.batched(numbered, GROUP_LOTS):
            parts = self._corpus.parts_of([text for _, text in lot], count)
            yield from itertools.compress(lot, (part == index for part in parts))
