"""Each format and compression, whole and broken."""

import csv
import gzip
import io
import json
import random
import re
from pathlib import Path

import corpora
import pandas
import pyarrow.parquet
import pytest
import tensorflow as tf
from click.testing import CliRunner
from corpora import PACKERS, by_document

import tf_bertprep as bp
from tf_bertprep._base import file_system
from tf_bertprep.cli import main
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import describe
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources import readers

DOCUMENTS = [[[5, 6], [7]], [[8, 9]], [[10], [11]]]
BY_DOCUMENT = [[5, 6, 7], [8, 9], [10, 11]]
WIKI = '<doc id="1" url="u" title="Crab">\nCrab\n\nCrabs &amp; hide.\n\n</doc>\n'
WET = "WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: 5\r\n\r\nw7 w8\r\n\r\n"


def written(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def runs_of(path, **options):
    """Returns the texts of a file in the runs that its parser yields."""
    options = Options(**options)
    [file] = describe({str(path): file_system.entry(str(path))}, options)
    return [run for _, read in readers.streams_of(file, options) for run in read()]


def words(corpus, vocab, **options):
    batches = bp.numpy.pretraining_dataset(
        corpus, vocab, strategy="doc_sentences", shuffle=False, mask_rate=0, **options
    )
    return [vocab.decode(row) for row in corpora.rows(batches)]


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


@pytest.mark.parametrize("packing", PACKERS)
def test_several_frames_are_read_and_a_cut_or_damaged_one_is_never_skipped(tmp_path, packing):
    frames = [PACKERS[packing](b'{"text": "w%d"}\n' % i) for i in (5, 6)]
    path = written(tmp_path, f"c.jsonl{packing}", b"".join(frames))
    assert by_document(path) == [[5], [6]]
    for tail, fault in [(frames[1][:-3], "cut off"), (b"\1" + frames[1][1:], "damaged")]:
        path.write_bytes(frames[0] + tail)
        with pytest.raises(ValueError, match=f"{path.name}.*{fault}"):
            by_document(path, on_bad="skip")


def test_padding_between_frames_of_xz(tmp_path):
    frames = [PACKERS[".xz"](b"w%d\n\n" % i) + bytes(4) for i in (5, 6)]
    assert by_document(written(tmp_path, "c.txt.xz", b"".join(frames))) == [[5], [6]]


@pytest.mark.parametrize("packing", PACKERS)
def test_packed_file_under_a_plain_name_is_named_as_such(tmp_path, packing):
    pack = corpora.bz2.compress if packing == ".bz2" else PACKERS[packing]
    with pytest.raises(ValueError, match=f"ends in {packing.removesuffix('d')}"):
        by_document(written(tmp_path, "c.txt", pack(b"w5")), on_bad="skip")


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


def test_quote_in_a_tsv_that_quotes_nothing_is_text(tmp_path, uncased):
    path = written(tmp_path, "c.tsv", 'id\ttext\n1\t"Hi," he said\n2\t"Go\n3\tTea\n')
    assert words(path, uncased) == ['" hi , " he said', '" go', "tea"]
    path = written(tmp_path, "c.tsv", 'text\tid\n"Go.\t1\nTea.\t2\nNow."\t3\nA "b"\t4\n')
    assert words(path, uncased) == ['" go .', "tea .", 'now . "', 'a " b "']


def test_tsv_that_quotes_keeps_its_tabs_and_line_breaks(tmp_path):
    path = written(tmp_path, "c.tsv", 'id\ttext\n1\t"w5\nw6\tw7"\n2\t"w8\nw9"\n')
    assert by_document(path) == BY_DOCUMENT[:2]


def test_a_table_leaves_the_limit_of_the_csv_module_alone(tmp_path):
    before, text = csv.field_size_limit(), "w5" + " " * 200_000
    assert by_document(written(tmp_path, "c.csv", f"text\n{text}\n")) == [[5]]
    assert csv.field_size_limit() == before == 2**17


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


def test_what_datasets_saves_is_read_and_not_cut_short(tmp_path):
    import datasets

    saved = datasets.Dataset.from_dict({"text": list(map(corpora.spelled, DOCUMENTS))})
    datasets.DatasetDict(train=saved).save_to_disk(tmp_path)
    datasets.load_from_disk(tmp_path).map(lambda row: row | {"n": 1})  # It leaves a cache file.
    assert by_document(tmp_path) == BY_DOCUMENT
    [path] = tmp_path.glob("train/data-*.arrow")
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ValueError, match="cut off"):
        by_document(tmp_path)


