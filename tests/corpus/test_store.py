"""The token store: writing it, and reading it as a corpus."""

import errno
import gzip
import itertools
import json
import pickle
import random
import shutil
from unittest import mock

import corpora
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from corpora import CLS, PAD, SEP
from processes import run_python

import tf_bertprep as bp
from tf_bertprep.cli import main
from tf_bertprep.corpus.options import STRATEGIES
from tf_bertprep.corpus.prepare import worker
from tf_bertprep.corpus.prepare.preparing import new_job
from tf_bertprep.corpus.prepare.store_job import StoreJob

ARRAYS = ["ids", "sentence_splits", "document_splits", "document_hashes", "checksums"]
TOPICS = 12


def stored(corpus, folder, vocab=None, **options):
    bp.prepare(corpus, vocab or corpora.vocab(), folder, format="tokens", **options)
    return folder


def documents_in(folder):
    """With NumPy alone, as docs/formats.md says."""
    ids, sentence_splits, document_splits = (np.load(folder / f"{name}.npy") for name in ARRAYS[:3])
    sentences = [ids[a:b].tolist() for a, b in itertools.pairwise(sentence_splits)]
    return [sentences[a:b] for a, b in itertools.pairwise(document_splits)]


def contents(folder):
    return {name: (folder / f"{name}.npy").read_bytes() for name in ARRAYS}


@pytest.fixture(scope="module")
def store(tmp_path_factory, documents):
    folder = tmp_path_factory.mktemp("store")
    return stored(corpora.write(folder / "c.txt", documents), folder / "store")


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    """100 MB in one gzip file, sorted by topic. An id's topic is its thousand."""
    folder, rng = tmp_path_factory.mktemp("topics"), random.Random(0)
    with gzip.open(folder / "c.txt.gz", "wb", compresslevel=1) as file:
        for topic in range(1, TOPICS + 1):
            words = [f"w{1000 * topic + i}" for i in range(1000)]
            lines = [" ".join(rng.choices(words, k=rng.randint(5, 30))) for _ in range(500)]
            texts = ("\n".join(rng.choices(lines, k=rng.randint(2, 40))) for _ in range(3700))
            file.write("\n\n".join([*texts, ""]).encode())
        assert file.tell() > 10**8
    with pytest.warns(UserWarning, match="--format tokens"):
        corpora.dataset(folder / "c.txt.gz", verify=False)
    return stored(folder / "c.txt.gz", folder / "store")


@pytest.mark.parametrize("suffix", [".txt", ".txt.gz", ".jsonl.zst", ".csv", ".parquet"])
def test_store_holds_the_documents_in_order(tmp_path, tiny_blocks, documents, store, suffix):
    folder = stored(corpora.write(tmp_path / f"c{suffix}", documents), tmp_path / "s", workers=2)
    assert documents_in(folder) == documents
    if suffix != ".txt":  # Blocks this tiny cut its documents before the hash has its KiB.
        assert contents(folder) == contents(store)
    assert np.load(folder / "ids.npy").dtype == np.uint16
    assert bp.Vocab.load(folder) == corpora.vocab()


@pytest.mark.parametrize("ends", ["blank_line", "file"])
def test_a_document_of_many_groups_stays_one(tmp_path, tiny_blocks, ends):
    documents = corpora.numbered([3000, 2, 3000])
    for i, document in enumerate(documents):
        corpora.write(tmp_path / f"{i}.txt", [document])
    assert documents_in(stored(tmp_path / "*.txt", tmp_path / "s", documents=ends)) == documents


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_reads_a_store(store, all_ids, strategy):
    options = {"strategy": strategy, "mask_rate": 0}
    corpora.assert_same_batches(*(corpora.dataset(store, api, **options) for api in (bp, bp.numpy)))
    seen = [
        id_ for id_ in corpora.flat(corpora.rows(corpora.dataset(store, **options))) if id_ > SEP
    ]
    if strategy in ("next_sentence", "sentence_order"):
        assert len(set(seen)) > 0.9 * len(all_ids)
    else:
        assert sorted(seen) == all_ids


def test_split_is_that_of_the_text_and_keeps_its_partners(store):
    for split in ("train", "validation"):
        options = {"split": split, "validation_rate": 0.2}
        ids = set(corpora.text_ids(corpora.unmasked_rows(store.parent / "c.txt", **options)))
        assert set(corpora.text_ids(corpora.unmasked_rows(store, **options))) == ids
        pairs = corpora.unmasked_rows(store, strategy="next_sentence", **options)
        assert set(corpora.text_ids(pairs)) <= ids


