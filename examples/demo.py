"""Turns pairs of sentences into BERT's pre-training inputs, and prints the rows."""

import functools
import textwrap
from pathlib import Path

import tensorflow as tf

import tf_bertprep as bp

sentences = [
    line for line in Path(__file__).with_name("sample.txt").read_text("utf-8").splitlines() if line
]
pairs = {"text_a": sentences[0::2], "text_b": sentences[1::2]}

vocab = bp.Vocab.load("google-bert/bert-base-uncased")
dataset = tf.data.Dataset.from_tensor_slices(pairs).batch(3)
dataset = dataset.map(functools.partial(bp.bert_pretrain_preprocess, vocab))

print("Each batch holds:")
for key, spec in dataset.element_spec.items():
    print(f"  {key:20} {spec.dtype.name:8} {spec.shape}")

for row in dataset.unbatch().as_numpy_iterator():
    shown = vocab.pieces(row["input_word_ids"][row["input_mask"] == 1])
    chosen = row["masked_lm_weights"] == 1
    answers = zip(
        row["masked_lm_positions"][chosen], vocab.pieces(row["masked_lm_ids"][chosen]), strict=True
    )
    print()
    print(textwrap.fill(" ".join(shown), 88, initial_indent="input:   ", subsequent_indent=" " * 9))
    print("predict:", ", ".join(f"{token} (at {position})" for position, token in answers))
