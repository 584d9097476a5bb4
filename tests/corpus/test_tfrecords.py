"""TFRecords as a corpus, and datasets of TensorFlow that give records."""

import gzip
import itertools
import random

import corpora
import pytest
import tensorflow as tf
from corpora import as_tfrecords, by_document, example
from google.protobuf.message import DecodeError

import tf_bertprep as bp

QUERIES = [example(user=[7], query=[b"w5 w6"]), example(query=[b"w7", b"w8"], score=[0.5])]


def written(path, examples, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for each in examples:
            writer.write(each)
    return path


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
@pytest.mark.parametrize("compression", ["", "GZIP"])
@pytest.mark.parametrize("name", ["c.tfrecords", "c.tfrec", "c.tfrecord-00000-of-00001"])
def test_the_suffix_tells_the_format_and_the_bytes_tell_gzip(tmp_path, api, compression, name):
    written(tmp_path / name, QUERIES, compression)
    assert by_document(tmp_path, api=api, text_field="query") == [[5, 6], [7, 8]]


def test_file_without_the_suffix_is_told_the_format(tmp_path):
    path = written(tmp_path / "queries", QUERIES)
    with pytest.raises(ValueError, match='corpus_format="tfrecord"'):
        by_document(path)
    assert by_document(path, corpus_format="tfrecord", text_field="query") == [[5, 6], [7, 8]]


def test_plain_file_whose_first_length_looks_like_gzip(tmp_path):
    sized = (example(text=[b"w5".ljust(size)]) for size in range(0x8B00 - 30, 0x8B1F))
    path = written(tmp_path / "c.tfrecord", [next(e for e in sized if len(e) == 0x8B1F)])
    assert (path.read_bytes()[:2], by_document(path)) == (gzip.compress(b"")[:2], [[5]])


def test_integers_are_ids_packed_or_not(tmp_path):
    unpacked = b"\n\x11\n\x0f\n\x04text\x12\x07\x1a\x05\x08\x07\x08\xac\x02"
    assert tf.train.Example.FromString(unpacked).features.feature["text"].int64_list.value == [
        7,
        300,
    ]
    path = written(tmp_path / "c.tfrecord", [example(text=[2, 5, 6, 3, 0]), unpacked])
    assert by_document(path) == [[5, 6], [7, 300]]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (example(query=[b"w6"]), r"no feature .text., only \[.query.\].*text_field="),
        (example(text=[0.5]), "holds floats"),
        (example(text=[2**40]), "must be an int32"),
        (b"w6", "not a tf.train.Example"),
    ],
)
def test_broken_example_is_refused_by_its_number_or_skipped(tmp_path, record, message):
    path = written(tmp_path / "c.tfrecord", [example(text=[b"w5"]), record, example(text=[b"w7"])])
    with pytest.raises(ValueError, match=f"c.tfrecord, record 2: .*{message}"):
        by_document(path)
    with pytest.warns(UserWarning, match="Skipped 1 .*record 2"):
        assert by_document(path, on_bad="skip") == [[5], [7]]


def test_any_changed_byte_is_refused_even_when_skipping(tmp_path):
    whole, path = as_tfrecords(QUERIES), tmp_path / "c.tfrecord"
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(ValueError, match=r"record [12]: .*checksum"):
            by_document(path, text_field="query", on_bad="skip")


def test_spoiled_examples_are_read_as_protobuf_reads_them_or_refused():
    rng, read_count = random.Random(0), 0
    for _ in range(20_000):
        data = bytearray(rng.choice(QUERIES) * rng.randint(1, 2))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([*data, rng.randrange(256)])
        try:
            feature = tf.train.Example.FromString(bytes(data)).features.feature["query"]
            text = bp._core.example_text(bytes(data), ["query"], bytes)
        except (ValueError, DecodeError):
            continue
        if feature.HasField("bytes_list"):
            assert text == b"\n".join(filter(None, feature.bytes_list.value)), data
            read_count += 1
    assert read_count > 1000


@pytest.mark.parametrize("name", ["c.tfrecord", "c.tfrecord.gz"])
@pytest.mark.usefixtures("tiny_blocks")
def test_parts_divide_the_records_and_a_state_resumes(tmp_path, documents, name):
    path = corpora.write(tmp_path / name, documents[:200])
    parts = [corpora.text_ids(corpora.unmasked_rows(path, shard=(i, 3))) for i in range(3)]
    assert sorted(corpora.flat(parts)) == corpora.flat(corpora.flat(documents[:200]))
    assert max(map(len, parts)) < 1.5 * min(map(len, parts))
    dataset, resumed = (corpora.dataset(path, batch_size=8) for _ in range(2))
    batches = iter(dataset)
    assert len(list(itertools.islice(batches, 9))) == 9
    resumed.load_state_dict(dataset.state_dict())
    corpora.assert_same_batches(resumed, batches)


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
def test_unparsed_dataset_gives_the_feature_and_never_its_bytes(tmp_path, api):
    unparsed = tf.data.TFRecordDataset(str(written(tmp_path / "c", QUERIES)))
    assert by_document(unparsed, api=api, text_field="query") == [[5, 6], [7, 8]]
    with pytest.raises(ValueError, match=r"no feature .text."):
        by_document(unparsed, api=api)


def test_dataset_of_dicts_or_tuples_gives_the_field():
    fields = {"text": ["w5", "w6"], "meta": {"ids": [[7, 8], [9, 10]], "label": [0, 1]}}
    dataset = tf.data.Dataset.from_tensor_slices(fields)
    for each in (dataset, dataset.batch(2)):
        assert by_document(each) == [[5], [6]]
        assert by_document(each, text_field="meta.ids") == [[7, 8], [9, 10]]
    pairs = tf.data.Dataset.from_tensor_slices((["w5", "w6"], [0, 1]))
    assert by_document(pairs, text_field=0) == [[5], [6]]
    with pytest.raises(
        ValueError, match=r"no field 'body', only \['meta', 'text'\]|'text', 'meta'"
    ):
        by_document(dataset, text_field="body")
    with pytest.raises(TypeError, match="one string a document"):
        by_document(dataset, text_field="meta.label")
