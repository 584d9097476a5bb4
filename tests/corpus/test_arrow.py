"""Parquet, Arrow files, and Arrow tables in memory."""

import io
from pathlib import Path

import corpora
import pyarrow.parquet
import pytest
from corpora import PACKERS, by_document
from corpus_files import BY_DOCUMENT, DOCUMENTS, written

import tf_bertprep as bp
from tf_bertprep.corpus.formats import records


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


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        *((kind, ["w9", "w5 w6", None, "", "w7"]) for kind in ("string", "large_string")),
        *(
            (make(item), [[9], [5, 6], None, [], [7]])
            for make in (pyarrow.list_, pyarrow.large_list)
            for item in (pyarrow.int32(), pyarrow.int64(), pyarrow.uint16())
        ),
    ],
    ids=str,
)
def test_column_with_nulls_chunks_and_an_offset_is_read_in_bulk(monkeypatch, kind, values):
    import datasets

    array = pyarrow.array(values, kind)
    column = pyarrow.chunked_array([array[1:3], array[3:]])
    table = pyarrow.table({"n": range(4), "Text": column})
    reordered = datasets.Dataset(table, fingerprint="0").select([3, 2, 1, 0])
    monkeypatch.delattr(records, "text_of")  # It takes one value at a time.
    for corpus in (array[1:], column, table, table.combine_chunks().to_batches()[0]):
        assert by_document(corpus) == [[5, 6], [7]]
    assert by_document(reordered.with_format("numpy")) == [[7], [5, 6]]


def test_transform_of_a_dataset_is_applied():
    import datasets

    stored = datasets.Dataset.from_dict({"text": ["w5"]})
    assert by_document(stored.with_transform(lambda _: {"text": ["w6"]})) == [[6]]


def test_row_of_ids_that_is_broken_is_named_or_skipped_alone():
    table = pyarrow.table({"text": [[5], [2**40], [6, None], [7]]})
    with pytest.raises(ValueError, match=r"document 2: .*int32"):
        by_document(table)
    with pytest.warns(UserWarning, match="Skipped 2 "):
        assert by_document(table, on_bad="skip") == [[5], [7]]
