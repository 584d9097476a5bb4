"""Which files a folder or a glob means, and corpora that are no files."""

import json
import pickle

import corpora
import numpy as np
import pandas as pd
import pyarrow
import pytest
import tensorflow as tf
from click.testing import CliRunner
from corpora import by_document, ids, tree

import tf_bertprep as bp
from tf_bertprep.cli import main


def test_what_is_left_out_of_a_folder_is_listed_and_can_be_named(tmp_path):
    read = ["part-0.parquet", "LICENSE_PLATES.parquet"]
    aside = ["_common_metadata", "_started_1", "dataset_infos.json", "readme.md", "loader.py"]
    aside += ["a.txt~", "License.txt", ".hidden"]
    tree(tmp_path, [*read, *aside, "_temporary/0/part-0.parquet"])
    assert ids(tmp_path) == ids(f"{tmp_path}/**/*") == [5, 6]
    figures = json.loads(CliRunner().invoke(main, ["stats", str(tmp_path), "--json"]).stdout)
    listed = {entry["path"] for entry in figures["left_out"]}
    assert listed == {str(tmp_path / name) for name in [*aside, "_temporary"]}
    assert "loader.py: a script" in CliRunner().invoke(main, ["stats", str(tmp_path)]).stdout
    assert ids([tmp_path, tmp_path / "readme.md", tmp_path / "_temporary"]) == [5, 6, 10, 15]
    assert ids(tmp_path / "_[cs]*") == [7, 8]


def test_text_files_of_any_one_suffix_are_read_without_the_readme(tmp_path):
    tree(tmp_path / "notes", ["a.md", "b.MD", "README.md"])
    tree(tmp_path / "parts", ["part.001", "part.002", "St. Louis", "README"])
    (tmp_path / "notes/DONE").touch()
    assert [ids(tmp_path / name) for name in ("notes", "parts")] == [[5, 6], [5, 6, 7]]


@pytest.mark.parametrize(
    "name", ["Readme_of_Tea.txt", "readmes-0.txt", "_NSAKEY.txt", "_lang=en/a.txt", "vocab.txt"]
)
def test_doubtful_name_is_refused_beside_its_kind_and_left_out_beside_another(tmp_path, name):
    tree(folder := tmp_path / "text", ["a.txt", name])
    with pytest.raises(ValueError, match=f"{name.split('/')[0]} has the name of.*name it too"):
        ids(folder)
    assert ids([folder, folder / name.split("/")[0]]) == [5, 6]
    tree(tmp_path / "records", ["a.jsonl", name, "requirements.txt"])
    assert ids(tmp_path / "records") == [5]


def test_only_the_argument_is_a_pattern(tmp_path, monkeypatch):
    tree(tmp_path, ["run[1]/a.txt", "run1/a.txt"])
    monkeypatch.chdir(tmp_path / "run[1]")
    assert ids("*.txt") == ids("[a].txt") == [5]
    assert ids("../run[12]/*.txt") == [6]


@pytest.mark.parametrize(
    ("log", "data", "tool"),
    [
        ("_delta_log/0.json", "", "Delta Lake"),
        ("_delta_log/0.json", "year=1/month=2", "Delta Lake"),
        (".hoodie/a", "year=1", "Hudi"),
        ("metadata/v1.metadata.json", "data", "Iceberg"),
        ("metadata/v1.metadata.json", "data/year=1", "Iceberg"),
        ("_spark_metadata/0", "", "Spark"),
        ("_committed_1", "", "Databricks"),
    ],
)
def test_table_with_a_log_is_refused_unless_its_files_are_listed(tmp_path, log, data, tool):
    tree(tmp_path, [f"./{data}/a.parquet", f"./{data}/b.parquet", log])
    for corpus in (tmp_path / data, tmp_path / data / "*.parquet", sorted(tmp_path.iterdir())):
        with pytest.raises(ValueError, match=f"table of {tool}"):
            ids(corpus)
    assert ids(list(tmp_path.rglob("*.parquet"))) == [5, 6]


