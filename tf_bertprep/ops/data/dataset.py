"""`pretraining_dataset`."""

import secrets

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.examples import survey
from tf_bertprep.corpus.examples.stages import Examples, Spares, Stages
from tf_bertprep.corpus.options import DocumentEnd, Options, Strategy, check_range
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import Plan
from tf_bertprep.ops import tensors
from tf_bertprep.vocab import VocabLike, as_vocab

_SLICE_VALUES = 2**15  # Of one output, so that a slice stays in the processor's cache.
# Fixed, and not tuned to the cores, since each group in flight takes tens of MiB.
_PARALLEL_CALLS = 2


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
    mask_rate: float = 0.15,
    mask_token_rate: float = 0.8,
    random_token_rate: float = 0.1,
    whole_word: bool = False,
    layout: LayoutName = "tf",
) -> tf.data.Dataset:
    """Streams a corpus of any size as shuffled, masked batches for pre-training.

    Each pass has a new order, new pairs and new masks, and so has each new iteration.

    Args:
        corpus: A file, a folder, a glob, a list of those, or a `tf.data.Dataset` of documents
            that can be iterated more than once. Files hold text or JSON Lines (`.jsonl`, `.json`),
            perhaps with `.gz`, or Parquet.
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        strategy: "full_sentences", "doc_sentences", "next_sentence", "blocks" or "lines".
        max_seq_length: The length of a row, special tokens included.
        batch_size: For one shard. None gives single examples.
        seed: The same seed gives the same passes, on any number of threads.
        shuffle: False keeps the order of the text.
        epochs: How many passes one iteration makes. None is endless.
        first_epoch: The number of the first pass, for going on with an earlier run.
        drop_remainder: Drops a short last batch, which makes the batch size static.
        shard: `(index, count)`: one of `count` disjoint parts, whatever the seed.
        documents: What ends a document in a text file: "blank_line", "line" or "file".
        text_field: The field of a record that holds its text.
        split_sentences: Whether lines are paragraphs to cut into sentences. By default they are
            in records and with `documents="line"`, unless the strategy is "lines".
        short_seq_rate: The share of documents whose pairs aim at a shorter, random length.
        verify: Whether to read gzip files to their end once, now.
        max_predictions, mask_rate, mask_token_rate, random_token_rate, whole_word, layout:
            As in `bert_pretrain_preprocess`.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea", "time"]
    >>> corpus = tf.data.Dataset.from_tensor_slices(["tea", "time"])
    >>> dataset = pretraining_dataset(corpus, vocab, max_seq_length=6, shuffle=False, mask_rate=0)
    >>> next(iter(dataset))["input_word_ids"].numpy().tolist()
    [[2, 5, 3, 6, 3, 0]]
    """
    options = Options.of(locals())
    if batch_size is not None:
        batch_size = check_range("batch_size", batch_size, 1, 2**31)
    drop_remainder = arguments.flag("drop_remainder", drop_remainder)
    seed = secrets.randbits(63) if seed is None else arguments.integer("seed", seed)
    checked_vocab = as_vocab(vocab)
    options.recipe(checked_vocab)  # Before any file is read.

    plan = Plan.of(corpus, options)
    stages = Stages(checked_vocab, options, plan.file_names)
    with tf.init_scope():
        spares = survey.check(plan, stages)
    slices = _slices(_groups(plan, options, seed), stages, spares)
    dataset = slices.unbatch() if batch_size is None else slices.rebatch(batch_size, drop_remainder)
    if epochs is None:
        infinite = tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY)
        dataset = dataset.apply(infinite)
    settings = tf.data.Options()
    settings.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    return dataset.with_options(settings)


def _groups(plan: Plan, options: Options, seed: int) -> tf.data.Dataset:
    count = plan.unit_count
    # The units are the source, which is what the tf.data service shares out among its workers.
    steps = tf.data.Dataset.range(2**62 if options.epochs is None else options.epochs * count)
    return tf.data.Dataset.zip((steps, _iteration_seeds(seed))).flat_map(
        lambda step, seed: plan.groups(seed, options.first_epoch + step // count, step % count)
    )


def _iteration_seeds(seed: int) -> tf.data.Dataset:
    """Repeats `seed` in the first iteration, and a number derived from it in each later one."""
    with tf.init_scope():
        first_draw = int(next(iter(_draws())))
    seeds = _draws().take(1).map(lambda draw: tf.bitwise.bitwise_xor(draw, first_draw ^ seed))
    return seeds.flat_map(lambda seed: tf.data.Dataset.from_tensors(seed).repeat())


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


def _slices(groups: tf.data.Dataset, stages: Stages, spares: Spares) -> tf.data.Dataset:
    """Returns the examples of each group, in batches of no particular size."""
    size = max(1, _SLICE_VALUES // stages.options.max_seq_length)

    def pack(key: tf.Tensor, group: Group) -> tuple[Examples, tf.Tensor]:
        return stages.pack(stages.read(group), spares, key)[0], key

    def cut(examples: Examples, key: tf.Tensor) -> tf.data.Dataset:
        begins = tf.data.Dataset.range(0, stages.count(examples), size)
        return begins.map(lambda begin: (stages.slice(examples, begin, size), key))

    packed = groups.map(pack, _PARALLEL_CALLS, deterministic=True)
    return packed.flat_map(cut).map(stages.pad_and_mask, _PARALLEL_CALLS, deterministic=True)
