"""`pretraining_dataset` and `load_shards` for tf.data."""

import dataclasses
import hashlib
import json
import os

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike, ModelInputs, Unchecked
from tf_bertprep._rows.layouts import LayoutName, flattened
from tf_bertprep.corpus import saved_state
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.options import Options
from tf_bertprep.ops import step_variable, store_rows, tensors
from tf_bertprep.ops.engine_rows import EngineRows
from tf_bertprep.ops.quick_iteration import quickly_iterable
from tf_bertprep.vocab import VocabLike


@Options.keywords()
@tensors.plain_python
def pretraining_dataset(
    corpus: CorpusLike,
    vocab: VocabLike | None = None,
    *,
    in_graph: bool = False,
    **options: Unchecked,
) -> tf.data.Dataset:
    """Streams a corpus of any size as shuffled, masked batches for pre-training.

    Each pass has a new order, new pairs and new masks, and so has each new iteration. The work is
    shared among the cores that the process may use, up to eight.

    Args:
        corpus: A file, a folder, a glob, a URL or a list of those; a token store; a table, a
            column, a dataset or other texts that can be iterated again; or a dict that gives
            sources their weights, or a list of `Source`. Lists of ids may stand in place of texts.
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table. For token stores, the
            default is the vocabulary that they were made with.
        strategy: "full_sentences", "doc_sentences", "next_sentence", "blocks", "lines",
            "sentence_order" or "packed".
        max_seq_length: The length of a row, special tokens included.
        temperature: The token stores of a list, a folder or a glob are weighted by their token
            counts, raised to this power.
        batch_size: The examples in a batch of this process, not of all processes together. None
            gives single examples.
        seed: The same seed gives the same passes, on any number of threads.
        shuffle: False keeps the order of the text.
        epochs: How many passes one iteration makes. None is endless.
        first_epoch: The number of the first pass, for resuming an earlier training run.
        drop_remainder: Drops a short last batch, which makes the batch size static.
        shard: `(index, count)`: one of `count` disjoint parts, whatever the seed.
        elastic: Whether the ranks that `shard` numbers take turns reading one endless stream from
            token stores, so that a global step has the same examples on any number of ranks. The
            seed is then 0 by default.
        in_graph: Whether to build the dataset from ops alone, for the tf.data service. That
            requires one token store, and allows neither a `mask_rate` schedule, `start_step` nor
            `elastic`.
        documents: What ends a document in a text file: "blank_line", "line" or "file". By default
            a blank line does, and a large file that seems to have none is refused.
        text_field: The field of a record that holds its text, or a dotted path to it; or the
            number of a column, from 0, in a table with no header. A list of those is joined by
            line breaks.
        split_sentences: Whether lines are paragraphs to cut into sentences. The default is true for
            records and with `documents="line"`, unless the strategy is "lines".
        short_seq_rate: The share of documents whose pairs aim at a shorter, random length.
        verify: Whether to read compressed files to their end once, now.
        mask_rate: As in `bert_pretrain_preprocess`, or a function of the step: the number of a
            batch in its iteration.
        max_predictions, mask_token_rate, random_token_rate, whole_word, span_lengths: As in
            `bert_pretrain_preprocess`.
        layout: As in `bert_pretrain_preprocess`. With "packed" it is "tf", "google" or
            "huggingface_flat".
        corpus_format: "text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "tfrecord", "wet"
            or "wikiextractor". By default it is inferred from each file's name.
        config: Which of the configs in a dataset's card to read. By default the card's default.
        on_bad: "skip" drops broken records and bytes that are not UTF-8, with one warning.
        split: Any split that a folder names, or "all" for every file. Without validation files,
            "train" and "validation" divide the documents by a hash of their text.
        validation_rate: The share of the documents that is for validation.
        start_step: How many batches to skip, for resuming an earlier training run with the same
            seed. A variable, such as `optimizer.iterations`, is read as each iteration begins. The
            seed is then 0 by default.
        first_position: Where the `position_ids` of "packed" start. By default at the model's first
            position id.
        segmented: With `whole_word`, whether only spaces and punctuation end words, as in Chinese
            text that has been cut into words.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea", "time"]
    >>> corpus = tf.data.Dataset.from_tensor_slices(["tea", "time"])
    >>> dataset = pretraining_dataset(corpus, vocab, max_seq_length=6, shuffle=False, mask_rate=0)
    >>> next(iter(dataset))["input_word_ids"].numpy().tolist()
    [[2, 5, 3, 6, 3, 0]]
    """
    in_graph = arguments.flag("in_graph", in_graph)
    with tf.init_scope():
        if read_step := step_variable.reader(options.get("start_step", 0)):
            if in_graph:
                raise ValueError("in_graph=True cannot read start_step; drop one of them.")
            del options["start_step"]
        given = Options.of(options)
        given.require_documents_apart()
        seed = 0 if read_step else _seed_of_program(given)
        engine = Engine.of_corpus(corpus, vocab, given, default_seed=seed)
    return _dataset(engine, in_graph, read_step)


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
        batch_size: The examples in a batch of this process, not of all processes together. None
            gives single examples.
        layout: By default the layout that the shards were written in.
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
    options = Options(batch_size=batch_size, shuffle=shuffle, seed=seed, shard=shard)
    if seed is None:
        options = dataclasses.replace(options, seed=_seed_of_program(options))
    return _dataset(Engine.of_shards(folder, layout, options), in_graph=False)


