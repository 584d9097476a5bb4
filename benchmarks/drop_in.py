"""Our AutoTokenizer beside its peers, on batches of 32 sentences padded to the longest."""

import functools
import importlib
import time
from collections.abc import Callable
from typing import Any

from benchmarks.inputs import Model, batches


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
