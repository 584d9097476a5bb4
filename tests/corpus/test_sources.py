"""The forms that a corpus comes in, and what is wrong with some."""

import gzip
import json
import os
import re

import corpora
import fsspec
import numpy as np
import pyarrow.parquet
import pytest
import tensorflow as tf
from corpora import by_document

import tf_bertprep as bp

CLEAN = "w5 w6\nw7\n\nw8 w9\n\nw10\nw11\n"
every_api = pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
BY_DOCUMENT = [[5, 6, 7], [8, 9], [10, 11]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n\n", "\n \t\n"),
        CLEAN.replace("\n\n", "\n\u00a0\n\n\n"),
        CLEAN.replace(" ", "\r"),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.strip(),
    ],
)
def test_text_as_people_save_it_gives_the_clean_files_examples(tmp_path, text):
    (tmp_path / "clean.txt").write_text(CLEAN)
    (tmp_path / "saved.txt.gz").write_bytes(gzip.compress(text.encode()))
    clean, saved = (
        corpora.rows(corpora.dataset(tmp_path / name, strategy="next_sentence", epochs=3))
        for name in ("clean.txt", "saved.txt.gz")
    )
    assert saved == clean


@pytest.mark.usefixtures("streamed")
def test_crlf_and_gzip_change_nothing_in_a_file_of_many_blocks(tmp_path, documents):
    plain = corpora.write(tmp_path / "a.txt", documents, spaces=300)
    data = plain.read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(data[:999]) + gzip.compress(data[999:]))
    assert corpora.rows(corpora.dataset(tmp_path / "b.txt.gz")) == corpora.rows(
        corpora.dataset(plain)
    )


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ("blank_line", BY_DOCUMENT),
        ("line", [[5, 6], [7], [8, 9], [10], [11]]),
        ("file", [[5, 6, 7, 8, 9, 10, 11]]),
    ],
)
def test_what_ends_a_document(tmp_path, documents, expected):
    (tmp_path / "c.txt").write_text(CLEAN)
    assert by_document(tmp_path / "c.txt", documents=documents) == expected


def test_globs_and_a_list_of_mixed_formats(tmp_path):
    (tmp_path / "sub[1]").mkdir()
    names = ["a.txt", "b.jsonl", "c.parquet", "sub[1]/d.txt.gz", "sub[1]/e.jsonl.gz"]
    paths = [corpora.write(tmp_path / name, [[[5 + i]]]) for i, name in enumerate(names)]
    (tmp_path / ".DS_Store").write_bytes(b"\xff")
    (tmp_path / "empty.txt").touch()
    (tmp_path / "README.md").write_text("w99")
    (tmp_path / "latest.txt").symlink_to("a.txt")
    globs = [f"{tmp_path}/**/*.{kind}*" for kind in ("txt", "jsonl", "parquet")]
    for corpus in [globs, [*paths, paths[0]]]:
        with pytest.warns(UserWarning, match="twice"):
            assert sorted(corpora.text_ids(corpora.unmasked_rows(corpus))) == [5, 6, 7, 8, 9]


@pytest.mark.parametrize(("suffix", "spaces"), [(".txt", 0), (".txt.gz", 15_000), (".jsonl.gz", 0)])
@pytest.mark.usefixtures("streamed")
def test_many_files_are_shared_out_whole(tmp_path, documents, suffix, spaces):
    for i, document in enumerate(documents[:40]):
        corpora.write(tmp_path / f"{i}{suffix}", [document], spaces)
    ends = "file" if ".txt" in suffix else None
    shards = [corpora.unmasked_rows(tmp_path, documents=ends, shard=(i, 2)) for i in (0, 1)]
    assert sorted(corpora.text_ids(corpora.flat(shards))) == corpora.flat(
        corpora.flat(documents[:40])
    )


@pytest.mark.parametrize("suffix", [".txt", ".txt.gz", ".jsonl", ".parquet"])
def test_url(tmp_path, suffix):
    path = corpora.write(tmp_path / f"c{suffix}", [[ids] for ids in BY_DOCUMENT])
    assert by_document(f"file://{tmp_path}") == by_document(f"file://{path}*") == BY_DOCUMENT


