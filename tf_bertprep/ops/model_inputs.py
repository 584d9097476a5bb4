"""Text to model inputs, in one op."""

import functools
from collections.abc import Callable, Sequence

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import FeaturesLike, Labels, ModelInputs, RawOp, TextLike
from tf_bertprep._rows.features import Features, refuse_unzipped, repeated, weighted, with_labels
from tf_bertprep._rows.labels import Labelling, LabelType
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking, Rate
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep._rows.windowing import Extra, OffsetUnit, Padding, Width, Windowing
from tf_bertprep.ops import tensors, windows
from tf_bertprep.ops.labels import labels_of_rows
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.masking import masked
from tf_bertprep.ops.segments import dense_texts
from tf_bertprep.vocab import VocabLike, as_vocab


@tensors.plain_python
def bert_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    labels: Labels = None,
    sample_weight: Labels = None,
    *,
    max_seq_length: int | None = None,
    trim: Trim | None = None,
    text_keys: Sequence[str] | None = None,
    layout: LayoutName = "tf",
    portable: bool = False,
    padding: Padding = "max_length",
    pad_to_multiple_of: int | None = None,
    stride: int | None = None,
    is_split_into_words: bool = False,
    extras: Sequence[Extra] = (),
    offset_unit: OffsetUnit | None = None,
    label_type: LabelType = "example",
    max_query_length: int | None = None,
) -> ModelInputs:
    """Returns padded rows of `[CLS] a [SEP] b [SEP]`, for fine-tuning and inference.

    Given `labels`, returns `(inputs, labels[, sample_weight])`, ready for `fit`. The arguments are
    those of `bert_pretrain_preprocess`, and:

    Args:
        max_seq_length: By default the length that the vocabulary's checkpoint states, or else 128.
        trim: By default "longest_first" for a model of transformers, or else "round_robin".
        portable: Whether to use stock TensorFlow ops only, which are slower but run on any server.
        stride: A text too long for its row goes on in more rows, which share so many pieces. It is
            the first text under `trim="only_first"`, and otherwise the last. The others are in
            every row, cut to half of it if they leave too little room. `example_index` gives each
            row's example. Labels and other keys are repeated to match.
        max_query_length: With `stride`, the most pieces that each of those others keeps.
        is_split_into_words: Whether each text is a list, or a ragged row, of words.
        extras: Any of "offsets", "word_ids" and "sequence_ids", as further outputs. Where there
            is no text, offsets are zeros and the others -1. "truncated" adds, for each row,
            1 if its example has lost text and otherwise 0.
        offset_unit: "byte", the default, or "char".
        label_type: "example" leaves labels as they are. "word" takes one for each split word of
            the last text, and returns one for each token, with weights that are 1 at each word's
            first piece. "span" takes `[start, end)` in characters of the last text, and returns
            each row's first and last token of it, or `[0, 0]` where the row lacks part of it.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea", "time"]
    >>> inputs = bert_preprocess(vocab, ("tea", "time"), max_seq_length=6)
    >>> inputs["input_word_ids"].numpy().tolist()
    [2, 4, 3, 5, 3, 0]
    """
    split, known = Features.of(features, None, text_keys), as_vocab(vocab)
    options = Windowing(
        padding=padding,
        pad_to_multiple_of=pad_to_multiple_of,
        stride=stride,
        is_split_into_words=is_split_into_words,
        extras=extras,
        offset_unit=offset_unit,
        max_query_length=max_query_length,
    )
    trimming = Trimming.for_model(known, max_seq_length, trim)
    recipe = Recipe(known, len(split.texts), layout, trimming)
    known._require_text("Tokenizing")
    refuse_unzipped(features, labels)
    labelling = Labelling.of(label_type, recipe, options)
    if not arguments.flag("portable", portable) and not options.given() and not labelling:
        outputs = _run(functools.partial(_on_kernel, kernels().bertprep_preprocess), split, recipe)
        return with_labels(
            recipe.layout.arrange(outputs, split.passed_through), labels, sample_weight
        )

    run, weights = functools.partial(windows.run, split.texts, recipe, is_portable=portable), None
    if labelling is None or labels is None:
        outputs, batch = run(options)
    else:
        rows, batch = run(labelling.options)
        outputs = run(options)[0] if labelling.changes_unit else labelling.asked_of(rows)
        last_text = list(split.texts.values())[-1]
        labels, weights = labels_of_rows(labelling, rows, last_text, labels, batch)
    passed_through = split.passed_through
    if stride is not None:
        take = functools.partial(windows.take, outputs["example_index"], batch)
        passed_through, sample_weight = (
            repeated(passed_through, take),
            repeated(sample_weight, take),
        )
        labels = labels if labelling else repeated(labels, take)
    if weights is not None:
        sample_weight = weighted(weights, sample_weight, lambda x: tf.cast(x, tf.float32))
    return with_labels(recipe.layout.arrange(outputs, passed_through), labels, sample_weight)


