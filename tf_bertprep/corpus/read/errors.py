"""Turns TensorFlow's errors back into the plain ones that they carry."""

import contextlib
import re
from collections.abc import Iterator

import tensorflow as tf

_WRAPPING = re.compile(
    r"\{\{(function_)?node [^}]*\}\} ?|^Graph execution error:.*?\n\n(?=\S)(?!Detected)"
    r"|Error in user-defined function passed to .*? transformation with iterator: \S+: "
    r"|\b(Value|OS|FileNotFound)Error: | \[Op:\w+\].*",
    re.DOTALL,
)

_SHORT_RECORD = re.compile(r'input file "(.*)" has body length')


@contextlib.contextmanager
def plainly() -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        message = _WRAPPING.sub("", error.message).strip().partition("\n")[0]
        if short := _SHORT_RECORD.search(message):
            message = (
                f"{short[1]} has changed, or is a gzip file that is cut off or has several "
                "members; turn verify on."
            )
        is_bad_input = isinstance(error, tf.errors.InvalidArgumentError | tf.errors.DataLossError)
        raise (ValueError if is_bad_input else OSError)(message) from None
