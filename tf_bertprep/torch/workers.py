"""How a loader's workers divide a dataset's batches, so that together they give each once."""

import bisect
import itertools

from tf_bertprep.corpus import groups
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.parts import Part
from tf_bertprep.corpus.sources.source import Corpus, Pass
from tf_bertprep.corpus.state import State, replace


def take_turns(engine: Engine) -> bool:
    """Whether each worker reads everything, and gives every n-th batch or example of it.

    Otherwise the workers divide the groups. Each reads everything in these cases:

    - A mixture, since its weights hold only for the whole stream.
    - Single examples, which cost far more to send than to read. Also, a worker that ended early
      would leave the loader a short batch in mid-pass, of which accelerate drops examples.
    - A store, since skipping is cheap there, and the order then does not depend on the workers.
    - A mask rate that changes, since it needs each batch's true step.
    """
    first, *others = engine.components
    options = engine.options
    return (
        bool(others)
        or not options.batch_size
        or first.source.is_random_access
        or not options.has_fixed_rate
    )


def start(engine: Engine, state: State, worker: Part, takes_turns: bool) -> State:
    """Returns a worker's first state, given the state at which a single process would start."""
    index, count = worker
    if count == 1:
        return state
    for each in engine.components:
        each.source.check_workers_agree()
    if takes_turns or _has_too_few_groups(engine, count):
        return replace(engine.advanced(state, index), turns=count)
    steps, state = state.position // engine.round_rows(state), replace(state, skip=0)
    done, turn = _after(engine, state, steps, count) if steps else ([0] * count, 0)
    if index == 0 and sum(done) < steps:
        engine.warn_of_overshoot()
    # A loader asks worker 0 first, so that worker takes the share of the groups whose batch is
    # next.
    own = (turn + index) % count
    return engine.advanced(replace(state, share=(own, count)), done[own])


def _has_too_few_groups(engine: Engine, workers: int) -> bool:
    """Whether some worker would have no group of a pass. It would begin the next pass at once, and
    repeat text that the others have not finished.
    """
    source, options = engine.components[0].source, engine.options
    if options.epochs == 1 or not isinstance(source, Corpus) or source.size is None:
        return False
    is_small = source.size <= (workers - 1) * groups.GROUP_BYTES * options.part[1]
    return is_small and source.unit_count(Pass.of(options)) < workers


def _after(engine: Engine, state: State, steps: int, count: int) -> tuple[list[int], int]:
    """Returns how many batches each worker gives of the first `steps`, and who gives the next.

    A loader asks them in turn, and passes over those that have ended.
    """
    size, drops = engine.batch_rows, engine.options.drop_remainder

    def length(worker: int, most: int) -> int:
        if engine.options.epochs is None:
            return most
        rows = engine.mixture(engine.advanced(replace(state, share=(worker, count)), most)).settle()
        return (rows + (0 if drops else size - 1)) // size

    for most in ((steps // count + 1) << doubling for doubling in itertools.count()):
        lengths = [length(worker, most) for worker in range(count)]
        if sum(lengths) > steps or most not in lengths:
            break

    def given(rounds: int) -> int:
        return sum(min(each, rounds) for each in lengths)

    rounds = bisect.bisect_right(range(most + 1), steps, key=given) - 1
    going = [worker for worker in range(count) if lengths[worker] > rounds]
    ahead = going[: steps - given(rounds)]
    done = [min(each, rounds) + (worker in ahead) for worker, each in enumerate(lengths)]
    return done, going[len(ahead)] if going else 0
