"""The reader of SentencePiece's model file, held to the package that writes it."""

import contextlib
import io
import random

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2

from tf_bertprep.vocab.readers.sentencepiece import read_model

LINES = ["the tide went out", "crabs walk on the wet sand", "für die Möwen", "潮が引いた"]


def trained(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_writer=model,
        vocab_size=320,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


@pytest.fixture(scope="module")
def small_file():
    return trained(normalization_rule_name="identity")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model_type": "bpe", "byte_fallback": True, "user_defined_symbols": ["x" * 200]},
        {"unk_id": 3, "pad_id": 0, "eos_id": -1, "add_dummy_prefix": False},
        {"treat_whitespace_as_suffix": True, "remove_extra_whitespaces": False},
    ],
)
def test_model_is_read_as_protobuf_reads_it(options):
    data = trained(**options)
    model, proto = read_model(data, "spiece.model"), sentencepiece_model_pb2.ModelProto()
    proto.ParseFromString(data)
    assert list(zip(model.pieces, model.scores, model.kinds, strict=True)) == [
        (piece.piece, piece.score, piece.type) for piece in proto.pieces
    ]
    assert model.algorithm == options.get("model_type", "unigram")
    assert model.character_map == proto.normalizer_spec.precompiled_charsmap != b""


def test_file_that_is_cut_short_anywhere_is_refused(small_file):
    for size in range(len(small_file)):
        with pytest.raises(ValueError, match=r"spm\.model is not a SentencePiece model"):
            read_model(small_file[:size], "spm.model")


def test_pointer_of_git_lfs_is_refused_with_the_remedy():
    with pytest.raises(ValueError, match="git lfs pull"):
        read_model(b"version https://git-lfs.github.com/spec/v1\nsize 760289\n", "spiece.model")


def test_changed_bytes_give_a_model_or_a_value_error(small_file):
    choose, read_count = random.Random(0).randrange, 0
    for _ in range(2000):
        data = bytearray(small_file)
        data[choose(len(data))] = choose(256)
        with contextlib.suppress(ValueError):
            read_model(bytes(data), "spiece.model")
            read_count += 1
    assert 0 < read_count < 2000
