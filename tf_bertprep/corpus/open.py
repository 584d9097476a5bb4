"""Tells what kind of corpus a caller has passed."""

import itertools
import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.types import CorpusLike
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import names, records
from tf_bertprep.corpus.read.file_corpus import FileCorpus
from tf_bertprep.corpus.read.memory import ColumnCorpus, IterableCorpus, TensorFlowCorpus
from tf_bertprep.corpus.read.store import Store
from tf_bertprep.corpus.shards.folder import STORE_KEY, ShardFolder

Corpus = FileCorpus | ColumnCorpus | IterableCorpus | Store

_FOR_TEXTS = "pass numpy.array(texts, object), a pandas Series or an Arrow array"


def weights_of(corpus: CorpusLike) -> list[tuple[CorpusLike, float]] | None:
    """Returns the sources of a mixture with their weights, or None if it is no mixture."""
    if isinstance(corpus, Mapping):
        pairs = list(corpus.items())
    elif isinstance(corpus, list | tuple) and corpus and all(map(_is_weighted, corpus)):
        pairs = list(corpus)
    else:
        return None
    if not pairs or not all(map(_is_weighted, pairs)):
        raise TypeError(
            "corpus is a dict, which must give each source a weight, as {'wiki': 3, 'books': 1} "
            "does; if it is a table or has splits, pass one of its values."
        )
    for source, weight in pairs:
        if isinstance(weight, bool) or not 0 < weight < math.inf:
            raise ValueError(
                f"corpus gives {arguments.describe(source)} the weight {weight}; use a number "
                "above 0, or leave the source out."
            )
    return [(source, float(weight)) for source, weight in pairs]


def _is_weighted(item: object) -> bool:
    if not isinstance(item, tuple | list) or len(item) != 2:
        return False
    return isinstance(item[1], numbers.Real) and not isinstance(item[0], numbers.Real)


def is_table(corpus: CorpusLike) -> bool:
    """Whether it is a table, a column or a dataset, of packages that may not be installed."""
    marks = ("columns", "column_names", "column_name", "to_pylist", "iloc", "as_numpy_iterator")
    return not isinstance(corpus, Mapping) and any(hasattr(corpus, mark) for mark in marks)


def is_store(path: str) -> bool:
    return ShardFolder(file_system.absolute(path)).kind() == STORE_KEY


def opened(corpus: CorpusLike, options: Options) -> Corpus:
    """Takes one source. Any collection of paths is its files, and a list or a set is no other."""
    if weights_of(corpus):
        raise TypeError(
            "corpus has weights where only one source can stand. Sources are mixed as they are "
            "read, by pretraining_dataset; here, pass each alone or all in a list."
        )
    if isinstance(corpus, str | bytes) or not (isinstance(corpus, Iterable) or is_table(corpus)):
        return _files([corpus], options)
    if isinstance(corpus, list) and any(map(records.are_ids, corpus[:100])):
        corpus = tuple(corpus)
    if isinstance(corpus, list | set | frozenset):
        return _files(corpus if isinstance(corpus, list) else sorted(corpus), options)
    if isinstance(corpus, Iterator):
        if not _are_paths(sample := list(itertools.islice(corpus, 100))):
            raise TypeError(
                f"corpus is a {type(corpus).__name__}, which can be read only once; {_FOR_TEXTS}, "
                "or an object whose __iter__ starts afresh."
            )
        return _files([*sample, *corpus], options)

    found = _in_memory(corpus, options)
    is_doubtful = isinstance(corpus, tuple) and not (
        _are_plainly_texts(found.sample) or any(map(records.are_ids, found.sample))
    )
    if not isinstance(found, TensorFlowCorpus) and (is_doubtful or _are_paths(found.sample)):
        paths = found.values(0, len(found)) if isinstance(found, ColumnCorpus) else found.read()
        return _files(list(paths), options)
    if options.corpus_format:
        raise ValueError(f"corpus_format={options.corpus_format!r} is for files only; drop it.")
    return found


def _in_memory(corpus: CorpusLike, options: Options) -> ColumnCorpus | IterableCorpus:
    if hasattr(corpus, "as_numpy_iterator"):
        return TensorFlowCorpus(corpus)
    if not hasattr(corpus, "__len__") or not hasattr(corpus, "__getitem__"):
        return IterableCorpus(corpus)
    if (columns := getattr(corpus, "column_names", getattr(corpus, "columns", None))) is not None:
        try:
            name, *inner = records.path_to(options.text_field, columns)
        except ValueError as error:
            raise ValueError(f"corpus: {error}") from None
        return ColumnCorpus(corpus[name], name if inner else None)
    if is_table(corpus) or isinstance(corpus, tuple | np.ndarray):
        return ColumnCorpus(corpus)
    return IterableCorpus(corpus)


def _are_plainly_texts(sample: Sequence[object]) -> bool:
    def is_text(item: str) -> bool:
        has_words = len(item.split(maxsplit=1)) > 1 or len(item) > 255
        return item.endswith(tuple("。！？")) or (has_words and not names.looks_like_path(item))

    return any(is_text(item) for item in sample if isinstance(item, str))


def _are_paths(sample: Sequence[object]) -> bool:
    if not sample or _are_plainly_texts(sample):
        return False
    if all(map(names.looks_like_path, sample)):
        return True
    # Some may be mistyped.
    return any(names.is_path(item) and item not in (".", "/") for item in sample) and all(
        isinstance(item, str | os.PathLike) and len(str(item).split()) == 1 for item in sample
    )


def _files(given: Sequence[object], options: Options) -> FileCorpus | Store:
    if not given:
        raise ValueError("corpus=[] names no file; pass a file, a folder or a glob.")
    paths = []
    for source in given:
        if not isinstance(source, str | os.PathLike) or not os.fspath(source):
            raise TypeError(
                f"corpus holds {arguments.describe(source)}; pass a file, a folder, a glob or a "
                f"list of those. For texts, {_FOR_TEXTS}."
            )
        paths.append(os.fspath(source))
    if len(paths) == 1 and is_store(paths[0]):
        return Store(file_system.absolute(paths[0]), options)
    try:
        return FileCorpus.find(paths, options)
    except FileNotFoundError as error:
        if not _are_plainly_texts(given[:100]):
            raise
        raise FileNotFoundError(
            f"No file matches {arguments.describe(paths[0])}: a string or a list is taken for "
            f"paths. If these are texts, {_FOR_TEXTS}."
        ) from error
