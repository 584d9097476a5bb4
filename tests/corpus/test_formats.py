"""What holds for every format of corpus, whole and broken."""

import gzip
import json
import pickle
import random
import re

import corpora
import pytest
from corpora import PACKERS, by_document
from corpus_files import BY_DOCUMENT, DOCUMENTS, runs_of, words, written

import tf_bertprep as bp
from tf_bertprep.corpus.formats import records

WIKI = '<doc id="1" url="u" title="Crab">\nCrab\n\nCrabs &amp; hide.\n\n</doc>\n'
WET = "WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: 5\r\n\r\nw7 w8\r\n\r\n"
RECORD_SUFFIXES = [".jsonl", ".json", ".csv", ".tsv", ".wiki", ".parquet", ".tfrecord", ".wet"]


@pytest.mark.parametrize("packing", ["", *PACKERS])
@pytest.mark.parametrize(
    "suffix", [".txt", ".jsonl", ".json", ".csv", ".tsv", ".wiki", ".tfrecord", ".wet"]
)
def test_every_format_in_every_compression_gives_the_same_examples(
    tmp_path, documents, suffix, packing
):
    path = corpora.write(tmp_path / f"c{suffix}{packing}", documents[:30])
    options = {"strategy": "next_sentence"}
    named = {"corpus_format": "wikiextractor"} if suffix == ".wiki" else {}
    corpora.assert_same_batches(
        corpora.dataset(path, **options, **named),
        corpora.dataset(corpora.write(tmp_path / "plain.txt", documents[:30]), **options),
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", '\ufeffid, text \r\n1,"w5 w6\r\nw7"\r\n\r\n,\r\n2, "w8 w9",\r\n3,"w10\nw11"'),
        ("c.csv", "sep=;\nid;TEXT\n1;w5 w6 w7\n2;w8 w9\n3;w10 w11\n"),
        ("c.csv", "My notes\t\n\ntext\tid\nw5 w6 w7\t1\nw8 w9\t2\nw10 w11\t3\n"),
        ("c.csv", "text\rw5 w6 w7\rw8 w9\rw10 w11\r"),
        ("c.tsv", 'text\tid\n"w5 w6\nw7"\t1\nw8 w9\t2\n\t3\nw10 w11\t4\n'),
        ("c.json", '\ufeff [\r\n"w5 w6 w7", {"text": "w8 w9"}, null, {"text": "w10 w11"} ]\n'),
        ("c.jsonl", '{"text": "w5 w6 w7", "n": NaN}\n{"text": null}\n{"text": "w8 w9"}\n\n'
         '{"text": "w10 w11"}'),
    ],
)  # fmt: skip
def test_records_as_people_save_them(tmp_path, name, content):
    assert by_document(written(tmp_path, name, content)) == BY_DOCUMENT


@pytest.mark.parametrize(
    ("name", "content"), [("csv", "id,text,n\n1,w5,2\n2,w6"), ("wikiextractor", WIKI + "<do")]
)
def test_last_record_that_is_cut_off_is_not_skipped(tmp_path, name, content):
    with pytest.raises(ValueError, match="cut off"):
        by_document(written(tmp_path, "c", content), corpus_format=name, on_bad="skip")


