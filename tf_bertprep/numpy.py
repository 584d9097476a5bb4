"""The same results as NumPy arrays, without TensorFlow and with the GIL released.

For PyTorch, JAX and the worker processes of data loaders. Each function takes `threads`, where None
means every CPU core available to the process. The results do not depend on `threads`.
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
from tf_bertprep._base.threads import thread_count
from tf_bertprep._base.types import (
    CorpusLike,
    FeaturesLike,
    Labels,
    ModelInputs,
    RowsLike,
    TensorLike,
    TextLike,
    Unchecked,
    Unpack,
)
from tf_bertprep._rows import by_length as grouping
from tf_bertprep._rows import spans
from tf_bertprep._rows.arrays import NUMPY
from tf_bertprep._rows.features import Features, refuse_unzipped
from tf_bertprep._rows.fine_tuning import FineTuning, FineTuningKeywords, fine_tuning_job
from tf_bertprep._rows.given_rows import GivenRows
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking, MaskingKeywords
from tf_bertprep._rows.native_examples import NativeExamples
from tf_bertprep._rows.padding import padded
from tf_bertprep._rows.pretraining import Pretraining, PretrainingKeywords, pretraining_job
from tf_bertprep._rows.segments import NativeSegment, from_arrow, segments_of
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.corpus.options import Options
from tf_bertprep.vocab import VocabLike, as_vocab

__all__ = [
    "Tokens",
    "bert_preprocess",
    "bert_pretrain_preprocess",
    "best_answers",
    "by_length",
    "load_shards",
    "mask",
    "pretraining_dataset",
    "tagged_spans",
    "tokenize",
]


@dataclasses.dataclass(frozen=True, eq=False)
class Tokens:
    """Rows of ids, end to end: row `i` is `ids[row_splits[i]:row_splits[i + 1]]`.

    With `offsets=True`, `starts` and `ends` have a value for each id.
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
        arrow = extras.load("pyarrow")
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
    (known := as_vocab(vocab)).model.require_text("Tokenizing")
    return Tokens(**known.compiled.tokenize(_batch_of(texts), *settings))


def _batch_of(texts: TextLike) -> "_core.Texts":
    if (arrow := from_arrow(texts)) is not None:
        return arrow
    batch: Any = texts
    if hasattr(batch, "columns"):  # Iterating over a DataFrame would give the columns' names.
        if (batch := np.asarray(batch, object)).shape[1] != 1:
            raise ValueError(f"texts is a table of {batch.shape[1]} columns; pass one of them.")
        batch = batch.ravel()
    batch = batch.tolist() if isinstance(batch, np.ndarray) else batch
    if isinstance(batch, str | bytes):
        batch = [batch]
    if isinstance(batch, Mapping | set | frozenset) or not isinstance(batch, Iterable):
        raise TypeError(f"texts={arguments.describe(texts)} is not text; pass a list of str.")
    return batch


@FineTuning.keywords()
def bert_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    labels: Labels = None,
    sample_weight: Labels = None,
    *,
    threads: int | None = 1,
    **options: Unpack[FineTuningKeywords],
) -> ModelInputs:
    """As `tf_bertprep.bert_preprocess`. By default, offsets count the characters of a `str`.

    A lone text has the same default padding as a batch.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea", "time"]
    >>> bert_preprocess(vocab, ("tea", "time"), max_seq_length=6)["input_word_ids"].tolist()
    [2, 4, 3, 5, 3, 0]
    """
    passed_through: dict[Any, Any]
    if type(features) is str and options.keys().isdisjoint(("text_keys", "is_split_into_words")):
        # A lone text needs no checks of its shape, which would take longer than making its row.
        segments, is_batch, passed_through = [NativeSegment("features", [features], [])], False, {}
        job = fine_tuning_job(as_vocab(vocab), 1, **options)
    else:
        texts, passed_through = Features.of(features, None, options.get("text_keys"))
        refuse_unzipped(features, labels)
        job = fine_tuning_job(as_vocab(vocab), len(texts), **options)
        segments, is_batch = segments_of(texts, job.windowing.is_split_into_words)
    examples = NativeExamples(job, segments, is_batch, thread_count("threads", threads))
    return job.run(examples, passed_through, labels, sample_weight)


@Pretraining.keywords()
def bert_pretrain_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    text_b: TextLike = None,
    *,
    seed: int | None = None,
    epoch: int = 0,
    threads: int | None = 1,
    **options: Unpack[PretrainingKeywords],
) -> ModelInputs:
    """As `tf_bertprep.bert_pretrain_preprocess`, with the same masks for the same seed.

    A fixed `seed` needs a changing `epoch` for the masks to change.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> bert_pretrain_preprocess(vocab, ["tea"], max_seq_length=6)["masked_lm_ids"].tolist()
    [[5]]
    """
    split = Features.of(features, text_b, options.get("text_keys"))
    refuse_unzipped(features, None)
    job = pretraining_job(as_vocab(vocab), len(split.texts), **options)
    segments, is_batch = segments_of(split.texts, are_words=False)
    recipe, compiled = job.recipe, job.recipe.vocab.compiled
    run = compiled.preprocess_int32 if recipe.layout.dtype == "int32" else compiled.preprocess_int64
    outputs = run(
        {each.name: each.texts for each in segments},
        recipe.native_rows,
        *_masking_arguments(job.options, recipe.mask_options, seed, epoch),
        thread_count("threads", threads),
    )
    outputs = outputs if is_batch else {name: output[0] for name, output in outputs.items()}
    return job.arrange(NUMPY, outputs, split.passed_through)


