"""The `Vocab` of a transformers tokenizer, which its user may change between calls."""

import dataclasses
import inspect
import weakref
from typing import Any

from tf_bertprep.huggingface import changes
from tf_bertprep.vocab import Vocab, case
from tf_bertprep.vocab.readers import files
from tf_bertprep.vocab.readers import transformers as reader

_KEPT_STATES = 4


class UnsupportedError(ValueError):
    """Says why only transformers can make a tokenizer's rows."""


@dataclasses.dataclass
class _Cache:
    # The result of the last call, with all that shows whether it still holds.
    last: tuple[tuple[Any, ...], Vocab | None] = ((), None)
    by_state: dict[tuple[Any, ...], Vocab | None] = dataclasses.field(default_factory=dict)


# By backend. Kept outside the tokenizers, so that their pickles and `datasets`' fingerprints do
# not change.
_caches: weakref.WeakKeyDictionary[Any, _Cache] = weakref.WeakKeyDictionary()


def start_following(tokenizer: Any) -> None:
    """Reads a tokenizer's first vocabulary, or raises UnsupportedError."""
    vocab = _read(tokenizer, tokenizer.split_special_tokens)
    # Compiles the vocabulary now, so that the first call is quick and forked workers share its
    # tables.
    _ = vocab.compiled
    state = *_backend_state(tokenizer._tokenizer), *_settings(tokenizer, None)
    _caches[tokenizer._tokenizer] = _Cache(by_state={state: vocab})


def current(tokenizer: Any, splits_special: bool | None) -> Vocab | None:
    """Returns the tokenizer's current `Vocab`, or None if only transformers can run it as it is
    now.
    """
    backend, settings = tokenizer._tokenizer, _settings(tokenizer, splits_special)
    cache = _caches.get(backend) or _caches.setdefault(backend, _Cache())
    # Taken before the backend is read, so that a change on another thread is seen next time.
    version = changes.latest, settings
    last_version, vocab = cache.last
    if version != last_version:
        vocab = _cached_or_read(tokenizer, settings, cache)
        cache.last = version, vocab
    return vocab


def _cached_or_read(tokenizer: Any, settings: tuple[str, bool], cache: _Cache) -> Vocab | None:
    """Returns the `Vocab` cached for the tokenizer's state, or reads it. Reading takes up to a
    second, and most changes are to other tokenizers.
    """
    try:
        state = *_backend_state(tokenizer._tokenizer), *settings
    except UnsupportedError:
        return None
    if state in cache.by_state:
        return cache.by_state[state]
    if len(cache.by_state) >= _KEPT_STATES:
        cache.by_state = {}
    try:
        vocab = _read(tokenizer, splits_special=settings[1])
    except ValueError:
        vocab = None
    cache.by_state[state] = vocab
    return vocab


def _settings(tokenizer: Any, splits_special: bool | None) -> tuple[str, bool]:
    """What decides the vocabulary, apart from the backend."""
    splits = tokenizer.split_special_tokens if splits_special is None else splits_special
    return str(tokenizer._special_tokens_map["pad_token"]), splits


def _backend_state(backend: Any) -> tuple[Any, ...]:
    steps, model = (
        (backend.normalizer, backend.pre_tokenizer, backend.post_processor),
        backend.model,
    )
    try:
        serialized = [None if step is None else step.__getstate__() for step in steps]
    except Exception as error:  # The tokenizers package raises a plain `Exception`.
        raise UnsupportedError("one of its steps is written in Python.") from error
    model_options = [
        getattr(model, name)
        for name, member in vars(type(model)).items()
        if inspect.isgetsetdescriptor(member)
    ]
    added = repr(sorted(backend.get_added_tokens_decoder().items()))
    return *serialized, *model_options, added, changes.model_version(backend)


def _read(tokenizer: Any, splits_special: bool) -> Vocab:
    """Reads the live tokenizer and not its files, so the arguments of `from_pretrained` count."""
    try:
        description = reader.read(files.of_tokenizer(tokenizer))
        description.model.require_text("The drop-in")
    except ValueError as error:
        raise UnsupportedError(str(error).partition(";")[0].removesuffix(".") + ".") from None
    backend, roles = tokenizer._tokenizer, description.table.special
    if getattr(backend.model, "dropout", None):
        raise UnsupportedError("its BPE has dropout.")
    if getattr(backend.model, "alpha", None):
        raise UnsupportedError("its Unigram samples its pieces.")
    # transformers then still finds a special token, as one of Unigram's own pieces.
    if splits_special and type(backend.model).__name__ == "Unigram":
        raise UnsupportedError("Unigram with split_special_tokens is not run here.")
    special = {each.content for each in backend.get_added_tokens_decoder().values() if each.special}
    # The core would match the mask token in a text even where transformers has not added it.
    mask = roles.mask_token if roles.mask_token in special else roles.sep_token
    description = description.with_options(keep_special_tokens=not splits_special, mask_token=mask)
    table, text = description.table, description.model.options
    if not (backend.post_processor and special >= table.special_ids.keys()):
        raise UnsupportedError("its template has tokens that are not special.")
    if hasattr(backend.model, "max_input_chars_per_word"):
        names = "do_lower_case", "add_tokens"
        case.warn_of_mismatch(table.tokens, text.lower_case, text.strip_accents, *names)
    return Vocab.of_description(description)
