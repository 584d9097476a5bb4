"""A call of a tokenizer, with the arguments of transformers' `_encode_plus`.

A TypeError or ValueError from this module means that the call is left to transformers, which either
makes it or raises its own error.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.cached import cached
from tf_bertprep._rows import segments
from tf_bertprep.huggingface.encodings import Encodings, Outputs
from tf_bertprep.vocab import Vocab

_SEQUENCES = list, tuple


@dataclasses.dataclass(frozen=True, eq=False)
class CallOptions:
    """The arguments after `text` and `text_pair`, in transformers' order."""

    add_special_tokens: bool = True
    padding_strategy: str = "do_not_pad"
    truncation_strategy: str = "do_not_truncate"
    max_length: int | None = None
    stride: int = 0
    is_split_into_words: bool = False
    pad_to_multiple_of: int | None = None
    padding_side: str | None = None
    return_tensors: str | None = None
    return_token_type_ids: bool | None = None
    return_attention_mask: bool | None = None
    return_overflowing_tokens: bool = False
    return_special_tokens_mask: bool = False
    return_offsets_mapping: bool = False
    return_length: bool = False
    verbose: bool = True
    split_special_tokens: bool | None = None

    def segments(self, text: Any, pair: Any) -> tuple[list[Any], bool]:
        """Returns the texts of each segment as the core takes them, and whether they are a batch.

        The lists are new, since `Encodings` may read them after the caller has changed its own.
        """
        are_words = self.is_split_into_words
        # One example is the commonest call, and the checks below would be much of its time.
        if pair is None and not are_words and type(text) is str:
            return [("text", [text], ())], False
        if pair is None and are_words and type(text) is list and set(map(type, text)) == {str}:
            return [("text", text.copy(), (0, len(text)))], False
        is_nested = isinstance(text, _SEQUENCES) and bool(text) and isinstance(text[0], _SEQUENCES)
        is_batch = is_nested if are_words else isinstance(text, _SEQUENCES)
        columns: Sequence[Any]
        if not is_batch:
            columns = [[text], [pair]] if pair else [[text]]
        elif pair is not None:
            columns = text, pair
        elif is_nested and not are_words:
            columns = list(zip(*text, strict=True))
        else:
            columns = [text]
        if not 1 <= len(columns) <= 2 or not columns[0]:
            raise ValueError
        kinds = {list, tuple} if are_words else {str}
        for each in columns:
            if not (isinstance(each, _SEQUENCES) and kinds.issuperset(map(type, each))):
                raise TypeError
        return [segments.segment("text", list(each), are_words) for each in columns], is_batch

    def encode(self, vocab: Vocab, texts: list[Any]) -> tuple[Outputs, Encodings, list[int]]:
        """Returns the outputs, encodings that share no array with them, and each row's length."""
        count, run = len(texts), vocab.compiled.windows_int64
        needed, complete = _core_options(self, count, vocab.template.double_separator)
        outputs = run(texts, needed, 1)
        lengths = outputs["lengths"].tolist()
        is_cut = not self.truncates and max(lengths) >= _core.MAX_ROW_LENGTH
        # The core pads a batch without any token to a width of 1, and transformers to 0.
        if is_cut or not (self.add_special_tokens or np.count_nonzero(outputs["mask"])):
            raise ValueError
        if needed is not complete:
            make_outputs: Any = functools.partial(run, texts, complete, 1)
        elif self.return_tensors is None:
            make_outputs = outputs.copy
        else:  # The caller's tensors will share the memory of `outputs`.
            make_outputs = {key: each.copy() for key, each in outputs.items()}.copy
        spell = vocab.tokens.__getitem__
        return outputs, Encodings(make_outputs, len(lengths), count, spell), lengths

    @cached
    def truncates(self) -> bool:
        return self.truncation_strategy != "do_not_truncate"

    def columns(
        self, outputs: Outputs, lengths: list[int], is_batch: bool, input_names: list[str]
    ) -> dict[str, Any]:
        """Returns the data of a `BatchEncoding`: arrays if tensors can be made, or else lists."""
        arrays = {"input_ids": outputs["ids"]}
        has_types, has_mask = self.return_token_type_ids, self.return_attention_mask
        if "token_type_ids" in input_names if has_types is None else has_types:
            arrays["token_type_ids"] = outputs["segment_ids"]
        if "attention_mask" in input_names if has_mask is None else has_mask:
            arrays["attention_mask"] = outputs["mask"]
        if self.return_special_tokens_mask:
            arrays["special_tokens_mask"] = (outputs["sequence_ids"] < 0).astype("int64")
        if self.return_offsets_mapping:
            arrays["offset_mapping"] = outputs["offsets"].reshape(-1, 2)

        columns: dict[str, Any]
        if self.return_tensors in ("np", "pt") and lengths.count(lengths[0]) == len(lengths):
            shape = len(lengths), lengths[0]
            columns = {key: each.reshape(shape + each.shape[1:]) for key, each in arrays.items()}
        elif is_batch or self.return_tensors is not None or self.return_overflowing_tokens:
            columns = {
                key: _core.as_lists(each, outputs["lengths"]) for key, each in arrays.items()
            }
        else:  # One row, without a batch axis.
            columns = {key: each.tolist() for key, each in arrays.items()}
            if self.return_offsets_mapping:
                columns["offset_mapping"] = list(map(tuple, columns["offset_mapping"]))
        if self.return_length:
            columns["length"] = lengths
        if self.return_overflowing_tokens:
            columns["overflow_to_sample_mapping"] = outputs["example_index"].tolist()
        return columns


# Programs repeat a few sets of options, and making the record takes as long as tokenizing a word.
call_options = functools.lru_cache(64, typed=True)(CallOptions)


@functools.lru_cache(64)
def _core_options(
    call: CallOptions, segment_count: int, double_separator: bool
) -> tuple[_core.WindowOptions, _core.WindowOptions]:
    """Returns the options for the outputs that the call needs, and for all that encodings have."""
    truncates, pads = call.truncates, call.padding_strategy != "do_not_pad"
    has_windows = truncates and call.return_overflowing_tokens
    cuts_both = segment_count == 2 and call.truncation_strategy == "longest_first"
    if (has_windows and cuts_both) or (call.stride and not has_windows):
        raise ValueError
    # Without truncation, a pair that does not fit is an error, and a single text fills its row.
    trim = call.truncation_strategy if truncates else "only_first"
    length = call.max_length if truncates else _core.MAX_ROW_LENGTH
    rows = _core.RowOptions(
        length or 0, getattr(trim, "value", trim), segment_count, double_separator
    )
    with_extras = functools.partial(
        _core.WindowOptions,
        rows,
        width=None if call.padding_strategy == "longest" else call.max_length if pads else 0,
        width_step=(pads and call.pad_to_multiple_of) or 1,
        stride=call.stride if has_windows else None,
        counts_characters=True,
        with_special_tokens=call.add_special_tokens,
        spaces_words=False,
    )
    complete = with_extras({"offsets", "word_ids", "sequence_ids"})
    # A caller who wants offsets, or passes words, is likely to ask for word ids too.
    if call.return_offsets_mapping or call.is_split_into_words:
        return complete, complete
    return with_extras({"sequence_ids"} if call.return_special_tokens_mask else set()), complete