def test_packed_copy_beside_its_file_is_refused(tmp_path):
    tree(tmp_path, ["a.txt", "a.txt.gz"])
    with pytest.raises(ValueError, match=r"a\.txt\.gz .*copy of .*a\.txt.*twice"):
        ids(tmp_path)
    assert ids(sorted(tmp_path.iterdir())) == [5, 6]


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_glob_goes_to_any_depth_round_no_circle_and_past_prepared_shards(tmp_path, scheme):
    tree(tmp_path, ["a.txt", "en/b.txt", "de/old/c.txt"])
    for language in ("en", "de"):
        (tmp_path / language / "up").symlink_to("..")
    bp.prepare(tmp_path / "a.txt", corpora.vocab(), tmp_path / "en/shards")
    assert ids(f"{scheme}{tmp_path}/**/*.txt") == ids(f"{scheme}{tmp_path}") == [5, 6, 7]
    with pytest.raises(ValueError, match="shards is the output of `prepare`"):
        ids(tmp_path / "en/shards")


def test_a_list_a_tuple_or_a_set_is_paths(tmp_path):
    tree(tmp_path, ["a.txt", "b.txt"])
    paths = sorted(map(str, tmp_path.iterdir()))
    assert ids(tmp_path.glob("*.txt")) == [5, 6]
    for kind in (list, tuple, set):
        assert ids(kind(paths)) == [5, 6]
        with pytest.raises(FileNotFoundError, match="No file matches"):
            ids(kind([*paths, "typo"]))


class Again:
    def __init__(self, texts):
        self.texts = texts

    def __iter__(self):
        for text in self.texts:  # noqa: UP028 (closing this must not close a generator inside)
            yield text


def test_tables_columns_and_iterables_give_what_a_file_does(tmp_path, documents):
    import datasets

    texts = [corpora.spelled(document) for document in documents[:30]]
    table = pyarrow.table({"id": range(31), "text": [*texts, None]})
    loaded = datasets.Dataset(table.take(list(range(31))[::-1])).select(range(30, -1, -1))
    frame = table.to_pandas().set_index(-np.arange(31))
    expected = list(corpora.dataset(corpora.write(tmp_path / "c.jsonl", documents[:30])))
    for corpus in [
        *(table, table["text"], table["text"].chunk(0), frame, frame["text"]),
        *(loaded, loaded["text"], loaded.to_iterable_dataset(), loaded.with_format("numpy")),
        *(np.array(texts), Again(texts), tf.data.Dataset.from_tensor_slices(texts)),
    ]:
        corpora.assert_same_batches(corpora.dataset(corpus), expected)
    for corpus in (loaded, Again(texts)):
        corpora.assert_same_batches(corpora.tf_dataset(corpus), expected)
        corpora.assert_same_batches(pickle.loads(pickle.dumps(corpora.dataset(corpus))), expected)
        assert bp.learn_vocab(frame, 40) == bp.learn_vocab(texts, 40)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["Tea for two.", "Tea time."], "taken for paths.*numpy.array"),
        (["See foo://bar for more."], "taken for paths"),
        (["价格是100元/个。"], "taken for paths"),
        (pd.DataFrame([["a b", "c"]], columns=["text", "text"]), "several fields"),
        (iter(["Tea for two."]), "only once"),
        ({"text": ["Tea for two."]}, "weight"),
        ({"a.txt": 0}, "above 0"),
        (pd.DataFrame({"body": ["a b"]}), "'body'.*text_field="),
        (pd.Series(["a b", 7]), "document 2: .* is 7"),
    ],
)
def test_corpus_of_the_wrong_kind_is_told_what_to_pass(corpus, message):
    with pytest.raises((TypeError, ValueError, OSError), match=message):
        corpora.dataset(corpus)


