import functools
import itertools

import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists, assert_binomial

import tf_bertprep as bp

TEXTS = [" ".join(letters) * 3 for letters in itertools.product("abcde", repeat=3)]


def counts(out):
    return np.asarray(out["masked_lm_weights"]).sum(-1).astype(int).tolist()


def chosen(out, key):
    return np.asarray(out[key])[np.asarray(out["masked_lm_weights"]) == 1]


def many_rows(vocab, text, rows, **options):
    """Masks `text` many times, repeatably: a tail of unknown words makes each row's ids differ."""
    batch = [text + " ?" * tail for tail in range(100)]
    outs = [
        bp.numpy.bert_pretrain_preprocess(vocab, batch, seed=1, epoch=epoch, **options)
        for epoch in range(rows // 100)
    ]
    return {key: np.concatenate([out[key] for out in outs]) for key in outs[0]}


@pytest.mark.parametrize("cap", [None, 20])
@pytest.mark.parametrize("rate", [0.15, 0.1, 0.35, 0.5, 1.0])
def test_count_is_googles_for_every_length(tiny, rate, cap):
    lengths = range(2, 513)
    texts = ["a " * (length - 2) for length in lengths]
    out = bp.bert_pretrain_preprocess(
        tiny, texts, max_seq_length=512, mask_rate=rate, max_predictions=cap
    )
    assert counts(out) == [min(cap or 512, max(1, round(n * rate)), n - 2) for n in lengths]


@pytest.mark.parametrize(
    ("length", "rate", "width"),
    [(128, 0.15, 20), (512, 0.15, 77), (100, 0.07, 7), (100, np.float32(0.15), 15), (128, 0, 0)],
)
def test_default_max_predictions_is_exact(tiny, length, rate, width):
    out = bp.bert_pretrain_preprocess(tiny, "a", max_seq_length=length, mask_rate=rate)
    assert out["masked_lm_ids"].shape == [width]


def test_rate_of_zero_chooses_none(tiny):
    assert counts(bp.bert_pretrain_preprocess(tiny, ["a b"], mask_rate=0, max_predictions=5)) == [0]


def test_labels_restore_the_unmasked_rows(uncased, corpus):
    pairs = (corpus("multilingual")[:500], corpus("english")[:500])
    out = bp.numpy.bert_pretrain_preprocess(uncased, pairs)
    restored = out["input_word_ids"].copy()
    for row, count in enumerate(counts(out)):
        positions = out["masked_lm_positions"][row, :count]
        assert (np.diff(positions) > 0).all()
        restored[row, positions] = out["masked_lm_ids"][row, :count]
    np.testing.assert_array_equal(restored, bp.bert_preprocess(uncased, pairs)["input_word_ids"])


def test_special_and_unknown_tokens_are_never_chosen(tiny):
    vocab = bp.Vocab(tiny.tokens, keep_special_tokens=True)
    out = bp.bert_pretrain_preprocess(vocab, ("? a [MASK]", "[PAD] [SEP] b"), mask_rate=1)
    assert chosen(out, "masked_lm_positions").tolist() == [2, 7]


def test_replacement_is_80_10_10_and_random_tokens_are_uniform_and_ordinary(tiny):
    out = many_rows(tiny, "a " * 25, 20_000)
    shown = np.take_along_axis(out["input_word_ids"], out["masked_lm_positions"], 1)
    shown = shown[out["masked_lm_weights"] == 1]
    tally = np.bincount(shown, minlength=len(tiny))
    assert tally[:4].tolist() == [0, 0, 0, 0]
    assert_binomial(tally[tiny.mask_id], len(shown), 0.8)
    assert_binomial(tally[tiny.id("a")], len(shown), 0.1 + 0.1 / 10)
    assert_binomial(tally[6:], len(shown), 0.1 / 10)


def test_every_pair_of_positions_is_equally_likely(tiny):
    out = many_rows(tiny, "a " * 12, 20_000, max_predictions=2)
    first, second = out["masked_lm_positions"].T
    tally = [
        np.sum((first == a) & (second == b)) for a, b in itertools.combinations(range(1, 13), 2)
    ]
    assert sum(tally) == 20_000
    assert_binomial(tally, 20_000, 1 / 66)


def test_whole_word_takes_all_pieces_or_none_and_skips_a_word_too_long(tiny):
    out = many_rows(tiny, "ab c deabc de", 1000, whole_word=True, mask_rate=1, max_predictions=3)
    assert set(map(tuple, out["masked_lm_positions"].tolist())) == {(1, 2, 3), (3, 9, 10)}


def test_whole_word_draws_a_replacement_for_each_piece(tiny):
    out = many_rows(tiny, "ab", 10_000, whole_word=True, mask_rate=1)
    assert_binomial((out["input_word_ids"][:, 1:3] == tiny.mask_id).all(1).sum(), 10_000, 0.8**2)


@pytest.mark.parametrize("whole_word", [False, True])
@pytest.mark.parametrize(("batch_size", "threads"), [(1, 1), (7, 4), (200, 2)])
def test_seeded_rows_do_not_depend_on_batch_order_or_threads(tiny, batch_size, threads, whole_word):
    options = {"seed": 3, "epoch": 2, "whole_word": whole_word}
    expected = bp.numpy.bert_pretrain_preprocess(tiny, TEXTS, **options)
    dataset = (
        tf.data.Dataset.from_tensor_slices({"text_a": TEXTS, "index": range(len(TEXTS))})
        .shuffle(len(TEXTS), seed=batch_size)
        .batch(batch_size)
        .map(functools.partial(bp.bert_pretrain_preprocess, tiny, **options), threads, False)
    )
    out = dataset.rebatch(len(TEXTS)).get_single_element()
    for key, values in expected.items():
        np.testing.assert_array_equal(out[key], values[out["index"].numpy()])


def test_seeded_masks_do_not_depend_on_layout_or_padding(tiny):
    narrow = bp.bert_pretrain_preprocess(tiny, TEXTS, seed=0, max_seq_length=32)
    wide = bp.bert_pretrain_preprocess(tiny, TEXTS, seed=0, layout="huggingface")
    np.testing.assert_array_equal(narrow["input_word_ids"], wide["input_ids"][:, :32])


def test_seed_and_epoch_are_unrelated_and_may_be_tensors(tiny):
    def masks(seed, epoch):
        out = bp.bert_pretrain_preprocess(tiny, TEXTS, seed=seed, epoch=epoch)
        return out["masked_lm_positions"]

    keys = [(0, 0), (1, 0), (0, 1), (1, 1), (-1, 0)]
    assert len({str(as_lists(masks(*key))) for key in keys}) == len(keys)
    assert as_lists(tf.function(masks)(tf.constant(1), tf.Variable(0))) == as_lists(masks(1, 0))


def test_global_seed_repeats_a_run_whose_calls_and_passes_all_differ(tiny):
    def fused(text):
        return bp.bert_pretrain_preprocess(tiny, text)["masked_lm_positions"][0]

    def as_in_tf_texts_guide(_):
        selector, chooser = (
            bp.RandomItemSelector(20, 0.2),
            bp.MaskValuesChooser(9, 4),
        )
        return bp.mask_language_model(tf.ragged.constant([[5] * 99]), selector, chooser)[0][0]

    def run(seed):
        tf.random.set_seed(seed)
        masks, text = [], ["a " * 126]
        for function in (fused, as_in_tf_texts_guide):
            dataset, traced = (
                tf.data.Dataset.from_tensors(text).map(function),
                tf.function(function),
            )
            masks += [
                function(text),
                function(text),
                traced(text),
                traced(text),
                *dataset,
                *dataset,
            ]
        return [tuple(each.numpy().tolist()) for each in masks]

    try:
        first, second, other = run(0), run(0), run(1)
    finally:
        tf.random.set_seed(None)
    assert first == second
    assert len({*first, *other, *run(None), *run(None)}) == 4 * 12


def test_unseeded_masks_are_new_on_every_pass_despite_a_global_seed(tiny):
    tf.random.set_seed(0)
    try:
        dataset = tf.data.Dataset.from_tensors(["a " * 126] * 2).repeat(2)
        dataset = dataset.map(functools.partial(bp.bert_pretrain_preprocess, tiny))
        batches = [*dataset, *dataset, bp.numpy.bert_pretrain_preprocess(tiny, ["a " * 126] * 2)]
    finally:
        tf.random.set_seed(None)
    assert (
        len({tuple(row) for out in batches for row in as_lists(out["masked_lm_positions"])}) == 10
    )


@pytest.mark.parametrize("api", [bp, bp.numpy])
@pytest.mark.parametrize(
    ("whole_word", "positions", "ids"),
    [
        (
            False,
            [1, 2, 3, 7, 9, 10, 11, 13],
            [2, 12, 4, 14, 8, 14, 10, 4, 3, 13, 8, 7, 10, 11, 3, 0],
        ),
        (True, [4, 5, 6, 9, 10, 11, 12, 13], [2, 5, 11, 7, 13, 4, 4, 6, 3, 12, 4, 14, 4, 13, 3, 0]),
    ],
)
def test_seeded_result_never_changes(api, tiny, whole_word, positions, ids):
    """Users rely on this across releases. If it fails, mend the code and not these numbers."""
    options = {"mask_rate": 0.5, "mask_token_rate": 0.4, "random_token_rate": 0.4}
    pair = ("ab c dea b", "e d cab")
    out = api.bert_pretrain_preprocess(
        tiny, pair, max_seq_length=16, whole_word=whole_word, seed=2026, epoch=1, **options
    )
    assert chosen(out, "masked_lm_positions").tolist() == positions
    assert as_lists(out["input_word_ids"]) == ids


def test_random_tokens_skip_special_ones_wherever_they_stand():
    vocab = ["a", "[UNK]", "[CLS]", "b", "[SEP]", "c", "[MASK]"]
    options = {"mask_rate": 1, "mask_token_rate": 0, "random_token_rate": 1, "seed": 0}
    row = bp.numpy.bert_pretrain_preprocess(vocab, "a " * 200, **options)["input_word_ids"]
    assert set(row[1:-1]) == {0, 3, 5}


MASKERS = {
    "numpy": bp.numpy.bert_pretrain_preprocess,
    "kernel": bp.bert_pretrain_preprocess,
    "tensor_rate": lambda *given, mask_rate, **options: bp.bert_pretrain_preprocess(
        *given, mask_rate=tf.constant(mask_rate), **options
    ),
    "layer": lambda vocab, texts, **options: bp.layers.MaskedLMPreprocessor(vocab, **options)(
        texts
    ),
}
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
TYPED = [*SPECIAL, "[", "]", "mask", "pad"]


@pytest.mark.parametrize("door", MASKERS)
def test_a_typed_special_token_is_text_unless_the_user_keeps_it(door):
    def ids(**kept):
        vocab = bp.Vocab(TYPED, rules="huggingface", **kept)
        options = {"max_seq_length": 8, "mask_rate": 0.0, "max_predictions": 1}
        return as_lists(MASKERS[door](vocab, ["[MASK] [PAD]"], **options))["input_word_ids"]

    assert ids() == [[2, 5, 7, 6, 5, 8, 6, 3]]
    assert ids(keep_special_tokens=True) == [[2, 4, 0, 3, 0, 0, 0, 0]]


def test_a_stored_layer_reads_typed_special_tokens_as_when_it_was_saved():
    layer = bp.layers.MaskedLMPreprocessor(bp.Vocab(TYPED, rules="huggingface"), 5, mask_rate=0)

    def ids(config):
        restored = type(layer).from_config(type(layer).from_config(config).get_config())
        return as_lists(restored(["[MASK]"]))["input_word_ids"]

    assert ids(layer.get_config()) == [[2, 5, 7, 6, 3]]
    assert ids(layer.get_config() | {"tf_bertprep_format": 3}) == [[2, 4, 3, 0, 0]]


@pytest.mark.parametrize("door", MASKERS)
def test_segmented_words_are_masked_whole(door):
    vocab = bp.Vocab([*SPECIAL, *"海边螃蟹沙滩散步。"])
    options = {"whole_word": True, "segmented": True, "mask_rate": 0.2, "max_predictions": 2}
    rows = as_lists(MASKERS[door](vocab, ["海边 螃蟹 沙滩 散步"] * 200, **options))
    assert set(map(tuple, rows["masked_lm_positions"])) == {(1, 2), (3, 4), (5, 6), (7, 8)}
    assert np.max(rows["input_word_ids"]) < len(vocab)


@pytest.mark.parametrize("door", MASKERS)
def test_segmented_masks_are_those_of_a_corpus(door):
    vocab, texts = (
        bp.Vocab([*SPECIAL, *"海边螃蟹沙滩散步。"]),
        ["海边 螃蟹沙 滩。散步", "散步 海 边螃"],
    )
    options = {"whole_word": True, "segmented": True, "mask_rate": 0.5, "max_predictions": 5}
    options |= {"max_seq_length": 12, "seed": 3}
    batches = bp.numpy.pretraining_dataset(
        np.array(texts), vocab, strategy="lines", shuffle=False, **options
    )
    assert as_lists(MASKERS[door](vocab, texts, **options)) == as_lists(next(iter(batches)))