def test_fault_in_a_second_kind_of_file_is_found_at_the_call(tmp_path):
    with pytest.raises(ValueError, match=r"b\.csv.*no field"):
        corpora.dataset([written(tmp_path, "a.txt", "w5"), written(tmp_path, "b.csv", "id\n1\n")])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.csv", "id;body\n1;w5\n", "line 1: .*'id', 'body'.*text_field="),
        ("c.tsv", 'id\ttext\n1\t"w5\nw6\tw7"\n', "line 2: its quote may join 2 lines"),
        ("c.tsv", 'text\n"w5\nw6\nw7"\n', "line 2: its quote may join 3 lines"),
        ("c.csv", "text\nw5\nw6, w7\n", "line 3: 2 columns"),
        ("c.csv", 'id,text\n1,"w5" w6\n', "line 2: a stray quote"),
        ("c.csv", "text,text\nw5,w6\n", "once"),
        ("c.csv", "id,text\n1,w5".encode("utf-16"), "line 1: not UTF-8"),
        ("c.csv", b"id,text\n1,caf\xe9", "line 2: not UTF-8"),
        ("c.json", '[{"text": "w5"}, 7]', "item 2: .*string"),
        ("c.json", '[{"text": "w5"}]\n[]', "after item 1: .*trailing garbage"),
        ("c.json", b'["caf\xe9"]', "item 1: not UTF-8"),
        ("c.csv", "id,text,note\n1,w5, w6,\n", "line 2: 4 columns"),
        ("c.csv", "id,text,\n1,w5, w6\n", "line 2: 3 columns"),
        ("c.tsv", "text\tn\n" + '"w5\t1\nw6\t0\nw7"\t1\n' * 2, "line 2: its quote may join 3"),
        ("c.json", '[{"text": "w5", "n": ' + "[" * 20_000, "after item 0: .*too deeply nested"),
        ("c.json", '["w5" "w6"]', "after item 1: .*a comma is missing"),
        ("c.txt", "w5 w6\n" * 100 + "\0" * 600, "byte 600: a run of NULs"),
        ("c.csv", "text\nw5\n" + "\0" * 8, "line 3: a run of NULs"),
        ("c.conll", "Tea NN B-NP\n", "format with tags"),
        ("c.warc.gz", "", "format with tags"),
        ("eng.testa", "-DOCSTART- -X- O O\n\nTea NN B-NP\n", "CoNLL"),
        ("pages", WET, 'corpus_format="wet"'),
        ("c.wet", WET.replace("5", "2"), "record 1: it does not end where"),
        ("c.wet", WET.replace("conversion", "response"), "record 1: its WARC-Type"),
        ("c.wet", "w5\n\nw6\n", "record 1: no WARC header"),
        ("c.arrow", b"w5", "not a whole Arrow file"),
        ("wiki_00", WIKI, 'corpus_format="wikiextractor"'),
        ("wiki_00", '{"text": "w5"}\n', 'corpus_format="jsonl"'),
        (
            "c.parquet",
            f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n",
            "LFS",
        ),
        ("c.txt", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n", "LFS"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_ambiguous_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        by_document(written(tmp_path, name, content))


@pytest.mark.parametrize(
    "suffix", [".jsonl", ".json", ".csv", ".wiki", ".arrow", ".parquet", ".tfrecord", ".wet"]
)
def test_cut_off_file_is_refused_even_when_skipping(tmp_path, suffix):
    path = corpora.write(tmp_path / f"c{suffix}", DOCUMENTS)
    path.write_bytes(path.read_bytes()[:-6])
    named = {"corpus_format": "wikiextractor"} if suffix == ".wiki" else {}
    with pytest.raises(ValueError, match=r"cut off|not a whole"):
        by_document(path, on_bad="skip", **named)


def test_wikiextractor_tree(tmp_path, uncased):
    for tree, content in [
        ("tags", WIKI),
        ("json", json.dumps({"text": "Crab\nCrabs &amp; hide."})),
    ]:
        (tmp_path / tree / "AA").mkdir(parents=True)
        written(tmp_path / tree / "AA", "wiki_00", content)
        assert words(tmp_path / tree, uncased, corpus_format="wikiextractor") == [
            "crab crabs & hide ."
        ]
    assert words(tmp_path / "tags", uncased, corpus_format="text")[0].startswith("< doc")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", 'id,text\n1,"' + "w5\n" * 400 + '"\n'),
        ("c.tsv", 'id\ttext\n1\t"' + "w5\n" * 400 + '"\n'),
        ("c.json", json.dumps(["w5 " * 400])),
    ],
    ids=["csv", "tsv", "json"],
)
def test_record_past_the_limit_gets_the_limits_message(tmp_path, monkeypatch, name, content):
    assert len(corpora.flat(by_document(written(tmp_path, name, content)))) == 400
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(ValueError, match="longer than the limit"):
        by_document(tmp_path / name)


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
@pytest.mark.parametrize(
    ("name", "content", "count", "place"),
    [
        ("c.txt", b"w5 \xd0 w6\xff\xfe\n", 2, "byte 3"),
        ("c.jsonl", b'{"text": "w5"}\n{"te\n{"id": 1}\n{"text": "w6\xd0"}\n', 3, "line 2"),
        ("c.csv", b'id,text\n1,w5\n2,"x\n3,w6\n4,"\xd0"\n', 2, "line 3"),
        ("c.json", b'["w5", 7, "w6"]', 1, "item 2"),
    ],
)
def test_skipping_warns_once_with_the_count_and_the_first_place(
    tmp_path, api, name, content, count, place
):
    with pytest.warns(UserWarning, match=f"Skipped {count} .*{name}, {place}") as caught:
        rows = by_document(written(tmp_path, name, content), api=api, on_bad="skip", epochs=2)
    assert (corpora.flat(rows), len(caught)) == ([5, 6] * 2, 1)


