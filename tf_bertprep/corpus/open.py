"""Opens the `corpus` argument as sources. Its type alone decides how it is read."""

import dataclasses
import errno
import functools
import itertools
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.messages import presentable
from tf_bertprep._base.types import CorpusLike, Unchecked
from tf_bertprep.corpus import manifest, weights
from tf_bertprep.corpus.examples import Maker
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.options import CHECKING, READING, Options
from tf_bertprep.corpus.sources import store_lists
from tf_bertprep.corpus.sources.checks import NoDocumentsError
from tf_bertprep.corpus.sources.files import FileCorpus
from tf_bertprep.corpus.sources.iterable import IterableCorpus, TensorFlowCorpus
from tf_bertprep.corpus.sources.listing import NoMatchError
from tf_bertprep.corpus.sources.source import Corpus
from tf_bertprep.corpus.sources.store import Store
from tf_bertprep.corpus.sources.table import Table
from tf_bertprep.corpus.weights import Component, Weight
from tf_bertprep.vocab import Vocab

_FOR_TEXTS = "pass numpy.array(texts, object), a pandas Series or an Arrow array"
ADVICE_ON_TEXTS = f" A string, a list or a tuple is taken for paths; for texts, {_FOR_TEXTS}."
_TABLE_MARKS = ("columns", "column_names", "column_name", "to_pylist", "to_list", "iloc")


class Source:
    """One corpus of a mixture, with its weight and its own way of being read.

    Args:
        corpus: What `pretraining_dataset` takes, except a mixture.
        weight: Its share of the examples, relative to the others', or a function of the step that
            gives it. While it is 0, the source keeps its position.
        **reading: Options about reading, in place of the dataset's for this corpus.

    >>> mixture = [Source("web", 3, text_field="content"), Source("books", documents="file")]
    """

    @Options.keywords(READING, CHECKING)
    def __init__(self, corpus: CorpusLike, weight: Weight = 1, **reading: Unchecked) -> None:
        Options.of(reading, READING, CHECKING)
        if not callable(weight) and (isinstance(weight, bool) or not weights.is_valid(weight)):
            raise ValueError(
                f"corpus gives {arguments.describe(corpus)} the weight {weight!r}; use a number "
                "from 0 up, or a function of the step."
            )
        self._corpus, self._reading = listed(corpus), reading
        self._weight = weight if callable(weight) else float(weight)


def listed(corpus: CorpusLike) -> CorpusLike:
    """Turns an iterator of paths, such as `Path.glob` gives, into a list. All else is unchanged."""
    if not isinstance(corpus, Iterator) or hasattr(corpus, "as_numpy_iterator"):
        return corpus
    first = list(itertools.islice(corpus, 1))
    return [*first, *corpus] if first and isinstance(first[0], os.PathLike) else corpus


def as_mixture(corpus: CorpusLike) -> list[Source] | None:
    """Returns the sources of a mixture, or None for a single corpus without a weight."""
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


class Opened(NamedTuple):
    corpus: Corpus
    name: str  # The path or name that the user gave.
    weight: Weight


def weighted(corpus: CorpusLike, options: Options) -> list[Opened]:
    """Opens one corpus or a mixture. Refuses an option about reading that nothing would use."""
    unused = {n for n in Options.names(READING) if getattr(options, n) != getattr(Options, n)}
    sources = as_mixture(corpus) or [Source(corpus)]
    if all(source._weight == 0 for source in sources):
        raise ValueError("Every source of corpus has the weight 0; give one a weight above 0.")
    if options.temperature != 1 and not any(len(_stores(each)) > 1 for each in sources):
        raise ValueError(
            f"temperature={options.temperature} weighs the token stores of a list, a folder or a "
            "glob, and corpus has none; drop it."
        )

    found: list[Opened] = []
    for source in sources:
        own, paths = dataclasses.replace(options, **source._reading), _paths(source)
        if len(stores := _stores(source)) > 1 or stores not in ([], paths):
            shares = store_lists.shares(stores, own)
            found += (Opened(store, path, _scaled(source._weight, n)) for path, store, n in shares)
        else:
            one = _opened(source._corpus, own)
            found.append(Opened(one, paths[0] if len(paths) == 1 else one.name, source._weight))
        last = found[-1].corpus
        _refuse_unused(last.unused_options & source._reading.keys(), last.name)
        unused &= last.unused_options | source._reading.keys()
    _refuse_unused(unused, "the corpus")
    return found


