"""Texts of 5 MB that are made to be slow in the portable graphs, through TensorFlow's C API."""

import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import encoders, inputs, portable
from benchmarks.inputs import Model

SIZE, ROW_LENGTH = 5 * 10**6, 512
MODELS = {
    "BERT": Model(inputs.UNCASED),
    **encoders.MODELS,
    "ALBERT": Model("albert/albert-base-v2"),
}


def _repeated(part: str) -> bytes:
    return part.encode() * (SIZE // len(part.encode()))


def _random(alphabet: bytes) -> bytes:
    return random.Random(0).randbytes(SIZE).translate((alphabet * 256)[:256])


def texts(prose: str) -> dict[str, bytes]:
    return {
        "prose": _repeated(prose[: SIZE // 10]),
        "Chinese with no spaces": _repeated("海边有螃蟹沙滩上的人在散步"),
        "random letters": _random(b"acgt"),
        # The runner divides its input at two control characters.
        "random bytes": _random(bytes(range(32, 256))),
        "one letter": _repeated("a"),
        "dashes": _repeated("-"),
        "spaces": _repeated(" "),
        "marks to reorder": _repeated("\u0301\u0323"),
        "a ligature of 18 letters": _repeated("\ufdfa"),
    }


def _function(model: Model, use: str) -> Callable[..., object]:
    import tensorflow as tf

    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.name)
    options = {"max_seq_length": ROW_LENGTH, "portable": True}
    uses: dict[str, Callable[..., object]] = {
        "row": lambda text: bp.bert_preprocess(vocab, text, **options),  # type: ignore[arg-type]
        "split words": lambda text: bp.bert_preprocess(
            vocab,
            tf.strings.split(text, " "),
            is_split_into_words=True,
            **options,  # type: ignore[arg-type]
        ),
        "whole": lambda text: bp.tokenize_with_offsets(vocab, text, portable=True)[0].values,
    }
    return uses[use]


def figures(model: Model, prose: str, reads_all: bool) -> dict[str, float]:
    """Gives the CPU time of each text, and the highest peak of memory above that of a warm model.

    With `reads_all` the graph gives all the pieces and their offsets, and otherwise one row.
    """
    import tensorflow as tf

    given = texts(prose)
    use = "whole" if reads_all else "row"
    cases = {f"{name}, s": (use, text) for name, text in given.items()}
    if not reads_all:
        cases["prose as split words, s"] = "split words", given["prose"]
    spec = tf.TensorSpec([None], tf.string, "text")
    signatures = {
        use: tf.function(_function(model, use), [spec], autograph=False)
        for use in {use for use, _ in cases.values()}
    }
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(tf.Module(), folder, signatures)
        pipe = subprocess.PIPE
        with subprocess.Popen([portable.runner(), folder], stdin=pipe, stdout=pipe) as server:
            requests, replies = server.stdin, server.stdout
            assert requests
            assert replies

            def request(use: str, text: bytes) -> list[float]:
                requests.write(use.encode() + b"\x1ftext=" + text + b"\x1e")
                requests.flush()
                return list(map(float, replies.readline().split()))

            replies.readline(), replies.readline()  # Of its start, and of loading.
            resident = max(request(use, inputs.WARM_UP.encode())[1] for use in signatures)
            seconds = {name: request(*case)[0] / 1e3 for name, case in cases.items()}
            status = Path(f"/proc/{server.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 2**10
    return seconds | {"peak memory, MiB": peak - resident}
