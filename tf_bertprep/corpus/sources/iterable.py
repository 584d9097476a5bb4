"""A corpus that is an iterable of texts or records, such as a streaming dataset."""

import copy
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tf_bertprep import _core
from tf_bertprep.corpus import groups, parts
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.options import Field, Options
from tf_bertprep.corpus.sources.source import DocumentGroup, Pass, RawGroup
from tf_bertprep.corpus.sources.table import NAME, as_blocks, digest, texts_of, unused_options
from tf_bertprep.corpus.sources.text import TextCorpus

# A group's size is checked every 16 documents, and it has 4096 at most.
# Seeded results depend on both.
_CHECKED_DOCUMENTS = 16
_GROUP_DOCUMENTS = 4096
_BATCH_SIZE = 256


class IterableCorpus(TextCorpus):
    _may_look_twice = True

    def __init__(self, documents: Any, options: Options) -> None:
        super().__init__(NAME.lower(), options)
        self._given, self._process = documents, os.getpid()
        # The documents that the first checks consume are kept for the first pass, in case the
        # iterable gives them only once.
        self._first_look: Iterator[object] | None = itertools.tee(self._start(), 1)[0]
        self._sample = list(itertools.islice(self._read(), _CHECKED_DOCUMENTS))
        self.unused_options = unused_options(self._sample, options)
        if not self._may_look_twice:
            return
        # If a second iterator starts over, the first is dropped, since other code may disturb an
        # iterator that stays open.
        second = self._start()
        if digest(probe := list(itertools.islice(second, 1))) == digest(self._sample[:1]):
            self._first_look = None
        elif probe:
            # A shuffled iterable gives the probed document again, but a one-shot iterable does not.
            self._first_look = itertools.tee(_ending_with(probe[0], self._read(), second), 1)[0]

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_first_look": None}

    def _read(self, is_look: bool = True) -> Iterator[object]:
        if self._first_look is not None and self._process == os.getpid():
            look = copy.copy(self._first_look)
            self._first_look = self._first_look if is_look else None
            return look
        documents = self._start()
        if not (first := list(itertools.islice(documents, 1))) and self._sample:
            raise ValueError(
                f"{NAME} gave its documents once, and gives none for another pass; pass one that "
                "starts afresh each time, such as a function that makes a new generator."
            )
        return itertools.chain(first, documents)

    def _start(self) -> Iterator[object]:
        if not hasattr(self._given, "num_shards") or not hasattr(self._given, "iter"):
            return (document for document in self._given)
        # In a loader's worker, `iter` would give only a share of a streaming `datasets` dataset.
        return (
            dict(zip(batch, row, strict=True))
            for batch in self._given.iter(_BATCH_SIZE)
            for row in zip(*batch.values(), strict=True)
        )

    def unit_count(self, pass_: Pass) -> int:
        return 1

    def groups(self, pass_: Pass, unit: int) -> Iterator[DocumentGroup]:
        for number, blocks in enumerate(_grouped(self._numbered(pass_))):
            yield RawGroup(pass_, unit, number, blocks)

    def _numbered(self, pass_: Pass) -> Iterator[tuple[int, bytes]]:
        numbered, part = texts_of(self._read(pass_.is_look), 1, self.options), pass_.part
        if part == parts.WHOLE:
            yield from numbered
        for some in groups.batched(numbered, _BATCH_SIZE):
            owners = self._parts_of([text for _, text in some], part[1])
            yield from itertools.compress(some, (owner == part[0] for owner in owners))

    def _parts_of(self, texts: Sequence[bytes], count: int) -> Iterable[int]:
        return parts.of_text(texts, count)

    def check_workers_agree(self) -> None:
        start = itertools.islice(self._start(), _CHECKED_DOCUMENTS)
        if digest(start) != digest(self._sample):
            raise ValueError(
                f"{NAME} gives a worker other documents than it gave at first, so they cannot be "
                "divided; pass one that neither shuffles nor divides itself, or use no workers."
            )

    def fingerprint(self) -> str:
        return digest(self._sample)


