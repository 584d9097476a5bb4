"""`Vocab.decode` beside transformers, on rows that no earlier call has decoded."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.drop_in import MODELS, auto_tokenizer
from benchmarks.inputs import Model

_BATCH_SIZE, _ROW_LENGTH, _BATCHES = 32, 128, 20
_IDS_A_CASE = _BATCH_SIZE * _ROW_LENGTH * _BATCHES
_SHORT_ROW_LENGTH = 32
_MODELS = ("BERT", "RoBERTa", "XLM-R")

Decode = Callable[[Any], object]


def ours(model: Model) -> Decode:
    import tf_bertprep as bp

    return bp.Vocab.load(model.name, rules="huggingface").decode


def transformers(model: Model) -> Decode:
    decode: Decode = auto_tokenizer("transformers", model).decode
    return decode


CONTESTANTS = {"tf_bertprep": ours, "transformers": transformers}


def million_ids_per_second(make: Callable[[Model], Decode], lines: list[str]) -> dict[str, float]:
    import tf_bertprep as bp

    figures = {}
    for name in _MODELS:
        decode, ids = make(MODELS[name]), bp.numpy.tokenize(MODELS[name].name, lines).ids
        decode([1000])
        shapes = {
            f"a row of {_SHORT_ROW_LENGTH}": [_SHORT_ROW_LENGTH],
            f"a row of {_ROW_LENGTH}": [_ROW_LENGTH],
            f"{_BATCH_SIZE} rows of {_ROW_LENGTH}": [_BATCH_SIZE, _ROW_LENGTH],
        }
        unseen = iter(np.resize(ids.astype(np.int64), (2 * len(shapes), _IDS_A_CASE)))
        for case, shape in shapes.items():
            lists, arrays = (next(unseen).reshape(-1, *shape) for _ in range(2))
            figures[f"{name}, {case}, lists"] = _speed(decode, lists.tolist())
            figures[f"{name}, {case}, arrays"] = _speed(decode, list(arrays))
    return figures


def _speed(decode: Decode, inputs: list[Any]) -> float:
    start = time.process_time()
    for each in inputs:
        decode(each)
    return _IDS_A_CASE / 1e6 / (time.process_time() - start)
