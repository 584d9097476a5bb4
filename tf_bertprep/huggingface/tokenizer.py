"""`AutoTokenizer`."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tf_bertprep._base import extras
from tf_bertprep._base.messages import warn
from tf_bertprep.huggingface import changes, live_vocab, releases
from tf_bertprep.huggingface.calls import call_options
from tf_bertprep.huggingface.live_vocab import UnsupportedError
from tf_bertprep.vocab.readers import files

if TYPE_CHECKING:
    import transformers
else:
    transformers = extras.load("transformers")

_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")
_COMMON_OPTIONS = frozenset({"padding", "truncation", "max_length", "return_tensors"})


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
            subclass = _with_own_rows(kind)
            _lower_case_as_sentence_transformers_does(tokenizer, options)
            live_vocab.start_following(tokenizer)
        except UnsupportedError as reason:
            warn(f"{tokenizer.name_or_path} gets transformers' own, slower tokenizer: {reason}")
            return tokenizer
        tokenizer.__class__ = subclass
        return tokenizer


def _check_rows_are_plain(kind: type) -> None:
    if not releases.is_known(transformers):
        raise UnsupportedError(
            f"transformers {transformers.__version__} makes rows in a way that this package does "
            "not know; upgrade tf_bertprep."
        )
    plain, methods = transformers.TokenizersBackend, ("__call__", "_encode_plus")
    if any(getattr(kind, name) is not getattr(plain, name) for name in methods):
        raise UnsupportedError(f"a {kind.__name__} makes its rows in its own way.")


@functools.cache
def _with_own_rows(kind: type) -> type:
    """The subclass keeps the name of `kind`, since `save_pretrained` writes that name."""
    try:
        changes.watch()
    except TypeError:
        raise UnsupportedError(
            "this release of tokenizers does not let changes to a tokenizer be noticed; upgrade "
            "tf_bertprep."
        ) from None
    members: dict[str, Any] = {"_plain_class": kind}
    # A translation model's `__call__` also switches languages.
    if not hasattr(kind, "_switch_to_input_mode"):
        members["__call__"] = _short_cut(kind.__call__)
    return type(kind.__name__, (_OwnRows, kind), members)


def _short_cut(plain_call: Callable[..., Any]) -> Callable[..., Any]:
    """transformers' `__call__` spends a tenth of a batch's time on passing its defaults along."""

    @functools.wraps(plain_call)
    def call(self: Any, *texts: Any, **options: Any) -> Any:
        if len(texts) != 1 or texts[0] is None or not _COMMON_OPTIONS.issuperset(options):
            return plain_call(self, *texts, **options)
        tensor_type = options.pop("return_tensors", None)
        padding, truncation, max_length, _ = self._get_padding_truncation_strategies(**options)
        return self._encode_plus(
            texts[0], None, True, padding, truncation, max_length, return_tensors=tensor_type
        )

    return call


@functools.cache
def _torch() -> Any:
    return extras.load("torch")


def _restored(kind: type) -> Any:
    return object.__new__(_with_own_rows(kind))


def _lower_case_as_sentence_transformers_does(tokenizer: Any, options: dict[str, Any]) -> None:
    """sentence-transformers adds this step to its own tokenizer, and ours may replace that one."""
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


class _OwnRows:
    """Replaces transformers' `_encode_plus`, and falls back to it for what the core cannot do."""

    _plain_class: Any

    from_pretrained = staticmethod(AutoTokenizer.from_pretrained)

    # transformers reads these in every padded call, and would reach its `__getattr__` only after
    # a failed lookup, which doubles the cost.
    @property
    def pad_token(self: Any) -> Any:
        return self.__getattr__("pad_token")

    @property
    def pad_token_id(self: Any) -> Any:
        return self.__getattr__("pad_token_id")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._plain_class,), vars(self)

    def tokenize(
        self: Any,
        text: str,
        pair: str | None = None,
        add_special_tokens: bool = False,
        **options: Any,
    ) -> Any:
        """Uses the backend, which alone spells a token as it was matched, with its spaces."""
        if options or pair is not None or type(text) is not str:
            encode = self._plain_class._encode_plus
            return encode(self, text, pair, add_special_tokens, **options).tokens()
        backend = self._tokenizer
        self.set_truncation_and_padding("do_not_pad", "do_not_truncate", None, 0, None, None)
        if backend.encode_special_tokens != self.split_special_tokens:
            backend.encode_special_tokens = self.split_special_tokens
        return backend.encode(text, add_special_tokens=add_special_tokens).tokens

    def _encode_plus(
        self: Any, text: Any, text_pair: Any = None, *more: Any, **options: Any
    ) -> Any:
        encoded = None
        try:
            call = call_options(*more, **options)
            sides = call.padding_side or self.padding_side, self.truncation_side
            is_plain = sides == ("right", "right") and not self.pad_token_type_id
            if (
                is_plain
                and (vocab := live_vocab.current(self, call.split_special_tokens)) is not None
            ):
                texts, is_batch = call.segments(text, text_pair)
                encoded = call.encode(vocab, texts)
        except (TypeError, ValueError):
            pass  # Falls back to transformers, which handles the call or raises its own error.
        if encoded is None:
            return self._plain_class._encode_plus(self, text, text_pair, *more, **options)

        outputs, encodings, lengths = encoded
        if call.max_length is None and max(lengths) > self.model_max_length:
            self._eventual_warn_about_too_long_sequence(range(max(lengths)), None, call.verbose)
        columns = call.columns(outputs, lengths, is_batch, self.model_input_names)
        tensor_type = call.return_tensors
        if tensor_type == "pt" and not isinstance(columns["input_ids"], list):
            from_numpy, tensor_type = _torch().from_numpy, None
            columns = {key: from_numpy(np.asarray(each)) for key, each in columns.items()}
        batch = transformers.BatchEncoding(None, encodings, None, False, encodings.n_sequences)
        # Set directly, since the constructor would copy the columns one by one, in Python.
        batch.data = columns
        return batch.convert_to_tensors(tensor_type)
