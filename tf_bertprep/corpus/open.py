"""From an argument to its sources, by its type alone."""

import dataclasses
import errno
import itertools
import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.types import CorpusLike, Unchecked
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.mixture import Weight
from tf_bertprep.corpus.options import CHECKING, READING, Options
from tf_bertprep.corpus.sources.files import FileCorpus
from tf_bertprep.corpus.sources.iterable import IterableCorpus, TensorFlowCorpus
from tf_bertprep.corpus.sources.source import Corpus
from tf_bertprep.corpus.sources.store import Store
from tf_bertprep.corpus.sources.table import Table
from tf_bertprep.vocab import Vocab

_FOR_TEXTS = "pass numpy.array(texts, object), a pandas Series or an Arrow array"
_TABLE_MARKS = ("columns", "column_names", "column_name", "to_pylist", "to_list", "iloc")


class Source:
    """One corpus of a mixture, with its weight and its own way of being read.

    Args:
        corpus: What `pretraining_dataset` takes, except a mixture.
        weight: Its share of the examples, relative to the others'. It may be a function of the
            step, which may give 0.
        **reading: Options about reading, in place of the dataset's for this corpus.

    >>> mixture = [Source("web", 3, text_field="content"), Source("books", documents="file")]
    """

    @Options.keywords(READING, CHECKING)
    def __init__(self, corpus: CorpusLike, weight: Weight = 1, **reading: Unchecked) -> None:
        Options.of(reading, READING, CHECKING)
        is_number = isinstance(weight, numbers.Real) and not isinstance(weight, bool)
        if not callable(weight) and not (is_number and 0 < weight < math.inf):
            raise ValueError(
                f"corpus gives {arguments.describe(corpus)} the weight {weight!r}; use a number "
                "above 0 or a function of the step, or leave the source out."
            )
        self._corpus, self._reading = corpus, reading
        self._weight = weight if callable(weight) else float(weight)


def as_mixture(corpus: CorpusLike) -> list[Source] | None:
    """Returns None if it is one corpus, with no weight."""
    if isinstance(corpus, Source):
        return [corpus]
    if isinstance(corpus, Mapping):
        if not corpus or not all(map(_is_weighted, corpus.items())):
            raise TypeError(
                "corpus is a dict, which must give each source a weight, as {'wiki': 3, 'books': 1}"
                " does; if it is a table or has splits, pass one of its values."
            )
        return [Source(*pair) for pair in corpus.items()]
    if not isinstance(corpus, list | tuple) or not any(map(_is_weighted, corpus)):
        return None
    if not all(map(_is_weighted, corpus)):
        raise TypeError("Only some sources of corpus have a weight; wrap each in bp.Source.")
    return [each if isinstance(each, Source) else Source(*each) for each in corpus]


def _is_weighted(item: object) -> bool:
    if not isinstance(item, tuple | list) or len(item) != 2 or isinstance(item[0], numbers.Real):
        return isinstance(item, Source)
    return isinstance(item[1], numbers.Real) or callable(item[1])


def weighted(corpus: CorpusLike, options: Options) -> list[tuple[Corpus, Weight]]:
    """Opens one corpus or a mixture. Refuses an option about reading that nothing would use."""
    given = {n for n in Options.names(READING) if getattr(options, n) != getattr(Options, n)}
    opened, unused = [], given
    for source in as_mixture(corpus) or [Source(corpus)]:
        found = _opened(source._corpus, dataclasses.replace(options, **source._reading))
        _refuse_unused(found.unused_options & source._reading.keys(), found.name)
        unused &= found.unused_options | source._reading.keys()
        opened.append((found, source._weight))
    _refuse_unused(unused, "the corpus")
    return opened


def one(corpus: CorpusLike, options: Options) -> Corpus:
    (found, _), *others = weighted(corpus, options)
    if others:
        raise TypeError(
            "corpus has weights where only one source can stand. Sources are mixed as they are "
            "read, by pretraining_dataset; here, pass each alone or all in a list."
        )
    return found


def _refuse_unused(names: Iterable[str], corpus: str) -> None:
    uses = {"documents": "text files", "text_field": "records", "corpus_format": "files"}
    uses["config"] = "dataset cards with configs"
    if name := min(names, default=None):
        raise ValueError(f"{name}= is for {uses[name]}, and {corpus} has none to use it; drop it.")


def is_store(path: str) -> bool:
    return (
        not file_system.is_url(path)
        and manifest.kind_of(file_system.absolute(path)) == manifest.STORE
    )


def own_vocab(corpus: CorpusLike) -> Vocab:
    """That of the first token store. Each store then checks that it has the same."""
    folders = []
    for source in as_mixture(corpus) or [Source(corpus)]:
        given = source._corpus
        path = given[0] if isinstance(given, list | tuple) and len(given) == 1 else given
        if not isinstance(path, str | os.PathLike) or not is_store(os.fspath(path)):
            raise TypeError(
                f"vocab is missing, and {arguments.describe(given)} is no token store, which would "
                "have its own; pass the vocabulary."
            )
        folders.append(os.fspath(path))
    manifest.finished(file_system.absolute(folders[0]), manifest.STORE)
    return Vocab.load(folders[0])


def is_table(corpus: CorpusLike) -> bool:
    """Whether it is a table or a column, of packages that may not be installed."""
    if isinstance(corpus, list | tuple):
        return any(map(records.are_ids, corpus))
    can_be_sliced = hasattr(corpus, "__len__") and hasattr(corpus, "__getitem__")
    is_known = isinstance(corpus, np.ndarray) or any(hasattr(corpus, m) for m in _TABLE_MARKS)
    return can_be_sliced and is_known


def _opened(corpus: CorpusLike, options: Options) -> Corpus:
    if as_mixture(corpus):
        raise TypeError("A source of a mixture is itself a mixture; list its sources instead.")
    if hasattr(corpus, "as_numpy_iterator"):
        return TensorFlowCorpus(corpus, options)
    if is_table(corpus):
        return Table(corpus, options)
    if isinstance(corpus, str | bytes) or not isinstance(corpus, Iterable):
        return _files([corpus], options)
    if isinstance(corpus, list | tuple | set | frozenset):
        return _files(corpus if isinstance(corpus, Sequence) else sorted(corpus), options)
    if not isinstance(corpus, Iterator):
        return IterableCorpus(corpus, options)
    first = list(itertools.islice(corpus, 1))
    if first and isinstance(first[0], os.PathLike):  # As `Path.glob` gives them.
        return _files([*first, *corpus], options)
    raise TypeError(
        f"corpus is a {type(corpus).__name__}, which can be read only once. For paths, pass a "
        f"list; for texts, {_FOR_TEXTS}, or an object whose __iter__ starts afresh."
    )


def _files(given: Sequence[object], options: Options) -> Corpus:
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
    try:
        if len(paths) == 1 and is_store(paths[0]):
            return Store(file_system.absolute(paths[0]), options)
        return FileCorpus(paths, options)
    except OSError as error:
        if not isinstance(error, FileNotFoundError) and error.errno != errno.ENAMETOOLONG:
            raise
        raise FileNotFoundError(
            f"{str(error)[:500]} A string, a list or a tuple is taken for paths; for texts, "
            f"{_FOR_TEXTS}."
        ) from None