@tensors.plain_python
def bert_pretrain_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    text_b: TextLike = None,
    *,
    max_seq_length: int = 128,
    max_predictions: int | None = None,
    mask_rate: Rate = 0.15,
    mask_token_rate: float | None = None,
    random_token_rate: float | None = None,
    whole_word: bool = False,
    span_lengths: Sequence[float] | None = None,
    trim: Trim = "round_robin",
    text_keys: Sequence[str] | None = None,
    layout: LayoutName = "tf",
    seed: int | tf.Tensor | None = None,
    epoch: int | tf.Tensor = 0,
    padding: Padding = "max_length",
    pad_to_multiple_of: int | None = None,
) -> ModelInputs:
    """Tokenizes, trims, joins, masks and pads text for BERT's pre-training, in one op.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        features: One text, a tuple of texts, or a dict with `text_a` and perhaps `text_b`,
            whose other keys pass through. Each text is a scalar, `[batch]` or `[batch, 1]`.
            A scalar beside a batch is repeated.
        text_b: The second text, as `Dataset.map` passes it when it unpacks a pair.
        max_seq_length: The length of a row, special tokens included.
        max_predictions: By default `ceil(max_seq_length * mask_rate)`.
        mask_rate: The share of a row to predict; at least one position unless it is 0.
            A scalar tensor may change from call to call. It needs `max_predictions`, except in
            the layout "huggingface".
        mask_token_rate: The share of those positions that becomes `[MASK]`. By default 0.8, or
            what `random_token_rate` leaves.
        random_token_rate: The share that becomes a random token. By default 0.1, or what
            `mask_token_rate` leaves. The rest stay as they are.
        whole_word: Whether to choose all of a word's pieces or none.
        span_lengths: The weights of spans of 1, 2, ... pieces, or of words with `whole_word`.
        trim: "round_robin", "waterfall" or "shrink_longest"; or as in transformers,
            "longest_first", "only_first" or "only_second".
        text_keys: The keys of `features` that hold the texts, in order.
        layout: "tf", "google", "keras_hub" or "huggingface": the outputs' names and types.
        seed: None gives new masks on every call. With a seed, a row's masks depend on the seed,
            the epoch and that row's ids alone.
        epoch: A fixed `seed` needs a changing `epoch` for the masks to change.
        padding: "max_length", or "longest" for rows only as wide as the batch's longest.
        pad_to_multiple_of: Rounds that width up. It must divide `max_seq_length`.

    >>> import functools
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> dataset = tf.data.Dataset.from_tensor_slices(["tea", "more tea"]).batch(2)
    >>> dataset = dataset.map(functools.partial(bert_pretrain_preprocess, vocab))
    >>> next(iter(dataset))["masked_lm_positions"][:, 0].numpy().tolist()
    [1, 2]
    """
    split = Features.of(features, text_b, text_keys)
    refuse_unzipped(features, None)
    trimming = Trimming(max_seq_length, trim)
    masking = Masking(
        max_predictions=max_predictions,
        mask_rate=mask_rate,
        mask_token_rate=mask_token_rate,
        random_token_rate=random_token_rate,
        whole_word=whole_word,
        span_lengths=span_lengths,
    )
    recipe = Recipe(as_vocab(vocab), len(split.texts), layout, trimming, masking)
    step = Width(padding, pad_to_multiple_of).step(max_seq_length)
    recipe.vocab._require_text("Tokenizing")
    op = functools.partial(
        kernels().bertprep_pretrain_preprocess,
        **tensors.masking_attributes(recipe.mask_options),
    )

    def run(texts: list[tf.Tensor], recipe: Recipe) -> dict[str, tf.Tensor]:
        if masking.has_fixed_rate:
            seeded = functools.partial(op, **tensors.seed_arguments(seed, epoch))
            return _on_kernel(seeded, texts, recipe)
        # The fused op's rate is an attribute.
        rows = _on_kernel(kernels().bertprep_preprocess, texts, recipe)
        arrays = {name: tf.cast(rows[name], tf.int64) for name in ("ids", "mask")}
        outputs = masked(recipe.vocab, arrays, recipe.layout, masking, seed, epoch)
        return outputs | {"segment_ids": rows["segment_ids"]}

    outputs = _run(run, split, recipe)
    if step < max_seq_length:
        longest = tf.maximum(tf.reduce_max(tf.reduce_sum(outputs["mask"], -1)), 1)
        width = -(-longest // step) * step
        outputs |= {name: outputs[name][..., :width] for name in recipe.as_wide_as_rows}
    return recipe.layout.arrange(outputs, split.passed_through)


def _on_kernel(op: RawOp, texts: list[tf.Tensor], recipe: Recipe) -> dict[str, tf.Tensor]:
    outputs = op(
        texts=texts,
        T=recipe.layout.dtype,
        **vars(recipe.trimming),
        **tensors.vocab_arguments(recipe.vocab._encoded),
    )
    return dict(outputs._asdict())


def _run(
    run: Callable[[list[tf.Tensor], Recipe], dict[str, tf.Tensor]],
    features: Features,
    recipe: Recipe,
) -> dict[str, tf.Tensor]:
    texts, batch = dense_texts(features.texts)
    return {
        name: tensors.shaped(output, None if batch is None else (*batch, recipe.widths[name]))
        for name, output in run(texts, recipe).items()
    }
