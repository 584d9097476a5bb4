"""`bp.export` and `tf-bertprep export`."""

import hashlib
import json
import os
import shutil

import fsspec
import pytest
import tensorflow as tf
from click.testing import CliRunner
from helpers import as_lists

import tf_bertprep as bp
from tf_bertprep._base import file_system
from tf_bertprep.cli import main

TEXTS = ["Ab, c", ""]
WARM_UP = "tf_serving_warmup_requests"


@pytest.fixture(scope="module", params=[True, False], ids=["portable", "custom-ops"])
def model(request, tiny, tmp_path_factory):
    """Loaded, saved again and loaded again."""
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    bp.export(tiny, first, max_seq_length=7, portable=request.param)
    assert (b"Bertprep" in (first / "saved_model.pb").read_bytes()) != request.param
    loaded = tf.saved_model.load(first)
    tf.saved_model.save(loaded, second, loaded.signatures)
    return tf.saved_model.load(second)


@pytest.fixture(scope="module")
def exported(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    bp.export(tiny, folder, portable=False)
    return folder


def test_call_and_default_signature_take_one_text(model):
    signature = model.signatures["serving_default"]
    for outputs in (model(TEXTS), model(TEXTS, training=True), signature(text=tf.constant(TEXTS))):
        assert as_lists(outputs) == {
            "input_word_ids": [[2, 5, 11, 1, 7, 3, 0], [2, 3, 0, 0, 0, 0, 0]],
            "input_mask": [[1, 1, 1, 1, 1, 1, 0], [1, 1, 0, 0, 0, 0, 0]],
            "input_type_ids": [[0] * 7] * 2,
        }
    for spec in signature.structured_outputs.values():
        assert (spec.shape.as_list(), spec.dtype) == ([None, 7], tf.int32)


def test_pair_signature(model):
    outputs = as_lists(
        model.signatures["pair"](text_a=tf.constant(["a b c"]), text_b=tf.constant(["d e e"]))
    )
    assert outputs["input_word_ids"] == [[2, 5, 6, 3, 8, 9, 3]]
    assert outputs["input_type_ids"] == [[0, 0, 0, 0, 1, 1, 1]]


def test_signatures_take_a_column_and_refuse_other_shapes(model):
    three, two = tf.constant(["a"] * 3), tf.constant(["a", "b"])
    assert as_lists(model.signatures["serving_default"](text=two[:, None])) == as_lists(model(two))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[batch, 1\]"):
        model.signatures["serving_default"](text=tf.stack([two, two]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="same batch size"):
        model.signatures["pair"](text_a=three, text_b=two)


def test_tokenize_gives_words_of_pieces(model):
    assert as_lists(model.tokenize(TEXTS)) == [[[5, 11], [1], [7]], []]
    _, starts, ends = as_lists(model.tokenize_with_offsets(TEXTS))
    assert (starts, ends) == ([[[0, 1], [2], [4]], []], [[[1, 2], [3], [5]], []])
    assert as_lists(model.tokenize.get_special_tokens_dict()) == {
        "start_of_sequence_id": 2,
        "end_of_segment_id": 3,
        "padding_id": 0,
        "mask_id": 4,
        "vocab_size": 15,
    }


def test_bert_pack_inputs(model, tiny):
    others = ["d", "e e e"]
    by_words, flat = model.tokenize(TEXTS), model.tokenize(others).merge_dims(1, 2)
    assert as_lists(model.bert_pack_inputs([by_words])) == as_lists(model(TEXTS))
    for length in (5, tf.constant(12)):
        expected = bp.bert_preprocess(tiny, (TEXTS, others), max_seq_length=int(length))
        found = model.bert_pack_inputs([by_words, flat], seq_length=length)
        assert as_lists(found) == as_lists(expected)
    with pytest.raises(tf.errors.InvalidArgumentError, match="no room"):
        model.bert_pack_inputs([flat, flat], 2)


@pytest.mark.parametrize("name", ["notes.txt", "saved_model.pb"])
def test_unrelated_folder_or_file_is_left_alone(tiny, tmp_path, name):
    (tmp_path / name).write_text("mine")
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(FileExistsError, match="new or empty folder"):
            bp.export(tiny, target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["saved_model.pb", "assets.extra/notes"])
def test_export_that_was_changed_is_left_alone(tiny, exported, tmp_path, name):
    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match=f"holds {name}"):
        bp.export(tiny, tmp_path, portable=False)
    assert (tmp_path / name).read_text() == "mine"


def test_a_warm_up_file_and_an_export_of_version_1_are_replaced(tiny, exported, tmp_path):
    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    marker, warm_up = (tmp_path / "assets.extra" / name for name in ("tf_bertprep.json", WARM_UP))
    digests = json.loads(marker.read_text())["sha256"]
    del digests[f"assets.extra/{WARM_UP}"]
    (tmp_path / "fingerprint.pb").write_bytes(b"")
    digests["fingerprint.pb"] = hashlib.sha256().hexdigest()
    marker.write_text(json.dumps({"format": 1, "portable": False, "sha256": digests}))
    warm_up.write_text("mine")
    bp.export(tiny, tmp_path, portable=False)
    assert warm_up.read_bytes() == (exported / "assets.extra" / WARM_UP).read_bytes()
    assert not (tmp_path / "fingerprint.pb").exists()


class Constant(tf.Module):
    """Both exports write their folder alike, and this one is quick to make."""

    def __init__(self, value):
        self.value = tf.Variable(value)

    def __call__(self, text):
        return tf.fill(tf.shape(text), self.value)


def value_in(folder):
    return int(tf.saved_model.load(folder)(["a"])["output_0"][0])


def test_working_folder_and_url_receive_the_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for target in (".", "memory://exported/1"):
        bp.export_model(Constant(3), target)
    fsspec.filesystem("memory").get("exported/1", str(tmp_path / "copy"), recursive=True)
    assert [value_in("."), value_in("copy")] == [3, 3]


def test_earlier_export_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    def fail_at_the_marker(path):
        if path.endswith("assets.extra"):
            raise OSError("No space left on device")
        os.makedirs(path, exist_ok=True)

    bp.export_model(Constant(4), tmp_path / "1")
    with monkeypatch.context() as patch:
        patch.setattr(file_system, "make_folder", fail_at_the_marker)
        for version in ("1", "2"):
            with pytest.raises(OSError, match="No space"):
                bp.export_model(Constant(5), tmp_path / version)
    assert (os.listdir(tmp_path), value_in(tmp_path / "1")) == (["1"], 4)
    arguments = ["export", "-o", str(tmp_path / "1"), "--max-seq-length", "9", "--custom-ops"]
    assert "needs tf_bertprep's ops" in CliRunner().invoke(main, arguments).stdout
    assert os.listdir(tmp_path) == ["1"]
    assert tf.saved_model.load(tmp_path / "1")(["a"])["input_mask"].shape[1] == 9


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"bertprep-vocab 1", b"bertprep-vocab 9", "upgrade"),
        (b"bertprep-vocab 1", b"bertprep-vocax 1", "damaged"),
        (b"##d\n", b"##x\n", "digest"),
    ],
)
def test_damaged_model_is_a_clear_error(exported, tmp_path, old, new, message):
    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    file = tmp_path / "saved_model.pb"
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        tf.saved_model.load(tmp_path)(["a"])
