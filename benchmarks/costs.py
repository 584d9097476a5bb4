"""What is paid besides throughput: start-up, latency and memory."""

import gc
import importlib
import os
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import pipelines
from benchmarks.inputs import Model

SHORT_TEXT = "Where can I buy a ticket for the night train?"


def startup_milliseconds(contestant: str, model: Model) -> float:
    """From a vocab.txt on disk to the first ids, with imports done and TensorFlow started."""
    import tensorflow as tf

    text = importlib.import_module("tensorflow_text" if "TF Text" in contestant else "tf_bertprep")
    path, texts = model.file("vocab.txt"), tf.strings.strip([SHORT_TEXT])
    _ = text.FastBertTokenizer  # Ours are imported on first use.
    gc.collect()
    start = time.perf_counter()
    if "TF Text" in contestant:
        tokens = Path(path).read_text("utf-8").split("\n")[:-1]
        text.FastBertTokenizer(tokens, lower_case_nfd_strip_accents=True).tokenize(texts)
    elif "numpy" in contestant:
        text.numpy.tokenize(text.Vocab.load(path), [SHORT_TEXT])
    else:
        text.tokenize(text.Vocab.load(path), texts)
    return (time.perf_counter() - start) * 1e3


def our_inputs(model: Model) -> Callable[[Any], Any]:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return lambda texts: bp.bert_preprocess(vocab, texts)


def tf_text_inputs(model: Model) -> Callable[[Any], Any]:
    import tensorflow_text as text

    tokenizer = text.FastBertTokenizer(model.tokens(), lower_case_nfd_strip_accents=True)
    return tf_text_steps(tokenizer.tokenize)


def tf_text_steps(tokenize: Callable[[Any], Any]) -> Callable[[Any], Any]:
    import tensorflow_text as text

    def preprocess(texts: Any) -> Any:
        segments = text.RoundRobinTrimmer(126).trim([tokenize(texts)])
        ids, segment_ids = text.combine_segments(segments, 101, 102)
        word_ids, mask = text.pad_model_inputs(ids, 128)
        return {"ids": word_ids, "mask": mask, "types": text.pad_model_inputs(segment_ids, 128)[0]}

    return preprocess


def no_inputs(_: Model) -> Callable[[Any], Any]:
    return lambda texts: dict.fromkeys(("ids", "mask", "types"), texts)


LATENCY_CONTESTANTS = {"tf_bertprep": our_inputs, "TF Text": tf_text_inputs, "floor": no_inputs}


def latency_microseconds(preprocess: Callable[[Any], Any]) -> dict[str, float]:
    import tensorflow as tf

    calls = 1000
    spec = tf.TensorSpec([None], tf.string)
    once = tf.function(preprocess, autograph=False).get_concrete_function(spec)

    def one_by_one(texts: Any) -> Any:
        def step(i: Any, _: Any) -> Any:
            return i + 1, preprocess(texts[i : i + 1])

        first = (1, preprocess(texts[:1]))
        return tf.while_loop(lambda i, _: i < calls, step, first, parallel_iterations=1)

    looped = tf.function(one_by_one, autograph=False).get_concrete_function(spec)
    one, many = tf.constant([SHORT_TEXT]), tf.constant([SHORT_TEXT] * calls)
    from_python = statistics.median(timeit.repeat(lambda: once(one), number=1, repeat=calls))
    in_graph = statistics.median(timeit.repeat(lambda: looped(many), number=1, repeat=5)) / calls
    return {"called from Python": from_python * 1e6, "inside a graph": in_graph * 1e6}


def one_text_microseconds(model: Model) -> dict[str, float]:
    import tf_bertprep as bp

    vocab, calls = bp.Vocab.load(model.file("vocab.txt")), 100

    def median(call: Callable[[], object]) -> float:
        seconds = timeit.repeat(call, timer=time.process_time, number=calls, repeat=100)
        return statistics.median(seconds) / calls * 1e6

    return {
        "to a row": median(lambda: bp.numpy.bert_preprocess(vocab, SHORT_TEXT)),
        "to ids": median(lambda: bp.numpy.tokenize(vocab, SHORT_TEXT)),
    }


def mebibytes(model: Model, lines: list[str]) -> dict[str, float]:
    import tf_bertprep as bp

    draw = pipelines.drawer(pipelines.mapped(pipelines.ours(model, 128), lines))

    def resident_after(passes: int) -> int:
        draw(passes * pipelines.batches_a_pass(lines))
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    sizes = {
        "the compiled vocabulary": bp.Vocab.load(model.file("vocab.txt")).compiled.memory_bytes,
        "resident after a pass of the pipeline": resident_after(1),
        "resident after 10 more": resident_after(10),
    }
    return {name: size / 2**20 for name, size in sizes.items()}