def test_dotted_path_and_nulls(tmp_path):
    rows = [{"a": {"b": "w5"}}, {"a": None}, {"a": {"b": None}}, {"a": {"b": "w6"}}]
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, tmp_path / "c.parquet")
    lines = written(tmp_path, "c.jsonl", "\n".join(map(json.dumps, rows)))
    dotted_name = written(tmp_path, "d.jsonl", '{"a.b": "w5"}\n{"a.b": "w6", "a": {"b": "w7"}}')
    for corpus in [table, table.to_pandas(), tmp_path / "c.parquet", lines, dotted_name]:
        assert by_document(corpus, text_field="a.b") == [[5], [6]]
        with pytest.raises(ValueError, match="no field"):
            by_document(corpus, text_field="x.b")


def test_several_fields_are_joined_by_line_breaks(tmp_path):
    rows = [{"n": 1, "a": "w5", "b": "w6"}, {"n": 2, "a": None, "b": "w7"}]
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, tmp_path / "c.parquet")
    examples = [corpora.example(a=[(r["a"] or "").encode()], b=[r["b"].encode()]) for r in rows]
    for corpus in [
        *(table, table.to_pandas(), tmp_path / "c.parquet"),
        written(tmp_path, "c.json", json.dumps(rows)),
        written(tmp_path, "c.jsonl", "\n".join(map(json.dumps, rows))),
        written(tmp_path, "d.jsonl", '{"a": "w5", "b": "w6"}\n{"a": "", "b": "w7"}'),
        written(tmp_path, "c.csv", "n,a,b\n1,w5,w6\n2,,w7\n"),
        written(tmp_path, "c.tfrecord", corpora.as_tfrecords(examples)),
        tf.data.Dataset.from_tensor_slices({"n": [1, 2], "a": ["w5", ""], "b": ["w6", "w7"]}),
    ]:
        assert by_document(corpus, text_field=["b", "a"]) == [[6, 5], [7]]
        options = {"text_field": ["b", "a"], "strategy": "lines", "shuffle": False}
        assert corpora.unmasked_rows(corpus, **options) == [[6], [5], [7]]


def test_a_number_is_a_column_of_a_table_with_no_header(tmp_path):
    cola = written(tmp_path, "c.tsv", "gj04\t1\t\tw5 w6\ngj04\t0\t*\tw7\n")
    frame = pandas.read_table(cola, header=None)
    frame.to_csv(tmp_path / "c.csv", sep=";", header=False, index=False)
    for corpus in (cola, tmp_path / "c.csv", frame, pyarrow.Table.from_pandas(frame)):
        assert by_document(corpus, text_field=3) == [[5, 6], [7]]
    with pytest.raises(ValueError, match=r"no field 'text'.*no header.*number"):
        by_document(cola)
    with pytest.raises(ValueError, match="4 columns, so none has the number 4"):
        by_document(cola, text_field=4)
    with pytest.raises(TypeError, match="names no field"):
        by_document(cola, text_field=[3, "text"])
    for flags, documents in [(["3"], 2), (["1", "--text-field", "3"], 2)]:
        shown = CliRunner().invoke(main, ["stats", str(cola), "--json", "--text-field", *flags])
        assert json.loads(shown.stdout)["documents"] == documents


