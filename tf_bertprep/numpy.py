"""The same results as NumPy arrays, without TensorFlow and with the GIL released.

For PyTorch, JAX and the worker processes of data loaders. Each function takes `threads`, where None
is every core that the process may use. The values do not depend on it.
"""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import arguments, extras
from tf_bertprep._base.description import remembered
from tf_bertprep._base.threads import thread_count
from tf_bertprep._base.types import (
    CorpusLike,
    FeaturesLike,
    Labels,
    ModelInputs,
    RowsLike,
    TextLike,
    Unchecked,
)
from tf_bertprep._rows.features import Features, refuse_unzipped, repeated, weighted, with_labels
from tf_bertprep._rows.given_rows import GivenRows
from tf_bertprep._rows.labels import Labelling, LabelType
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking, Rate
from tf_bertprep._rows.native_labels import NativeLabels
from tf_bertprep._rows.native_windows import NativeWindows
from tf_bertprep._rows.padding import padded
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.segments import from_arrow, segments_of
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep._rows.windowing import Extra, OffsetUnit, Padding, Width, Windowing
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.corpus.options import Options
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab

__all__ = [
    "Tokens",
    "bert_preprocess",
    "bert_pretrain_preprocess",
    "load_shards",
    "mask",
    "pretraining_dataset",
    "tokenize",
]


@dataclasses.dataclass(frozen=True, eq=False)
class Tokens:
    """Rows of ids, end to end: row `i` is `ids[row_splits[i]:row_splits[i + 1]]`.

    `starts` and `ends` run beside `ids` if offsets were asked for.
    """

    row_splits: NDArray[np.int64]
    ids: NDArray[np.int32]
    starts: NDArray[np.int64] | None = None
    ends: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __getitem__(self, row: int) -> NDArray[np.int32]:
        row = arguments.integer("row", row)
        if not -len(self) <= row < len(self):
            raise IndexError(f"There is no row {row} among {len(self)}.")
        row %= len(self)
        return self.ids[self.row_splits[row] : self.row_splits[row + 1]]

    def __iter__(self) -> Iterator[NDArray[np.int32]]:
        return (self.ids[a:b] for a, b in itertools.pairwise(self.row_splits.tolist()))

    def to_list(self) -> list[list[int]]:
        return [row.tolist() for row in self]

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        """Gives Arrow the ids as a `large_list<int32>`, without a copy."""
        arrow = extras.load("pyarrow", "parquet")
        rows = arrow.LargeListArray.from_arrays(self.row_splits, self.ids)
        return rows.__arrow_c_array__(requested_schema)


def tokenize(
    vocab: VocabLike,
    texts: str | bytes | Iterable[str | bytes],
    *,
    offsets: bool = False,
    threads: int | None = 1,
) -> Tokens:
    """Returns a row of ids for each text. A lone text gives one row.

    An Arrow column is read without a copy. Offsets index what was passed: the characters of a
    string, the bytes of `bytes`.

    >>> tokens = tokenize(["[UNK]", "cafe", "##s"], ["Cafés", ""], offsets=True)
    >>> tokens.to_list(), tokens.starts.tolist(), tokens.ends.tolist()
    ([[1, 2], []], [0, 4], [4, 5])
    """
    settings = arguments.flag("offsets", offsets), thread_count("threads", threads)
    (known := as_vocab(vocab))._require_text("Tokenizing")
    return Tokens(**known._compiled.tokenize(_batch_of(texts), *settings))


def _batch_of(texts: TextLike) -> "_core.Texts":
    if (arrow := from_arrow(texts)) is not None:
        return arrow
    batch: Any = texts
    if hasattr(batch, "columns"):  # A table, which would give its columns' names.
        if (batch := np.asarray(batch, object)).shape[1] != 1:
            raise ValueError(f"texts is a table of {batch.shape[1]} columns; pass one of them.")
        batch = batch.ravel()
    batch = batch.tolist() if isinstance(batch, np.ndarray) else batch
    if isinstance(batch, str | bytes):
        batch = [batch]
    if isinstance(batch, Mapping | set | frozenset) or not isinstance(batch, Iterable):
        raise TypeError(f"texts={arguments.describe(texts)} is not text; pass a list of str.")
    return batch


