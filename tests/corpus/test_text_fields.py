"""How `text_field` finds the text, in every kind of record."""

import json

import corpora
import pandas
import pyarrow.parquet
import pytest
import tensorflow as tf
from click.testing import CliRunner
from corpora import by_document
from corpus_files import written

from tf_bertprep.cli import main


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
