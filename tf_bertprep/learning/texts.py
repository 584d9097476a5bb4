"""Any corpus as a stream of texts. Only words matter here, so documents are not kept apart."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike
from tf_bertprep.corpus.examples.stages import Skips
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import names, sources
from tf_bertprep.corpus.read.file_corpus import FileCorpus
from tf_bertprep.corpus.read.memory import IterableCorpus
from tf_bertprep.corpus.read.plan import Plan
from tf_bertprep.corpus.read.records import Ids
from tf_bertprep.corpus.read.store import Store

Text = str | bytes

_BATCH_SIZE = 2**23
_TEXT_OVERHEAD = 16  # So that a batch of empty texts is bounded too.
_SAMPLE_SIZE = 100


class Source(NamedTuple):
    texts: Iterable[Text]
    size: int | None = None  # In bytes, roughly.
    may_be_paths: bool = False  # A few strings, taken for texts.


def read(corpus: CorpusLike, options: Options) -> Source:
    """Unlike a dataset, the learner takes a list of texts, and an iterator that runs once."""
    if hasattr(corpus, "numpy"):
        return _given(np.ravel(np.asarray(corpus.numpy(), object)), options)
    is_one_thing = isinstance(corpus, str | bytes | Mapping) or not isinstance(corpus, Iterable)
    if is_one_thing or sources.is_table(corpus) or sources.weights_of(corpus):
        return _from_the_engine(corpus, options)
    if not isinstance(corpus, list | tuple | set):
        items = iter(corpus)
        sample = list(itertools.islice(items, _SAMPLE_SIZE))
        whole = itertools.chain(sample, items)
        if sample and all(map(names.is_path, sample)):
            return _from_the_engine(list(whole), options)
        return _given(whole, options, may_be_paths=len(sample) < _SAMPLE_SIZE)
    if not corpus or not all(map(names.looks_like_path, corpus)):
        return _given(corpus, options, may_be_paths=len(corpus) < _SAMPLE_SIZE)
    try:
        return _from_the_engine(corpus, options)
    except FileNotFoundError as error:
        if any(isinstance(item, os.PathLike) for item in corpus):
            raise
        raise FileNotFoundError(f"{error} If these are texts, pass iter(texts).") from None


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


def _from_the_engine(corpus: CorpusLike, options: Options) -> Source:
    found = sources.opened(corpus, options)
    if isinstance(found, Store):
        raise ValueError(f"{found.name} is a token store; pass the text that it was made from.")
    if isinstance(found, IterableCorpus):
        found.is_surveyed = True

    def texts() -> Iterator[bytes]:
        skips = Skips()
        for group in Plan(found, options).in_order():
            check = options.text_check()
            for run in group:
                for offset, text in zip(run.offsets, run.texts, strict=True):
                    if isinstance(text, Ids):
                        raise ValueError(f"{found.name} holds ids; pass the text that they are of.")
                    (check.record if run.are_records else check.file)(run.name, offset, text)
                yield from run.texts
            skips.add(group, check)
        skips.warn()

    size = sum(file.size for file in found.files) if isinstance(found, FileCorpus) else None
    return Source(texts(), size)


def _given(items: Iterable[object], options: Options, may_be_paths: bool = False) -> Source:
    if options.corpus_format:
        raise ValueError(f"corpus_format={options.corpus_format!r} is for files only; drop it.")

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

    return Source(texts(), may_be_paths=may_be_paths)
