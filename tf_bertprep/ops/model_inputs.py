"""Text to model inputs, in one op."""

import functools
from collections.abc import Callable, Sequence

import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import FeaturesLike, Labels, ModelInputs, RawOp, TextLike
from tf_bertprep._rows.features import Features, batch_shape, with_labels
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking, Rate
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.masking import masked
from tf_bertprep.ops.portable import rows as portable_rows
from tf_bertprep.ops.portable import tokenizer as portable_tokenizer
from tf_bertprep.vocab import VocabLike, as_vocab


@tensors.plain_python
def bert_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    labels: Labels = None,
    sample_weight: Labels = None,
    *,
    max_seq_length: int = 128,
    trim: Trim = "round_robin",
    text_keys: Sequence[str] | None = None,
    layout: LayoutName = "tf",
    portable: bool = False,
) -> ModelInputs:
    """Returns padded rows of `[CLS] a [SEP] b [SEP]`, for fine-tuning and inference.

    Given `labels`, returns `(inputs, labels[, sample_weight])`, ready for `fit`. `portable` uses
    stock TensorFlow ops only, which are slower but run on any server. The other arguments are
    those of `bert_pretrain_preprocess`.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea", "time"]
    >>> inputs = bert_preprocess(vocab, ("tea", "time"), max_seq_length=6)
    >>> inputs["input_word_ids"].numpy().tolist()
    [2, 4, 3, 5, 3, 0]
    """
    split = Features.of(features, None, text_keys)
    recipe = Recipe(as_vocab(vocab), len(split.texts), layout, Trimming.of(locals()))
    is_portable = arguments.flag("portable", portable)
    run = (
        _in_stock_ops
        if is_portable
        else functools.partial(_on_kernel, kernels().bertprep_preprocess)
    )
    inputs = _run(run, split, recipe)
    return with_labels(inputs, labels, sample_weight)


@tensors.plain_python
def bert_pretrain_preprocess(
    vocab: VocabLike,
    features: FeaturesLike,
    text_b: TextLike = None,
    *,
    max_seq_length: int = 128,
    max_predictions: int | None = None,
    mask_rate: Rate = 0.15,
    mask_token_rate: float = 0.8,
    random_token_rate: float = 0.1,
    whole_word: bool = False,
    span_lengths: Sequence[float] | None = None,
    trim: Trim = "round_robin",
    text_keys: Sequence[str] | None = None,
    layout: LayoutName = "tf",
    seed: int | tf.Tensor | None = None,
    epoch: int | tf.Tensor = 0,
) -> ModelInputs:
    """Tokenizes, trims, joins, masks and pads text for BERT's pre-training, in one op.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        features: One text, a tuple of texts, or a dict with `text_a` and perhaps `text_b`,
            whose other keys pass through. Each text is a scalar, `[batch]` or `[batch, 1]`.
        text_b: The second text, as `Dataset.map` passes it when it unpacks a pair.
        max_seq_length: The length of a row, special tokens included.
        max_predictions: By default `ceil(max_seq_length * mask_rate)`.
        mask_rate: The share of a row to predict; at least one position unless it is 0.
            A scalar tensor may change from call to call. It needs `max_predictions`, but for
            the layout "huggingface".
        mask_token_rate: The share of those positions that becomes `[MASK]`.
        random_token_rate: The share that becomes a random token. The rest stay as they are.
        whole_word: Whether to choose all of a word's pieces or none.
        span_lengths: The weights of spans of 1, 2, ... pieces, or of words with `whole_word`.
        trim: "round_robin", "waterfall" or "shrink_longest".
        text_keys: The keys of `features` that hold the texts, in order.
        layout: "tf", "google", "keras_hub" or "huggingface": the outputs' names and types.
        seed: None gives new masks on every call. With a seed, a row's masks depend on the seed,
            the epoch and that row's ids alone.
        epoch: A fixed `seed` needs a changing `epoch` for the masks to change.

    >>> import functools
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> dataset = tf.data.Dataset.from_tensor_slices(["tea", "more tea"]).batch(2)
    >>> dataset = dataset.map(functools.partial(bert_pretrain_preprocess, vocab))
    >>> next(iter(dataset))["masked_lm_positions"][:, 0].numpy().tolist()
    [1, 2]
    """
    split = Features.of(features, text_b, text_keys)
    trimming, masking = Trimming.of(locals()), Masking.of(locals())
    recipe = Recipe(as_vocab(vocab), len(split.texts), layout, trimming, masking)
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

    return _run(run, split, recipe)


def _on_kernel(op: RawOp, texts: list[tf.Tensor], recipe: Recipe) -> dict[str, tf.Tensor]:
    outputs = op(
        texts=texts,
        T=recipe.layout.dtype,
        **vars(recipe.trimming),
        **tensors.vocab_arguments(recipe.vocab._encoded),
    )
    return dict(outputs._asdict())


def _in_stock_ops(texts: list[tf.Tensor], recipe: Recipe) -> dict[str, tf.Tensor]:
    batch = tf.shape(texts[0])[:1]
    count = tf.reduce_prod(batch, keepdims=True)
    # A server feeds any shape, and Grappler drops a reshape that the signature makes needless.
    fits = tf.reduce_all(tf.stack([tf.size(text) for text in texts]) == count)
    advice = "Each text must be a scalar, [batch] or [batch, 1], all with the same batch size."
    length, trim = recipe.trimming.max_seq_length, recipe.trimming.trim
    is_small = tf.cast(count[0], tf.int64) * length <= _core.MAX_OUTPUT_SIZE
    limit = f"An output's limit is {_core.MAX_OUTPUT_SIZE} values; use a smaller batch or length."
    checks = [(fits, advice), (is_small, limit)]
    with tf.control_dependencies([tf.raw_ops.Assert(condition=c, data=[m]) for c, m in checks]):
        by_row = tf.stack([tf.reshape(text, count) for text in texts], 1)
    pieces = portable_tokenizer.tokenize(recipe.vocab, by_row)
    splits = tf.cast(pieces.row_splits, tf.int32)
    starts, ends = (tf.reshape(part, [-1, len(texts)]) for part in (splits[:-1], splits[1:]))
    outputs = portable_rows.pack(recipe.vocab, pieces.ids, starts, ends, length, trim)
    shape, dtype = tf.concat([batch, [length]], 0), recipe.layout.dtype
    return {name: tf.reshape(tf.cast(output, dtype), shape) for name, output in outputs.items()}


def _run(
    run: Callable[[list[tf.Tensor], Recipe], dict[str, tf.Tensor]],
    features: Features,
    recipe: Recipe,
) -> ModelInputs:
    recipe.vocab._require_text("Tokenizing")
    texts = {name: _as_dense_text(name, text) for name, text in features.texts.items()}
    shapes = {name: t.shape.as_list() for name, t in texts.items() if t.shape.rank is not None}
    batch = batch_shape(shapes)
    outputs = {
        name: tensors.shaped(output, (*batch, recipe.widths[name]) if shapes else None)
        for name, output in run(list(texts.values()), recipe).items()
    }
    return recipe.layout.arrange(outputs, features.passed_through)


def _as_dense_text(name: str, value: TextLike) -> tf.Tensor:
    text = tensors.as_text(name, value)
    if isinstance(text, tf.RaggedTensor):
        raise TypeError(f"{name} is ragged; join each row's texts with tf.strings.reduce_join.")
    return text