def test_learning_skips_too(tmp_path):
    path = written(tmp_path, "c.txt.gz", gzip.compress(b"ab \xd0 ab\n"))
    with pytest.warns(UserWarning, match="Skipped 1 "):
        assert "ab" in bp.learn_vocab(path, 10, on_bad="skip")


@pytest.mark.parametrize("suffix", [".txt", ".jsonl", ".jsonl.gz", ".csv", ".parquet", ".tfrecord"])
@pytest.mark.parametrize("change", ["cut", "emptied", "replaced"])
@pytest.mark.usefixtures("tiny_blocks")
def test_file_that_changes_during_a_pass_is_named(tmp_path, documents, suffix, change):
    path = corpora.write(tmp_path / f"c{suffix}", documents)
    # Long rows make a slice short, so most of the file is still unread after the first batch.
    batches = iter(corpora.dataset(path, on_bad="skip", strategy="lines", max_seq_length=2048))
    next(batches)
    data = path.read_bytes()
    path.write_bytes(
        {"cut": data[: len(data) // 2], "emptied": b"", "replaced": data[::-1]}[change]
    )
    with pytest.raises(ValueError, match=f"{re.escape(str(path))} had .* has changed"):
        list(batches)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("corpus_format", "clean"),
    [
        ("jsonl", '{"text": "a b"}\n{"text": [5, 6]}\n'),
        ("json", '[{"text": "a \\" b", "n": [1, {}]}, "c"]'),
        ("csv", 'n,text\n1,"a, ""b""\nc"\n2,d\n'),
        ("tsv", 'n\ttext\n1\t"a b\n2\t"c"\n'),
        ("wikiextractor", WIKI * 2),
        ("wet", WET * 2),
    ],
)
def test_spoiled_records_are_read_or_refused_by_name(tmp_path, tiny, corpus_format, clean):
    rng = random.Random(0)
    for _ in range(300):
        data = bytearray(clean.encode())
        for _ in range(rng.randint(1, 4)):
            place = rng.randrange(len(data) + 1)
            parts = rng.choices(clean.encode() + b"\xff\0\r-", k=rng.randrange(3))
            data[place : place + rng.randrange(4)] = parts
        path = written(tmp_path, "spoiled", bytes(data))
        options = {"corpus_format": corpus_format, "on_bad": rng.choice(["error", "skip"])}
        try:
            outcome = f"spoiled {words(path, tiny, **options)}"
        except ValueError as error:
            outcome = str(error)
        assert "spoiled" in outcome, data


@pytest.mark.parametrize("suffix", RECORD_SUFFIXES)
def test_tiny_blocks_reach_the_reader_of_every_format(request, tmp_path, documents, suffix):
    path = corpora.write(tmp_path / f"c{suffix}", documents[:50])
    named = {"corpus_format": "wikiextractor"} if suffix == ".wiki" else {}
    [whole] = filter(None, runs_of(path, **named))
    request.getfixturevalue("tiny_blocks")
    runs = runs_of(path, **named)
    assert len(runs) > 10
    assert corpora.flat(runs) == list(whole)


def test_texts_keep_their_places_and_marks_when_sliced_or_pickled():
    given = [b"tea", records.Ids(bytes(4)), b"", records.Broken("a fault", b"rest"), b"milk"]
    texts = pickle.loads(pickle.dumps(bp._core.PlacedTexts(list(enumerate(given, 10)))))
    for which in (slice(None), slice(1, 4), slice(1, None, 2), slice(9, None)):
        some, places = texts[which], list(range(10, 15)[which])
        assert (list(some), some.places()) == (given[which], places)
        assert some.byte_count == len(b"".join(given[which]))
        assert some.hold_ids() == [place == 11 for place in places]
        assert some.faults() == [(13, "a fault")] * (13 in places)