@every_api
def test_plain_text_on_another_file_system(api, large, small, documents, all_ids):
    for source, ids in [
        (small, corpora.flat(corpora.flat(documents[:20]))),
        (large(".txt"), all_ids),
    ]:
        with fsspec.open("memory://corpus/c.txt", "wb") as file:
            file.write(source.read_bytes())
        shards = [
            corpora.unmasked_rows("memory://corpus/c.txt", api=api, shard=(i, 2)) for i in (0, 1)
        ]
        fsspec.filesystem("memory").rm("corpus", recursive=True)
        assert sorted(corpora.text_ids(corpora.flat(shards))) == ids


def test_file_that_changes_while_it_is_read_is_an_error(tmp_path):
    (tmp_path / "c.txt").write_text(CLEAN)
    dataset = corpora.tf_dataset(tmp_path)
    (tmp_path / "c.txt").write_text(CLEAN * 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"c\.txt had 25 bytes"):
        list(dataset)


@pytest.mark.parametrize("spaces", [0, corpora.LARGE])
@every_api
def test_dataset_of_documents(api, documents, all_ids, spaces):
    texts = [corpora.spelled(document, spaces) for document in documents[:-1]]
    texts += [corpora.spelled([sentence]) for sentence in documents[-1]]
    corpus = tf.data.Dataset.from_tensor_slices(texts)
    assert (
        corpora.text_ids(corpora.unmasked_rows(corpus, api=api, shuffle=False, epochs=2))
        == 2 * all_ids
    )
    shards = [
        corpora.unmasked_rows(corpus.shuffle(99).batch(5), api=api, shard=(i, 2)) for i in (0, 1)
    ]
    assert sorted(corpora.text_ids(corpora.flat(shards))) == all_ids


@pytest.mark.parametrize("suffix", [".txt", ".txt.gz"])
@pytest.mark.parametrize("word", ["tacos ", "北京", "café,"])
@pytest.mark.usefixtures("streamed")
@pytest.mark.filterwarnings("ignore:The strategy lines drops")
def test_one_endless_line_is_cut_between_words(tmp_path, uncased, suffix, word):
    data = (word * 150_000).encode()
    path = tmp_path / f"c{suffix}"
    path.write_bytes(gzip.compress(data) if suffix == ".txt.gz" else data)

    def rows(strategy):
        options = {"strategy": strategy, "mask_rate": 0}
        shards = [
            bp.numpy.pretraining_dataset(path, uncased, shard=(i, 2), **options) for i in (0, 1)
        ]
        return corpora.flat(map(corpora.rows, shards))

    expected = bp.numpy.tokenize(uncased, data).ids.tolist()
    assert sorted(corpora.flat(rows("blocks"))) == sorted(expected)
    assert rows("lines") == [expected[:126]]


def test_real_corpora_keep_every_token(shared, corpus, uncased):
    for name in ("english", "multilingual"):
        path = shared / "corpora" / f"{name}.txt.gz"
        options = {"mask_rate": 0, "shuffle": False, "split_sentences": True, "verify": False}
        rows = corpora.rows(
            bp.pretraining_dataset(path, uncased, strategy="doc_sentences", **options)
        )
        assert corpora.flat(rows) == bp.numpy.tokenize(uncased, corpus(name)).ids.tolist()


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("c.txt", {}, 2),
        ("c.txt", {"split_sentences": True}, 3),
        ("c.txt", {"documents": "line"}, 3),
        ("c.txt", {"documents": "line", "strategy": "lines"}, 1),
        ("c.jsonl", {}, 3),
        ("c.jsonl", {"split_sentences": False}, 2),
    ],
)
@pytest.mark.filterwarnings("ignore:The strategy lines drops")
def test_when_paragraphs_are_split(tmp_path, name, options, count):
    text = "w5 w6 w7. w8 w9 w10. w11 w12 w13."
    (tmp_path / name).write_text(text if name == "c.txt" else json.dumps({"text": text}))
    assert len(corpora.unmasked_rows(tmp_path / name, max_seq_length=8, **options)) == count