@pytest.mark.parametrize("as_dataset", [True, False])
def test_generator_that_runs_once_gives_every_document_and_then_an_error(as_dataset):
    def corpus():
        once = (f"w{5 + i}" for i in range(5000))
        spec = tf.TensorSpec([], tf.string)
        generated = tf.data.Dataset.from_generator(lambda: Again(once), output_signature=spec)
        return generated if as_dataset else Again(once)

    assert sorted(corpora.flat(by_document(corpus(), api=bp))) == list(range(5, 5005))
    with pytest.raises(tf.errors.InvalidArgumentError, match="gave its documents once"):
        list(corpora.tf_dataset(corpus(), epochs=None))


def test_iterables_that_shuffle_or_share_a_file_give_every_document_once(tmp_path):
    (tmp_path / "c.txt").write_text("".join(f"w{i}\n" for i in range(5, 5005)))
    rng = np.random.default_rng(0)
    with open(tmp_path / "c.txt") as file:

        class Rewinding:
            def __iter__(self):
                file.seek(0)
                return iter(file.readline, "")

        class Shuffling:
            def __iter__(self):
                return (f"w{i}" for i in 5 + rng.permutation(5000))

        for corpus in (Rewinding(), Shuffling()):
            for batches in [corpora.dataset(corpus, mask_rate=0) for _ in range(2)]:
                assert sorted(corpora.text_ids(corpora.rows(batches))) == list(range(5, 5005))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.md", "b.md", "c.jsonl"], r"a\.md is of another kind than .*c\.jsonl"),
        (["part-0.gz", "c.csv"], r"part-0\.gz is of another kind than .*c\.csv"),
        ([*(f"{i}.py" for i in range(9)), "c.jsonl"], r"0\.py is of another kind"),
        (["a.jsonl", "a.parquet"], r"a\.parquet looks like a copy of .*a\.jsonl"),
        (["a.txt", "a.txt.bak"], r"a\.txt\.bak is of another kind"),
        (["a.txt", "run.log"], r"run\.log is of another kind than .*a\.txt"),
        (["a.txt", "get.py"], r"get\.py is of another kind than .*a\.txt"),
        (["a.txt", "b.jsonl"], r"a\.txt is of another kind than .*b\.jsonl"),
        (["a-00000-of-00001.jsonl", "a-00000-of-00002.jsonl"], "looks like a copy"),
    ],
)
def test_unclear_folder_is_refused_with_its_files(tmp_path, names, message):
    tree(tmp_path, names)
    with pytest.raises(ValueError, match=message):
        ids(tmp_path)


def test_saved_dataset_is_the_files_that_its_state_lists(tmp_path):
    import datasets

    whole = datasets.Dataset.from_dict({"text": ["w5", "w6", "w7"]})
    whole.save_to_disk(tmp_path / "one", num_shards=3)
    whole.select([1]).save_to_disk(tmp_path / "one")
    assert ids(tmp_path / "one") == [6]
    datasets.DatasetDict(train=whole.select([0]), test=whole).save_to_disk(tmp_path / "two")
    assert ids(tmp_path / "two", split="train") == [5]
    (tmp_path / "one/state.json").write_text('{"_data_files": [1]}')
    with pytest.raises(ValueError, match=r"state\.json is damaged"):
        ids(tmp_path / "one")


def test_an_array_or_a_column_is_texts_whatever_it_holds(tmp_path, monkeypatch, uncased):
    tree(tmp_path, ["tea/a.txt"])
    monkeypatch.chdir(tmp_path)
    for texts in (["tea"], ["and/or", "km/h"]):
        for corpus in (np.array(texts, object), pd.Series(texts)):
            options = {"strategy": "lines", "shuffle": False, "mask_rate": 0}
            rows = corpora.rows(bp.numpy.pretraining_dataset(corpus, uncased, **options))
            assert rows == bp.numpy.tokenize(uncased, texts).to_list()


def test_polars_columns_of_texts_and_of_ids():
    import polars

    frame = polars.DataFrame({"text": ["w5 w6", "w7"], "ids": [[5, 6], [7]]})
    for corpus in (frame, frame["text"], frame["ids"]):
        assert by_document(corpus) == [[5, 6], [7]]
