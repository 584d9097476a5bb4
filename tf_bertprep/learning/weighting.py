"""Scales the word counts of a mixture's sources, so that each has the share that its weight
gives.
"""

from collections.abc import Callable, Sequence

from tf_bertprep import _core
from tf_bertprep.learning.counting import MAX_LEARNED_BYTES
from tf_bertprep.learning.texts import WeightedTexts

_MAX_WORDS = 2**50  # The cap on the total scaled count, so that no sum in the learner overflows.
# Counts are scaled up by at least this, so that rounding them barely changes the shares.
_LEAST_WEIGHT = 64


def mixed(
    sources: Sequence[WeightedTexts],
    counted: Callable[[WeightedTexts], _core.WordCounts],
    vocab: bytes,
) -> tuple[_core.WordCounts, int]:
    """Returns the weighted word counts of all the sources, and how many words were too long to
    count.
    """
    if len(sources) == 1:
        counts = counted(sources[0])
        return counts, counts.too_long_count
    tables, too_long_count = [], 0
    for counts in map(counted, sources):
        tables.append(counts.take_lines(1)[0])
        too_long_count += counts.too_long_count
    sizes = [max(1, _word_count(table)) for table in tables]
    most = max(size / source.weight for size, source in zip(sizes, sources, strict=True))
    total = min(_LEAST_WEIGHT * most, _MAX_WORDS / sum(source.weight for source in sources))
    counts = _core.WordCounts(vocab)
    for table, size, source in zip(tables, sizes, sources, strict=True):
        counts.add_weighted_lines(table, total * source.weight / size)
    counts.keep_commonest(MAX_LEARNED_BYTES)
    return counts, too_long_count


def _word_count(table: bytes) -> int:
    return sum(int(line.partition(b" ")[0]) for line in table.split(b"\n") if line)
