"""With no option given, each model gets what its own tool gives it.

test_huggingface_rules.py holds the NumPy rows here to those of transformers.
"""

import json

import hub_models
import keras
import keras_hub
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists
from hub_models import BULLETS, LENGTHS, MPNET, SST2

import tf_bertprep as bp

S = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def write(folder, tokens=(*S, "a"), **files):
    (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize("model", LENGTHS)
def test_function_layer_and_export_agree_with_numpy(model, tmp_path):
    vocab, pair = bp.Vocab.load(model), (hub_models.texts(0, 20), hub_models.texts(1, 20))
    assert (vocab.rules, vocab.max_seq_length) == ("huggingface", LENGTHS[model])
    expected = [as_lists(bp.numpy.bert_preprocess(vocab, each)) for each in (pair[0], pair)]
    assert len(expected[0]["input_word_ids"][0]) == LENGTHS[model]
    assert [as_lists(bp.bert_preprocess(vocab, each)) for each in (pair[0], pair)] == expected
    if model in (SST2, MPNET):  # The others differ from these only in their tokens and length.
        a, b = map(tf.constant, pair)
        layer = bp.layers.BertPreprocessor(vocab)
        assert [as_lists(layer(a)), as_lists(layer((a, b)))] == expected
        bp.export(vocab, tmp_path)
        served = tf.saved_model.load(str(tmp_path))
        assert as_lists(served.signatures["pair"](text_a=a, text_b=b)) == expected[1]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:::keras")
def test_distilbert_under_keras_hub_gives_transformers_scores():
    import huggingface_hub
    import safetensors.numpy

    backbone = keras_hub.models.Backbone.from_preset(f"hf://{SST2}")
    head = safetensors.numpy.load_file(huggingface_hub.hf_hub_download(SST2, "model.safetensors"))
    layer = bp.layers.BertPreprocessor(SST2, layout="keras_hub")
    states = backbone(layer(["a wonderful film", "an awful film", BULLETS])).numpy()[:, 0]
    states = np.maximum(states @ head["pre_classifier.weight"].T + head["pre_classifier.bias"], 0)
    scores = keras.ops.softmax(states @ head["classifier.weight"].T + head["classifier.bias"])
    np.testing.assert_allclose(scores[:, 1], [0.9999, 0.0002, 0.9999], atol=1e-4)


@pytest.mark.parametrize("name", ["google-bert/bert-base-cased", "bert-base-uncased"])
def test_googles_releases_keep_googles_ids_and_rows(name, monkeypatch):
    if "/" not in name:  # The hub sends a short name on to the long one.
        import huggingface_hub

        download = huggingface_hub.hf_hub_download
        monkeypatch.setattr(
            huggingface_hub,
            "hf_hub_download",
            lambda name, *rest, **options: download(f"google-bert/{name}", *rest, **options),
        )
    vocab = bp.Vocab.load(name)
    assert (vocab.rules, vocab.max_seq_length) == ("google", None)
    assert bp.numpy.bert_preprocess(vocab, "tea")["input_word_ids"].shape == (128,)


@pytest.mark.parametrize(
    ("files", "length"),
    [
        ({"tokenizer_config": {"model_max_length": 1e30}}, None),
        ({"tokenizer_config": {"model_max_length": 64}}, 64),
        ({"config": {"max_position_embeddings": 40}}, 40),
        ({"config": {"max_position_embeddings": 40}, "tokenizer_config": {"max_len": 64}}, 40),
        (
            {
                "sentence_bert_config": {"max_seq_length": 32},
                "tokenizer_config": {"model_max_length": 64},
            },
            32,
        ),
    ],
)
def test_stated_length(tmp_path, files, length):
    vocab = bp.Vocab.load(write(tmp_path, **files))
    assert vocab.max_seq_length == length
    assert bp.Vocab.load(tmp_path / "vocab.txt").max_seq_length is None
    vocab.save(tmp_path / "saved")
    assert bp.Vocab.load(tmp_path / "saved") == vocab


def test_layouts_have_the_keys_that_the_model_takes():
    def keys(model, layout):
        return set(bp.numpy.bert_preprocess(model, "tea", layout=layout))

    assert keys(SST2, "keras_hub") == {"token_ids", "padding_mask"}
    assert keys(SST2, "huggingface") == {"input_ids", "attention_mask", "token_type_ids"}
    assert keys(MPNET, "huggingface") == {"input_ids", "attention_mask"}


def test_preset_keeps_its_accents_and_length(uncased, tmp_path):
    tokenizer = keras_hub.models.BertTokenizer(list(uncased.tokens), lowercase=True)
    preprocessor = keras_hub.models.BertTextClassifierPreprocessor(tokenizer, sequence_length=24)
    preprocessor.save_to_preset(str(tmp_path))
    vocab = bp.Vocab.load(tmp_path)
    assert vocab.max_seq_length == 24
    ids = bp.numpy.tokenize(vocab, "José met Zoë at the café").to_list()
    assert ids == [[100, 2777, 100, 2012, 1996, 100]]


def test_sentence_berts_lower_case_comes_first_and_keeps_accents(tmp_path):
    tokens = [*S, "Café", "café", "cafe"]
    cased, lower = {"do_lower_case": False}, {"do_lower_case": True}
    write(tmp_path, tokens, tokenizer_config=cased, sentence_bert_config=lower)
    assert bp.numpy.tokenize(tmp_path, "Café").to_list() == [[6]]


def test_broken_added_tokens_are_an_error(tmp_path):
    (write(tmp_path) / "added_tokens.json").write_text('{"kelp": 6')
    with pytest.raises(ValueError, match=r"added_tokens\.json"):
        bp.Vocab.load(tmp_path)


def test_packed_positions_start_where_the_models_do():
    roberta = bp.Vocab.of_ids(50265, cls_id=0, pad_id=1, sep_id=2, unk_id=3, mask_id=50264)
    rows = np.empty(1, object)
    rows[0] = [5, 6]
    for vocab, corpus, first in [
        (MPNET, np.array(["tea"]), 2),
        (roberta, rows, 2),
        (SST2, np.array(["tea"]), 0),
    ]:
        [batch] = bp.numpy.pretraining_dataset(corpus, vocab, strategy="packed")
        assert batch["position_ids"][0, :2].tolist() == [first, first + 1]


@pytest.mark.parametrize("rules", ["google", "huggingface"])
def test_typed_special_tokens_stay_text_in_a_corpus_unless_asked_for(rules):
    def row(**options):
        vocab = bp.Vocab([*S, "[", "]", "sep", "mask"], rules=rules, **options)
        corpus = np.array(["[SEP] [MASK]"])
        [batch] = bp.numpy.pretraining_dataset(corpus, vocab, mask_rate=0, max_seq_length=8)
        return batch["input_word_ids"][0].tolist()

    assert row() == [2, 5, 7, 6, 5, 8, 6, 3]
    assert row(keep_special_tokens=["[MASK]"]) == [2, 5, 7, 6, 4, 3, 0, 0]
    assert row(keep_special_tokens=True) == [2, 3, 4, 3, 0, 0, 0, 0]


@pytest.mark.parametrize("api", [bp, bp.numpy], ids=["tf", "numpy"])
class TestMasks:
    def test_lone_long_word_is_masked(self, api):
        vocab, rows = [*S, "un", "##watch", "##able"], {"input_ids": [[2, 5, 6, 7, 3]]}
        labels = api.mask(vocab, rows, whole_word=True)["labels"]
        assert as_lists(labels) == [[-100, 5, 6, 7, -100]]

    def test_separator_that_also_pads_is_attended_to(self, api):
        vocab = bp.Vocab.of_ids(100, cls_id=1, sep_id=2, pad_id=2, mask_id=3)
        rows = api.mask(vocab, [[1, 10, 11, 2], [1, 10, 2]])
        assert as_lists(rows["input_mask"]) == [[1, 1, 1, 1], [1, 1, 1, 0]]

    def test_special_ids_are_never_masked_or_drawn(self, api):
        vocab = bp.Vocab.of_ids(8, cls_id=0, pad_id=1, sep_id=2, mask_id=3, special_ids=[6, 7])
        rows = {"input_ids": [[0, 6, 4, 5, 7, 2]] * 200}
        masked = as_lists(api.mask(vocab, rows, mask_rate=1, random_token_rate=1))
        assert np.unique(masked["labels"], axis=0).tolist() == [[-100, -100, 4, 5, -100, -100]]
        assert set(np.array(masked["input_ids"])[:, 2:4].ravel()) == {4, 5}

    @pytest.mark.parametrize("whole_word", [False, True])
    def test_special_tokens_mask_protects(self, api, tiny, whole_word):
        rows = {"input_ids": [[2, 5, 6, 10, 7, 3]], "special_tokens_mask": [[1, 1, 0, 0, 1, 1]]}
        labels = api.mask(tiny, rows, mask_rate=1, whole_word=whole_word)["labels"]
        assert as_lists(labels) == [[-100, -100, 6, 10, -100, -100]]

    def test_mask_token_rate_of_one_needs_no_other_rate(self, api, tiny):
        rows = api.bert_pretrain_preprocess(
            tiny, "a b c", max_seq_length=5, mask_rate=1, mask_token_rate=1.0
        )
        assert as_lists(rows["input_word_ids"]) == [2, 4, 4, 4, 3]

    def test_unzipped_batch_is_refused(self, api, tiny):
        texts, labels = zip(*[("a", 0), ("b", 1), ("c", 0)], strict=True)
        with pytest.raises(TypeError, match="pass a list"):
            api.bert_preprocess(tiny, texts, labels)

    def test_segmented_chinese_is_masked_by_its_words(self, api):
        words = ["海边", "螃蟹", "沙滩", "散步"]
        vocab, corpus = [*S, *"".join(words)], np.array([" ".join(words * 5)] * 50)
        options = {"whole_word": True, "layout": "huggingface", "strategy": "lines"}
        with pytest.warns(UserWarning, match="segmented=True"):
            api.pretraining_dataset(corpus, vocab, **options)
        [batch] = api.pretraining_dataset(corpus, vocab, segmented=True, **options)
        chosen = np.array(batch["labels"])[:, 1:41].reshape(-1, 2) >= 0
        assert chosen.any()
        assert (chosen[:, 0] == chosen[:, 1]).all()
        assert np.max(batch["input_ids"]) < len(vocab)


@pytest.mark.filterwarnings("ignore:The corpus allows only")
class TestLearning:
    @pytest.mark.parametrize("text", ["má mà mạ ma bán bàn bạn", "мой мои", "कुल कल फूल फल"])
    def test_accents_stay(self, text):
        vocab = bp.learn_vocab([text] * 50, 40)
        assert vocab.decode(bp.numpy.tokenize(vocab, text)[0]) == text

    def test_printable_ascii_is_never_unknown(self):
        vocab = bp.learn_vocab(["tea"], 1000)
        texts = [f"{chr(code)} t{chr(code)}" for code in range(33, 127)]
        assert vocab.unk_id not in bp.numpy.tokenize(vocab, texts).ids

    def test_reserved_tokens_are_never_masked(self):
        vocab = bp.learn_vocab(["tea"], 20, reserved_tokens=[*S, "[E1]"])
        rows = {"input_ids": [[2, 5, 6, 3]]}
        assert bp.numpy.mask(vocab, rows, mask_rate=1)["labels"].tolist() == [[-100, -100, 6, -100]]