@Masking.keywords()
def mask(
    vocab: VocabLike,
    rows: RowsLike,
    *,
    max_seq_length: int | None = None,
    layout: LayoutName | None = None,
    seed: int | None = None,
    epoch: int = 0,
    threads: int | None = 1,
    **options: Unpack[MaskingKeywords],
) -> ModelInputs:
    """As `tf_bertprep.mask`, with the same masks for the same seed.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> mask(vocab, {"input_ids": [[2, 5, 3], [2, 3]]})["labels"].tolist()
    [[-100, 5, -100], [-100, -100, -100]]
    """
    known, masking = as_vocab(vocab), Masking(**options)
    given = GivenRows.of(NUMPY, rows, known, masking, layout, max_seq_length, pad=padded)
    ids, nothing = given.arrays["ids"], np.zeros(0, np.int64)
    has_no_limit = masking.has_no_limit(given.layout, max_seq_length)
    settings = masking.for_core(known, given.layout, ids.shape[-1], has_no_limit)
    run = known.compiled.mask_int32 if given.layout.dtype == "int32" else known.compiled.mask_int64
    outputs = run(
        np.atleast_2d(ids),
        given.arrays.get("mask", nothing),
        given.arrays.get("word_ids", nothing),
        *_masking_arguments(masking, settings, seed, epoch),
        thread_count("threads", threads),
    )
    outputs = outputs if ids.ndim == 2 else {name: output[0] for name, output in outputs.items()}
    return given.arrange(NUMPY, outputs)


def by_length(model: grouping.Model, rows: ModelInputs, *, max_tokens: int | None = None) -> Any:
    """As `tf_bertprep.by_length`. The model may return whatever `np.asarray` takes.

    >>> rows = bert_preprocess(["[PAD]", "[UNK]", "[CLS]", "[SEP]"], ["tea " * 20, "tea"])
    >>> by_length(lambda group: np.ones_like(group["input_mask"]).sum(1), rows).tolist()
    [22, 3]
    """
    take = functools.partial(np.take, axis=0)
    slicing = grouping.Slicing(np.asarray, np.asarray, take, np.pad, np.concatenate)
    return grouping.run(slicing, model, rows, grouping.checked_max_tokens(max_tokens))


def best_answers(
    rows: ModelInputs,
    start_logits: TensorLike,
    end_logits: TensorLike,
    *,
    max_answer_length: int = 30,
) -> dict[str, NDArray[Any]]:
    """As `tf_bertprep.best_answers`.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "what", "hot", "tea"]
    >>> rows = bert_preprocess(vocab, ("What", "Hot tea"), max_seq_length=6, extras=["offsets"])
    >>> answer = best_answers(rows, [0.0, 0, 0, 0, 9, 0], [0.0, 0, 0, 0, 9, 0])
    >>> "Hot tea"[answer["start"] : answer["end"]]
    'tea'
    """
    longest = spans.checked_answer_length(rows, max_answer_length)
    return spans.best_answers(NUMPY, rows, start_logits, end_logits, longest)


def tagged_spans(
    rows: ModelInputs, tags: TensorLike, tag_names: Sequence[str]
) -> dict[str, NDArray[Any]]:
    """As `tf_bertprep.tagged_spans`. The types are `str`.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "in", "os", "##lo"]
    >>> rows = bert_preprocess(vocab, "In Oslo", max_seq_length=5, extras=["offsets", "word_ids"])
    >>> [each.tolist() for each in tagged_spans(rows, [0, 0, 1, 0, 0], ["O", "S-LOC"]).values()]
    [[3], [7], ['LOC']]
    """
    return spans.tagged_spans(NUMPY, rows, tags, spans.checked_tag_names(rows, tag_names))


@Options.keywords()
def pretraining_dataset(
    corpus: CorpusLike,
    vocab: VocabLike | None = None,
    *,
    threads: int | None = 1,
    **options: Unchecked,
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
    given = Options.of(options)
    given.require_documents_apart()
    return Batches(Engine.of_corpus(corpus, vocab, given), count)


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


def _masking_arguments(
    masking: Masking, options: dict[str, Any], seed: int | None, epoch: int
) -> tuple[_core.MaskOptions, int | None, int]:
    options = {**options, "mask_rate": masking.rate_at()}
    seed = None if seed is None else arguments.integer("seed", seed)
    return _core.MaskOptions(**options), seed, arguments.integer("epoch", epoch)
