"""An exported MiniLM embedder, in TensorFlow's C API as a server runs it."""

import statistics
import subprocess
import sys
import tempfile
from typing import Any, NamedTuple

from benchmarks import portable

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_QUERY = "how long should green tea steep"
_BATCHES = 5


class Recipe(NamedTuple):
    options: dict[str, Any]  # Of the layer.
    is_by_length: bool = False
    batches: int = _BATCHES  # Of each kind. Where all are as wide, all take the same time.


CONTESTANTS = {
    "tf_bertprep, by_length": Recipe({}, is_by_length=True),
    'padding="longest"': Recipe({"padding": "longest"}),
    'padding="max_length"': Recipe({"padding": "max_length"}, batches=1),
}


def export(recipe: Recipe, folder: str) -> None:
    import keras

    import tf_bertprep as bp

    sys.path.insert(0, str(portable.ROOT / "examples"))
    import checkpoints

    embedder, text = checkpoints.load_embedder(MINILM), keras.Input((), dtype="string", name="text")
    rows = bp.layers.BertPreprocessor(MINILM, layout="keras_hub", **recipe.options)(text)
    # A baseline may be a release without it, which then runs with its own defaults.
    is_by_length = recipe.is_by_length and hasattr(bp, "by_length")
    vectors = bp.by_length(embedder, rows) if is_by_length else embedder(rows)
    bp.export_model(keras.Model(text, vectors), folder)


def milliseconds(recipe: Recipe, lines: list[str]) -> dict[str, float]:
    batches = [lines[start :: len(lines) // 32][:32] for start in range(recipe.batches)]
    long_texts = [" ".join(lines[start : start + 40]) for start in (100, 200)]
    cases = {
        "one query": [[_QUERY]] * 15,
        "32 sentences": batches,
        "32 texts, two of them long": [[*each[:30], *long_texts] for each in batches[:3]],
    }
    first = [[_QUERY], batches[0][:2]]
    requests = b"\x1e".join(
        b"\x1f".join([b"serving_default", *(b"text=" + text.encode() for text in batch)])
        for batch in [*first, *(batch for each in cases.values() for batch in each)]
    )
    with tempfile.TemporaryDirectory() as folder:
        export(recipe, folder)
        printed = subprocess.check_output([str(portable.runner()), folder], input=requests)
    times = (float(line.split()[0]) for line in printed.splitlines()[2 + len(first) :])
    return {name: statistics.median(next(times) for _ in each) for name, each in cases.items()}