class TensorFlowCorpus(IterableCorpus):
    """A `tf.data.Dataset` of strings, of rows of ids, or of dicts that hold those."""

    _may_look_twice = False  # A second iterator would read ahead, and advance a seeded shuffle.

    def __init__(self, dataset: Any, options: Options) -> None:
        given = dataset.element_spec
        if has_fields := isinstance(given, Mapping | tuple):
            dataset = _fields_of(dataset, options.text_fields)
        specs = dataset.element_spec if has_fields else [given]
        spec, are_tensors = specs[0], all(type(each).__name__ == "TensorSpec" for each in specs)
        self._holds_text = are_tensors and all(each.dtype.name == "string" for each in specs)
        holds_ids = are_tensors and len(specs) == 1 and spec.dtype.is_integer and spec.shape.rank
        if not (self._holds_text or holds_ids) or len({each.shape.rank for each in specs}) > 1:
            raise TypeError(
                f"corpus is a dataset of {given}; map it to one string a document or to one row of "
                "ids, or name such a field with text_field=."
            )
        for _ in range((spec.shape.rank or 0) - (0 if self._holds_text else 1)):
            dataset = dataset.unbatch()
        self._has_fields = has_fields
        super().__init__(dataset, options)
        self.unused_options -= {"text_field"} if has_fields else set()

    def _start(self) -> Iterator[object]:
        if not self._holds_text:
            return (ids[0] if self._has_fields else ids for ids in self._given.as_numpy_iterator())
        batches = self._given.batch(_BATCH_SIZE).as_numpy_iterator()
        if self._has_fields:
            return (records.joined(row) for batch in batches for row in zip(*batch, strict=True))
        return itertools.chain.from_iterable(batches)

    def fingerprint(self) -> str:
        """Hashes only the dataset's length, since a shuffled one begins differently each time."""
        return digest([int(self._given.cardinality())])

    def _parts_of(self, texts: Sequence[bytes], count: int) -> Iterable[int]:
        import tensorflow as tf

        return list(tf.strings.to_hash_bucket_fast(list(map(bytes, texts)), count).numpy())


def _fields_of(dataset: Any, fields: Sequence[Field]) -> Any:
    """Returns a dataset of tuples of the fields, so that the others never leave TensorFlow."""

    def part_of(element: Any, field: Field) -> Any:
        parts = element if isinstance(element, Mapping) else dict(enumerate(element))
        name, *inner = records.path_to(field, parts)
        if inner and not isinstance(parts[name], Mapping):
            raise ValueError(f"{name!r} has no fields; name it alone with text_field=.")
        return part_of(parts[name], ".".join(inner)) if inner else parts[name]

    def select(*parts: Any) -> tuple[Any, ...]:
        element = parts if isinstance(dataset.element_spec, tuple) else parts[0]
        return tuple(part_of(element, field) for field in fields)

    import tensorflow as tf

    return dataset.map(tf.autograph.experimental.do_not_convert(select))


def _ending_with(
    probe: object, documents: Iterator[object], _kept_open: object
) -> Iterator[object]:
    has_come = False
    for document in documents:
        has_come = has_come or str(document) == str(probe)
        yield document
    if not has_come:
        yield probe


def _grouped(numbered: Iterator[tuple[int, bytes]]) -> Iterator[list[Blocks]]:
    group: list[tuple[int, bytes]] = []
    size = 0
    for some in groups.batched(numbered, _CHECKED_DOCUMENTS):
        group += some
        size += sum(len(text) for _, text in some)
        if size >= groups.GROUP_BYTES or len(group) == _GROUP_DOCUMENTS:
            yield [as_blocks(_core.PlacedTexts(group))]
            group, size = [], 0
    if group:
        yield [as_blocks(_core.PlacedTexts(group))]
