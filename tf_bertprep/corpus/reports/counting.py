"""`count_batches`."""

from tf_bertprep._base.messages import presenting_errors
from tf_bertprep._base.types import CorpusLike, Unchecked
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.state import replace
from tf_bertprep.vocab import VocabLike


@Options.keywords()
@presenting_errors()
def count_batches(corpus: CorpusLike, vocab: VocabLike | None = None, **options: Unchecked) -> int:
    """Returns how many batches the first pass of `pretraining_dataset` has, with these options.

    It reads and packs the corpus once. Passes differ a little with their seed, so the count is
    exact for the `seed` that is given, or else for 0.

    >>> import numpy
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> count_batches(numpy.array(["tea"] * 5), vocab, strategy="lines", batch_size=2)
    3
    """
    given = Options.of(options)
    engine = Engine.of_corpus(corpus, vocab, given)
    start = engine.start(given.seed or 0)
    mixture = engine.mixture(replace(start, end_epoch=start.epoch + 1, skip=2**62))
    rank, ranks = engine.ranks(start)
    examples = len(range(rank, mixture.settle(), ranks))
    return (examples + (0 if given.drop_remainder else engine.batch_rows - 1)) // engine.batch_rows
