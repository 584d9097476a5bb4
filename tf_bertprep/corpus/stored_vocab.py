"""Whether a store, a job or a state was made with a given vocabulary."""

import contextlib
import warnings
from typing import Any

from tf_bertprep._base.types import Json
from tf_bertprep.vocab import Vocab

# Options whose defaults differed in an earlier release, with the values that they had there.
_EARLIER_DEFAULTS: list[dict[str, Any]] = [
    {"keep_special_tokens": True},
    {"lower_case": False},
    {"strip_accents": True},
]


def record_of(vocab: Vocab) -> dict[str, Json]:
    """Returns the fields by which a manifest identifies the vocabulary."""
    return {"size": len(vocab), "digest": vocab.for_corpus.encoded.digest}


def of_folder(folder: str) -> Vocab | None:
    """The vocabulary that `prepare` saved there, unless its files are missing or damaged."""
    try:
        with warnings.catch_warnings():
            # The user already saw these warnings when the folder was written.
            warnings.simplefilter("ignore")
            return Vocab.load(folder)
    except (OSError, ValueError):
        return None


def is_folders_own(vocab: Vocab, folder: str, digest: str) -> bool:
    """Whether the folder was written with this vocabulary.

    `digest` is the manifest's. For BPE and Unigram, release 0.3.0 had other digests.
    """
    if record_of(vocab)["digest"] == digest:
        return True
    own = of_folder(folder)
    return bool(own and own.description.has_digest(digest) and record_of(own) == record_of(vocab))


def option_that_gives(digest: str, vocab: Vocab) -> str | None:
    """Returns the `Vocab.load` option, as text, that would give the vocabulary this digest."""
    for option in _EARLIER_DEFAULTS:
        # A TypeError means that this kind of tokenizer has no such option.
        with contextlib.suppress(TypeError):
            if vocab.description.with_options(**option).has_digest(digest):
                return "".join(f"{name}={value!r}" for name, value in option.items())
    return None
