"""One call of a tokenizer, under the arguments of transformers' `_encode_plus`."""

import dataclasses
from typing import Any

from tf_bertprep import _core
from tf_bertprep._rows import segments
from tf_bertprep.huggingface.encodings import Encodings, Outputs
from tf_bertprep.vocab import Vocab

_EXTRAS = {"offsets", "word_ids", "sequence_ids"}


@dataclasses.dataclass
class Call:
    """Making one raises TypeError for an argument that only transformers knows."""

    text: Any
    text_pair: Any = None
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

    @property
    def is_batch(self) -> bool:
        if not isinstance(self.text, list | tuple):
            return False
        return not self.is_split_into_words or (
            bool(self.text) and isinstance(self.text[0], list | tuple)
        )

    def encode(self, vocab: Vocab) -> tuple[Outputs, Encodings]:
        """Returns outputs that the caller may keep, and encodings that share no array with them.

        Raises:
            TypeError, ValueError: The call is left to transformers.
        """
        texts = self._texts()
        truncates = self.truncation_strategy != "do_not_truncate"
        has_windows = truncates and self.return_overflowing_tokens
        cuts_both = len(texts) == 2 and self.truncation_strategy == "longest_first"
        if (has_windows and cuts_both) or (self.stride and not has_windows) or not texts[0]:
            raise ValueError
        # Without truncation, a pair that does not fit is an error, and a single text fills its row.
        trim = self.truncation_strategy if truncates else "only_first"
        length = self.max_length if truncates else _core.MAX_ROW_LENGTH
        pads = self.padding_strategy != "do_not_pad"
        width = None if self.padding_strategy == "longest" else self.max_length if pads else 0
        # In new lists, since the encodings may read them after the caller has changed its own.
        given = [segments.segment("text", list(each), self.is_split_into_words) for each in texts]
        rows = _core.RowOptions(
            length or 0, getattr(trim, "value", trim), len(texts), vocab.template.double_separator
        )

        def run(extras: set[str] = _EXTRAS) -> Outputs:
            options = _core.WindowOptions(
                rows,
                extras,
                width=width,
                width_step=(pads and self.pad_to_multiple_of) or 1,
                stride=self.stride if has_windows else None,
                counts_characters=True,
                with_special_tokens=self.add_special_tokens,
                spaces_words=False,
            )
            return vocab.compiled.windows_int64(given, options, 1)

        # Whoever wants offsets, or gives words, is likely to ask for word ids too.
        has_all = self.return_offsets_mapping or self.is_split_into_words
        needed = {"sequence_ids"} if self.return_special_tokens_mask else set()
        outputs = run(_EXTRAS if has_all else needed)
        is_cut = not truncates and outputs["lengths"].max() >= length
        if is_cut or (not self.add_special_tokens and not outputs["mask"].any()):
            raise ValueError
        make_outputs = {key: each.copy() for key, each in outputs.items()}.copy if has_all else run
        size = len(outputs["lengths"])
        return outputs, Encodings(make_outputs, size, len(texts), vocab.tokens.__getitem__)

    def _texts(self) -> list[Any]:
        """Returns the examples of each segment."""
        text, pair = self.text, self.text_pair
        texts: list[Any]
        if not self.is_batch:
            texts = [[text], [pair]] if pair else [[text]]
        elif pair is not None:
            texts = [text, pair]
        elif text and not self.is_split_into_words and isinstance(text[0], list | tuple):
            texts = list(zip(*text, strict=True))
        else:
            texts = [text]
        kinds = {list, tuple} if self.is_split_into_words else {str}
        if len(texts) > 2 or not all(
            isinstance(each, list | tuple) and set(map(type, each)) <= kinds for each in texts
        ):
            raise TypeError
        return texts

    def columns(self, outputs: Outputs, input_names: list[str]) -> dict[str, Any]:
        """Returns the data of a `BatchEncoding`: arrays if tensors can be made of them."""

        def is_wanted(flag: bool | None, key: str) -> bool:
            return key in input_names if flag is None else flag

        arrays = {"input_ids": outputs["ids"]}
        if is_wanted(self.return_token_type_ids, "token_type_ids"):
            arrays["token_type_ids"] = outputs["segment_ids"]
        if is_wanted(self.return_attention_mask, "attention_mask"):
            arrays["attention_mask"] = outputs["mask"]
        if self.return_special_tokens_mask:
            arrays["special_tokens_mask"] = (outputs["sequence_ids"] < 0).astype("int64")
        if self.return_offsets_mapping:
            arrays["offset_mapping"] = outputs["offsets"].reshape(-1, 2)

        lengths = outputs["lengths"]
        if self.return_tensors in ("np", "pt") and (lengths == lengths[0]).all():
            shape = len(lengths), lengths[0]
            columns: dict[str, Any] = {
                key: each.reshape(shape + each.shape[1:]) for key, each in arrays.items()
            }
        else:
            columns = {key: _core.as_lists(each, lengths) for key, each in arrays.items()}
        if self.return_length:
            columns["length"] = outputs["lengths"].tolist()
        if self.return_overflowing_tokens:
            columns["overflow_to_sample_mapping"] = outputs["example_index"].tolist()
        if self.is_batch or self.return_tensors is not None or self.return_overflowing_tokens:
            return columns
        return {
            key: rows[0] if isinstance(rows[0], list) else rows for key, rows in columns.items()
        }
