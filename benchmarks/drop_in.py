"""Our AutoTokenizer beside its peers, on padded batches of 32 sentences and on one word."""

import functools
import gc
import importlib
import time
import timeit
from collections.abc import Callable
from typing import Any

from benchmarks import encoders
from benchmarks.inputs import UNCASED, Model, batches

MODELS = {"BERT": Model(UNCASED), **encoders.MODELS, "ALBERT": Model("albert/albert-base-v2")}


def auto_tokenizer(module: str, model: Model) -> Any:
    return importlib.import_module(module).AutoTokenizer.from_pretrained(model.name)


def nanotoken(model: Model) -> Any:
    import nanotoken

    return nanotoken.Tokenizer(auto_tokenizer("transformers", model)).as_hf()


CONTESTANTS: dict[str, Callable[[Model], Any]] = {
    "tf_bertprep": functools.partial(auto_tokenizer, "tf_bertprep.huggingface"),
    "nanotoken as_hf()": nanotoken,
    "transformers": functools.partial(auto_tokenizer, "transformers"),
}


def sentences_per_second(tokenizer: Any, lines: list[str]) -> dict[str, float]:
    importlib.import_module("torch")
    # One full collection of all that the imports made would take longer than a whole case.
    gc.freeze()
    unseen = iter(batches(lines, 32))

    def speed(with_words: bool = False, **options: Any) -> float:
        start, count = time.process_time(), 400
        for _, texts in zip(range(count), unseen, strict=False):
            try:
                rows = tokenizer(
                    texts,
                    padding=True,
                    truncation=True,
                    return_offsets_mapping=with_words,
                    **options,
                )
            except NotImplementedError:  # nanotoken has no offsets.
                return 0
            for row in range(len(texts) * with_words):
                rows.word_ids(row)
        return 32 * count / (time.process_time() - start)

    return {
        "lists": speed(),
        "tensors": speed(return_tensors="pt"),
        "lists, with offsets and word ids": speed(with_words=True),
        "tensors, with offsets and word ids": speed(with_words=True, return_tensors="pt"),
    }


def small_call_microseconds(make: Callable[[Model], Any]) -> dict[str, float]:
    """Calls on one word, where the fixed cost of a call is all that counts."""
    importlib.import_module("torch")
    return {
        f"{name}, {case}": _least_microseconds(call)
        for name, model in MODELS.items()
        for case, call in _small_calls(make(model)).items()
    }


def _small_calls(tokenizer: Any) -> dict[str, Callable[[], object]]:
    ids = tokenizer.encode("word")
    windows = {"truncation": True, "max_length": 8, "stride": 2, "return_overflowing_tokens": True}
    return {
        "a word": lambda: tokenizer("word"),
        "tensors": lambda: tokenizer(["word"], padding=True, return_tensors="pt"),
        "offsets": lambda: tokenizer("word", return_offsets_mapping=True),
        "a pair": lambda: tokenizer("word", "other"),
        "split words": lambda: tokenizer(["word"], is_split_into_words=True),
        "windows": lambda: tokenizer("word", **windows),
        "encode": lambda: tokenizer.encode("word"),
        "tokenize": lambda: tokenizer.tokenize("word"),
        "decode": lambda: tokenizer.decode(ids),
        "batch_decode": lambda: tokenizer.batch_decode([ids]),
    }


def _least_microseconds(call: Callable[[], object], calls: int = 100) -> float:
    seconds = timeit.repeat(call, timer=time.process_time, number=calls, repeat=20)
    return min(seconds) / calls * 1e6
