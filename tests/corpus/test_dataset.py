"""Passes, seeds, shards, checkpoints and distribution."""

import hashlib
import itertools
import os
import threading

import corpora
import numpy as np
import pytest
import tensorflow as tf
from processes import run_after_tensorflow

import tf_bertprep as bp
from tf_bertprep.corpus.engine import Engine

SUFFIXES = [".txt", ".txt.gz", ".jsonl", ".jsonl.gz", ".parquet"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_large_file_comes_whole_and_in_order(large, all_ids, suffix):
    assert corpora.text_ids(corpora.unmasked_rows(large(suffix), shuffle=False)) == all_ids


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_shards_are_disjoint_and_complete_whatever_their_seeds(large, all_ids, suffix):
    shards = [
        corpora.text_ids(corpora.unmasked_rows(large(suffix), shard=(i, 3), seed=i))
        for i in range(3)
    ]
    assert sorted(corpora.flat(shards)) == all_ids
    assert min(map(len, shards)) > len(all_ids) / 4


def test_small_file_is_sharded_too(small, documents):
    shards = [
        corpora.unmasked_rows(small, strategy="lines", shard=(i, np.int64(4))) for i in np.arange(4)
    ]
    assert sorted(corpora.flat(shards)) == corpora.flat(documents[:20])
    assert all(shards)


@pytest.mark.parametrize("api", [bp, bp.numpy])
def test_shard_without_text_is_empty_or_if_endless_refused(tmp_path, api):
    path = corpora.write(tmp_path / "c.txt", [[[5]]])
    assert corpora.unmasked_rows(path, api=api, shard=(7, 8)) == []
    with pytest.raises(ValueError, match="fewer shards"):
        corpora.dataset(path, api, shard=(7, 8), epochs=None)


def test_each_pass_is_new_and_the_seed_alone_decides_them(small):
    def three_passes():
        dataset = corpora.tf_dataset(small, strategy="next_sentence")
        return [corpora.rows(dataset) for _ in range(3)]

    passes = three_passes()
    tf.random.set_seed(5)
    try:
        assert three_passes() == passes
    finally:
        tf.random.set_seed(None)
    for one, other in itertools.combinations(passes, 2):
        assert len({*map(tuple, one)} & {*map(tuple, other)}) < len(one) / 10


def test_no_seed_gives_other_examples_each_time(small):
    assert corpora.rows(corpora.tf_dataset(small, seed=None)) != corpora.rows(
        corpora.tf_dataset(small, seed=None)
    )


def test_first_epoch_goes_on_where_epochs_stopped(large):
    first, second = (corpora.rows(corpora.tf_dataset(large(".txt"), first_epoch=e)) for e in (0, 1))
    endless = corpora.tf_dataset(large(".txt"), epochs=None, batch_size=1)
    assert first != second
    assert endless.cardinality() == tf.data.INFINITE_CARDINALITY
    assert corpora.rows(endless.rebatch(len(first + second)).take(1)) == first + second


@pytest.mark.parametrize(("threads", "batch_size"), [(1, 7), (8, 500)])
@pytest.mark.parametrize(
    ("suffix", "digest"), [(".txt", "c2f14ee78537"), (".txt.gz", "45cf4c19c01a")]
)
def test_seeded_pass_never_changes(large, suffix, digest, threads, batch_size):
    options = tf.data.Options()
    options.threading.private_threadpool_size = threads
    dataset = corpora.tf_dataset(large(suffix), strategy="next_sentence", batch_size=batch_size)
    ids = corpora.gathered(dataset.with_options(options))["input_word_ids"]
    assert hashlib.sha256(ids.tobytes()).hexdigest()[:12] == digest


@pytest.mark.parametrize("suffix", [".txt", ".txt.gz", ".parquet"])
def test_examples_of_a_document_do_not_come_in_a_run(large, documents, suffix):
    owner = {id_: i for i, document in enumerate(documents) for id_ in corpora.flat(document)}
    owners = [owner[row[0]] for row in corpora.unmasked_rows(large(suffix))]
    assert np.mean(np.diff(owners) == 0) < 0.02


def test_first_batch_draws_on_the_whole_of_a_plain_file(large, all_ids):
    ids = corpora.text_ids(corpora.unmasked_rows(large(".txt"))[:256])
    assert len({id_ * 4 // (all_ids[-1] + 1) for id_ in ids}) == 4


def test_batch_shapes(small):
    single = corpora.tf_dataset(small, batch_size=None)
    count = len(list(single))
    assert single.element_spec["input_word_ids"].shape == [16]
    sizes = [len(batch["input_mask"]) for batch in corpora.tf_dataset(small, batch_size=50)]
    assert sizes == [50] * (count // 50) + [count % 50]
    static = corpora.tf_dataset(small, batch_size=50, drop_remainder=True)
    assert static.element_spec["masked_lm_ids"].shape == [50, 3]
    assert len(list(static)) == count // 50


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_iterator_resumes_exactly_even_without_a_seed(large, tmp_path, suffix):
    def new_iterator():
        return iter(corpora.tf_dataset(large(suffix), seed=None, epochs=2, batch_size=64))

    iterator = new_iterator()
    next(iterator)
    path = tf.train.Checkpoint(data=iterator).save(tmp_path / "checkpoint")
    restored = new_iterator()
    tf.train.Checkpoint(data=restored).restore(path).assert_consumed()
    assert corpora.rows(restored) == corpora.rows(iterator)


def test_runs_under_a_distribution_strategy(small, documents):
    code = """
        import sys
        import tensorflow as tf
        import tf_bertprep as bp

        cpu = tf.config.list_physical_devices("CPU")[0]
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, halves)
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

        def make(shard=None):
            vocab = ["[UNK]", "[CLS]", "[SEP]", "[MASK]"]
            options = {"strategy": "lines", "batch_size": 64, "shard": shard}
            return bp.pretraining_dataset(sys.argv[1], vocab, **options)

        for dataset in [
            strategy.experimental_distribute_dataset(make()),
            strategy.distribute_datasets_from_function(
                lambda context: make((context.input_pipeline_id, context.num_input_pipelines))
            ),
        ]:
            parts = (strategy.experimental_local_results(batch["input_mask"]) for batch in dataset)
            print(sum(len(part) for batch in parts for part in batch))
    """
    assert run_after_tensorflow(code, small).split() == [str(len(corpora.flat(documents[:20])))] * 2


def test_dataset_can_be_made_while_tracing(small):
    @tf.function
    def first_ids():
        return corpora.tf_dataset(small).take(1).get_single_element()["input_word_ids"]

    np.testing.assert_equal(
        first_ids().numpy(), next(iter(corpora.tf_dataset(small)))["input_word_ids"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "sentences"}, "full_sentences"),
        ({"documents": "paragraph"}, "blank_line"),
        ({"max_seq_length": 2}, "3 or more"),
        ({"max_seq_length": 4, "strategy": "next_sentence"}, "5 or more"),
        ({"epochs": 0}, "epochs=0"),
        ({"batch_size": 0}, "batch_size=0"),
        ({"shard": (2, 2)}, "index=2"),
        ({"shard": 1}, "index, count"),
        ({"short_seq_rate": 2}, "not a share"),
        ({"shuffle": 100}, "not a bool"),
        ({"layout": "torch"}, "huggingface"),
    ],
)
def test_bad_option_is_refused_before_any_file_is_read(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        corpora.tf_dataset("absent.txt", **options)


def test_python_loop_and_graph_draw_from_the_same_iterator(small):
    expected = list(corpora.dataset(small, batch_size=4))
    dataset = corpora.tf_dataset(small, batch_size=4)
    iterator, draw = iter(dataset), tf.function(lambda each: next(each), autograph=False)
    drawn = [next(iterator), draw(iterator), iterator.get_next(), *iterator]
    assert list(drawn[0]) == list(dataset.element_spec)
    corpora.assert_same_batches(drawn, expected)
    assert next(iterator, None) is None


@pytest.mark.parametrize(("cores", "uses_threads"), [(1, False), (3, True)])
def test_dataset_works_on_the_cores_that_the_process_has(small, monkeypatch, cores, uses_threads):
    expected, names = list(corpora.dataset(small)), set()
    rows = Engine.rows

    def noted_rows(*arguments):
        names.add(threading.current_thread().name)
        return rows(*arguments)

    monkeypatch.setattr(Engine, "rows", noted_rows)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    corpora.assert_same_batches(list(corpora.tf_dataset(small)), expected)
    assert {name.startswith("ThreadPoolExecutor") for name in names} == {uses_threads}