def surveyed(corpus: CorpusLike, maker: Maker) -> list[Component]:
    """Opens the sources of a dataset, and checks the start of each."""
    options = maker.given_options
    found, components = weighted(corpus, options), list[Component]()
    is_repeated = (len(found) > 1 and not options.is_held_out) or options.epochs is None
    for number, (source, name, weight) in enumerate(found, 1):
        if options.elastic and not source.is_random_access:
            raise ValueError(
                f"elastic=True needs token stores, and {source.name} is none; write one with "
                "bp.prepare(..., format='tokens')."
            )
        # A held-out set ignores any schedule, and gives every example of its sources once.
        own_weight = 1.0 if options.is_held_out and callable(weight) else weight
        try:
            components.append(
                Component(source, name, own_weight, source.survey(maker, is_repeated))
            )
        except NoDocumentsError:
            if not options.is_held_out or (number == len(found) and not components):
                raise
    return components


def _paths(source: Source) -> list[str]:
    """Returns the source's paths, or an empty list if it is not given by paths."""
    given = source._corpus
    listed = given if isinstance(given, list | tuple | set | frozenset) else [given]
    if not all(isinstance(each, str | os.PathLike) and os.fspath(each) for each in listed):
        return []
    paths = list(map(os.fspath, listed))
    return sorted(paths) if isinstance(given, set | frozenset) else paths


def _stores(source: Source) -> list[str]:
    return store_lists.find(_paths(source))


def _scaled(weight: Weight, share: float) -> Weight:
    return functools.partial(_times, weight, share) if callable(weight) else weight * share


def _times(schedule: Callable[[int], float], share: float, step: int) -> float:
    return schedule(step) * share


def one(corpus: CorpusLike, options: Options) -> Corpus:
    (found, _, _), *others = weighted(corpus, options)
    if others:
        raise TypeError(
            "corpus has weights or several token stores where only one source can stand. Sources "
            "are mixed as they are "
            "read, by pretraining_dataset; here, pass each alone, or all the text "
            "files in a list."
        )
    return found


def _refuse_unused(names: Iterable[str], corpus: str) -> None:
    uses = {"documents": "text files", "text_field": "records", "corpus_format": "files"}
    uses["config"] = "dataset cards with configs"
    if name := min(names, default=None):
        raise ValueError(f"{name}= is for {uses[name]}, and {corpus} has none to use it; drop it.")


def own_vocab(corpus: CorpusLike) -> Vocab:
    """Returns the first token store's vocabulary. The other stores are checked against it."""
    folders = []
    for source in as_mixture(corpus) or [Source(corpus)]:
        if not (stores := _stores(source)):
            raise TypeError(
                f"vocab is missing, and {arguments.describe(source._corpus)} is no token store, "
                "which would have its own; pass the vocabulary."
            )
        folders += stores
    manifest.finished(file_system.absolute(folders[0]), manifest.STORE)
    return Vocab.load(file_system.absolute(folders[0]))


def is_table(corpus: CorpusLike) -> bool:
    """Whether the corpus is a table or a column. This imports none of their packages."""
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
        if len(paths) == 1 and store_lists.is_store(paths[0]):
            return Store(file_system.absolute(paths[0]), options)
        return FileCorpus.of(paths, options)
    except OSError as error:
        if not isinstance(error, NoMatchError) and error.errno != errno.ENAMETOOLONG:
            raise
        raise FileNotFoundError(presentable(str(error))[:500] + ADVICE_ON_TEXTS) from None
