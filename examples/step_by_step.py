"""BERT's preprocessing one step at a time, under TF Text's names, on the data of its guide."""

import functools
from typing import Any

import tensorflow as tf

import tf_bertprep as text  # Was: import tensorflow_text as text

TOKENS = b"""[UNK] [MASK] [RANDOM] [CLS] [SEP] ##ack ##ama ##ger ##gers ##onge ##pants ##uare ##vel
##ven an A Bar Hates Mar Ob Patrick President Sp Sq bob box has highest is office the""".split()
UNK, MASK, CLS, SEP = map(TOKENS.index, (b"[UNK]", b"[MASK]", b"[CLS]", b"[SEP]"))
PAIRS = {
    "text_a": ["Sponge bob Squarepants is an Avenger", "Marvel Avengers"],
    "text_b": ["Barack Obama is the President.", "President is the highest office"],
}
BUDGET = 8  # For the two texts; the three special tokens come on top.
MAX_PREDICTIONS = 5


def make_table() -> Any:
    entries = tf.lookup.KeyValueTensorInitializer(TOKENS, tf.range(len(TOKENS), dtype=tf.int64))
    return tf.lookup.StaticVocabularyTable(entries, num_oov_buckets=1)


def preprocess(table: Any, pairs: dict[str, Any]) -> dict[str, tf.Tensor]:
    # Each text becomes words of pieces. Trimming counts pieces, so merge those two axes.
    tokenizer = text.BertTokenizer(table, token_out_type=tf.int64)
    segments = [tokenizer.tokenize(pairs[key]).merge_dims(-2, -1) for key in ("text_a", "text_b")]

    # Fit each pair to the budget, and join it: [CLS] a [SEP] b [SEP].
    segments = text.RoundRobinTrimmer(max_seq_length=BUDGET).trim(segments)
    ids, segment_ids = text.combine_segments(segments, CLS, SEP)

    # The selector says where to predict, and the chooser what the model sees there.
    selector = text.RandomItemSelector(MAX_PREDICTIONS, 0.2, unselectable_ids=[CLS, SEP, UNK])
    chooser = text.MaskValuesChooser(len(TOKENS), MASK, mask_token_rate=0.8)
    masked, positions, labels = text.mask_language_model(ids, selector, chooser)

    # Pad the ragged rows to dense tensors, which a model takes.
    word_ids, input_mask = text.pad_model_inputs(masked, BUDGET + 3)
    positions, weights = text.pad_model_inputs(positions, MAX_PREDICTIONS)
    return {
        "input_word_ids": word_ids,
        "input_mask": input_mask,
        "input_type_ids": text.pad_model_inputs(segment_ids, BUDGET + 3)[0],
        "masked_lm_positions": positions,
        "masked_lm_ids": text.pad_model_inputs(labels, MAX_PREDICTIONS)[0],
        "masked_lm_weights": weights,
    }


dataset = tf.data.Dataset.from_tensors(PAIRS).map(functools.partial(preprocess, make_table()))
batch = dataset.get_single_element()
for name, values in batch.items():
    print(f"{name}:\n{values.numpy()}")
