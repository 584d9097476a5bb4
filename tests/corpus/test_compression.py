"""Compressed files, whole and damaged."""

import gzip

import corpora
import pytest
from corpora import PACKERS, by_document
from corpus_files import written

import tf_bertprep as bp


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


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
@pytest.mark.usefixtures("streamed", "tiny_blocks")
def test_gzip_with_an_empty_member_or_zeros_at_its_end(tmp_path, documents, api):
    text = corpora.spelled(documents[0] * 50).encode()
    members = [gzip.compress(part) for part in (text, b"", b"\n" + text, b"")]
    path = written(tmp_path, "c.txt.gz", b"".join(members) + bytes(9))
    assert corpora.flat(by_document(path, api=api)) == corpora.flat(documents[0]) * 100
