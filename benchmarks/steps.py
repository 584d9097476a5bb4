"""Each of TF Text's BERT ops beside its twin."""

import importlib
import timeit
from collections.abc import Callable
from typing import Any

from benchmarks import inputs
from benchmarks.inputs import Model

CONTESTANTS = {"tf_bertprep": "tf_bertprep", "TF Text": "tensorflow_text"}
ROWS = 256
REPEATS = 10


def calls_per_second(package: str, model: Model, lines: list[str]) -> dict[str, float]:
    import tensorflow as tf

    text = importlib.import_module(package)
    tokens, path = model.tokens(), model.file("vocab.txt")
    pairs = inputs.pairs(lines, ROWS)
    texts, others = (tf.constant(batches[0]) for batches in pairs.values())
    lowered = tf.strings.lower(texts)
    bert = text.BertTokenizer(path, lower_case=True)
    wordpiece = text.WordpieceTokenizer(path)
    fast_bert = text.FastBertTokenizer(tokens, lower_case_nfd_strip_accents=True)
    fast = text.FastWordpieceTokenizer(tokens, support_detokenization=True)
    fast_on_words = text.FastWordpieceTokenizer(tokens, no_pretokenization=True)
    selector = text.RandomItemSelector(20, 0.15, [100, 101, 102])
    chooser = text.MaskValuesChooser(len(tokens), 103)
    words = bert.tokenize(texts)
    ids = words.merge_dims(1, 2)
    segments = [ids, bert.tokenize(others).merge_dims(1, 2)]

    def mask(ids: Any) -> Any:
        return text.mask_language_model(ids, selector, chooser)

    cases: dict[str, tuple[Callable[[Any], Any], Any]] = {
        "BertTokenizer": (bert.tokenize, texts),
        "BertTokenizer, offsets": (bert.tokenize_with_offsets, texts),
        "BertTokenizer.detokenize": (bert.detokenize, ids),
        "FastBertTokenizer": (fast_bert.tokenize, texts),
        "WordpieceTokenizer": (wordpiece.tokenize, tf.strings.split(lowered)),
        "FastWordpieceTokenizer": (fast.tokenize, lowered),
        "FastWordpieceTokenizer, offsets": (fast.tokenize_with_offsets, lowered),
        "FastWordpieceTokenizer, words": (fast_on_words.tokenize, tf.strings.split(lowered)),
        "FastWordpieceTokenizer.detokenize": (fast.detokenize, ids),
        "RoundRobinTrimmer": (text.RoundRobinTrimmer(125).trim, segments),
        "RoundRobinTrimmer.generate_mask": (text.RoundRobinTrimmer(125).generate_mask, segments),
        "WaterfallTrimmer": (text.WaterfallTrimmer(125).trim, segments),
        "ShrinkLongestTrimmer": (text.ShrinkLongestTrimmer(125).trim, segments),
        "combine_segments": (lambda x: text.combine_segments(x, 101, 102), segments),
        "concatenate_segments": (text.concatenate_segments, segments),
        "RandomItemSelector": (lambda x: selector.get_selection_mask(x, 1), ids),
        "RandomItemSelector.get_selectable": (lambda x: selector.get_selectable(x, 1), ids),
        "FirstNItemSelector": (text.FirstNItemSelector(20).get_selection_mask, ids),
        "LastNItemSelector": (text.LastNItemSelector(20).get_selection_mask, ids),
        "MaskValuesChooser": (chooser.get_mask_values, ids),
        "mask_language_model": (mask, ids),
        "mask_language_model, whole words": (mask, words),
        "pad_model_inputs": (lambda x: text.pad_model_inputs(x, 128), ids),
    }

    def traced_call(step: Callable[[Any], Any], argument: Any) -> Callable[[], Any]:
        # A loop in the graph, on plain tensors: one call from Python costs more than most steps.
        def repeat(*flat: Any) -> Any:
            def once() -> Any:
                result = step(tf.nest.pack_sequence_as(argument, flat, expand_composites=True))
                return tf.nest.flatten(result, expand_composites=True)

            first = [tf.zeros([0], dtype) for dtype in dtypes]
            return tf.while_loop(
                lambda i, _: i < REPEATS,
                lambda i, _: (i + 1, once()),
                (0, first),
                (tf.TensorShape([]), [tf.TensorShape(None)] * len(first)),
                parallel_iterations=1,
            )

        flat = tf.nest.flatten(argument, expand_composites=True)
        dtypes = [x.dtype for x in tf.nest.flatten(step(argument), expand_composites=True)]
        specs = [tf.TensorSpec([None], tensor.dtype) for tensor in flat]
        traced = tf.function(repeat, autograph=False).get_concrete_function(*specs)
        return lambda: traced(*flat)

    calls = {name: traced_call(*case) for name, case in cases.items()}
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    # Many short turns and the best of them, so that no step falls wholly in a noisy spell.
    for _ in range(6):
        for name, call in calls.items():
            seconds[name] += timeit.repeat(call, number=1, repeat=2)
    return {name: REPEATS / min(times) for name, times in seconds.items()}
