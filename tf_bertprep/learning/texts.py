"""Reads any corpus as a stream of texts. Document boundaries are ignored, since only words
count.
"""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.formats import names
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources.source import Corpus

Text = str | bytes

_BATCH_SIZE = 2**23
# Each text counts as this many extra bytes, so that a batch of empty texts is bounded too.
_TEXT_OVERHEAD = 16
_FEW_TEXTS = 100
_PATH = re.compile(r"[^\s/*]*[/*]\S*")


class WeightedTexts(NamedTuple):
    texts: Iterable[Text]
    size: int | None = None  # The approximate size in bytes, for the progress bar.
    # A short list of strings was read as texts, though the user may have meant paths.
    may_be_paths: bool = False
    weight: float = 1.0


def read(corpus: CorpusLike, options: Options) -> list[WeightedTexts]:
    if not open_corpus.as_mixture(corpus):
        return [_read_source(corpus, options)]
    sources = []
    for found, _, weight in open_corpus.weighted(corpus, options):
        if callable(weight):
            raise TypeError("A weight is a function, and learning has no steps; pass a number.")
        sources.append(_of_corpus(found)._replace(weight=weight))
    return sources


def _read_source(corpus: CorpusLike, options: Options) -> WeightedTexts:
    """Reads a corpus that is not a mixture. Unlike a dataset, the learner also accepts a plain list
    of texts or a one-shot iterator.
    """
    if hasattr(corpus, "numpy"):
        return _from_iterable(np.ravel(np.asarray(corpus.numpy(), object)), options)
    is_one_thing = isinstance(corpus, str | bytes | Mapping) or not isinstance(corpus, Iterable)
    is_table = open_corpus.is_table(corpus) or hasattr(corpus, "column_names")
    if is_one_thing or is_table or hasattr(corpus, "as_numpy_iterator"):
        return _from_the_engine(corpus, options)
    if not isinstance(corpus, list | tuple | set):
        first = list(itertools.islice(items := iter(corpus), _FEW_TEXTS))
        if first and all(map(_exists, first)):
            return _from_the_engine([*first, *items], options)
        return _from_iterable(itertools.chain(first, items), options, len(first) < _FEW_TEXTS)
    if not corpus or not all(map(_looks_like_path, corpus)):
        return _from_iterable(corpus, options, may_be_paths=len(corpus) < _FEW_TEXTS)
    return _from_the_engine(corpus, options)


def _exists(item: object) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.exists(item))


def _looks_like_path(item: object) -> bool:
    if not isinstance(item, str) or _exists(item):
        return _exists(item)
    name = names.parsed(item[-4096:])
    return bool(name.format or name.compression or _PATH.fullmatch(item[-4096:]))


def in_batches(texts: Iterable[Text], on_done: Callable[[int], object]) -> Iterator[list[Text]]:
    batch: list[Text] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size + _TEXT_OVERHEAD * len(batch) >= _BATCH_SIZE:
            yield batch
            on_done(size)
            batch, size = [], 0
    yield batch
    on_done(size)


def _from_the_engine(corpus: CorpusLike, options: Options) -> WeightedTexts:
    return _of_corpus(open_corpus.one(corpus, options))


def _of_corpus(found: Corpus) -> WeightedTexts:
    if found.is_random_access:
        raise ValueError(f"{found.name} is a token store; pass the text that it was made from.")
    if found.options.hashed_split == "validation":
        raise ValueError(f"{found.name} names no validation files, and learning takes whole files.")

    def texts() -> Iterator[bytes]:
        skips = Skips()
        for group in found.in_order():
            check = found.options.text_check()
            for run in group.data:
                if any(run.texts.hold_ids()):
                    raise ValueError(f"{found.name} holds ids; pass the text that they are of.")
                for offset, text in zip(run.texts.places(), run.texts, strict=True):
                    (check.record if run.are_records else check.file)(run.name, offset, text)
                yield from run.texts
            skips.add(group.data, check)
        skips.warn()

    return WeightedTexts(texts(), found.size)


def _from_iterable(
    items: Iterable[object], options: Options, may_be_paths: bool = False
) -> WeightedTexts:
    for name in ("corpus_format", "split", "config"):
        if value := getattr(options, name):
            raise ValueError(f"{name}={value!r} is for files only; drop it.")

    def texts() -> Iterator[Text]:
        check, skips = options.text_check(), Skips()
        for number, item in enumerate(items, start=1):
            if isinstance(item, bytes):
                check.record(b"corpus", number, item)
            elif not isinstance(item, str):
                raise TypeError(
                    f"corpus, document {number}: {arguments.describe(item)} is not text; "
                    "pass strings."
                )
            yield item
        skips.add([], check)
        skips.warn()

    return WeightedTexts(texts(), may_be_paths=may_be_paths)
