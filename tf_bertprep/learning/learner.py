"""The public function `learn_vocab`."""

import collections
import dataclasses
import string
from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.progress import Progress

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.messages import presenting_errors, warn
from tf_bertprep._base.types import CorpusLike
from tf_bertprep.corpus import options as corpus_options
from tf_bertprep.corpus.options import CorpusFormat, OnBad, TextField
from tf_bertprep.learning import counting, texts, weighting
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab
from tf_bertprep.vocab.added_tokens import SPECIAL
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.models.wordpiece import as_wordpiece
from tf_bertprep.vocab.tokens import check_count, check_tokens

_RESERVED = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_LEAST_SIZE_WITH_ASCII = 1000


@presenting_errors()
def learn_vocab(
    corpus: CorpusLike,
    size: int = 30522,
    *,
    lower_case: bool | None = None,
    reserved_tokens: Iterable[str] = _RESERVED,
    text_field: TextField = "text",
    progress: bool | None = None,
    corpus_format: CorpusFormat | None = None,
    on_bad: OnBad = "error",
    base: VocabLike | None = None,
    split: str | None = None,
    config: str | None = None,
    **options: Any,
) -> Vocab:
    """Learns a WordPiece vocabulary that spells `corpus` in as few tokens as it can.

    The result depends only on how often each word occurs, and not on the order of files or texts.

    Args:
        corpus: What `pretraining_dataset` takes, or any iterable of texts. A list is taken for
            paths if every item looks like one. Weights give each source its share of the words.
        size: How many entries, reserved ones included. A small corpus gives fewer, and a warning.
        lower_case: True by default. Accents stay, unless `strip_accents=True` is given too.
        reserved_tokens: The first entries. They are never masked, or used as random tokens.
        text_field, corpus_format, on_bad, config: As in `pretraining_dataset`.
        split: Which of a folder's splits to learn from. All of its documents are used.
        base: A vocabulary to extend up to `size`. Its ids and options are kept.
        progress: Whether to show a progress bar. By default, only in a terminal or notebook.
        **options: The other options of `Vocab`.

    >>> vocab = learn_vocab(["Tea, tea and tea.", "A date."], 14, reserved_tokens=["[UNK]"])
    >>> len(vocab), "tea" in vocab
    (14, True)
    """
    if "vocab_size" in options:
        raise TypeError("There is no option 'vocab_size'; pass size=.")
    if base is None:
        options["lower_case"] = lower_case is None or arguments.flag("lower_case", lower_case)
        if options.get("strip_accents") is None:
            options["strip_accents"] = False
        reserved = _checked_reserved(reserved_tokens)
        start = _of_reserved(reserved, options)
    else:
        if lower_case is not None:
            options["lower_case"] = lower_case
        if reserved_tokens is not _RESERVED:
            options["reserved_tokens"] = reserved_tokens
        if options:
            raise TypeError(f"base= brings its own options and tokens, so drop {min(options)}=.")
        start = as_vocab(base).description
        reserved = list(start.table.tokens)
    # The base's added tokens become ordinary pieces too, since transformers allows ids outside
    # WordPiece only after all of its pieces.
    model = as_wordpiece(start.model, "learn_vocab").with_traits(wordpiece_size=None)
    normalization = start.for_corpus.encoded.data
    check_count(size := arguments.integer("size", size))
    if size <= len(reserved):
        raise ValueError(
            f"size={size} leaves no room beside {len(reserved)} reserved tokens; use a larger size."
        )
    # `verify` is off, since counting reads every file to its end anyway.
    reading = corpus_options.Options(
        text_field=text_field,
        corpus_format=corpus_format,
        on_bad=on_bad,
        split=split,
        config=config,
        verify=False,
    )

    with _progress_bar(progress) as bar:
        sources = texts.read(corpus, reading)

        def counted(source: texts.WeightedTexts) -> _core.WordCounts:
            task = bar.add_task("Counting words", total=source.size)
            batches = texts.in_batches(source.texts, lambda done: bar.advance(task, done))
            return counting.count_words(batches, normalization)

        counts, too_long_count = weighting.mixed(sources, counted, normalization)
        if too_long_count:
            warn(
                f"{too_long_count} word(s) of the corpus are longer than "
                "max_chars_per_word, and so unknown to any vocabulary; raise it if they matter."
            )
        if counts.is_empty:
            raise ValueError("The corpus is empty: it has no word to learn from; check its text.")

        task = bar.add_task("Choosing pieces", total=None)
        reserved += _missing_ascii(reserved, size, model.options.lower_case)
        learner = _core.VocabLearner(counts, reserved, size, base is not None)
        del counts  # Frees memory for the learner's rounds.
        for _ in bar.track(range(learner.rounds_left), task_id=task):
            learner.run_round()

    tokens = learner.tokens()
    _warn_of_shortfalls(size, len(tokens), learner.least_full_size, sources[0])
    table = dataclasses.replace(start.table, tokens=tuple(tokens))
    model.warn_of_oddities(table)
    return Vocab.of_description(Description(table, model, start.spec))


def _checked_reserved(tokens: Iterable[str]) -> list[str]:
    if isinstance(tokens, str | bytes):
        raise TypeError(f"reserved_tokens={arguments.describe(tokens)} is not a list; wrap it.")
    reserved = list(check_tokens(tokens, may_be_empty=True))
    for token, count in collections.Counter(reserved).items():
        if count > 1 or not token or token != token.strip():
            fault = "twice" if count > 1 else "which is blank or has spaces around it"
            raise ValueError(f"reserved_tokens has {arguments.describe(token)}, {fault}; fix it.")
    return reserved


def _of_reserved(reserved: list[str], options: dict[str, Any]) -> Description:
    """Returns a vocabulary of only the reserved tokens, which splits words as the learned one
    will.
    """
    start = Description.of_wordpiece(reserved or ["a"], options | {"keep_special_tokens": False})
    with_role = start.table.special.by_role
    for role, token in with_role.items():
        if role in options and token not in reserved:
            raise ValueError(f"{role}={options[role]!r} is not in reserved_tokens; add it there.")
    added = {i: SPECIAL for i, token in enumerate(reserved) if token not in with_role.values()}
    return Description.of_wordpiece(start.table.tokens, options, added)


def _missing_ascii(reserved: list[str], size: int, lower_case: bool) -> list[str]:
    """Returns the ASCII tokens to add, since a model will meet characters that its corpus
    lacked.
    """
    if size < _LEAST_SIZE_WITH_ASCII:
        return []
    letters = string.digits + (string.ascii_lowercase if lower_case else string.ascii_letters)
    wanted = [*string.punctuation, *letters, *(f"##{letter}" for letter in letters)]
    known = set(reserved)
    return [token for token in wanted if token not in known][: size - len(reserved) - 1]


def _progress_bar(is_wanted: bool | None) -> Progress:
    console = Console(stderr=True)
    is_watched = console.is_terminal or console.is_jupyter
    is_shown = is_watched if is_wanted is None else arguments.flag("progress", is_wanted)
    return Progress(console=console, disable=not is_shown, redirect_stdout=False)


def _warn_of_shortfalls(
    asked: int, given: int, least_full_size: int, source: texts.WeightedTexts
) -> None:
    if asked < least_full_size:
        warn(
            f"size={asked} is too small for the corpus's characters, so words with the rarest are "
            f"unknown; use a size well above {least_full_size}."
        )
    if given < asked:
        doubt = " Its strings were taken for texts, since not all are paths that exist."
        warn(
            f"The corpus allows only {given} of the {asked} entries; use more text or a smaller "
            f"size.{doubt if source.may_be_paths else ''}"
        )
