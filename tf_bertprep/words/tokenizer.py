"""Keras's word-level `Tokenizer`, and `tokenizer_from_json`."""

import collections
import functools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import TextLike
from tf_bertprep.words import json_format, matrices

Text = str | list[str]


class Tokenizer:
    """Numbers words from 1 by decreasing frequency. Words that tie keep their order of appearance.

    This replaces `keras.preprocessing.text.Tokenizer`, and adds `tokenize` for graphs. Its
    attributes are plain Python values, which may be edited.

    Args:
        num_words: If given, only ids below it are used. `word_index` still has every word.
        filters: Characters that separate words, and are dropped.
        lower: Whether to lower-case, as `str.lower` does.
        split: The separator of words.
        char_level: Whether each character is a word. Nothing is filtered then.
        oov_token: If given, it has the id 1 and stands for unknown words, which otherwise vanish.
        analyzer: A function from a text to its words, in place of `filters`, `lower` and `split`.

    >>> tokenizer = Tokenizer(oov_token="<OOV>")
    >>> tokenizer.fit_on_texts(["Tea for two, and two for tea"])
    >>> tokenizer.texts_to_sequences(["Two for you"])
    [[4, 3, 1]]
    """

    def __init__(
        self,
        num_words: int | None = None,
        filters: str = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n',
        lower: bool = True,
        split: str = " ",
        char_level: bool = False,
        oov_token: Any = None,
        analyzer: Callable[[str], Iterable[str]] | None = None,
        *,
        document_count: int = 0,
    ) -> None:
        self.num_words = num_words
        self.filters = filters
        self.lower = lower
        self.split = split
        self.char_level = char_level
        self.oov_token = oov_token
        self.analyzer = analyzer
        self.document_count = document_count
        self.word_counts: dict[Any, int] = collections.OrderedDict()
        self.word_docs: dict[Any, int] = collections.defaultdict(int)
        self.index_docs: dict[int, int] = collections.defaultdict(int)
        self.word_index: dict[Any, int] = {}
        self.index_word: dict[int, Any] = {}

    def fit_on_texts(self, texts: Iterable[Text]) -> None:
        """Adds the word counts of `texts`, each a string or a list of words, and renumbers all
        words.
        """
        # New counts are merged only at the end, so that a bad text leaves the tokenizer unchanged.
        counts: collections.Counter[Any] = collections.Counter()
        documents: collections.Counter[Any] = collections.Counter()
        text_count = 0
        for words in self._words_of(texts):
            counts.update(words)
            documents.update(set(words))
            text_count += 1
        _add_to(self.word_counts, counts)
        _add_to(self.word_docs, documents)
        self.document_count += text_count

        ranked = sorted(self.word_counts, key=lambda word: -self.word_counts[word])
        numbered = ranked if self.oov_token is None else [self.oov_token, *ranked]
        self.word_index = {word: id_ for id_, word in enumerate(numbered, start=1)}
        self.index_word = {id_: word for word, id_ in self.word_index.items()}
        self.index_docs.update({self.word_index[word]: n for word, n in self.word_docs.items()})

    def fit_on_sequences(self, sequences: Iterable[Iterable[int]]) -> None:
        """Adds the document frequencies of ids, which `sequences_to_matrix` needs for "tfidf"."""
        id_sets = [set(map(int, ids)) for ids in sequences]
        _add_to(self.index_docs, collections.Counter(id_ for ids in id_sets for id_ in ids))
        self.document_count += len(id_sets)

    def texts_to_sequences(self, texts: Iterable[Text]) -> list[list[int]]:
        """Returns the word ids of each text, which is a string or a list of words."""
        return list(self.texts_to_sequences_generator(texts))

    def texts_to_sequences_generator(self, texts: Iterable[Text]) -> Iterator[list[int]]:
        """Yields the results of `texts_to_sequences` one text at a time."""
        unknown, limit = self._unknown_id(), self.num_words or np.inf
        for words in self._words_of(texts):
            yield list(self._replace_unknown(map(self.word_index.get, words), limit, unknown))

    def sequences_to_texts(self, sequences: Iterable[Iterable[int]]) -> list[str]:
        """Returns the words of each sequence of ids, joined by spaces."""
        return list(self.sequences_to_texts_generator(sequences))

    def sequences_to_texts_generator(self, sequences: Iterable[Iterable[int]]) -> Iterator[str]:
        """Yields the results of `sequences_to_texts` one sequence at a time."""
        unknown, limit = self._unknown_id(), self.num_words or np.inf
        for ids in map(_as_list, sequences):
            known = (id_ if id_ in self.index_word else None for id_ in ids)
            found = self._replace_unknown(known, limit, unknown)
            yield " ".join(str(self.index_word[id_]) for id_ in found)

    def texts_to_matrix(
        self, texts: Iterable[Text], mode: matrices.Mode = "binary"
    ) -> NDArray[np.float64]:
        """Returns the result of `sequences_to_matrix` for the ids of `texts`."""
        return self.sequences_to_matrix(self.texts_to_sequences(texts), mode)

    def sequences_to_matrix(
        self, sequences: Iterable[Iterable[int]], mode: matrices.Mode = "binary"
    ) -> NDArray[np.float64]:
        """Returns a row for each sequence and a column for each id.

        `mode` is "binary", "count", "freq" or "tfidf".
        """
        if not self.num_words and not self.word_index:
            raise ValueError("The matrix has no width yet; set num_words, or call fit_on_texts.")
        width = self.num_words or len(self.word_index) + 1
        weigh = matrices.weighting(mode, self.document_count, self.index_docs)
        return matrices.fill(list(map(_as_list, sequences)), width, weigh)

    def tokenize(self, text: TextLike) -> Any:
        """Returns the ids of `texts_to_sequences` as an int32 RaggedTensor, `[..., (words)]`.

        It uses only stock TensorFlow ops, so it runs in `Dataset.map` and on any server. A graph
        keeps the words that the tokenizer had when it was traced.
        """
        if self.analyzer is not None and not self.char_level:
            raise ValueError(
                f"analyzer={arguments.describe(self.analyzer)} is Python, which a graph cannot "
                "run; use texts_to_sequences, or filters and split in its place."
            )
        if not self.word_index:
            raise ValueError("The tokenizer has no words yet; call fit_on_texts before tracing.")
        self._check_oov_token()
        from tf_bertprep.words import graph

        return graph.tokenize(self, text, self._unknown_id())

    def get_config(self) -> dict[str, Any]:
        """Returns the arguments and the word tables as a dict, as Keras does."""
        if self.analyzer is not None:
            warn("The analyzer is not saved; set `tokenizer.analyzer` again after loading.")
        return json_format.config_of(self)

    def to_json(self, **options: Any) -> str:
        """Returns the tokenizer as JSON that Keras can read too. `options` go to `json.dumps`."""
        document = {"class_name": type(self).__name__, "config": self.get_config()}
        return json.dumps(document, **options)

    def _words_of(self, texts: Iterable[Text]) -> Iterator[Sequence[Any]]:
        for number, text in enumerate(texts):
            if isinstance(text, list):
                yield [word.lower() for word in text] if self.lower else text
            elif self.analyzer is not None and not self.char_level:
                yield list(self.analyzer(text))
            elif not isinstance(text, str):
                raise TypeError(
                    f"texts[{number}]={arguments.describe(text)} is not a str or a list of words; "
                    "decode bytes, drop missing values, and give tensors to `tokenize`."
                )
            else:
                text = text.lower() if self.lower else text
                yield text if self.char_level else _split(text, self.filters, self.split)

    def _replace_unknown(
        self, ids: Iterable[int | None], limit: float, unknown: int | None
    ) -> Iterator[int]:
        for id_ in ids:
            if id_ is not None and id_ < limit:
                yield id_
            elif unknown is not None:
                yield unknown
            elif id_ is None:
                self._check_oov_token()

    def _check_oov_token(self) -> None:
        if self.oov_token is not None and self.oov_token not in self.word_index:
            raise ValueError(
                f"oov_token={self.oov_token!r} has no id; add it to word_index or fit_on_texts."
            )

    def _unknown_id(self) -> int | None:
        id_ = self.word_index.get(self.oov_token)
        if id_ is not None and self.num_words and id_ >= self.num_words:
            warn(
                f"oov_token={self.oov_token!r} has the id {id_}, which is not below num_words="
                f"{self.num_words}; give an embedding {id_ + 1} rows. The token loses the id 1 "
                "if it occurs in the texts."
            )
        return id_


def tokenizer_from_json(json_string: str | bytes) -> Tokenizer:
    """Loads a tokenizer from the `to_json` of this package or of Keras. It can be fitted further.

    >>> tokenizer_from_json(Tokenizer(num_words=9).to_json()).num_words
    9
    """
    settings, tables = json_format.parse(json_string)
    tokenizer = Tokenizer(**settings)
    for name, table in tables.items():
        getattr(tokenizer, name).update(table)
    return tokenizer


def _split(text: str, filters: Iterable[str], separator: str) -> list[str]:
    separated = text.translate(_translation("".join(filters), separator))
    return list(filter(None, separated.split(separator)))


@functools.lru_cache(16)
def _translation(filters: str, separator: str) -> dict[int, str]:
    return dict.fromkeys(map(ord, filters), separator)


def _add_to(totals: dict[Any, int], counts: collections.Counter[Any]) -> None:
    for key, count in counts.items():
        totals[key] = totals.get(key, 0) + count


def _as_list(ids: Any) -> list[int]:
    return list(ids.numpy() if hasattr(ids, "numpy") else ids)