def test_json_lines_as_people_save_them(tmp_path):
    text = '\ufeff{"body": "w5\\nw6 w7"}\r\n \r\n{"body": ""}\n{"body": "w8 \\ud83dw9"}'
    (tmp_path / "c.json").write_text(text, newline="")
    assert by_document(tmp_path / "c.json", text_field="body") == BY_DOCUMENT[:2]


LONG = CLEAN.encode() * 1000
GOOD_RECORD = b'{"text": "w5"}\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.txt", b"", "is empty"),
        ("c.txt", b" \n\n\xef\xbb\xbf\n", "is empty"),
        ("c.txt", CLEAN.encode("utf-16"), "byte 0: not UTF-8"),
        ("c.txt", CLEAN.encode("utf-16-le"), "byte 1: .*UTF-16"),
        ("c.txt", LONG + "café".encode("latin-1"), f"byte {len(LONG) + 3}: not UTF-8"),
        ("c.txt", b"w5\rw6\r\rw7\r", "byte 2: .*lone CR"),
        ("c.txt", GOOD_RECORD, r"\.jsonl"),
        ("c.txt.gz", gzip.compress(LONG)[:-20], r"cut off at byte \d+"),
        ("c.txt.gz", b"", "cut off"),
        ("c.txt.gz", gzip.compress(LONG)[:-8] + bytes(8), "damaged"),
        ("c.txt.gz", LONG, "Not a gzipped file"),
        ("c.txt", gzip.compress(LONG), r"ends in \.gz"),
        ("c.jsonl", GOOD_RECORD.replace(b"\n", b"\r") * 2, "line 1: .*lone CR"),
        ("c.jsonl", b"[\n" + GOOD_RECORD + b"]", "line 1: .*several lines"),
        ("c.zip", LONG, "unpack"),
        ("c.jsonl", GOOD_RECORD + b'\n{"body": "a"}', "line 3: .*'body'.*text_field="),
        ("c.jsonl", GOOD_RECORD + b'{"text": "a', "line 2: not JSON"),
        ("c.jsonl", GOOD_RECORD + b'{"text": 5}', "line 2: 'text' is 5"),
        ("c.jsonl", b'{"text": "caf\xe9"}', "line 1: not UTF-8"),
        ("c.jsonl", GOOD_RECORD.decode().encode("utf-16-le"), "line 1: .*UTF-8"),
        ("c.jsonl", b'[{"text": "a"}]', "line 1: .*not an object"),
        ("c.jsonl.gz", gzip.compress(GOOD_RECORD * 99_999 + b"{"), "line 100000: not JSON"),
        ("c.parquet", b"PAR1", "not a whole Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_named_with_the_place(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message) as caught:
        corpora.dataset(tmp_path)
    assert str(tmp_path / name) in str(caught.value)
    assert not re.search(r"\n|\{\{|Traceback|Error", str(caught.value))


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"body": ["a"]}, "text_field="), ({"text": [1]}, "int64")],
)
def test_bad_parquet_column(tmp_path, columns, message):
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "c.parquet")
    with pytest.raises(ValueError, match=f"c.parquet.*{message}"):
        corpora.dataset(tmp_path)


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        (".txt", lambda data: data + b"\xe9\n", r"c.txt, byte 20\d{6}: not UTF-8"),
        (".jsonl", lambda data: data + b"{\n", "c.jsonl, line 401: not JSON"),
        (".jsonl.gz", lambda data: data[:-999], "c.jsonl.gz.*cut off"),
    ],
)
@every_api
def test_fault_far_into_a_file_stops_the_pass(api, tmp_path, large, suffix, damage, message):
    (tmp_path / f"c{suffix}").write_bytes(damage(large(suffix).read_bytes()))
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
        list(corpora.dataset(tmp_path, api, verify=False))


