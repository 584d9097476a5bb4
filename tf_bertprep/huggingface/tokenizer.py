"""`AutoTokenizer`."""

import functools
import os
import weakref
from typing import TYPE_CHECKING, Any

from tf_bertprep._base import extras
from tf_bertprep._base.messages import warn
from tf_bertprep.huggingface import releases
from tf_bertprep.huggingface.calls import Call
from tf_bertprep.vocab import Vocab, case
from tf_bertprep.vocab.readers import files
from tf_bertprep.vocab.readers import transformers as reader

if TYPE_CHECKING:
    import transformers
else:
    transformers = extras.load("transformers")

_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")
_KEPT_STATES = 4

# Outside the tokenizers, so that their pickles and `datasets`' fingerprints stay as they were.
_vocabs: weakref.WeakKeyDictionary[Any, dict[Any, Vocab | None]] = weakref.WeakKeyDictionary()


class AutoTokenizer:
    """In place of transformers' class of this name, for WordPiece, BPE and Unigram."""

    @staticmethod
    def from_pretrained(
        pretrained_model_name_or_path: str | os.PathLike[str], *inputs: Any, **options: Any
    ) -> Any:
        """Returns transformers' own tokenizer, which makes its rows with this package.

        A tokenizer that this package does not run is returned as it is, with a warning.
        """
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            pretrained_model_name_or_path, *inputs, **options
        )
        kind: type = type(tokenizer)
        try:
            _check_rows_are_plain(kind)
            _lower_case_as_sentence_transformers_does(tokenizer, options)
            vocab = _vocab_of(tokenizer, tokenizer.split_special_tokens)
        except _NotOursError as reason:
            warn(f"{tokenizer.name_or_path} gets transformers' own, slower tokenizer: {reason}")
            return tokenizer
        _vocabs[tokenizer] = {_state(tokenizer, None): vocab}
        tokenizer.__class__ = _with_own_rows(kind)
        return tokenizer


class _NotOursError(ValueError):
    """Says why only transformers can make a tokenizer's rows."""


def _check_rows_are_plain(kind: type) -> None:
    if not releases.is_known(transformers):
        raise _NotOursError(
            f"transformers {transformers.__version__} makes rows in a way that this package does "
            "not know; upgrade tf_bertprep."
        )
    plain, methods = transformers.TokenizersBackend, ("__call__", "_encode_plus")
    if any(getattr(kind, name) is not getattr(plain, name) for name in methods):
        raise _NotOursError(f"a {kind.__name__} makes its rows in its own way.")


@functools.cache
def _with_own_rows(kind: type) -> type:
    """It keeps the class's name, which `save_pretrained` writes."""
    return type(kind.__name__, (_OwnRows, kind), {"_plain_class": kind})


def _restored(kind: type) -> Any:
    return object.__new__(_with_own_rows(kind))


def _state(tokenizer: Any, splits_special: bool | None) -> tuple[Any, ...]:
    """All that a user may change."""
    backend = tokenizer._tokenizer
    steps = backend.normalizer, backend.pre_tokenizer, backend.post_processor
    try:
        described = [None if step is None else step.__getstate__() for step in steps]
    except Exception as error:  # tokenizers raises no narrower kind.
        raise ValueError("A step that is written in Python cannot be described.") from error
    return (
        *described,
        repr(backend.get_added_tokens_decoder()),
        *(getattr(backend.model, name, None) for name in ("max_input_chars_per_word", "dropout")),
        str(tokenizer._special_tokens_map["pad_token"]),
        tokenizer.split_special_tokens if splits_special is None else splits_special,
    )