def test_text_field_is_refused_for_texts_that_have_no_fields():
    for corpus in (pandas.Series(["w5"]), tf.data.Dataset.from_tensor_slices(["w5"])):
        with pytest.raises(ValueError, match="text_field= is for records"):
            by_document(corpus, text_field="query")


def test_json_array_gives_what_json_lines_does_wherever_a_read_ends(tmp_path, uncased, monkeypatch):
    rows = [{"n": [-1.5e-9, float("nan"), None], "text": f'Tea \ud83d "é{i}"'} for i in range(9)]
    expected = words(written(tmp_path, "c.jsonl", "\n".join(map(json.dumps, rows))), uncased)
    assert expected[0] == 'tea " e0 "'
    for size in range(1, 80):
        monkeypatch.setattr(groups, "BLOCK_BYTES", size)
        assert words(written(tmp_path, "c.json", json.dumps(rows, indent=1)), uncased) == expected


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


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("separator", ",\t")
def test_quotes_that_join_every_row_to_the_next_take_linear_time(tmp_path, separator):
    """If each row ran on to the stray quote at the end, this would take hours."""
    content = ("id,text\n1,w5\n" + '2","w6\n' * 300_000 + '3"x,w7\n').replace(",", separator)
    runs = runs_of(written(tmp_path, "c.csv", content), on_bad="skip")
    assert sum(map(len, runs)) == 300_002


def test_damaged_parquet_page_is_refused(tmp_path):
    path = tmp_path / "c.parquet"
    settings = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    pyarrow.parquet.write_table(pyarrow.table({"text": ["w5 w6"]}), path, **settings)
    path.write_bytes(path.read_bytes().replace(b"w6", b"w7"))
    with pytest.raises(ValueError, match=r"c\.parquet.*CRC"):
        by_document(path, on_bad="skip")


def test_parquet_footer_is_parsed_once(tmp_path, monkeypatch):
    path, footers = tmp_path / "c.parquet", []
    pyarrow.parquet.write_table(pyarrow.table({"text": ["w5"] * 50}), path, row_group_size=1)
    open_file = pyarrow.parquet.ParquetFile.__init__

    def counting(self, source, metadata=None, **settings):
        footers.extend([source] * (metadata is None))
        open_file(self, source, metadata=metadata, **settings)

    monkeypatch.setattr(pyarrow.parquet.ParquetFile, "__init__", counting)
    assert (len(by_document(path, epochs=2)), len(footers)) == (100, 1)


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
    batches = iter(corpora.dataset(path, on_bad="skip", strategy="lines", max_seq_length=128))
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


@pytest.mark.parametrize("name", ["c.arrows", "c.arrow", "c.arrow.zst", "c.arrows.gz", "c.parquet"])
def test_arrow_in_every_form_with_a_dictionary_of_strings(tmp_path, name):
    texts = [corpora.spelled(document, spaces=100_000) for document in DOCUMENTS]
    table, sink = pyarrow.table({"text": pyarrow.array(texts).dictionary_encode()}), io.BytesIO()
    if name.endswith("parquet"):
        pyarrow.parquet.write_table(table, sink)
    else:
        start = pyarrow.ipc.new_stream if "arrows" in name else pyarrow.ipc.new_file
        with start(sink, table.schema) as writer:
            writer.write_table(table)
    path = written(tmp_path, name, PACKERS.get(Path(name).suffix, bytes)(sink.getvalue()))
    assert by_document(path) == by_document(table) == BY_DOCUMENT
    assert bp.numpy.tokenize(corpora.vocab(), table["text"]).to_list() == BY_DOCUMENT


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
@pytest.mark.usefixtures("streamed", "tiny_blocks")
def test_gzip_with_an_empty_member_or_zeros_at_its_end(tmp_path, documents, api):
    text = corpora.spelled(documents[0] * 50).encode()
    members = [gzip.compress(part) for part in (text, b"", b"\n" + text, b"")]
    path = written(tmp_path, "c.txt.gz", b"".join(members) + bytes(9))
    assert corpora.flat(by_document(path, api=api)) == corpora.flat(documents[0]) * 100