def bert_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    labels: Labels = None,
    sample_weight: Labels = None,
    *,
    max_seq_length: int | None = None,
    trim: Trim | None = None,
    text_keys: Sequence[str] | None = None,
    layout: LayoutName = "tf",
    padding: Padding = "max_length",
    pad_to_multiple_of: int | None = None,
    stride: int | None = None,
    is_split_into_words: bool = False,
    extras: Sequence[Extra] = (),
    offset_unit: OffsetUnit | None = None,
    label_type: LabelType = "example",
    max_query_length: int | None = None,
    threads: int | None = 1,
) -> ModelInputs:
    """As `tf_bertprep.bert_preprocess`. By default, offsets count the characters of a `str`.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea", "time"]
    >>> bert_preprocess(vocab, ("tea", "time"), max_seq_length=6)["input_word_ids"].tolist()
    [2, 4, 3, 5, 3, 0]
    """
    split = Features.of(features, None, text_keys)
    refuse_unzipped(features, labels)
    rows, labelled = _checked_rows(
        as_vocab(vocab),
        len(split.texts),
        layout,
        max_seq_length,
        trim,
        label_type,
        padding,
        pad_to_multiple_of,
        stride,
        is_split_into_words,
        tuple(extras) if isinstance(extras, list) else extras,
        offset_unit,
        max_query_length,
    )
    segments, is_batch = segments_of(split.texts, is_split_into_words)
    threads, weights = thread_count("threads", threads), None
    if labelled is None or labels is None:
        outputs = rows.of(segments, is_batch, threads)
    else:
        outputs, labels, weights = labelled.of(segments, labels, is_batch, threads)
    passed_through = split.passed_through
    if stride is not None:
        take = functools.partial(_take, outputs["example_index"], is_batch)
        passed_through, sample_weight = (
            repeated(passed_through, take),
            repeated(sample_weight, take),
        )
        labels = labels if labelled else repeated(labels, take)
    if weights is not None:
        sample_weight = weighted(weights, sample_weight, lambda x: np.asarray(x, np.float32))
    return with_labels(rows.layout.arrange(outputs, passed_through), labels, sample_weight)


@remembered
def _checked_rows(
    vocab: Vocab,
    segment_count: int,
    layout: LayoutName,
    max_seq_length: int | None,
    trim: Trim | None,
    label_type: LabelType,
    *windowing: Any,
) -> tuple[NativeWindows, NativeLabels | None]:
    recipe = Recipe(vocab, segment_count, layout, Trimming.for_model(vocab, max_seq_length, trim))
    options = Windowing(*windowing)
    rows = NativeWindows(recipe, options)
    labelling = Labelling.of(label_type, recipe, options)
    if labelling is None:
        return rows, None
    return rows, NativeLabels(labelling, NativeWindows(recipe, labelling.options), rows)


def _take(examples: NDArray[Any], is_batch: bool, values: Labels) -> Labels:
    if not is_batch:
        return np.asarray(values)[None][examples]
    count = examples[-1] + 1 if len(examples) else 0
    if not hasattr(values, "__len__") or isinstance(values, str | bytes) or len(values) != count:
        raise ValueError(
            f"{arguments.describe(values)} is not one value for each of {count} examples, so it "
            "cannot be repeated for their windows; drop it, and use example_index."
        )
    if isinstance(values, list | tuple):
        return [values[example] for example in examples]
    return np.asarray(values)[examples]


