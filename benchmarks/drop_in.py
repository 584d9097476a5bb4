"""Our AutoTokenizer beside transformers' own, on batches of 32 sentences padded to the longest."""

import importlib
import time
from typing import Any

from benchmarks.inputs import Model, batches

CONTESTANTS = {"tf_bertprep": "tf_bertprep.huggingface", "transformers": "transformers"}


def sentences_per_second(module: str, model: Model, lines: list[str]) -> dict[str, float]:
    tokenizer = importlib.import_module(module).AutoTokenizer.from_pretrained(model.name)
    importlib.import_module("torch")
    unseen = iter(batches(lines, 32))

    def speed(with_words: bool = False, **options: Any) -> float:
        start, count = time.perf_counter(), 400
        for _, texts in zip(range(count), unseen, strict=False):
            rows = tokenizer(
                texts, padding=True, truncation=True, return_offsets_mapping=with_words, **options
            )
            for row in range(len(texts) * with_words):
                rows.word_ids(row)
        return 32 * count / (time.perf_counter() - start)

    return {
        "lists": speed(),
        "tensors": speed(return_tensors="pt"),
        "lists, with offsets and word ids": speed(with_words=True),
        "tensors, with offsets and word ids": speed(with_words=True, return_tensors="pt"),
    }
