"""Saves exports beside what the kernels give, and checks them in a process without the package.

python bare_exports.py save FOLDER    An export of each kind, with a sample of texts.
python bare_exports.py check FOLDER...
"""

import gc
import itertools
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

ROOT = Path(__file__).resolve().parents[2]
_LENGTH, _TEXTS_AT_ONCE = 16, 2**17


def save(vocab, texts, folder):
    from portable_checks import as_bytes

    import tf_bertprep as bp
    from tf_bertprep.ops import tokenizing

    bp.export(vocab, folder / "model", max_seq_length=_LENGTH)
    texts = as_bytes(texts)
    arrays = {"bytes": np.frombuffer(b"".join(texts), np.uint8), "sizes": list(map(len, texts))}
    expected = _results(
        texts,
        lambda some: tokenizing.run_kernel_or_graph(
            vocab, some, portable=False, with_offsets=True, with_words=True
        ),
        lambda some: bp.bert_preprocess(vocab, some, max_seq_length=_LENGTH),
    )
    np.savez(folder / "kernels.npz", **arrays, **expected)


def check(folder):
    """Returns the names of the results that differ."""
    expected, model = np.load(folder / "kernels.npz"), tf.saved_model.load(str(folder / "model"))
    data, bounds = expected["bytes"].tobytes(), np.cumsum([0, *expected["sizes"]])
    texts = [data[begin:end] for begin, end in itertools.pairwise(bounds)]
    found = _results(texts, model.tokenize_with_offsets, model.signatures["serving_default"])
    assert "tf_bertprep" not in sys.modules
    return [name for name in found if not np.array_equal(found[name], expected[name])]


def _results(texts, tokenize, preprocess):
    def of_some(some):
        ids, starts, ends = tokenize(some)
        words, pieces = ids.nested_row_lengths()
        flat = {"ids": ids.flat_values, "starts": starts.flat_values, "ends": ends.flat_values}
        return flat | {"words": words, "pieces": pieces, "rows": preprocess(some)["input_word_ids"]}

    starts = range(0, len(texts), _TEXTS_AT_ONCE)
    parts = [of_some(tf.constant(texts[start : start + _TEXTS_AT_ONCE])) for start in starts]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _save_each_kind(folder):
    import code_points
    import hub_models

    import tf_bertprep as bp

    texts = (ROOT / "examples/sample.txt").read_text().splitlines() + hub_models.texts(0)
    texts += [f"a{char}b {char}" for char in code_points.CHARACTERS]
    texts += ["Café", "a" * 40_000, "海边" * 500, b"a\xe2\x82b\xf0\x9f\x98 \xed\xa0\x80"]
    for name in ["google-bert/bert-base-uncased", *hub_models.BPE_AND_UNIGRAM]:
        save(bp.Vocab.load(name), texts, folder / Path(name).name)


if __name__ == "__main__":
    gc.disable()  # Tracing makes many objects, and this process is short.
    command, *folders = sys.argv[1:]
    if command == "save":
        sys.exit(_save_each_kind(Path(*folders)))
    wrong = {Path(each).name: check(Path(each)) for each in folders}
    for name, results in wrong.items():
        print(f"TensorFlow {tf.__version__}, {name}:", f"WRONG {results}" if results else "right")
    sys.exit(any(wrong.values()))
