"""Reads text files in pure graph, in blocks, since tf.data costs microseconds an element."""

import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.types import TensorLike
from tf_bertprep.corpus.read.decks import Deck
from tf_bertprep.corpus.read.files import CorpusFile
from tf_bertprep.corpus.read.groups import BLOCK_BYTES
from tf_bertprep.corpus.read.readers import Spans, TextStreams
from tf_bertprep.ops import tensors
from tf_bertprep.ops.data.graph_stages import Group
from tf_bertprep.ops.library import kernels


def deal(deck: Deck, hand: tf.Tensor, key: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """As `Deck.deal`, with a vector for each part of the spans."""
    columns = kernels().bertprep_deal(deck.starts, deck.sizes, hand, key, **deck.attributes)
    return tuple(tensors.shaped(column, [None]) for column in columns)


def _find_cuts(
    texts: TensorLike, positions: TensorLike, ends_file: TensorLike, reach: int
) -> tf.Tensor:
    cuts = kernels().bertprep_find_cuts(texts, positions, ends_file, document_reach=reach)
    return tf.reshape(cuts, [-1])


def _facts_of(files: Sequence[CorpusFile], indexes: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Returns the paths, whether they are gzip, and the unpacked sizes."""
    paths = [os.fsencode(file.path) for file in files]
    sizes = np.array([file.size for file in files], np.int64)
    are_gzip = [file.compression is not None for file in files]
    return tuple(tf.gather(column, indexes) for column in (paths, are_gzip, sizes))


def _read_spans(*spans: tf.Tensor) -> tf.Tensor:
    return tensors.shaped(kernels().bertprep_read_spans(*spans), [None])


def spans(reader: Spans, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
    files, begins, ends = deal(reader.deck, unit, key)
    paths, _, sizes = _facts_of(reader.files, files)
    stops = tf.minimum(ends + _core.CUT_WINDOW_BYTES, sizes)

    def cut(texts: tf.Tensor) -> Group:
        reach, ends_file = reader.deck.block_bytes, stops == sizes
        firsts = _find_cuts(texts, tf.zeros_like(begins), ends_file, reach)
        firsts = tf.where(begins == 0, begins, firsts)
        lasts = _find_cuts(texts, ends - begins, ends_file, reach)
        texts = tf.strings.substr(texts, firsts, lasts - firsts)
        return Group(texts, files + reader.first_number, begins + firsts, tf.constant(False))

    if reader.files[0].can_be_entered:
        return tf.data.Dataset.from_tensors((paths, begins, stops, sizes)).map(_read_spans).map(cut)
    return _spans_of_small_files(reader.files, files, begins, stops).map(cut)


def _spans_of_small_files(
    files: Sequence[CorpusFile], indexes: tf.Tensor, begins: tf.Tensor, stops: tf.Tensor
) -> tf.data.Dataset:
    """Reads whole each gzip file or URL that there are spans of, unless the plan holds them all."""
    if all(file.content is not None for file in files):
        sizes = np.array([file.size for file in files], np.int64)
        starts = tf.gather(np.cumsum(sizes) - sizes, indexes) + begins
        whole = b"".join(file.content or b"" for file in files)
        return tf.data.Dataset.from_tensors(tf.strings.substr(whole, starts, stops - begins))
    distinct, places = tf.unique(indexes)
    facts = _facts_of(files, distinct)

    def read(path: tf.Tensor, is_gzip: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        stored = tf.io.read_file(path)
        text = tf.cond(is_gzip, lambda: tf.io.decode_compressed(stored, "GZIP"), lambda: stored)
        is_whole = tf.cast(tf.strings.length(text), tf.int64) == size
        advice = [path, "has changed; keep a corpus unchanged while it is read."]
        with tf.control_dependencies([tf.raw_ops.Assert(condition=is_whole, data=advice)]):
            return tf.identity(text)

    def cut_out(texts: tf.Tensor) -> tf.Tensor:
        starts = tf.gather(tf.cumsum(facts[2], exclusive=True), places)
        return tf.strings.substr(tf.strings.reduce_join(texts), starts + begins, stops - begins)

    texts = tf.data.Dataset.from_tensor_slices(facts).map(read)
    return texts.batch(tf.maximum(tf.size(distinct, tf.int64), 1)).map(cut_out)


def streams(reader: TextStreams, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
    files = tf.data.Dataset.from_tensor_slices(deal(reader.deck, unit, key)[1])
    blocks = files.interleave(functools.partial(_blocks, reader), reader.deck.side_by_side)
    return blocks.batch(reader.deck.group_blocks).map(functools.partial(Group, are_records=False))


@tensors.plain_python
def _blocks(reader: TextStreams, file: tf.Tensor) -> tf.data.Dataset:
    block_bytes = reader.deck.block_bytes
    zero = tf.constant(0, tf.int64)

    # A record is held back until the next one shows where to cut.
    def cut(state: Any, record: tf.Tensor) -> Any:
        held, offset, number = state
        position = tf.where(number == 0, zero, _find_cuts([record], [0], [False], block_bytes)[0])
        block = held + tf.strings.substr(record, zero, position)
        size = tf.cast(tf.strings.length(block), tf.int64)
        rest = tf.strings.substr(record, position, tf.constant(block_bytes, tf.int64))
        is_kept = (size > 0) & (reader.deck.until_kept(file, number) == 0)
        state = tf.ensure_shape(rest, []), offset + size, number + 1
        return state, (is_kept, (block, file + reader.first_number, offset))

    records = _records(reader, file).concatenate(_end(reader.files, file))
    blocks = records.scan((tf.constant(""), zero, zero), cut)
    return blocks.filter(lambda is_kept, _: is_kept).map(lambda _, block: block)


def _records(reader: TextStreams, file: tf.Tensor) -> tf.data.Dataset:
    """TensorFlow refuses a short last record, so the short one is taken first."""
    path, is_gzip, size = _facts_of(reader.files, file)
    block_bytes, zero = tf.unstack(tf.constant([reader.deck.block_bytes, 0], tf.int64))

    def between(header: tf.Tensor, footer: tf.Tensor, length: tf.Tensor) -> tf.data.Dataset:
        footer = tf.where(is_gzip, zero, footer)  # For gzip it would be held in memory.
        packing = tf.where(is_gzip, "GZIP", "")
        return tf.data.FixedLengthRecordDataset(path, length, header, footer, BLOCK_BYTES, packing)

    head = (size - 1) % block_bytes + 1
    return between(zero, size - head, head).take(1).concatenate(between(head, zero, block_bytes))


def _end(files: Sequence[CorpusFile], file: tf.Tensor) -> tf.data.Dataset:
    """Returns an empty record. Reading it fails if a local file no longer has its size."""
    if any(file_system.is_url(each.path) for each in files):
        return tf.data.Dataset.from_tensors("")
    paths, _, _ = _facts_of(files, file[None])
    sizes = tf.gather(np.array([each.stored_size for each in files], np.int64), file[None])
    return tf.data.Dataset.from_tensors((paths, sizes, sizes, sizes)).map(_read_spans).unbatch()
