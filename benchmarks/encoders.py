"""RoBERTa, ModernBERT and XLM-R: tokenizing, the pipeline and the start-up."""

import functools
import gc
import importlib
import itertools
import json
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from benchmarks import inputs, pipelines, tokenizing
from benchmarks.inputs import Model
from benchmarks.pipelines import Preprocess
from benchmarks.tokenizing import Tokenizer

MODELS = {
    "RoBERTa": Model("FacebookAI/roberta-base"),
    "ModernBERT": Model("answerdotai/ModernBERT-base"),
    "XLM-R": Model("FacebookAI/xlm-roberta-base"),
}
_SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
_serial = itertools.count()

Contestant = Callable[[Model], Tokenizer]


def _unused_vocab(model: Model) -> Any:
    """The kernels share one cache among equal vocabularies, so each gets a token of its own."""
    import tf_bertprep as bp

    return bp.Vocab.load(model.name).extend([f"<unused {next(_serial)}>"], special=True)


def our_op(model: Model, offsets: bool = False) -> Tokenizer:
    return tokenizing.op_of(_unused_vocab(model), offsets)


def our_numpy(model: Model, offsets: bool = False) -> Tokenizer:
    return tokenizing.numpy_of(_unused_vocab(model), offsets=offsets)


def fastokens(model: Model) -> Tokenizer:
    """Its fastest call takes no template."""
    description = json.loads(Path(model.file("tokenizer.json")).read_text("utf-8"))
    text = json.dumps(description | {"post_processor": None})
    peer = importlib.import_module("fastokens").Tokenizer.from_json_str(text)
    return Tokenizer(peer.encode_batch_flat)


def _gigatoken(model: Model) -> Any:
    text = Path(model.file("tokenizer.json")).read_text("utf-8")
    return importlib.import_module("gigatoken").Tokenizer.from_json(text)


def gigatoken(model: Model) -> Tokenizer:
    return Tokenizer(functools.partial(_gigatoken(model).encode_batch, parallel=False))


def gigatoken_by_text(model: Model) -> Tokenizer:
    encode = _gigatoken(model).encode
    return Tokenizer(lambda texts: list(map(encode, texts)))


def tf_text_fast(model: Model) -> Tokenizer:
    import tensorflow_text

    proto = Path(model.file(_SENTENCEPIECE_FILE)).read_bytes()
    return tokenizing.in_a_graph(tensorflow_text.FastSentencepieceTokenizer(proto).tokenize)


OURS: dict[str, Any] = {"tf_bertprep op": our_op, "tf_bertprep, a list": our_numpy}
_OF_EVERY_KIND = {
    "splintr-rs": tokenizing.splintr,
    "Hugging Face tokenizers": tokenizing.hugging_face,
}
BPE_CONTESTANTS: dict[str, Contestant] = {
    **OURS,
    "fastokens": fastokens,
    "gigatoken": gigatoken,
    "gigatoken, a text at a time": gigatoken_by_text,
    **_OF_EVERY_KIND,
}
UNIGRAM_CONTESTANTS: dict[str, Contestant] = {
    **OURS,
    **_OF_EVERY_KIND,
    "TF Text FastSentencepieceTokenizer": tf_text_fast,
}


def on_lines_and_documents(
    make: Contestant, model: Model, corpora: Mapping[str, Path]
) -> dict[str, float]:
    """Each case has a new tokenizer, so that all are first passes."""
    return {
        f"{name}, {unit}": tokenizing.megabytes_per_second(make(model), read(path))
        for unit, read in {"lines": inputs.read_lines, "documents": inputs.read_documents}.items()
        for name, path in corpora.items()
    }


def offsets_to_ids(make: Any, corpora: Mapping[str, Path]) -> dict[str, float]:
    def ratio(model: Model, lines: list[str]) -> float:
        with_offsets, alone = (
            tokenizing.megabytes_per_second(make(model, offsets), lines)
            for offsets in (True, False)
        )
        return with_offsets / alone

    return {
        f"{model_name}, {name}": ratio(model, inputs.read_lines(path))
        for model_name, model in MODELS.items()
        for name, path in corpora.items()
    }


def our_pipeline(model: Model, length: int) -> Preprocess:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.name)
    return functools.partial(bp.bert_pretrain_preprocess, vocab, max_seq_length=length)


def keras_hubs_pipeline(model: Model, length: int) -> Preprocess:
    inputs.import_tokenizers_below_1()  # Its BPE needs that.
    from keras_hub import models

    if model == MODELS["RoBERTa"]:
        tokenizer = models.RobertaTokenizer(model.file("vocab.json"), model.file("merges.txt"))
        kind = models.RobertaMaskedLMPreprocessor
    else:
        tokenizer = models.XLMRobertaTokenizer(model.file(_SENTENCEPIECE_FILE))
        kind = models.XLMRobertaMaskedLMPreprocessor
    count = math.ceil(length * pipelines.MASK_RATE)
    peer = kind(tokenizer, sequence_length=length, mask_selection_length=count)
    return lambda features: peer((features["text_a"], features["text_b"]))


PIPELINE_CONTESTANTS = {"tf_bertprep": our_pipeline, "keras-hub": keras_hubs_pipeline}


def startup_milliseconds(api: str) -> dict[str, float]:
    """From a model's folder to the first ids, with imports done and TensorFlow started."""
    import tf_bertprep as bp

    tokenize = bp.tokenize if api == "op" else bp.numpy.tokenize
    tokenize(["[UNK]"], [inputs.WARM_UP])

    def milliseconds(model: Model) -> float:
        folder = Path(model.file("tokenizer.json")).parent
        for name in ("config.json", "tokenizer_config.json"):
            model.file(name)
        gc.collect()
        start = time.perf_counter()
        tokenize(bp.Vocab.load(folder), [inputs.WARM_UP])
        return (time.perf_counter() - start) * 1e3

    return {name: milliseconds(model) for name, model in MODELS.items()}
