"""A token store as a dataset of ops alone, for the tf.data service, which cannot run Python."""

import os

import tensorflow as tf

from tf_bertprep._base.types import ModelInputs
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.sources.source import Pass
from tf_bertprep.corpus.sources.store import Store
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels

# The number of values in one output tensor of a slice (a large batch of examples).
_SLICE_VALUES = 2**17
_PARALLEL_CALLS = 2  # Fixed, and not tuned to the cores, since each group in flight takes memory.

# One group's ids, the splits of its segments, and its labels.
Packed = tuple[tf.Tensor, tf.Tensor, tf.Tensor]


def slices(engine: Engine, seeds: tf.data.Dataset) -> tf.data.Dataset:
    """Returns the examples in batches of no particular size. `seeds` repeats one seed."""
    store, options, maker = _only_store(engine), engine.options, engine.maker
    count = store.unit_count(Pass.of(options))
    size, segments = max(1, _SLICE_VALUES // options.max_seq_length), maker.segment_count

    def pack(step: tf.Tensor, seed: tf.Tensor) -> tuple[Packed, tf.Tensor]:
        key = tf.stack([seed, options.first_epoch + step // count, options.part[0]])
        packed = kernels().bertprep_store_examples(
            pass_key=key,
            group=step % count,
            group_key=tf.concat([key, [step % count, 0]], 0),
            sep_and_cls=[maker.vocab.sep_id, maker.vocab.cls_id],
            folder=os.fsencode(store.name),
            **store.totals,
            fingerprint=store.native.fingerprint,
            split=options.hashed_split or "",
            validation_rate=tensors.decimal(options.validation_rate),
            max_seq_length=options.max_seq_length,
            part_index=options.part[0],
            part_count=options.part[1],
            strategy=options.strategy,
            packed_length=maker.packed_length,
            short_seq_rate=tensors.decimal(options.short_seq_rate),
            separates_blocks=maker.separates_blocks,
            shuffle=options.shuffle,
            in_stripes=True,
        )
        ids, splits, labels = (tensors.shaped(each, [None]) for each in packed)
        return (ids, splits, labels), key

    def cut(packed: Packed, key: tf.Tensor) -> tf.data.Dataset:
        firsts = tf.data.Dataset.range(0, tf.size(packed[2], tf.int64), size)
        return firsts.map(lambda first: (packed, key, first))

    def mask(packed: Packed, key: tf.Tensor, first: tf.Tensor) -> ModelInputs:
        ids, splits, labels = packed
        layout, widths = maker.recipe.layout, maker.recipe.widths
        rows = kernels().bertprep_example_rows(
            packed_ids=ids,
            segment_splits=splits[first * segments : (first + size) * segments + 1],
            segment_count=segments,
            first_position=-1 if maker.first_position is None else maker.first_position,
            T=layout.dtype,
            max_seq_length=options.max_seq_length,
            **tensors.vocab_arguments(maker.vocab.encoded),
            **tensors.seed_arguments(key[0], key[1]),
            **tensors.masking_attributes(maker.recipe.mask_options),
        )
        outputs = {
            k: tensors.shaped(getattr(rows, k), [None, width]) for k, width in widths.items()
        }
        if segments == 2:
            outputs["pair_labels"] = tf.cast(labels[first : first + size], layout.dtype)
        return maker.arrange(outputs)

    # The first stage lists the groups, since the tf.data service shards that stage among workers.
    steps = tf.data.Dataset.range(2**62 if options.epochs is None else options.epochs * count)
    groups = tf.data.Dataset.zip((steps, seeds)).map(
        tensors.plain_python(pack), _PARALLEL_CALLS, deterministic=True
    )
    pieces = groups.flat_map(tensors.plain_python(cut))
    return pieces.map(tensors.plain_python(mask), _PARALLEL_CALLS, deterministic=True)


def _only_store(engine: Engine) -> Store:
    (source, *_), *others = engine.components
    options = engine.options
    needs_python = {
        "a mixture": bool(others),
        "a mask_rate that changes": not options.has_fixed_rate,
        "start_step": options.start_step > 0,
        "elastic": options.elastic,
    }
    if name := next(filter(needs_python.get, needs_python), None):
        raise ValueError(f"in_graph=True cannot have {name}, which needs Python; drop one of them.")
    if not isinstance(source, Store):
        raise ValueError(
            f"in_graph=True needs a token store, and {source.name} is none; write one with "
            "bp.prepare(..., format='tokens')."
        )
    return source
