"""The token store, beside the same steps in datasets and transformers."""

import functools
import importlib
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tf_bertprep as bp
from benchmarks.corpus import written
from benchmarks.inputs import Model

_BATCH_SIZE = 256
_LENGTH = 128
_ROBERTA = Model("FacebookAI/roberta-base")
_VARIANTS: dict[str, dict[str, Any]] = {
    "SpanBERT's spans": {"span_lengths": [0.8**n for n in range(10)], "whole_word": True},
    "packed": {"strategy": "packed", "layout": "tf"},
}


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _store(model: Model, path: Path) -> Path:
    bp.prepare(path, model.file("vocab.txt"), store := path.with_name("store"), format="tokens")
    return store


def _their_tokenizer(model: Model) -> Any:
    return importlib.import_module("transformers").AutoTokenizer.from_pretrained(model.name)


def _their_documents(path: Path) -> Any:
    datasets = importlib.import_module("datasets")
    return datasets.Dataset.from_json(str(path), cache_dir=path.with_name("cache"))


def our_storing(model: Model, text: bytes) -> float:
    """Returns MB/s, with the checks of the corpus."""
    with written(text, 300, ".jsonl.zst") as path:
        return 300 / _seconds(lambda: _store(model, path))


def their_storing(model: Model, text: bytes) -> float:
    """Times `map` alone, after the file has been unpacked and parsed. It keeps only the ids."""
    tokenizer, only_ids = (
        _their_tokenizer(model),
        {"return_attention_mask": False, "return_token_type_ids": False},
    )
    with written(text, 10, ".jsonl.zst") as path:
        documents = _their_documents(path)
        return 10 / _seconds(
            lambda: documents.map(
                lambda batch: tokenizer(batch["text"], **only_ids),
                batched=True,
                remove_columns="text",
            )
        )


def our_storing_for_roberta(_: Model, text: bytes) -> float:
    vocab = bp.Vocab.load(_ROBERTA.name)
    with written(text, 300, ".jsonl.zst") as path:
        store = path.with_name("store")
        return 300 / _seconds(lambda: bp.prepare(path, vocab, store, format="tokens"))


STORING_CONTESTANTS = {"tf_bertprep": our_storing, "datasets.map": their_storing}
ROBERTA_CONTESTANTS = {
    "tf_bertprep": our_storing_for_roberta,
    "datasets.map": lambda _, text: their_storing(_ROBERTA, text),
}


def _examples_per_second(batches: Iterator[Any], count: int) -> float:
    next(batches)
    return count * _BATCH_SIZE / _seconds(lambda: sum(1 for _ in itertools.islice(batches, count)))


def _batches(store: Path, **options: Any) -> Any:
    options |= {"max_seq_length": _LENGTH, "batch_size": _BATCH_SIZE, "epochs": None}
    return bp.torch.PretrainingDataset(store, store, **options)


def _loader(dataset: Any, **options: Any) -> Any:
    return iter(importlib.import_module("torch").utils.data.DataLoader(dataset, **options))


def our_masking(model: Model, text: bytes) -> float:
    with written(text, 100) as path:
        return _examples_per_second(_loader(_batches(_store(model, path)), batch_size=None), 2000)


def our_masking_for_trainer(model: Model, text: bytes) -> float:
    """Through the loader that `Trainer` would make."""
    with written(text, 100) as path:
        args = importlib.import_module("transformers").TrainingArguments(
            path.parent, max_steps=1, per_device_train_batch_size=_BATCH_SIZE, use_cpu=True
        )
        inputs = bp.torch.trainer_inputs(_store(model, path), model.name, args)
        options = {"batch_size": _BATCH_SIZE, "collate_fn": inputs["data_collator"]}
        return _examples_per_second(_loader(inputs["train_dataset"], **options), 1000)


def _collated(make_collator: Callable[[Model], Any], model: Model, text: bytes) -> float:
    """From rows that were cut beforehand, in a dataset that is in memory."""
    with written(text, 10) as path:
        rows = bp.numpy.pretraining_dataset(
            path, model.name, strategy="blocks", mask_rate=0, batch_size=None
        )
        ids = [row["input_word_ids"] for row in rows]
    dataset = importlib.import_module("datasets").Dataset.from_dict({"input_ids": ids})
    options = {"batch_size": _BATCH_SIZE, "shuffle": True, "collate_fn": make_collator(model)}
    return _examples_per_second(_loader(dataset, **options), 40)


def _their_collator(model: Model) -> Any:
    transformers = importlib.import_module("transformers")
    return transformers.DataCollatorForLanguageModeling(_their_tokenizer(model))


MASKING_CONTESTANTS = {
    "tf_bertprep, from a store": our_masking,
    "tf_bertprep trainer_inputs": our_masking_for_trainer,
    "tf_bertprep MaskingCollator": functools.partial(
        _collated, lambda model: bp.torch.MaskingCollator(model.name)
    ),
    "DataCollatorForLanguageModeling": functools.partial(_collated, _their_collator),
}


def speeds_to_plain_masking(model: Model, text: bytes) -> dict[str, float]:
    """The variants take turns, and each gives the median of its ratios."""
    with written(text, 100) as path:
        store = _store(model, path)
        streams = [iter(_batches(store, **options)) for options in ({}, *_VARIANTS.values())]
        turns = [[_examples_per_second(each, 500) for each in streams] for _ in range(7)]
    return {
        name: statistics.median(turn[i] / turn[0] for turn in turns)
        for i, name in enumerate(_VARIANTS, 1)
    }


def resuming_seconds(model: Model, text: bytes) -> dict[str, float]:
    """From the call that opens a store of 1 GB to the first batch. A pass has 19,000 steps."""
    with written(text, 2600) as path:
        store = _store(model, path)
        assert (store / "ids.npy").stat().st_size > 10**9
        make = functools.partial(_batches, store, seed=0)
        _ = bp.torch.PretrainingDataset  # Imports PyTorch, which is not to be timed.
        return _resumed(make, 0) | _resumed(make, 10_000) | _resumed(make, 50_000)


def _resumed(make: Callable[..., Any], step: int) -> dict[str, float]:
    start, first = time.perf_counter(), make(start_step=step)
    next(iter(first))
    middle, second = time.perf_counter(), make()
    second.load_state_dict(first.state_dict())
    next(iter(second))
    return {
        f"start_step={step}": middle - start,
        f"a state from step {step}": time.perf_counter() - middle,
    }