def test_sorted_topics_are_mixed_from_the_first_batches(topics):
    options = {"strategy": "next_sentence", "max_seq_length": 128, "batch_size": 32, "mask_rate": 0}
    batches = list(itertools.islice(corpora.dataset(topics, **options), 400))
    assert len({row[0] // 1000 for row in corpora.rows(batches[:10])}) == TOPICS
    labels = corpora.gathered(batches)["next_sentence_labels"]
    pairs = list(itertools.compress(corpora.rows(batches), labels))
    assert np.mean([row[0] // 1000 != row[-1] // 1000 for row in pairs]) > 0.9


def test_every_token_of_a_large_store_comes_once(topics):
    counts = np.zeros(len(corpora.vocab()), int)
    for batch in corpora.dataset(topics, strategy="packed", max_seq_length=512, mask_rate=0):
        counts += np.bincount(batch["input_word_ids"].ravel(), minlength=len(counts))
    expected = np.bincount(np.load(topics / "ids.npy"), minlength=len(counts))
    np.testing.assert_array_equal(counts[SEP + 1 :], expected[SEP + 1 :])


@pytest.mark.parametrize("first_step", [0, 250, 1100])  # A group has 256 steps, and a pass 2,000.
def test_global_batches_do_not_depend_on_the_ranks(topics, first_step):
    def global_batches(count):
        options = {"max_seq_length": 128, "batch_size": 64 // count, "start_step": first_step}
        options |= {"elastic": True, "epochs": None}
        ranks = [corpora.dataset(topics, shard=(i, count), **options) for i in range(count)]
        steps = itertools.islice(zip(*ranks, strict=True), 60)
        return [sorted(corpora.rows(step)) for step in steps]

    assert global_batches(1) == global_batches(2) == global_batches(4)


def test_parts_share_every_pass_whatever_their_seeds_and_looks(store, all_ids):
    options = {"strategy": "lines", "epochs": 2, "mask_rate": 0}
    parts = [corpora.dataset(store, shard=(i, 4), seed=42 + i, **options) for i in range(4)]
    next(iter(parts[0]))
    found = [corpora.text_ids(corpora.rows(part)) for part in parts]
    assert sorted(corpora.flat(found)) == sorted(all_ids * 2)
    assert max(map(len, found)) < 1.3 * min(map(len, found))


def test_a_small_state_resumes_on_a_copy(topics, tmp_path):
    options = {"strategy": "packed", "span_lengths": [1] * 100, "split": "train", "epochs": None}
    options |= {"max_seq_length": 128, "first_epoch": 10**6, "shard": (1, 2), "seed": 2**62}
    dataset = corpora.dataset(topics, **options)
    batches = iter(dataset)
    next(itertools.islice(batches, 100, None))
    state = json.dumps(dataset.state_dict())
    assert len(state) < 1024
    restored = corpora.dataset(shutil.copytree(topics, tmp_path / "copy"), **options)
    restored = pickle.loads(pickle.dumps(restored))
    restored.load_state_dict(json.loads(state))
    corpora.assert_same_batches(itertools.islice(restored, 3), itertools.islice(batches, 3))


def test_writing_resumes(tmp_path, tiny_blocks, documents, monkeypatch):
    path, calls, real = corpora.write(tmp_path / "c.txt", documents), [], StoreJob.contents

    def failing(*arguments):
        calls.append(1)
        if len(calls) == 6:
            raise OSError("The disk is full")
        return real(*arguments)

    monkeypatch.setattr(StoreJob, "contents", failing)
    with pytest.raises(OSError, match="full"):
        stored(path, tmp_path / "s", workers=1)
    with pytest.raises(ValueError, match="finish"):
        corpora.dataset(tmp_path / "s")
    resumed = contents(stored(path, tmp_path / "s"))
    calls_with_failure = len(calls)
    assert resumed == contents(stored(path, tmp_path / "undisturbed"))
    assert calls_with_failure == len(calls) - calls_with_failure + 1


@pytest.mark.usefixtures("tiny_blocks")
def test_failed_read_names_the_corpus_and_not_the_store(tmp_path, documents, monkeypatch):
    job = new_job(
        corpora.write(tmp_path / "c.txt", documents), corpora.vocab(), tmp_path / "s", "tokens"
    )
    done, units = job.begin()
    failing = mock.Mock(side_effect=OSError(errno.EIO, "Failed"))
    monkeypatch.setattr("tf_bertprep.corpus.formats.text.read_documents", failing)
    with pytest.raises(OSError, match=r"Failed.*c\.txt"):
        job.finish(done, worker.write(job, units))


def test_failed_write_names_its_array(tmp_path):
    code = """
        import resource, signal, sys
        import numpy as np
        import tf_bertprep as bp

        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 * 2**20, -1))  # More than any one group.
        vocab = ["[UNK]", "[CLS]", "[SEP]", "a"]
        texts = np.array(["a       " * 2**10] * 2**11, object)
        try:
            bp.prepare(texts, vocab, sys.argv[1], format="tokens")
        except OSError as error:
            print(error.filename)
    """
    assert run_python(code, tmp_path) == str(tmp_path / "ids.npy")


@pytest.mark.slow
def test_beam_writes_the_same_store(tmp_path, store):
    import apache_beam

    with apache_beam.Pipeline("FnApiRunner") as pipeline:
        pipeline | bp.corpus.beam.PrepareShards(
            store.parent / "c.txt", corpora.vocab(), tmp_path, format="tokens"
        )
    assert contents(tmp_path) == contents(store)


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize("fault", ["missing", "cut", "header", "flipped"])
def test_damage_is_named_and_prepare_mends_it(tmp_path, store, name, fault):
    folder = shutil.copytree(store, tmp_path / "s")
    data = bytearray((path := folder / f"{name}.npy").read_bytes())
    data[{"header": 20}.get(fault, -3)] ^= 1
    path.unlink() if fault == "missing" else path.write_bytes(data[:-4] if fault == "cut" else data)
    for verify in (True, False):
        with pytest.raises(ValueError, match=f"{name}.npy"):
            list(corpora.dataset(folder, verify=verify, split="train"))
    assert contents(stored(store.parent / "c.txt", folder)) == contents(store)


def test_what_a_store_cannot_do_is_refused(tmp_path, store, tiny):
    text = store.parent / "c.txt"
    calls = {
        "another vocabulary": lambda: bp.numpy.pretraining_dataset(store, tiny),
        "was tokenized with": lambda: corpora.dataset(store, documents="line"),
        "token store": lambda: corpora.dataset([store, text]),
        "does nothing for format='tokens'": lambda: stored(text, tmp_path, strategy="packed"),
        "pass epochs=None": lambda: corpora.dataset(store, elastic=True),
        "needs token stores": lambda: corpora.dataset(text, elastic=True, epochs=None),
        "token store already": lambda: stored(store, tmp_path),
        "pass it to pretraining_dataset": lambda: bp.numpy.load_shards(store),
    }
    for message, call in calls.items():
        with pytest.raises(ValueError, match=message):
            call()
    folder = shutil.copytree(store, tmp_path / "later")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"tf_bertprep_tokens": 4}))
    with pytest.raises(ValueError, match="upgrade"):
        corpora.dataset(folder)


def test_commands_write_and_read_a_store(tmp_path, store, all_ids):
    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    run(
        "prepare", store.parent / "c.txt", "--vocab", store, "--format=tokens", "-o", tmp_path / "s"
    )
    assert contents(tmp_path / "s") == contents(store)
    assert f"{len(all_ids):,}" in run("stats", store)
    assert "2 document(s)" in run(
        "show", store, "--strategy=packed", "--max-seq-length=150", "--span-lengths=1,1"
    )
    run("prepare", store, "--strategy=packed", "-o", tmp_path / "shards")
    assert "document_ids" in next(iter(bp.numpy.load_shards(tmp_path / "shards")))


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "table", "lists"])
def test_lists_of_ids_are_documents(tmp_path, kind):
    vocab = bp.Vocab.of_ids(70_000, cls_id=CLS, sep_id=SEP, mask_id=4, pad_id=PAD)
    rows = [[CLS, 5, 69_999, SEP, PAD, PAD], [], None, [7, SEP, 8], [CLS, SEP], [9] * 30]
    table = pyarrow.table({"input_ids": rows})
    corpus = {"table": table, "lists": tuple(table["input_ids"].to_pylist())}.get(
        kind, tmp_path / f"c.{kind}"
    )
    if kind == "jsonl":
        corpus.write_text("".join(json.dumps({"input_ids": row}) + "\n" for row in rows))
    elif kind == "parquet":
        pyarrow.parquet.write_table(table, corpus)
    field = {} if kind == "lists" else {"text_field": "input_ids"}
    folder = stored(corpus, tmp_path / "s", vocab, **field)
    assert documents_in(folder) == [[[5, 69_999]], [[7, SEP, 8]], [[9] * 30]]
    options = {"strategy": "doc_sentences", "max_seq_length": 22, "shuffle": False, "mask_rate": 0}
    for source, own in ((corpus, field), (folder, {})):
        batches = bp.numpy.pretraining_dataset(source, vocab, **options, **own)
        assert corpora.rows(batches) == [[5, 69_999], [7, SEP, 8], [9] * 20, [9] * 10]


@pytest.mark.parametrize("id_", [60_000, -1, 2**40])
def test_an_id_outside_the_vocabulary_is_refused_with_its_place(tmp_path, id_):
    (tmp_path / "c.jsonl").write_text(f'{{"text": [5]}}\n{{"text": [6, {id_}]}}\n')
    with pytest.raises(ValueError, match=r"c\.jsonl"):
        corpora.dataset(tmp_path / "c.jsonl")