@every_api
def test_cut_off_gzip_is_no_silent_loss_even_unverified(api, tmp_path, shared):
    path = tmp_path / "c.txt.gz"
    path.write_bytes((shared / "corpora" / "english.txt.gz").read_bytes()[:-999])
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=r"c\.txt\.gz"):
        list(corpora.dataset(path, api, verify=False))


def test_large_file_without_blank_lines_must_say_what_its_documents_are(tmp_path):
    path = corpora.write(tmp_path / "c.txt", corpora.numbered([1000]), spaces=2000)
    for options in ({}, {"strategy": "lines", "split": "train"}):
        with pytest.raises(
            ValueError, match=r"c\.txt has no blank line.*'line'.*'file'.*'blank_line'"
        ):
            corpora.dataset(path, **options)
    with pytest.raises(ValueError, match="no blank line"):
        bp.prepare(path, corpora.vocab(), tmp_path / "store", format="tokens")
    assert len(corpora.unmasked_rows(path, strategy="lines")) == 1000
    assert len(by_document(path, documents="line")) == 1000


def test_an_option_that_nothing_would_use_is_refused(small):
    texts = np.array(["w5"])
    for corpus, option in [(texts, {"documents": "line"}), (small, {"text_field": "body"})]:
        with pytest.raises(ValueError, match=f"{next(iter(option))}= is for"):
            corpora.dataset(corpus, **option)
    corpora.dataset([(texts, 1), (small, 1)], documents="line")


def test_lines_that_lose_much_of_their_text_are_warned_of():
    with pytest.warns(UserWarning, match="drops 50.0%"):
        corpora.dataset(np.array(["w5 " * 28] * 100), strategy="lines")


def test_parquet_named_for_its_compression(tmp_path):
    table = pyarrow.table({"text": ["w5"]})
    pyarrow.parquet.write_table(table, tmp_path / "c.parquet.gz", compression="gzip")
    assert by_document(tmp_path) == [[5]]


def test_nothing_to_read(tmp_path):
    for corpus in [tmp_path, tmp_path / "*.txt", tmp_path / "absent"]:
        with pytest.raises(FileNotFoundError, match="No file matches"):
            corpora.dataset(corpus)
    with pytest.raises(ValueError, match="is empty"):
        corpora.dataset(tf.data.Dataset.from_tensors(" "))
    with pytest.raises(TypeError, match="one string a document"):
        corpora.dataset(tf.data.Dataset.range(3))
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="pipe or device"):
        corpora.dataset(tmp_path)


def test_next_sentence_refuses_a_single_document(tmp_path):
    path = corpora.write(tmp_path / "c.txt", corpora.numbered([8000]), corpora.LARGE)
    with pytest.raises(ValueError, match=r"other documents.*documents="):
        corpora.dataset(path, strategy="next_sentence", documents="blank_line")


def test_file_name_need_not_be_utf8(tiny, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.txt")
    path.write_text("a b")
    batch = next(iter(bp.pretraining_dataset(tmp_path, tiny, max_seq_length=4, mask_rate=0)))
    assert batch["input_word_ids"].numpy().tolist() == [[2, 5, 6, 3]]
    path.write_bytes(b"\xff")
    for read in (bp.learn_vocab, lambda corpus: bp.pretraining_dataset(corpus, tiny)):
        with pytest.raises(ValueError, match=r"caf\?\.txt, byte 0"):
            read(tmp_path)


@pytest.mark.parametrize("verify", [True, False])
def test_gzip_of_two_groups_is_shuffled_and_paired_as_plain_text_is(tmp_path, documents, verify):
    for name, part in [("a", documents[:300]), ("b", documents[300:])]:
        data = corpora.write(tmp_path / f"{name}.txt", part, spaces=1500).read_bytes()
        members = gzip.compress(data[:999], 0) + gzip.compress(data[999:], 1)
        (tmp_path / f"{name}.txt.gz").write_bytes(members)
    plain, packed = (
        corpora.rows(corpora.dataset(tmp_path / glob, strategy="next_sentence", verify=verify))
        for glob in ("*.txt", "*.gz")
    )
    assert packed == plain
