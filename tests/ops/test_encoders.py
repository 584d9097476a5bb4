"""BPE and Unigram in TensorFlow. tests/huggingface holds NumPy's rows to transformers'."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists
from hub_models import BPE_AND_UNIGRAM, ROBERTA, XLM_R

import tf_bertprep as bp

load = functools.cache(bp.Vocab.load)
every_model = pytest.mark.parametrize("vocab", BPE_AND_UNIGRAM, indirect=True)
each_kind = pytest.mark.parametrize("vocab", [ROBERTA, XLM_R], indirect=True)
TEXTS = ["The tide  went out.\nZoë’s café 😀", "", " 海边有螃蟹。", "a <mask> b " * 30]
EXTRAS = {"extras": ["offsets", "word_ids", "sequence_ids", "truncated"], "offset_unit": "char"}


@pytest.fixture
def vocab(request):
    return load(request.param)


@every_model
@pytest.mark.parametrize(
    ("features", "options"),
    [
        (TEXTS, {}),
        ((TEXTS, TEXTS[::-1]), EXTRAS),
        (("Où?", TEXTS), {"stride": 3, **EXTRAS}),
        (TEXTS, {"stride": 1, "prefix": "query: ", **EXTRAS}),
        ([text.split() for text in TEXTS], {"is_split_into_words": True, **EXTRAS}),
    ],
)
def test_rows_are_numpys(vocab, features, options):
    ours, numpys = (
        as_lists(door.bert_preprocess(vocab, features, max_seq_length=24, **options))
        for door in (bp, bp.numpy)
    )
    assert ours == numpys


@every_model
@pytest.mark.parametrize(
    "options", [{}, {"whole_word": True}, {"whole_word": True, "segmented": True}]
)
def test_masks_are_numpys(vocab, options):
    options = {"seed": 1, "max_seq_length": 32, **options}
    dataset = tf.data.Dataset.from_tensors((TEXTS, TEXTS[::-1]))
    dataset = dataset.map(functools.partial(bp.bert_pretrain_preprocess, vocab, **options))
    expected = bp.numpy.bert_pretrain_preprocess(vocab, TEXTS, TEXTS[::-1], **options)
    assert as_lists(next(iter(dataset))) == as_lists(expected)


@every_model
def test_tokens_and_offsets_are_numpys(vocab):
    expected = bp.numpy.tokenize(vocab, [text.encode() for text in TEXTS], offsets=True)
    ids, starts, ends = bp.tokenize_with_offsets(vocab, TEXTS)
    assert bp.tokenize(vocab, TEXTS).to_list() == ids.to_list() == expected.to_list()
    assert as_lists([starts.values, ends.values]) == as_lists([expected.starts, expected.ends])


@each_kind
def test_detokenize_gives_the_text_back_in_a_graph(vocab):
    texts = ["The tide went out.", "", "Zoë’s 海边"]
    ids = bp.bert_preprocess(vocab, texts, max_seq_length=16)["input_word_ids"]
    run = tf.function(functools.partial(bp.detokenize, vocab))
    assert [each.decode() for each in run(ids, skip_special_tokens=True).numpy()] == texts
    assert run(ids).numpy()[1] == b"<s></s>" + b"<pad>" * 14


@each_kind
def test_a_layer_with_the_kernels_is_saved(vocab, tmp_path):
    text = keras.Input((), dtype="string")
    layer = bp.layers.BertPreprocessor(vocab, 16, portable=False)
    keras.Model(text, layer(text)).save(tmp_path / "m.keras")
    restored = keras.saving.load_model(tmp_path / "m.keras")
    expected = bp.numpy.bert_preprocess(vocab, TEXTS, max_seq_length=16)
    assert as_lists(restored(tf.constant(TEXTS))) == as_lists(expected)
    masker = bp.layers.MaskedLMPreprocessor(vocab, 16, seed=1, whole_word=True)
    expected = bp.numpy.bert_pretrain_preprocess(
        vocab, TEXTS, max_seq_length=16, seed=1, whole_word=True
    )
    assert as_lists(masker(TEXTS)) == as_lists(expected)


def test_an_export_with_the_kernels_has_the_hubs_steps(tmp_path):
    vocab = load(ROBERTA)
    bp.export(vocab, tmp_path, max_seq_length=16, portable=False)
    model, texts = tf.saved_model.load(str(tmp_path)), tf.constant(TEXTS)
    expected = as_lists(bp.numpy.bert_preprocess(vocab, (TEXTS, TEXTS), max_seq_length=16))
    assert as_lists(model.signatures["pair"](text_a=texts, text_b=texts)) == expected
    assert as_lists(model.bert_pack_inputs([model.tokenize(texts)] * 2)) == expected


@each_kind
def test_what_is_only_for_wordpiece_refuses_by_name(vocab):
    for call in (
        bp.BertTokenizer,
        bp.WordpieceTokenizer,
        bp.FastBertTokenizer,
        bp.FastWordpieceTokenizer,
        lambda base: bp.learn_vocab(["tea"], 300_000, base=base),
    ):
        with pytest.raises(
            ValueError, match=r"needs WordPiece, and this vocabulary is (BPE|Unigram)"
        ):
            call(vocab)


def test_blocks_of_a_store_have_their_separators_in_a_graph_too(tmp_path):
    vocab = load(ROBERTA)
    bp.prepare(np.array(["I like tea", "Crabs walk"]), vocab, tmp_path, format="tokens")
    options = {"strategy": "blocks", "shuffle": False, "mask_rate": 0, "max_seq_length": 12}
    for in_graph in (False, True):
        [batch] = bp.pretraining_dataset(tmp_path, in_graph=in_graph, **options)
        [text] = vocab.decode(batch["input_word_ids"])
        assert text.replace("<pad>", "") == "<s>I like tea</s>Crabs walk</s>"
