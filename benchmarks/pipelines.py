"""Pairs of texts to masked, padded batches, inside `Dataset.map`."""

import functools
import importlib
import math
import time
from collections.abc import Callable
from typing import Any

from benchmarks import inputs
from benchmarks.inputs import Model

BATCH_SIZE = 256
MASK_RATE = 0.15

Preprocess = Callable[[dict[str, Any]], Any]


def ours(model: Model, length: int, whole_word: bool = False) -> Preprocess:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return functools.partial(
        bp.bert_pretrain_preprocess, vocab, max_seq_length=length, whole_word=whole_word
    )


def step_by_step(
    text: Any, tokenize: Callable[[Any], Any], model: Model, length: int
) -> Preprocess:
    """The steps of TF Text's guide, given a module with its names."""
    tokens = model.tokens()
    unk, cls, sep, mask = map(tokens.index, ("[UNK]", "[CLS]", "[SEP]", "[MASK]"))
    predictions = math.ceil(length * MASK_RATE)
    trimmer = text.RoundRobinTrimmer(length - 3)
    selector = text.RandomItemSelector(predictions, MASK_RATE, [cls, sep, unk])
    chooser = text.MaskValuesChooser(len(tokens), mask)

    def preprocess(features: dict[str, Any]) -> Any:
        segments = trimmer.trim([tokenize(features[key]) for key in ("text_a", "text_b")])
        ids, segment_ids = text.combine_segments(segments, cls, sep)
        masked, positions, labels = text.mask_language_model(ids, selector, chooser)
        return (
            *text.pad_model_inputs(masked, length),
            text.pad_model_inputs(segment_ids, length)[0],
            *text.pad_model_inputs(positions, predictions),
            text.pad_model_inputs(labels, predictions)[0],
        )

    return preprocess


def tf_text_fast(model: Model, length: int) -> Preprocess:
    import tensorflow_text as text

    tokenizer = text.FastBertTokenizer(model.tokens(), lower_case_nfd_strip_accents=True)
    return step_by_step(text, tokenizer.tokenize, model, length)


def keras_hub(model: Model, length: int) -> Preprocess:
    import keras_hub

    peer = keras_hub.models.BertMaskedLMPreprocessor(
        keras_hub.models.BertTokenizer(vocabulary=model.tokens(), lowercase=True),
        sequence_length=length,
        mask_selection_length=math.ceil(length * MASK_RATE),
    )
    return lambda features: peer((features["text_a"], features["text_b"]))


def floor(_: Model, length: int) -> Preprocess:
    """Fills outputs of the same size, and does nothing else."""
    import tensorflow as tf

    def fill(features: dict[str, Any]) -> Any:
        # From the input, and each different, so that no output can be folded away.
        value = tf.strings.length(features["text_a"][0])
        widths = [length] * 3 + [math.ceil(length * MASK_RATE)] * 3
        return tuple(tf.fill([BATCH_SIZE, width], value + i) for i, width in enumerate(widths))

    return fill


def guide(package: str) -> Callable[[Model, int], Preprocess]:
    """TF Text's guide as written, with only the import changed."""

    def make(model: Model, length: int) -> Preprocess:
        text = importlib.import_module(package)
        tokenizer = text.BertTokenizer(model.file("vocab.txt"), lower_case=True)
        return step_by_step(text, lambda x: tokenizer.tokenize(x).merge_dims(-2, -1), model, length)

    return make


CONTESTANTS = {
    "tf_bertprep": ours,
    "tf_bertprep, whole words": functools.partial(ours, whole_word=True),
    "TF Text FastBertTokenizer": tf_text_fast,
    "keras-hub": keras_hub,
    "floor": floor,
}
GUIDE_CONTESTANTS = {"tf_bertprep": guide("tf_bertprep"), "TF Text": guide("tensorflow_text")}


def mapped(preprocess: Preprocess, lines: list[str], threads: int | None = None) -> Any:
    """Returns a batch to warm up with, and then the pairs of `lines` without end."""
    import tensorflow as tf

    pairs = {key: tf.constant(texts) for key, texts in inputs.pairs(lines, BATCH_SIZE).items()}
    warm_up = tf.data.Dataset.from_tensors(
        dict.fromkeys(pairs, tf.fill([BATCH_SIZE], inputs.WARM_UP))
    )
    options = tf.data.Options()
    # Without this, batches would be made ahead, before the clock starts.
    options.experimental_optimization.inject_prefetch = False
    options.experimental_optimization.map_parallelization = False
    dataset = warm_up.concatenate(tf.data.Dataset.from_tensor_slices(pairs).repeat())
    return dataset.map(preprocess, threads).with_options(options)


def batches_a_pass(lines: list[str]) -> int:
    return len(lines) // (4 * BATCH_SIZE)


def examples_per_second(preprocess: Preprocess, lines: list[str], passes: int = 1) -> float:
    return drawer(mapped(preprocess, lines))(passes * batches_a_pass(lines))


def drawer(dataset: Any) -> Callable[[int], float]:
    """Returns a function that draws so many more batches, and gives the examples a CPU second."""
    import tensorflow as tf

    iterator = iter(dataset)

    # Drawn inside a graph, as a training loop draws them.
    def draw(count: Any) -> Any:
        def step(drawn: Any) -> Any:
            iterator.get_next()
            return (drawn + 1,)

        return tf.while_loop(lambda drawn: drawn < count, step, (0,), parallel_iterations=1)

    traced = tf.function(draw, autograph=False).get_concrete_function(tf.TensorSpec([], tf.int32))
    traced(tf.constant(1))

    def timed(batches: int, _kept_alive: Any = iterator) -> float:
        start = time.process_time()
        traced(tf.constant(batches))
        return batches * BATCH_SIZE / (time.process_time() - start)

    return timed