def _lower_case_as_sentence_transformers_does(tokenizer: Any, options: dict[str, Any]) -> None:
    """That library changes the tokenizer that it loads, so one swapped in must be changed too."""
    source, place = tokenizer.name_or_path, {k: options[k] for k in _HUB_OPTIONS if k in options}
    if os.path.isfile(source):
        return
    find = functools.partial(
        transformers.utils.cached_file, source, _raise_exceptions_for_missing_entries=False, **place
    )
    if files.Files(
        source, find if os.path.isdir(source) else files.sparing(find)
    ).sentence.do_lower_case:
        normalizers, backend = (
            extras.load("tokenizers").normalizers,
            tokenizer._tokenizer,
        )
        own = [backend.normalizer] if backend.normalizer else []
        backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own])


def _vocab_of(tokenizer: Any, splits_special: bool) -> Vocab:
    """From the tokenizer as it is now, and so with whatever arguments it was loaded with."""
    try:
        description = reader.read(files.of_tokenizer(tokenizer))
        description.model.require_text("The drop-in")
    except ValueError as error:
        raise _NotOursError(str(error).partition(";")[0] + ".") from None
    backend, roles = tokenizer._tokenizer, description.table.special
    if getattr(backend.model, "dropout", None):
        raise _NotOursError("its BPE has dropout.")
    # There, transformers finds a special token among Unigram's pieces although it is to be split.
    if splits_special and type(backend.model).__name__ == "Unigram":
        raise _NotOursError("Unigram with split_special_tokens is not run here.")
    special = {each.content for each in backend.get_added_tokens_decoder().values() if each.special}
    # The core would find a typed mask token even where transformers has not added it.
    mask = roles.mask_token if roles.mask_token in special else roles.sep_token
    description = description.with_options(keep_special_tokens=not splits_special, mask_token=mask)
    table, text = description.table, description.model.options
    if not (backend.post_processor and special >= table.special_ids.keys()):
        raise _NotOursError("its template has tokens that are not special.")
    if hasattr(backend.model, "max_input_chars_per_word"):
        names = "do_lower_case", "add_tokens"
        case.warn_of_mismatch(table.tokens, text.lower_case, text.strip_accents, *names)
    return Vocab.of_description(description)


class _OwnRows:
    """Takes over the one method that makes rows. A call that it cannot make goes on to that."""

    _plain_class: Any

    from_pretrained = staticmethod(AutoTokenizer.from_pretrained)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._plain_class,), vars(self)

    def _own_vocab(self: Any, splits_special: bool | None) -> Vocab | None:
        state, by_state = _state(self, splits_special), _vocabs.setdefault(self, {})
        if state not in by_state:
            if len(by_state) >= _KEPT_STATES:
                by_state.clear()
            try:
                by_state[state] = _vocab_of(self, state[-1])
            except ValueError:
                by_state[state] = None
        return by_state[state]

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any
    ) -> Any:
        """Only transformers spells an added token with the spaces that it took in."""
        return self._plain_class._encode_plus(
            self, text, pair, add_special_tokens, **options
        ).tokens()

    def _encode_plus(self: Any, *arguments: Any, **options: Any) -> Any:
        try:
            call = Call(*arguments, **options)
            sides = call.padding_side or self.padding_side, self.truncation_side
            vocab = self._own_vocab(call.split_special_tokens)
            is_ours = sides == ("right", "right") and not self.pad_token_type_id
            encoded = call.encode(vocab) if vocab and is_ours else None
        except (TypeError, ValueError):
            encoded = None
        if encoded is None:
            return self._plain_class._encode_plus(self, *arguments, **options)

        outputs, encodings = encoded
        if call.max_length is None:
            longest = range(outputs["lengths"].max())
            self._eventual_warn_about_too_long_sequence(longest, None, call.verbose)
        columns = call.columns(outputs, self.model_input_names)
        if call.return_tensors == "pt" and not isinstance(columns["input_ids"], list):
            as_tensor = extras.load("torch").as_tensor
            columns = {key: as_tensor(values) for key, values in columns.items()}
        return transformers.BatchEncoding(
            columns, encodings, call.return_tensors, n_sequences=encodings.n_sequences
        )
