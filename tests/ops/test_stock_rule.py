"""Every graph of stock ops keeps the rule of tests/support/stock_rule.py."""

import pytest
import stock_rule
import tensorflow as tf

import tf_bertprep as bp

TEXTS = tf.TensorSpec([None], tf.string)
WORDS = tf.RaggedTensorSpec([None, None], tf.string)
IDS = tf.RaggedTensorSpec([None, None], tf.int64)


@pytest.mark.parametrize(
    ("function", "breach"),
    [
        (lambda x: tf.maximum(tf.cast(tf.strings.length(x), tf.int64), 1), "orders 64-bit"),
        (lambda x: tf.strings.regex_replace(x, r"\pL", ""), "needs Unicode"),
        (lambda x: tf.strings.regex_full_match(x, "(?i)é"), "needs Unicode"),
        (lambda x: tf.strings.regex_replace(x, x[0], ""), "RegexReplace is not listed"),
        (lambda x: tf.strings.lower(x, "utf-8"), "more than ASCII"),
        (lambda x: tf.strings.unicode_transcode(x, "UTF-8", "UTF-8"), "not listed"),
    ],
)
def test_rule_is_enforced_inside_branches(function, breach):
    def in_a_branch(texts):
        return tf.cond(tf.size(texts) > 0, lambda: tf.size(function(texts)), lambda: 0)

    [found] = stock_rule.breaches_of(in_a_branch, TEXTS)
    assert breach in found


@pytest.mark.parametrize("rules", ["google", "huggingface"])
def test_wordpiece_with_every_kind_of_row(tiny, rules):
    vocab = bp.Vocab(tiny.tokens, lower_case=True, rules=rules).extend(["ab"])
    options = {"portable": True, "extras": ["offsets", "word_ids", "truncated"], "prefix": "a"}

    def all_graphs(texts, words, ids):
        return [
            bp.tokenize(vocab, texts, portable=True),
            bp.bert_preprocess(vocab, (texts, texts), trim="longest_first", **options),
            bp.bert_preprocess(vocab, (texts, texts), trim="only_second", stride=2, **options),
            bp.bert_preprocess(
                vocab, words, is_split_into_words=True, padding="longest", **options
            ),
            bp.detokenize(vocab, ids, skip_special_tokens=True, portable=True),
        ]

    assert stock_rule.breaches_of(all_graphs, TEXTS, WORDS, IDS) == []


def test_tf_texts_steps():
    def all_graphs(ids):
        trimmed = bp.RoundRobinTrimmer(4, portable=True).trim([ids, ids])
        combined, _ = bp.combine_segments(trimmed, 1, 2, portable=True)
        return bp.pad_model_inputs(combined, 8, portable=True)

    assert stock_rule.breaches_of(all_graphs, IDS) == []


@pytest.mark.parametrize("char_level", [False, True])
def test_word_tokenizer(char_level):
    tokenizer = bp.words.Tokenizer(oov_token="?", char_level=char_level)
    tokenizer.fit_on_texts(["a b"])

    def all_graphs(texts):
        ids = tokenizer.tokenize(texts)
        return bp.words.pad_sequences(ids), bp.words.pad_sequences(ids, 3, truncating="post")

    assert stock_rule.breaches_of(all_graphs, TEXTS) == []
