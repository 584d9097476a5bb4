"""How fast examples come from each format of corpus, and from prepared shards."""

import csv
import functools
import html
import importlib
import io
import itertools
import json
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks.inputs import Model

_MEGABYTES = 80  # Above 64 MiB, so that no file is held in memory between passes.
_TURNS = 3
_TURN_BATCHES = 240  # About four groups.
_SHARD_MEGABYTES = 40


class _Samples:
    """Makes corpora that repeat the same documents, and gives the arguments to read each."""

    def __init__(self, folder: str, model: Model, text: bytes) -> None:
        self._paths = (Path(folder, str(number)) for number in itertools.count())
        self._copies = round(_MEGABYTES * 10**6 / len(text))
        self._model = model
        self.documents = text.decode().split("\n\n")

    @functools.cached_property
    def ids(self) -> list[list[int]]:
        import tf_bertprep as bp

        return list(bp.numpy.tokenize(self._model.file("vocab.txt"), self.documents).to_list())

    def _file(self, corpus_format: str, header: str, content: str) -> dict[str, Any]:
        (path := next(self._paths)).write_bytes(header.encode() + content.encode() * self._copies)
        return {"corpus": path, "corpus_format": corpus_format}

    def json_lines(self, records: Iterable[object]) -> dict[str, Any]:
        return self._file("jsonl", "", "".join(json.dumps(each) + "\n" for each in records))

    def csv(self) -> dict[str, Any]:
        csv.writer(rows := io.StringIO()).writerows(enumerate(self.documents))
        return self._file("csv", "id,text\r\n", rows.getvalue())

    def wikiextractor(self) -> dict[str, Any]:
        escaped = (html.escape(each, quote=False) for each in self.documents)
        articles = (f'<doc id="1" url="" title="T">\n{each}\n\n</doc>\n' for each in escaped)
        return self._file("wikiextractor", "", "".join(articles))

    def arrow_ids(self) -> Any:
        arrow = importlib.import_module("pyarrow")
        return arrow.concat_tables([arrow.table({"text": self.ids})] * self._copies)

    def datasets_ids(self) -> Any:
        return importlib.import_module("datasets").Dataset(self.arrow_ids(), fingerprint="ids")


_Cases = Mapping[str, Callable[[_Samples], dict[str, Any]]]

_CASES: _Cases = {
    "0.1% nulls": lambda made: made.json_lines(
        {"text": text if number % 1000 else None} for number, text in enumerate(made.documents)
    ),
    "the key Text": lambda made: made.json_lines({"Text": text} for text in made.documents),
    "a dotted path": lambda made: (
        made.json_lines({"a": {"b": text}} for text in made.documents) | {"text_field": "a.b"}
    ),
    "CSV": _Samples.csv,
    "wikiextractor": _Samples.wikiextractor,
    "ids in JSON Lines": lambda made: made.json_lines({"text": ids} for ids in made.ids),
    "ids in an Arrow table": lambda made: {"corpus": made.arrow_ids()},
    "ids in datasets": lambda made: {"corpus": made.datasets_ids()},
}
_TORCH_IDS: _Cases = {
    "datasets, torch format": lambda made: {"corpus": made.datasets_ids().with_format("torch")}
}


def _rate(batches: Iterable[Any]) -> float:
    start = time.perf_counter()
    rows = sum(len(next(iter(batch.values()))) for batch in batches)
    return rows / (time.perf_counter() - start)


def _to_the_first(turns: list[dict[str, float]]) -> dict[str, float]:
    """Returns the first case's median rate, and the median ratio of each other case to it."""
    first, *others = turns[0]
    ratios = {name: statistics.median(t[name] / t[first] for t in turns) for name in others}
    return {f"{first}, examples/s": statistics.median(t[first] for t in turns), **ratios}


def _speeds_to_json_lines(cases: _Cases, model: Model, text: bytes) -> dict[str, float]:
    import tf_bertprep as bp

    def endless(arguments: dict[str, Any]) -> Iterator[Any]:
        vocab = model.file("vocab.txt")
        batches = iter(bp.numpy.pretraining_dataset(vocab=vocab, epochs=None, **arguments))
        next(batches)
        return batches

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That one large CSV file is hardly shuffled.
        made = _Samples(folder, model, text)
        streams = {
            "plain JSON Lines": endless(made.json_lines({"text": t} for t in made.documents))
        }
        streams |= {name: endless(make(made)) for name, make in cases.items()}
        turns = [
            {name: _rate(itertools.islice(each, _TURN_BATCHES)) for name, each in streams.items()}
            for _ in range(_TURNS)
        ]
    return _to_the_first(turns)


def _shards_to_text(in_numpy: bool, model: Model, text: bytes) -> dict[str, float]:
    """Each format is read in its default layout, beside text that gives that same layout."""
    import tf_bertprep as bp

    api: Any = bp.numpy if in_numpy else bp
    vocab, found = model.file("vocab.txt"), dict[str, float]()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.txt")).write_bytes(
            text * round(_SHARD_MEGABYTES * 1e6 / len(text))
        )
        for name, layout in [("TFRecord", "google"), ("Parquet", "huggingface")]:
            shards, settings = Path(folder, name), dict[str, Any](format=name.lower())
            bp.prepare(path, vocab, shards, **settings)
            datasets = {
                f"text, layout {layout}": api.pretraining_dataset(path, vocab, layout=layout),
                name: api.load_shards(shards),
            }
            turns = [{k: _rate(each) for k, each in datasets.items()} for _ in range(_TURNS)]
            found |= _to_the_first(turns)
    return found


CONTESTANTS = {"tf_bertprep": functools.partial(_speeds_to_json_lines, _CASES)}
TORCH_CONTESTANTS = {"tf_bertprep, ids": functools.partial(_speeds_to_json_lines, _TORCH_IDS)}
SHARD_CONTESTANTS = {
    "tf_bertprep NumPy": functools.partial(_shards_to_text, True),
    "tf_bertprep tf.data": functools.partial(_shards_to_text, False),
}