def bert_pretrain_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    text_b: TextLike = None,
    *,
    max_seq_length: int = 128,
    max_predictions: int | None = None,
    mask_rate: Rate = 0.15,
    mask_token_rate: float | None = None,
    random_token_rate: float | None = None,
    whole_word: bool = False,
    span_lengths: Sequence[float] | None = None,
    trim: Trim = "round_robin",
    text_keys: Sequence[str] | None = None,
    layout: LayoutName = "tf",
    seed: int | None = None,
    epoch: int = 0,
    padding: Padding = "max_length",
    pad_to_multiple_of: int | None = None,
    threads: int | None = 1,
) -> ModelInputs:
    """As `tf_bertprep.bert_pretrain_preprocess`, with the same masks for the same seed.

    A fixed `seed` needs a changing `epoch` for the masks to change.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> bert_pretrain_preprocess(vocab, ["tea"], max_seq_length=6)["masked_lm_ids"].tolist()
    [[5]]
    """
    split = Features.of(features, text_b, text_keys)
    refuse_unzipped(features, None)
    masking = Masking(
        max_predictions=max_predictions,
        mask_rate=mask_rate,
        mask_token_rate=mask_token_rate,
        random_token_rate=random_token_rate,
        whole_word=whole_word,
        span_lengths=span_lengths,
    )
    trimming = Trimming(max_seq_length, trim)
    recipe = _checked_recipe(as_vocab(vocab), len(split.texts), layout, trimming, masking)
    step = Width(padding, pad_to_multiple_of).step(max_seq_length)
    segments, is_batch = segments_of(split.texts, are_words=False)
    recipe.vocab._require_text("Tokenizing")
    compiled = recipe.vocab._compiled
    run = compiled.preprocess_int32 if recipe.layout.dtype == "int32" else compiled.preprocess_int64
    outputs = run(
        {each.name: each.texts for each in segments},
        recipe.native_rows,
        *_this_call(masking, recipe.mask_options, seed, epoch),
        thread_count("threads", threads),
    )
    if step < max_seq_length:
        width = -(-outputs["mask"].sum(1).max(initial=1) // step) * step
        outputs |= {name: outputs[name][:, :width].copy() for name in recipe.as_wide_as_rows}
    outputs = outputs if is_batch else {name: output[0] for name, output in outputs.items()}
    return recipe.layout.arrange(outputs, split.passed_through)


def mask(
    vocab: VocabLike,
    rows: RowsLike,
    *,
    mask_rate: Rate = 0.15,
    max_predictions: int | None = None,
    mask_token_rate: float | None = None,
    random_token_rate: float | None = None,
    whole_word: bool = False,
    span_lengths: Sequence[float] | None = None,
    max_seq_length: int | None = None,
    layout: LayoutName | None = None,
    seed: int | None = None,
    epoch: int = 0,
    threads: int | None = 1,
) -> ModelInputs:
    """As `tf_bertprep.mask`, with the same masks for the same seed.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> mask(vocab, {"input_ids": [[2, 5, 3], [2, 3]]})["labels"].tolist()
    [[-100, 5, -100], [-100, -100, -100]]
    """
    known = as_vocab(vocab)
    masking = Masking(
        max_predictions=max_predictions,
        mask_rate=mask_rate,
        mask_token_rate=mask_token_rate,
        random_token_rate=random_token_rate,
        whole_word=whole_word,
        span_lengths=span_lengths,
    )
    given = GivenRows.of(rows, known, masking, layout, max_seq_length, pad=padded, where=np.where)
    ids, nothing = given.arrays["ids"], np.zeros(0, np.int64)
    has_no_limit = masking.has_no_limit(given.layout, max_seq_length)
    options = masking.for_core(known, given.layout, ids.shape[-1], has_no_limit)
    run = (
        known._compiled.mask_int32 if given.layout.dtype == "int32" else known._compiled.mask_int64
    )
    outputs = run(
        np.atleast_2d(ids),
        given.arrays.get("mask", nothing),
        given.arrays.get("word_ids", nothing),
        *_this_call(masking, options, seed, epoch),
        thread_count("threads", threads),
    )
    outputs = outputs if ids.ndim == 2 else {name: output[0] for name, output in outputs.items()}
    return given.arrange(outputs, np.array)


@Options.keywords()
def pretraining_dataset(
    corpus: CorpusLike, vocab: VocabLike, *, threads: int | None = 1, **options: Unchecked
) -> Batches:
    """As `tf_bertprep.pretraining_dataset`, with the same batches for the same seed.

    The result is an iterable, with `state_dict()` and `load_state_dict(state)`.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea", "time"]
    >>> texts = np.array(["tea", "time"])
    >>> batches = pretraining_dataset(texts, vocab, max_seq_length=6, shuffle=False, mask_rate=0)
    >>> next(iter(batches))["input_word_ids"].tolist()
    [[2, 5, 3, 6, 3, 0]]
    """
    count = thread_count("threads", threads)
    return Batches(Engine.of_corpus(corpus, vocab, Options.of(options)), count)


def load_shards(
    folder: str | os.PathLike[str],
    *,
    batch_size: int | None = 256,
    layout: LayoutName | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    shard: tuple[int, int] | None = None,
    threads: int | None = 1,
) -> Batches:
    """As `tf_bertprep.load_shards`. The result has `state_dict()` and `load_state_dict(state)`.

    >>> import tempfile, tf_bertprep
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = tf_bertprep.prepare(np.array(["tea"]), vocab, folder)
    ...     [batch["masked_lm_ids"][0, 0].item() for batch in load_shards(folder)]
    [5]
    """
    options = Options(batch_size=batch_size, shuffle=shuffle, seed=seed, shard=shard)
    return Batches(Engine.of_shards(folder, layout, options), thread_count("threads", threads))


_checked_recipe = remembered(Recipe)


def _this_call(
    masking: Masking, options: dict[str, Any], seed: int | None, epoch: int
) -> tuple[_core.MaskOptions, int | None, int]:
    options = {**options, "mask_rate": masking.rate_at()}
    seed = None if seed is None else arguments.integer("seed", seed)
    return _core.MaskOptions(**options), seed, arguments.integer("epoch", epoch)
