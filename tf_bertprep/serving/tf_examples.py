"""Reads texts from serialized `tf.Example`s, in stock ops that no input can make fail.

`tf.io.parse_example` fails a whole batch for one example that is damaged or has a feature of
another type, and a server's batch holds the requests of several clients.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

MAX_FIELDS = 4096  # The most fields read from one example, which bounds the parsing loop.

# The protobuf tags of the length-delimited fields 1 and 2. Field 1 is `Example.features`, each map
# entry in it, an entry's key, `Feature.bytes_list`, and each value in that list. Field 2 is an
# entry's `Feature`.
_FIRST, _SECOND = 0x0A, 0x12
_SIZE_BYTES = 4  # The most bytes in a length varint, enough for a field of 256 MiB.


class _Field(NamedTuple):
    tag: tf.Tensor  # The field's tag, or 0 if it is not length-delimited or overruns its message.
    start: tf.Tensor  # The offset of the field's payload, after its header.
    end: tf.Tensor


def texts_of(examples: tf.Tensor, keys: Sequence[str]) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Returns the texts for each key, and whether each example is valid.

    A valid example has exactly one text for every key. All the texts of an invalid one are empty.
    """
    sizes = tf.strings.length(examples)
    ends = tf.cumsum(sizes)
    bases = ends - sizes
    data = tf.io.decode_raw(tf.strings.reduce_join(tf.concat([examples, ["\0"]], 0)), tf.uint8)
    entries, is_valid = _entries(data, bases, ends)

    one = _field(data, entries.start, entries.end)
    other = _field(data, one.end, entries.end)
    is_key_first = tf.equal(one.tag, _FIRST)
    names, features = (
        _Field(*(tf.where(is_key_first, *each) for each in zip(*pair, strict=True)))
        for pair in ((one, other), (other, one))
    )
    lists = _field(data, features.start, features.end)
    values = _field(data, lists.start, lists.end)
    is_one_text = tf.equal(features.tag, _SECOND) & tf.equal(values.end, features.end)
    is_one_text &= tf.equal(lists.tag, _FIRST) & tf.equal(values.tag, _FIRST)

    found = []
    for key in keys:
        spelled = np.frombuffer(key.encode(), np.uint8)
        is_named = tf.equal(names.tag, _FIRST) & tf.equal(names.end - names.start, len(spelled))
        is_named &= tf.reduce_all(tf.equal(_bytes_at(data, names.start, len(spelled)), spelled), 2)
        # If a key is repeated, the last entry wins, as in protobuf.
        later = tf.cumsum(tf.cast(is_named, tf.int32), 1, exclusive=True, reverse=True)
        is_chosen = is_named & tf.equal(later, 0) & is_one_text
        is_valid &= tf.reduce_any(is_chosen, 1)
        found.append([tf.reduce_sum(tf.where(is_chosen, each, 0), 1) for each in values[1:]])
    return [
        tf.strings.substr(
            examples, tf.where(is_valid, start - bases, 0), tf.where(is_valid, end - start, 0)
        )
        for start, end in found
    ], is_valid


def _entries(data: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor) -> tuple[_Field, tf.Tensor]:
    """Walks all the examples in step. Returns their feature-map entries as `[examples, steps]`,
    with an empty entry for each step that found none, and whether each example parsed to its end.
    """

    def step(count: tf.Tensor, places: tf.Tensor, inner_ends: tf.Tensor, found: Any) -> Any:
        is_inside = places < inner_ends
        field = _field(data, places, tf.where(is_inside, inner_ends, ends))
        is_first = tf.equal(field.tag, _FIRST)
        enters = is_first & ~is_inside
        found = found.write(count, tf.where(is_first & is_inside, tf.stack(field), 0))
        # A damaged example has its position set to one past its end, which marks it invalid.
        stops = tf.where(tf.equal(places, ends), ends, ends + 1)
        places = tf.where(field.tag > 0, tf.where(enters, field.start, field.end), stops)
        return count + 1, places, tf.where(enters, field.end, inner_ends), found

    _, places, _, found = tf.while_loop(
        lambda count, places, *_: (count < 1) | tf.reduce_any(places < ends),
        step,
        (0, starts, starts, tf.TensorArray(tf.int32, 0, True, element_shape=[3, None])),
        maximum_iterations=1 + MAX_FIELDS,
    )
    return _Field(*tf.unstack(tf.transpose(found.stack(), [1, 2, 0]))), tf.equal(places, ends)


def _field(data: tf.Tensor, places: tf.Tensor, limits: tf.Tensor) -> _Field:
    """Parses the header of a length-delimited field at each of `places`. A field that is malformed
    or passes its limit gets the tag 0 and no payload.
    """
    header = tf.cast(_bytes_at(data, places, 1 + _SIZE_BYTES), tf.int32)
    tags, digits = header[..., 0], header[..., 1:]
    is_last = digits < 0x80
    is_digit = tf.cast(tf.cumsum(tf.cast(is_last, tf.int32), -1, exclusive=True) < 1, tf.int32)
    starts = places + 1 + tf.reduce_sum(is_digit, -1)
    sizes = tf.reduce_sum(is_digit * (digits % 0x80) * 0x80 ** np.arange(_SIZE_BYTES), -1)
    is_whole = tf.equal(tags % 8, 2) & (tags > 8) & (tags < 0x80) & tf.reduce_any(is_last, -1)
    is_whole &= sizes <= limits - starts
    return _Field(tf.where(is_whole, tags, 0), starts, starts + tf.where(is_whole, sizes, 0))


def _bytes_at(data: tf.Tensor, places: tf.Tensor, count: int) -> tf.Tensor:
    return tf.gather(data, tf.minimum(places[..., None] + tf.range(count), tf.size(data) - 1))
