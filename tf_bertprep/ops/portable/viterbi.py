"""Viterbi search over the pieces of each word, with float64 sums equal to the reference's."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf_bertprep.ops.portable.vectors import asserting, in_slices, places_of, with_end

# The longest word allowed when sums of scores have rounding errors, since the search must then be
# sequential.
MAX_WORD_LENGTH = 2**18
_STEPS_AT_ONCE = 6
_LANES_AT_ONCE = 2**12
_SHORT_WORD = 128
_STEP_COST = 2**13  # The overhead of one loop step, measured in additions.
_EXACT_BITS = 53

# Looks up the lattice. Takes positions of shape `[..., lanes]`, and returns `[..., lengths,
# lanes]`: the scores of the pieces of 1, 2, ... characters that end there, or minus infinity.
Scores = Callable[[tf.Tensor], tf.Tensor]


def exact_length(scores: NDArray[np.float64]) -> int:
    """Returns how many scores can be summed in float64, in any order, with no rounding."""
    fractions, exponents = np.frexp(scores[scores != 0])
    digits = np.ldexp(np.abs(fractions), _EXACT_BITS).astype(np.int64)
    unit = np.ldexp((digits & -digits).astype(np.float64), exponents - _EXACT_BITS).min(initial=1)
    return int(min(tf.int32.max, 2.0**_EXACT_BITS * unit / np.abs(scores).max(initial=1)))


def best_lengths(
    scores: Scores, longest_piece: tf.Tensor, starts_word: tf.Tensor, most_exact: int
) -> tf.Tensor:
    """Returns, for each character, the length of the last piece on the best path that ends there.

    Each word is a lane (a range of characters that is searched on its own), and all lanes advance
    together. If a word is long and sums are exact, the lanes are equal chunks instead, whose
    initial states `_chunks` computes.
    """
    count = tf.size(starts_word)
    bounds = with_end(places_of(starts_word), starts_word)
    longest_word = tf.reduce_max(bounds[1:] - bounds[:-1])

    def by_words() -> tuple[tf.Tensor, tf.Tensor]:
        advice = (
            f"A word has more than {MAX_WORD_LENGTH} characters, which is the limit of the "
            "portable graph where sums of scores are rounded; use the kernels."
        )
        with asserting(longest_word <= MAX_WORD_LENGTH, advice):
            return tf.identity(bounds), tf.zeros([tf.size(bounds), 1], tf.float64)

    if most_exact < MAX_WORD_LENGTH:
        lanes, entries = by_words()
    else:
        break_even = _SHORT_WORD + count // _STEP_COST * longest_piece * longest_piece
        lanes, entries = tf.cond(
            (longest_word > tf.minimum(break_even, MAX_WORD_LENGTH)) & (count <= most_exact),
            lambda: _chunks(scores, longest_piece, count),
            by_words,
        )

    def of_lanes(begin: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
        window = tf.broadcast_to(tf.transpose(entries[begin:end]), [longest_piece, end - begin])
        return _walk(scores, lanes[begin : end + 1], window)

    return in_slices(of_lanes, tf.size(lanes) - 1, _LANES_AT_ONCE)


def _step(window: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Advances Viterbi by one character. `window` holds the best path scores at the last few
    positions, most recent first.
    """
    sums = window + scores
    best = tf.reduce_max(sums, 0, keepdims=True)
    return tf.concat([best, window[:-1]], 0), sums, best


def _walk(scores: Scores, bounds: tf.Tensor, window: tf.Tensor) -> tf.Tensor:
    """Runs Viterbi on all the character ranges between `bounds` at once, and returns the length of
    the best path's last piece at each character. `window` has each range's initial path scores.
    """
    lengths = tf.range(1, tf.shape(window)[0] + 1)[:, None]
    first, last = bounds[0], bounds[-1] - 1

    def take_steps(
        begins: tf.Tensor,
        ends: tf.Tensor,
        window: tf.Tensor,
        found: tf.TensorArray,
        turn: tf.Tensor,
    ) -> tuple[tf.Tensor, ...]:
        places = begins + np.arange(_STEPS_AT_ONCE, dtype=np.int32)[:, None]
        all_sums, all_best = [], []
        for each in tf.unstack(scores(tf.minimum(places, last)), _STEPS_AT_ONCE):
            window, sums, best = _step(window, each)
            all_sums.append(sums)
            all_best.append(best)
        # A tie goes to the path with the longer last piece, as in the reference.
        is_best = tf.cast(tf.stack(all_sums) == tf.stack(all_best), tf.int32)
        pairs = [tf.where(places < ends, places - first, -1), tf.reduce_max(is_best * lengths, 1)]
        found = found.write(turn, tf.reshape(tf.stack(pairs, 2), [-1, 2]))
        begins += _STEPS_AT_ONCE
        going = places_of(begins < ends)
        window = tf.gather(window, going, axis=1)
        return tf.gather(begins, going), tf.gather(ends, going), window, found, turn + 1

    found = tf.TensorArray(tf.int32, 0, True, infer_shape=False, element_shape=[None, 2])
    shapes = [[None], [None], [None, None], None, []]
    *_, found, _ = tf.while_loop(
        lambda begins, *_: tf.size(begins) > 0,
        take_steps,
        (bounds[:-1], bounds[1:], window, found, 0),
        tuple(map(tf.TensorShape, shapes)),
    )
    places, best = tf.unstack(found.concat(), 2, axis=1)
    return tf.math.unsorted_segment_max(best, places, last + 1 - first)


def _chunks(scores: Scores, width: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Cuts the text into chunks, and returns their bounds and the initial window of each: the best
    path scores at the last few positions before the chunk.

    A chunk transforms a window like a matrix in the (max, +) semiring, so a parallel prefix product
    gives all the windows. No piece spans two words, so earlier words only add a constant.
    """
    size = tf.cast(tf.sqrt(tf.cast(count, tf.float64)), tf.int32) // 2 + 1
    begins = tf.range(0, count, size)
    is_own = tf.range(width)[:, None, None] == tf.range(width)[:, None]
    identity = tf.where(is_own, tf.constant(0.0, tf.float64), -np.inf)
    # Indexed by output position in the window, input position and chunk.
    any_matrices = tf.TensorShape([None] * 3)

    def take_step(index: tf.Tensor, matrices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return index + 1, _step(matrices, scores(tf.minimum(begins + index, count - 1))[:, None])[0]

    def double(span: tf.Tensor, matrices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        later, earlier = matrices[:, :, None, span:], matrices[None, :, :, :-span]
        return 2 * span, tf.concat([matrices[:, :, :span], tf.reduce_max(later + earlier, 1)], 2)

    shapes = tf.TensorShape([]), any_matrices
    matrices = tf.tile(identity, [1, 1, tf.size(begins)])
    _, matrices = tf.while_loop(lambda index, _: index < size, take_step, (0, matrices), shapes)
    _, matrices = tf.while_loop(
        lambda span, _: span < tf.size(begins), double, (1, matrices), shapes
    )
    exits = tf.transpose(matrices[:, 0])
    return tf.concat([begins, [count]], 0), tf.pad(exits, [[1, 0], [0, 0]])
