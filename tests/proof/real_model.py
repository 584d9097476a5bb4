"""Scores the pretrained BERT on our examples and on Google's: `real_model.py CORPUS [COUNT]`.

If ours are what it was trained on, it does as well on both.
"""

import gzip
import random
import sys
import tempfile
from pathlib import Path

import huggingface_hub
import numpy as np
import tensorflow as tf
import torch
import transformers

import tf_bertprep as bp

MODEL = "google-bert/bert-base-uncased"
KEYS = ["input_ids", "input_mask", "segment_ids", "next_sentence_labels"]
KEYS += ["masked_lm_positions", "masked_lm_ids", "masked_lm_weights"]


def our_examples(corpus):
    options = {"strategy": "next_sentence", "layout": "google", "batch_size": None, "seed": 0}
    return list(bp.pretraining_dataset(corpus, MODEL, **options).as_numpy_iterator())


def googles_examples(corpus):
    sys.modules["tensorflow"] = tf.compat.v1  # The script was written for TensorFlow 1.
    from bert import create_pretraining_data as script

    sys.modules["tensorflow"] = tf
    with tempfile.TemporaryDirectory() as folder:
        text, records = Path(folder, "text"), Path(folder, "records")
        text.write_bytes(gzip.decompress(corpus.read_bytes()))
        vocab = huggingface_hub.hf_hub_download(MODEL, "vocab.txt")
        files = [f"--input_file={text}", f"--output_file={records}", f"--vocab_file={vocab}"]
        script.FLAGS(["", *files, "--dupe_factor=1"])
        script.main(None)
        return list(map(parse, tf.data.TFRecordDataset(records).as_numpy_iterator()))


def parse(record):
    features = tf.train.Example.FromString(record).features.feature
    return {k: np.array(v.int64_list.value or v.float_list.value) for k, v in features.items()}


@torch.inference_mode()
def outcomes(model, examples):
    """Yields for each example: the masked words it got right, their count, and the pair's label."""
    for start in range(0, len(examples), 16):
        ids, mask, segments, labels, positions, answers, weights = (
            torch.tensor(np.stack([example[key] for example in examples[start : start + 16]]))
            for key in KEYS
        )
        states = model.bert(input_ids=ids, attention_mask=mask, token_type_ids=segments)
        chosen = states.last_hidden_state[torch.arange(len(ids))[:, None], positions]
        words, pairs = model.cls(chosen, states.pooler_output)
        right = ((words.argmax(-1) == answers) * weights).sum(1)
        yield from torch.stack(
            [right, weights.sum(1), pairs.argmax(-1) == labels.ravel()], 1
        ).numpy()


def accuracies(name, model, examples, count):
    """Returns those of masked words and of next sentences, in percent, and their errors.

    The model seldom misses a true pair, so most of the sample goes to the random ones, and each
    kind is weighted by its share of all the examples.
    """
    scores, variances = np.zeros(2), np.zeros(2)
    for label, kind, size in [(0, "true", count // 4), (1, "random", count - count // 4)]:
        alike = [each for each in examples if each["next_sentence_labels"] == label]
        right, asked, pairs = np.array(
            list(outcomes(model, random.Random(0).sample(alike, size)))
        ).T
        words, weight = right.sum() / asked.sum(), 100 * len(alike) / len(examples)
        scores += weight * np.array([words, pairs.mean()])
        variances += weight**2 * np.var([(right - words * asked) / asked.mean(), pairs], 1) / size
        print(f"{name}: {weight:.1f}% are {kind} pairs, and it knows {pairs.mean():.1%} of them")
    errors = np.sqrt(variances)
    print(
        f"{name}: {count} of {len(examples)} examples; masked words {scores[0]:.1f}% "
        f"± {errors[0]:.1f}, next sentence {scores[1]:.1f}% ± {errors[1]:.1f}",
        flush=True,
    )
    return scores, errors


def main(corpus, count=1600):
    model = transformers.BertForPreTraining.from_pretrained(MODEL).eval()
    ours, our_errors = accuracies("tf_bertprep", model, our_examples(corpus), int(count))
    theirs, errors = accuracies("Google", model, googles_examples(Path(corpus)), int(count))
    assert abs(ours[0] - theirs[0]) < 2, "masked words differ by two points or more"
    assert ours[1] > theirs[1] - 2 * np.hypot(our_errors[1], errors[1]), "next sentence is lower"


if __name__ == "__main__":
    main(*sys.argv[1:])
