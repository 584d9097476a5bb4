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


def ours(model: Model, length: int) -> Preprocess:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return functools.partial(bp.bert_pretrain_preprocess, vocab, max_seq_length=length)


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


def guide(package: str) -> Callable[[Model, int], Preprocess]:
    """TF Text's guide as written, with only the import changed."""

    def make(model: Model, length: int) -> Preprocess:
        text = importlib.import_module(package)
        tokenizer = text.BertTokenizer(model.file("vocab.txt"), lower_case=True)
        return step_by_step(text, lambda x: tokenizer.tokenize(x).merge_dims(-2, -1), model, length)

    return make


CONTESTANTS = {"tf_bertprep": ours, "TF Text FastBertTokenizer": tf_text_fast}
GUIDE_CONTESTANTS = {"tf_bertprep": guide("tf_bertprep"), "TF Text": guide("tensorflow_text")}


def examples_per_second(preprocess: Preprocess, lines: list[str]) -> float:
    import tensorflow as tf

    pairs = inputs.pairs(lines, BATCH_SIZE)
    warmed = {key: [[inputs.WARM_UP] * BATCH_SIZE, *batches] for key, batches in pairs.items()}
    options = tf.data.Options()
    # Without this, batches would be made ahead, before the clock starts.
    options.experimental_optimization.inject_prefetch = False
    options.experimental_optimization.map_parallelization = False
    dataset = tf.data.Dataset.from_tensor_slices({k: tf.constant(v) for k, v in warmed.items()})
    iterator = iter(dataset.map(preprocess).with_options(options))
    next(iterator)
    start = time.perf_counter()
    count = sum(BATCH_SIZE for _ in iterator)
    return count / (time.perf_counter() - start)
