"""`pretraining_dataset` and `load_shards`."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Sequence

import tensorflow as tf

from tf_bertprep._base.types import CorpusLike, ModelInputs
from tf_bertprep._rows.layouts import LayoutName, flattened
from tf_bertprep._rows.masking import Masking, RateByStep
from tf_bertprep.corpus.examples.feed import Feed
from tf_bertprep.corpus.options import CorpusFormat, DocumentEnd, OnBad, Split, Strategy
from tf_bertprep.corpus.shards.loading import ShardFeed
from tf_bertprep.ops import tensors
from tf_bertprep.ops.data import engine_door, graph_door
from tf_bertprep.vocab import VocabLike


@tensors.plain_python
def pretraining_dataset(
    corpus: CorpusLike,
    vocab: VocabLike,
    *,
    strategy: Strategy = "full_sentences",
    max_seq_length: int = 128,
    batch_size: int | None = 256,
    seed: int | None = None,
    shuffle: bool = True,
    epochs: int | None = 1,
    first_epoch: int = 0,
    drop_remainder: bool = False,
    shard: tuple[int, int] | None = None,
    documents: DocumentEnd = "blank_line",
    text_field: str = "text",
    split_sentences: bool | None = None,
    short_seq_rate: float = 0.1,
    verify: bool = True,
    max_predictions: int | None = None,
    mask_rate: RateByStep = 0.15,
    mask_token_rate: float | None = None,
    random_token_rate: float | None = None,
    whole_word: bool = False,
    span_lengths: Sequence[float] | None = None,
    layout: LayoutName = "tf",
    corpus_format: CorpusFormat | None = None,
    on_bad: OnBad = "error",
    split: Split | None = None,
    validation_rate: float = 0.01,
    start_step: int = 0,
    first_position: int | None = None,
    segmented: bool = False,
) -> tf.data.Dataset:
    """Streams a corpus of any size as shuffled, masked batches for pre-training.

    Each pass has a new order, new pairs and new masks, and so has each new iteration.

    Args:
        corpus: A file, a folder, a glob, a URL or a list of those; a token store; a table, a
            column, a dataset or other texts that can be iterated again; or a dict that gives
            sources their weights. Lists of ids may stand in place of texts.
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        strategy: "full_sentences", "doc_sentences", "next_sentence", "blocks", "lines",
            "sentence_order" or "packed".
        max_seq_length: The length of a row, special tokens included.
        batch_size: For one shard. None gives single examples.
        seed: The same seed gives the same passes, on any number of threads.
        shuffle: False keeps the order of the text.
        epochs: How many passes one iteration makes. None is endless.
        first_epoch: The number of the first pass, for going on with an earlier run.
        drop_remainder: Drops a short last batch, which makes the batch size static.
        shard: `(index, count)`: one of `count` disjoint parts, whatever the seed. The parts of a
            token store need one seed, which is 0 by default.
        documents: What ends a document in a text file: "blank_line", "line" or "file".
        text_field: The field of a record that holds its text, or a dotted path to it.
        split_sentences: Whether lines are paragraphs to cut into sentences. By default they are
            in records and with `documents="line"`, unless the strategy is "lines".
        short_seq_rate: The share of documents whose pairs aim at a shorter, random length.
        verify: Whether to read compressed files to their end once, now.
        mask_rate: As in `bert_pretrain_preprocess`, or a function of the step: the number of a
            batch in its iteration.
        max_predictions, mask_token_rate, random_token_rate, whole_word, span_lengths: As there.
        layout: As there, or "huggingface_flat" with "packed".
        corpus_format: "text", "jsonl", "json", "csv", "tsv", "parquet", "arrow" or
            "wikiextractor". By default each file's name tells.
        on_bad: "skip" drops broken records and bytes that are not UTF-8, with one warning.
        split: "train" or "validation": the documents that a hash of their text puts there.
        validation_rate: The share of the documents that is for validation.
        start_step: How many batches to pass over, for going on with an earlier run of that seed.
        first_position: Where the `position_ids` of "packed" start. By default as the model's do.
        segmented: With `whole_word`, whether only spaces and punctuation end words, as in Chinese
            text that has been cut into words.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea", "time"]
    >>> corpus = tf.data.Dataset.from_tensor_slices(["tea", "time"])
    >>> dataset = pretraining_dataset(corpus, vocab, max_seq_length=6, shuffle=False, mask_rate=0)
    >>> next(iter(dataset))["input_word_ids"].numpy().tolist()
    [[2, 5, 3, 6, 3, 0]]
    """
    settings = dict(locals())
    with tf.init_scope():
        feed = Feed(corpus, vocab, settings)
    return _dataset(feed)


@tensors.plain_python
def load_shards(
    folder: str | os.PathLike[str],
    *,
    batch_size: int | None = 256,
    layout: LayoutName | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    shard: tuple[int, int] | None = None,
) -> tf.data.Dataset:
    """Reads the TFRecord or Parquet shards that `prepare` wrote. An iteration is one pass.

    Args:
        folder: The output of `prepare`. A damaged shard is an error.
        batch_size: For one shard. None gives single examples.
        layout: By default the one that they were written in.
        shuffle: Whether each pass has a new order of files, and of the examples in each.
        seed: The same seed gives the same orders.
        shard: `(index, count)`: one of `count` disjoint parts, equal to within one example.

    >>> import numpy, tempfile, tf_bertprep
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = tf_bertprep.prepare(numpy.array(["tea"]), vocab, folder)
    ...     [int(batch["masked_lm_ids"][0, 0]) for batch in load_shards(folder)]
    [5]
    """
    return _dataset(ShardFeed(folder, locals()))


@tensors.plain_python
def _dataset(feed: Feed) -> tf.data.Dataset:
    with tf.init_scope():
        door = graph_door if graph_door.can_give(feed) else engine_door
    seeds = _repeated(feed.seed) if feed.is_validation else _iteration_seeds(feed.seed)
    slices, batching = door.slices(feed, seeds), feed.batching
    if batching.batch_size is None:
        dataset = slices.unbatch()
    else:
        dataset = slices.rebatch(batching.batch_size, batching.drop_remainder)
    if feed.stages.recipe.layout.is_flat:
        dataset = dataset.map(
            tensors.plain_python(lambda rows: flattened(rows, tf.experimental.numpy))
        )
    dataset = _refusing_other_checkpoints(dataset.prefetch(tf.data.AUTOTUNE), feed)
    if feed.options.epochs is None:
        infinite = tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY)
        dataset = dataset.apply(infinite)
    tuning = tf.data.Options()
    tuning.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    tuning.experimental_optimization.inject_prefetch = False  # It would come after that check.
    return dataset.with_options(tuning)


def _refusing_other_checkpoints(dataset: tf.data.Dataset, feed: Feed) -> tf.data.Dataset:
    """A checkpoint brings back the mark of the corpus that it was saved on."""
    free_to_change = {"epochs", "layout", *(field.name for field in dataclasses.fields(Masking))}
    identity = {k: v for k, v in feed.identity().items() if k not in free_to_change}
    mark = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
    advice = (
        "The checkpoint is of another corpus, vocabulary or options; make the dataset as it was."
    )

    def check(saved: tf.Tensor, batch: ModelInputs) -> tuple[tf.Tensor, ModelInputs]:
        with tf.control_dependencies([tf.raw_ops.Assert(condition=saved == mark, data=[advice])]):
            return tf.identity(saved), batch

    return dataset.scan(tf.constant(mark), check)


def _repeated(seed: tf.Tensor | int) -> tf.data.Dataset:
    return tf.data.Dataset.from_tensors(tensors.as_int64(seed)).repeat()


def _iteration_seeds(seed: int) -> tf.data.Dataset:
    """Repeats `seed` in the first iteration, and a number derived from it in each later one."""
    with tf.init_scope():
        first_draw = int(next(iter(_draws())))
    seeds = _draws().take(1).map(lambda draw: tf.bitwise.bitwise_xor(draw, first_draw ^ seed))
    return seeds.flat_map(_repeated)


def _draws() -> tf.data.Dataset:
    """As `Dataset.random`, new for each iteration, but deaf to `tf.random.set_seed`."""
    variant = tf.raw_ops.RandomDatasetV2(
        seed=1,
        seed2=1,
        seed_generator=tf.raw_ops.DummySeedGenerator(),
        rerandomize_each_iteration=True,
        output_types=[tf.int64],
        output_shapes=[[]],
    )
    return tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.int64))