def _seed_of_program(options: Options) -> int | None:
    """The default seed after `tf.random.set_seed`, for a dataset that would draw one at random."""
    is_random = options.seed is None and not (options.is_held_out or options.elastic)
    return tensors.next_global_seed() if is_random else None


@tensors.plain_python
def _dataset(
    engine: Engine, in_graph: bool, read_step: step_variable.ReadStep | None = None
) -> tf.data.Dataset:
    options = engine.options
    if read_step:
        seeds = step_variable.first_steps(read_step)
    else:
        seeds = _repeated(engine.seed) if engine.repeats_itself else _iteration_seeds(engine.seed)
    with tf.init_scope():
        rows = None if in_graph else EngineRows(engine, starts_at_steps=read_step is not None)
    slices = rows.slices(seeds) if rows else store_rows.slices(engine, seeds)
    if engine.maker.recipe.layout.for_keras:
        slices = slices.map(_with_integer_mask)
    # For each element, checking the fingerprint costs microseconds and prefetching costs a switch
    # of threads. So both work on the engine's large slices of examples, and not on batches.
    zeros = _zeros_refusing_other_checkpoints(engine, slices.element_spec)
    slices = _in_step_with(zeros, slices.prefetch(1))
    if options.batch_size is None:
        dataset = slices.unbatch()
    else:
        dataset = slices.rebatch(options.batch_size, options.drop_remainder)
    if engine.maker.recipe.layout.is_flat:
        flatten = tensors.plain_python(lambda batch: flattened(batch, tf.experimental.numpy))
        dataset = dataset.map(flatten).prefetch(tf.data.AUTOTUNE)
    if options.epochs is None:
        if rows and engine.is_scheduled:
            dataset = _in_step_with(rows.zeros_noting_training(), dataset)
        infinite = tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY)
        dataset = dataset.apply(infinite)
    elif rows and options.start_step:
        dataset = rows.noting_the_end(dataset)
    tuning = tf.data.Options()
    tuning.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    # Reading ahead at the end would make EngineRows note batches that no caller has drawn.
    tuning.experimental_optimization.inject_prefetch = False
    return quickly_iterable(dataset.with_options(tuning))


@tensors.plain_python
def _with_integer_mask(inputs: dict[str, tf.Tensor], *targets: tf.Tensor) -> ModelInputs:
    """KerasHub's backbones declare an int32 mask. Under a distribution strategy `fit` also
    averages each batch, which fails for bool.
    """
    return inputs | {"padding_mask": tf.cast(inputs["padding_mask"], tf.int32)}, *targets


def _in_step_with(zeros: tf.data.Dataset, dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Draws one of `zeros` before each element, for its side effects. Unlike `zip` and `map`, this
    calls no function.
    """
    dataset = tf.data.Dataset.choose_from_datasets([dataset], zeros)
    # TensorFlow keeps only the graph of `zeros`, and would free any Python callback in it.
    dataset.kept_alive = zeros
    return dataset


def _zeros_refusing_other_checkpoints(engine: Engine, spec: ModelInputs) -> tf.data.Dataset:
    """Returns endless zeros, whose checkpoint holds a fingerprint of the corpus and options.
    Restoring one with another fingerprint fails.

    `flat_map` calls its function again when a checkpoint is restored, with the saved fingerprint.
    """
    with tf.init_scope():
        identity = saved_state.identity(engine)
    decisive = {k: v for k, v in identity.items() if k not in saved_state.COSMETIC | {"epochs"}}
    # A checkpoint holds rows that are masked already, so they must fit the dataset's outputs.
    decisive["outputs"] = tf.nest.map_structure(lambda s: [s.dtype.name, *s.shape], spec)
    fingerprint = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:16]
    advice = (
        "The checkpoint is of another corpus, vocabulary or options; make the dataset as it was."
    )

    def check(saved: tf.Tensor) -> tf.data.Dataset:
        check = tf.raw_ops.Assert(condition=tf.equal(saved, fingerprint), data=[advice])
        with tf.control_dependencies([check]):
            return _repeated(0)

    # As the state of a scan, the fingerprint is in a checkpoint even before the first batch.
    saved = _repeated(0).scan(tf.constant(fingerprint), lambda state, _: (state, state))
    return saved.flat_map(check)


def _repeated(seed: tf.Tensor | int) -> tf.data.Dataset:
    return tf.data.Dataset.from_tensors(tensors.as_int64(seed)).repeat()


def _iteration_seeds(seed: int) -> tf.data.Dataset:
    """Repeats `seed` in the first iteration, and a number derived from it in each later one."""
    with tf.init_scope():
        first_draw = int(next(iter(_draws())))
    # As the state of a scan, the seed is in a checkpoint even before the first batch.
    seeds = (
        _draws()
        .take(1)
        .scan(
            tensors.as_int64(first_draw ^ seed),
            lambda key, draw: (key, tf.bitwise.bitwise_xor(draw, key)),
        )
    )
    return seeds.flat_map(_repeated)


def _draws() -> tf.data.Dataset:
    """Returns random numbers that are new for each iteration. Unlike those of `Dataset.random`,
    they are not affected by `tf.random.set_seed`.
    """
    variant = tf.raw_ops.RandomDatasetV2(
        seed=1,
        seed2=1,
        seed_generator=tf.raw_ops.DummySeedGenerator(),
        rerandomize_each_iteration=True,
        output_types=[tf.int64],
        output_shapes=[[]],
    )
    return tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.int64))
