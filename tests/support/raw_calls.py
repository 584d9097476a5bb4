"""A good call of every op. As a script, it spoils each argument in many ways and calls again."""

import atexit
import resource
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

import tf_bertprep as bp
from tf_bertprep import _core
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources.store import Store
from tf_bertprep.ops.library import kernels

VOCAB = (
    b"bertprep-vocab 1\nunk_id 0\ncls_id 1\nsep_id 2\nmask_id 3\n\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n"
)


def _store():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    bp.prepare(np.array(["a a", "a"]), ["[UNK]", "[CLS]", "[SEP]", "a"], folder, format="tokens")
    store = Store(folder, Options())
    return {"folder": folder, **store.totals, "fingerprint": store.native.fingerprint}


_STORE = _store()


def vocab(data=VOCAB):
    return {"vocab": data, "vocab_digest": _core.digest(data)}


def off(*names):
    return dict.fromkeys(names, False)


_SEED = {"seed": 0, "epoch": 0, "seed_is_fresh": False}
_MASKING = (
    {"max_predictions": 1, "mask_rate": "0.15", "mask_token_rate": "1", "random_token_rate": "0"}
    | {"span_lengths": "1 1"}
    | off("whole_word", "dense_labels")
    | _SEED
)
_ROWS = vocab() | {"texts": [["a"]], "T": tf.int32, "max_seq_length": 4, "trim": "waterfall"}
_ITEMS = {"ids": [4, 4, 4], "item_splits": [0, 2, 3], "row_splits": [0, 1, 2]}
_SEGMENTS = {"row_splits": [[0, 1, 3], [0, 2, 3]]}
_VALUES = _SEGMENTS | {"values": [[4, 4, 4], [4, 4, 4]]}

GOOD = {
    "tokenize": vocab()
    | {"text": ["a b"], "unknown_id": 7, "unknown_token": ""}
    | dict.fromkeys(["with_offsets", "with_words", "with_pieces"], True),
    "detokenize": vocab() | {"ids": [4, 4], "row_splits": [0, 1, 2], "unknown_token": ""},
    "preprocess": _ROWS,
    "pretrain_preprocess": _ROWS | _MASKING,
    "mask": vocab()
    | _MASKING
    | {"rows": [[1, 4, 2]], "present": [[1, 1, 1]], "word_ids": [[-1, 0, -1]], "T": tf.int32}
    | {"mask_rate": 0.5},
    "windows": _ROWS
    | {"texts": [["a", "a a a"]], "word_splits": [[0, 2]], "width_step": 2, "stride": 1}
    | dict.fromkeys(
        ["with_offsets", "with_word_ids", "with_sequence_ids", "counts_characters"], True
    ),
    "fresh_seed": {},
    "call_number": {"counter": "raw"},
    "trim": _VALUES | {"max_seq_length": [2, 1], "strategy": "round_robin"},
    "trim_mask": _SEGMENTS | {"sizes": [3, 3], "max_seq_length": 2, "strategy": "shrink_longest"},
    "combine": _VALUES | {"start": [1], "separator": [2]},
    "pad": {"values": [4, 4, 4], "row_splits": [0, 1, 3], "max_seq_length": 2, "pad_value": 0},
    "selectable": _ITEMS | {"unselectable_ids": [1]},
    "select": _ITEMS
    | _SEED
    | {"selectable": [True, True], "priorities": [1, 0], "max_items": 1, "max_ids": 2}
    | {"rate": 0.5, "at_random": False},
    "locate": _ITEMS | {"selected": [True, False]},
    "replace": _SEED
    | {"ids": [4, 4], "context_ids": [4, 4, 4], "row_splits": [0, 1, 2], "vocab_size": 5}
    | {"context_splits": [0, 1, 3], "mask_token": 3, "mask_token_rate": 0, "random_token_rate": 1},
    "store_examples": {"pass_key": [1], "group": 0, "group_key": [1], "sep_and_cls": [2, 1]}
    | _STORE
    | {"split": "", "validation_rate": "0.1", "part_index": 0, "part_count": 1, "shuffle": True}
    | {"strategy": "next_sentence", "max_seq_length": 5, "packed_length": 5}
    | {"short_seq_rate": "0.1"},
    "example_rows": vocab()
    | _MASKING
    | {"packed_ids": [4, 4], "segment_splits": [0, 1, 2], "segment_count": 2, "T": tf.int32}
    | {"max_seq_length": 5, "first_position": 0},
}


def call(name, **changes):
    return getattr(kernels(), f"bertprep_{name}")(**GOOD[name] | changes)


def definitions():
    """Returns each op's OpDef, by the name that `call` takes."""
    from tensorflow.python.framework import op_def_registry

    ops = {name.lower(): name for name in dir(kernels()) if name.startswith("Bertprep")}
    known = {f"bertprep{name.replace('_', '')}": name for name in GOOD}
    return {known[key]: op_def_registry.get(name) for key, name in ops.items()}


_NUMBERS = [-(2**63), -(2**31), -1, 0, 1, 9, 2**31 + 1, 2**32, 2**40, 2**62, 2**63 - 1]
_STRINGS = [b"", b"\xff\0", b"nan", b"-1", b"1e999"]


def _spoiled_tensors(good, dtype):
    """Other ranks and sizes, and each value in turn made extreme."""
    tensor = tf.constant(good, dtype)
    flat = tf.reshape(tensor, [-1])
    yield from (tensor[None], flat[:0], flat[1:], flat[::-1], tf.tile(flat, [3]), *flat[:1])
    yield from (tf.reshape(flat[:0], shape) for shape in ([2**40, 0], [0, 2**40]))
    extremes = _NUMBERS if tensor.dtype.is_integer else [np.nan, -np.inf, -1, 2]
    for index in np.ndindex(*tensor.shape):
        for extreme in _STRINGS if tensor.dtype == tf.string else extremes:
            values = np.array(tensor.numpy(), object if tensor.dtype == tf.string else None)
            values[index] = (
                extreme if values.dtype == object else np.array(extreme).astype(values.dtype)
            )
            yield tf.constant(values, tensor.dtype)


def spoiled_arguments(name, definition):
    good = GOOD[name]
    for argument in definition.input_arg:
        key, dtype = argument.name, argument.type and tf.as_dtype(argument.type)
        if argument.number_attr or argument.type_list_attr:
            first, *rest = good[key]
            for tensor in _spoiled_tensors(first, dtype or None):
                yield from ({key: [tensor, *rest]}, {key: [*rest, tensor]})
        else:
            yield from ({key: tensor} for tensor in _spoiled_tensors(good[key], dtype or None))
    extremes = {"int": _NUMBERS, "string": _STRINGS, "bool": [False, True]}
    for attribute in definition.attr:
        if attribute.name in good:
            yield from ({attribute.name: value} for value in extremes.get(attribute.type, []))


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (200, 200))
    for name, definition in definitions().items():
        call(name)
        calls = refusals = 0
        for changes in spoiled_arguments(name, definition):
            print(name, changes, flush=True, file=sys.stderr)  # The last line names a crash.
            calls += 1
            try:
                call(name, **changes)
            except tf.errors.InvalidArgumentError:
                refusals += 1
        print(name, calls, refusals)
    # Not `ru_maxrss`, which begins at the parent's.
    peak_kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print("peak", int(peak_kilobytes) // 1000, 0)
