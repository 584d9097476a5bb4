"""What is measured."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from benchmarks import (
    cores,
    corpus,
    costs,
    decoding,
    drop_in,
    encoders,
    formats,
    hostile,
    inputs,
    learning,
    mixtures,
    offsets,
    pipelines,
    portable,
    portable_hostile,
    recipes,
    rules,
    served,
    steps,
    stores,
    tf_data,
    threads,
    tokenize_command,
    tokenizing,
)
from benchmarks.inputs import Model


@dataclasses.dataclass(frozen=True)
class Job:
    title: str
    unit: str
    contestants: Mapping[str, Any]
    measure: Callable[[Any], float | dict[str, float]]  # Of one contestant; a dict is by case.
    lower_is_better: bool = False
    cores: int = 1
    needs_torch: bool = False  # It then runs in the environment of `make test-torch`.

    def best(self, values: Iterable[float]) -> float:
        return min(values) if self.lower_is_better else max(values)


def all_jobs(english_path: Path, wide_path: Path, multilingual_path: Path) -> dict[str, Job]:
    uncased, multi = Model(inputs.UNCASED), Model(inputs.MULTILINGUAL)
    english = functools.partial(inputs.read_lines, english_path)
    wide = functools.partial(inputs.read_lines, wide_path)
    multilingual = functools.partial(inputs.read_lines, multilingual_path)

    def tokenize(
        title: str,
        lines: Callable[[], list[str]],
        model: Model,
        measure: Any = tokenizing.megabytes_per_second,
    ) -> Job:
        return Job(
            title, "MB/s", tokenizing.CONTESTANTS, lambda make: measure(make(model), lines())
        )

    def on_each_corpus(make: Any) -> dict[str, float]:
        return {
            "English": tokenizing.megabytes_per_second(make(uncased), english()),
            "wide English": tokenizing.megabytes_per_second(make(uncased), wide()),
            "many languages": tokenizing.megabytes_per_second(make(multi), multilingual()),
        }

    def pipeline(
        title: str, contestants: Mapping[str, Any], length: int, model: Model = uncased
    ) -> Job:
        def measure(make: Any) -> float:
            return pipelines.examples_per_second(make(model, length), english())

        return Job(title, "examples/s", contestants, measure)

    def on_files(title: str, unit: str, contestants: Mapping[str, Any], **settings: Any) -> Job:
        def measure(run: Any) -> Any:
            return run(uncased, inputs.read_text(english_path))

        return Job(title, unit, contestants, measure, **settings)

    def on_targets(title: str, unit: str, measure: Any, **settings: Any) -> Job:
        def on_wide_english(target: cores.Target) -> Any:
            return measure(target, uncased, inputs.read_text(wide_path))

        return Job(
            title, unit, cores.TARGETS, on_wide_english, **{"lower_is_better": True} | settings
        )

    def learn(title: str, lines: Callable[[], list[str]]) -> Job:
        def measure(make: Any) -> dict[str, float]:
            return learning.figures(make(), lines())

        return Job(title, "by size", learning.CONTESTANTS, measure, lower_is_better=True)

    def of_export(model: Model, export: portable.Export) -> dict[str, float]:
        return portable.figures(export, model, english(), multilingual(), has_long_text=False)

    def of_hostile_texts(model: Model, reads_all: bool) -> dict[str, float]:
        return portable_hostile.figures(model, " ".join(english()), reads_all)

    corpora = {
        "English": english_path,
        "wide English": wide_path,
        "many languages": multilingual_path,
    }

    with_models = {
        name: (path, inputs.MULTILINGUAL if path == multilingual_path else inputs.UNCASED)
        for name, path in corpora.items()
    }

    def encoder(name: str, contestants: Mapping[str, Any]) -> Job:
        measure = functools.partial(
            encoders.on_lines_and_documents, model=encoders.MODELS[name], corpora=corpora
        )
        return Job(name, "MB/s", contestants, measure)

    def encoder_pipeline(name: str) -> Job:
        title = f"{name}'s pre-training inputs, length 128"
        return pipeline(title, encoders.PIPELINE_CONTESTANTS, 128, encoders.MODELS[name])

    starters = ("tf_bertprep op", "tf_bertprep numpy", "TF Text FastBertTokenizer")
    return {
        "english": tokenize("English", english, uncased),
        "wide-english": tokenize("Wide English", wide, uncased),
        "long-run": tokenize("Late in a run", wide, uncased, tokenizing.late_in_a_run),
        "two-cores": Job(
            "One call on two cores",
            "MB/s",
            tokenizing.PARALLEL_CONTESTANTS,
            lambda make: tokenizing.in_one_call(make(uncased), wide()),
            cores=2,
        ),
        "offsets": Job("With offsets", "MB/s", tokenizing.OFFSET_CONTESTANTS, on_each_corpus),
        "offsets-columns": Job(
            "With offsets",
            "times ids alone",
            offsets.CONTESTANTS,
            functools.partial(offsets.speeds_to_ids, corpora=with_models),
        ),
        "multilingual": tokenize("Many languages", multilingual, multi),
        "scripts": tokenize("Multilingual vocabulary", multilingual, multi, tokenizing.by_script),
        "scripts-uncased": tokenize(
            "Uncased vocabulary", multilingual, uncased, tokenizing.by_script
        ),
        "roberta": encoder("RoBERTa", encoders.BPE_CONTESTANTS),
        "modernbert": encoder("ModernBERT", encoders.BPE_CONTESTANTS),
        "xlm-r": encoder("XLM-R", encoders.UNIGRAM_CONTESTANTS),
        "offsets-encoders": Job(
            "With offsets",
            "times ids alone",
            encoders.OURS,
            functools.partial(encoders.offsets_to_ids, corpora=corpora),
        ),
        "rules": Job(
            "Tokenizing",
            "times the default",
            {
                "tf_bertprep, English": (uncased, english),
                "tf_bertprep, many languages": (multi, multilingual),
            },
            lambda pair: rules.speeds_to_default(pair[0], pair[1]()),
        ),
        "drop-in": Job(
            "AutoTokenizer",
            "sentences/s",
            drop_in.CONTESTANTS,
            lambda make: drop_in.sentences_per_second(make(uncased), english()),
            needs_torch=True,
        ),
        "drop-in-word": Job(
            "AutoTokenizer on one word",
            "µs",
            {name: drop_in.CONTESTANTS[name] for name in ("tf_bertprep", "transformers")},
            drop_in.small_call_microseconds,
            lower_is_better=True,
            needs_torch=True,
        ),
        "decode": Job(
            "Decoding",
            "million ids/s",
            decoding.CONTESTANTS,
            lambda make: decoding.million_ids_per_second(make, wide()),
            needs_torch=True,
        ),
        "tokenize-command": Job(
            "tf-bertprep tokenize",
            "MB/s",
            {"tf_bertprep": with_models},
            tokenize_command.megabytes_per_second,
        ),
        "pipeline": pipeline("Pre-training inputs, length 128", pipelines.CONTESTANTS, 128),
        "pipeline-512": pipeline("Pre-training inputs, length 512", pipelines.CONTESTANTS, 512),
        "pipeline-roberta": encoder_pipeline("RoBERTa"),
        "pipeline-xlm-r": encoder_pipeline("XLM-R"),
        "guide": pipeline("TF Text's guide, step by step", pipelines.GUIDE_CONTESTANTS, 128),
        "steps": Job(
            "Each step alone on 256 rows",
            "calls/s",
            steps.CONTESTANTS,
            lambda package: steps.calls_per_second(package, uncased, english()),
        ),
        "prepare": on_files("Shards of sentence pairs", "MB/s", corpus.PREPARE_CONTESTANTS),
        "dataset": on_files("pretraining_dataset", "times plain text", corpus.DATASET_CONTESTANTS),
        "tf-data": on_files("tf.data on one core", "examples/s", tf_data.CONTESTANTS),
        "tf-data-cores": on_files(
            "tf.data on two cores",
            "examples/s",
            {"tf_bertprep": tf_data.rate_on_all_cores},
            cores=2,
        ),
        "tfrecords": on_files("From TFRecords", "times JSON Lines", corpus.TFRECORD_CONTESTANTS),
        "formats": on_files("Formats of corpus", "times plain JSON Lines", formats.CONTESTANTS),
        "formats-torch": on_files(
            "Ids as tensors", "times plain JSON Lines", formats.TORCH_CONTESTANTS, needs_torch=True
        ),
        "shards": on_files("load_shards", "times text", formats.SHARD_CONTESTANTS),
        "mixtures": on_files(
            "A mixture", "times one source", {"tf_bertprep": mixtures.speeds_to_one_source}
        ),
        "serial-share": on_targets(
            "From 64 files", "% of the CPU time", cores.shares_of_many_files
        ),
        "serial-share-large": on_targets(
            "From 256 files", "% of the CPU time", cores.shares_of_large_corpus
        ),
        "serial-share-one-file": on_targets(
            "From one file", "% of the CPU time", cores.shares_of_one_file
        ),
        "all-cores": on_targets(
            "With every core", "times one core", cores.gains, lower_is_better=False, cores=1024
        ),
        "threads-memory": on_targets("Peak memory of the process", "MiB", cores.peak_memory),
        "corpus-memory": on_files(
            "Peak memory of the process",
            "MiB",
            corpus.MEMORY_CONTESTANTS,
            lower_is_better=True,
        ),
        "store": on_files(
            "zstd JSON Lines to stored ids", "MB/s", recipes.STORING_CONTESTANTS, needs_torch=True
        ),
        "store-roberta": on_files(
            "zstd JSON Lines to RoBERTa's ids",
            "MB/s",
            recipes.ROBERTA_CONTESTANTS,
            needs_torch=True,
        ),
        "store-ranks": on_files("From a store", "examples/s", {"tf_bertprep": stores.on_ranks}),
        "store-elastic": on_files(
            "With elastic=True", "examples/s", {"tf_bertprep": stores.elastic}
        ),
        "store-schedule": on_files(
            "Two stores in batches of 8",
            "examples/s",
            {"tf_bertprep": stores.with_scheduled_weights},
        ),
        "store-graph": on_files("From a store", "examples/s", {"tf_bertprep": stores.in_tf_data}),
        "store-masking": on_files(
            "Stored ids to masked batches",
            "examples/s",
            recipes.MASKING_CONTESTANTS,
            needs_torch=True,
        ),
        "store-recipes": on_files(
            "From a store",
            "times plain masking",
            {"tf_bertprep": recipes.speeds_to_plain_masking},
            needs_torch=True,
        ),
        "store-resuming": on_files(
            "Resuming on a store of 1 GB",
            "seconds",
            {"tf_bertprep": recipes.resuming_seconds},
            lower_is_better=True,
            needs_torch=True,
        ),
        "learn-english": learn("Learning from English", english),
        "learn-multilingual": learn("Learning from many languages", multilingual),
        "threads": Job(
            "Two threads",
            "times two processes",
            {"tf_bertprep": uncased},
            lambda model: threads.speeds_to_two_processes(model, english()),
            cores=2,
        ),
        "startup": Job(
            "From vocab.txt to the first ids",
            "ms",
            {name: name for name in starters},
            lambda name: costs.startup_milliseconds(name, uncased),
            lower_is_better=True,
        ),
        "startup-encoders": Job(
            "From a model's folder to the first ids",
            "ms",
            {"tf_bertprep op": "op", "tf_bertprep numpy": "numpy"},
            encoders.startup_milliseconds,
            lower_is_better=True,
        ),
        "latency": Job(
            "One short text",
            "µs",
            costs.LATENCY_CONTESTANTS,
            lambda make: costs.latency_microseconds(make(uncased)),
            lower_is_better=True,
        ),
        "one-text": Job(
            "One short text in NumPy",
            "µs",
            {"tf_bertprep": uncased},
            costs.one_text_microseconds,
            lower_is_better=True,
        ),
        "portable": Job(
            "An exported model",
            "by case",
            portable.CONTESTANTS,
            lambda export: portable.figures(export, uncased, english(), multilingual()),
            lower_is_better=True,
        ),
        **{
            f"portable-{name.lower()}": Job(
                f"An exported tokenizer: {name}",
                "by case",
                portable.ENCODER_CONTESTANTS,
                functools.partial(of_export, encoders.MODELS[name]),
                lower_is_better=True,
            )
            for name in ("RoBERTa", "XLM-R")
        },
        **{
            name: Job(
                f"Texts of 5 MB in the portable graphs: {use}",
                "by text",
                portable_hostile.MODELS,
                functools.partial(of_hostile_texts, reads_all=name == "portable-whole"),
                lower_is_better=True,
            )
            for name, use in {"portable-row": "one row", "portable-whole": "all pieces"}.items()
        },
        "embedder": Job(
            "An exported MiniLM",
            "ms",
            served.CONTESTANTS,
            lambda recipe: served.milliseconds(recipe, english()),
            lower_is_better=True,
        ),
        "hostile": Job(
            "Hostile text",
            "by size",
            {kind: kind for kind in hostile.TEXTS},
            lambda kind: hostile.figures(uncased, kind),
            lower_is_better=True,
        ),
        "memory": Job(
            "Memory",
            "MiB",
            {"tf_bertprep": uncased},
            lambda model: costs.mebibytes(model, english()),
        ),
    }
