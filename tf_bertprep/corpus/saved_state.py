"""What `state_dict` gives, and how a dataset goes on from it. docs/formats.md defines it."""

import zlib
from collections.abc import Mapping

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import check_format, warn
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.groups import batched
from tf_bertprep.corpus.options import DECISIVE, Options
from tf_bertprep.corpus.parts import WHOLE
from tf_bertprep.corpus.state import Place, State

_FORMAT_VERSION = 2
_VERSION_KEY = "tf_bertprep_state"
_CHANGING = "changing"
_OF_SHARDS = " (only a token store with elastic=True can change that)"
# These change no example, so they may differ after any kind of resuming.
COSMETIC = frozenset({"layout", "seed", *Options.names("masking")} - {"segmented"})


def identity(engine: Engine) -> dict[str, Json]:
    """All that decides the batches, except the seed."""
    options = engine.options
    recorded = options.recorded(*DECISIVE) | {"shard": list(options.part)}
    del recorded["seed"]
    if not options.has_fixed_rate:
        recorded["mask_rate"] = _CHANGING
    if options.span_lengths:  # Hashed, so that a state stays small.
        recorded["span_lengths"] = f"weights {zlib.crc32(ascii(options.span_lengths).encode()):08x}"
    return recorded | {
        "corpus": [[s.fingerprint(), _CHANGING if callable(w) else w] for s, w in engine.sources],
        "vocab": engine.maker.vocab._encoded.digest,
        "batch_size": options.batch_size,
        "batches_a_step": engine.batches_a_step,
        "elastic": options.elastic,
    }


def saved(made_with: Mapping[str, Json], seed: int, state: State) -> dict[str, Json]:
    return {
        _VERSION_KEY: _FORMAT_VERSION,
        "made_with": made_with,
        "seed": seed,
        "place": state.stored(),
    }


def refusal(difference: str) -> ValueError:
    return ValueError(
        f"The state was saved with {difference}; make the dataset as it was then, or start afresh."
    )


def resumed(engine: Engine, saved: Mapping[str, Json], takes_turns: bool) -> tuple[Engine, State]:
    """Returns the engine as the state needs it. `takes_turns` says how workers divide its work."""
    if not isinstance(saved, Mapping) or _VERSION_KEY not in saved:
        raise ValueError(f"state={arguments.describe(saved)} is not from `state_dict`.")
    check_format("The state", saved[_VERSION_KEY], _FORMAT_VERSION)
    unsaved = {"segmented": False, "batches_a_step": 1, "elastic": engine.options.elastic}
    made = unsaved | saved["made_with"]
    maker = engine.maker.as_stored(made["vocab"], made["first_position"])
    if maker.given_vocab is not engine.maker.given_vocab or maker.options != engine.options:
        engine = Engine(engine.sources, maker, engine.batches_a_step)
        engine.survey()
    is_old = saved[_VERSION_KEY] == 1
    is_corrected = is_old and any(source.order_was_corrected() for source, _ in engine.sources)
    _check_same(engine, made, saved["seed"], trusts_corpus=is_corrected)
    if is_old:
        state = _of_format_1(engine, saved, takes_turns, is_corrected)
    else:
        state = State.restored(saved["place"])
    return engine, _under_new_options(engine, state, made)


def _check_same(engine: Engine, made: Mapping[str, Json], seed: int, trusts_corpus: bool) -> None:
    own = identity(engine)
    corpora = [[fingerprint for fingerprint, _ in each["corpus"]] for each in (made, own)]
    if corpora[0] != corpora[1] and not (trusts_corpus and len(corpora[0]) == len(corpora[1])):
        raise refusal("another corpus")
    if made["vocab"] != own["vocab"]:
        raise refusal("another vocab")
    if engine.options.seed not in (None, seed):
        raise refusal(f"seed={seed}, not {engine.options.seed}")
    free = COSMETIC | {"corpus", "max_seq_length", "batch_size", "batches_a_step"}
    for name in own.keys() - (free | {"shard"} if engine.options.elastic else free):
        if made.get(name) != own[name]:
            hint = _OF_SHARDS if name == "shard" else ""
            raise refusal(f"{name}={made.get(name)!r}, not {own[name]!r}{hint}")


def _under_new_options(engine: Engine, state: State, made: Mapping[str, Json]) -> State:
    """Each source goes on from its place, with the new weights, length, batch size and ranks."""
    options, weights = engine.options, [weight for _, weight in made["corpus"]]
    has_new_weights = weights != [_CHANGING if callable(w) else w for _, w in engine.sources]
    has_new_length = made["max_seq_length"] != options.max_seq_length
    rank, ranks = made["shard"] if state.is_elastic else WHOLE
    step_rows = (made["batch_size"] or 1) * ranks * made["batches_a_step"]
    has_new_steps = step_rows != engine.step_rows(state)
    if state.turns > 1 and (has_new_weights or has_new_length or has_new_steps):
        raise refusal(
            f"other weights, length or batch size, by {state.turns} workers that took turns and so "
            "have no place in common. A loader without workers can change those"
        )
    state = state._replace(skip=state.skip - rank)
    if has_new_weights or has_new_length:
        pairs = zip(engine.sources, weights, strict=True)
        sources = [(source, now if then == _CHANGING else then) for (source, now), then in pairs]
        earlier = Engine(sources, engine.maker.changed(max_seq_length=made["max_seq_length"]))
        mixture = earlier.mixture(state)
        state = mixture.state(skip=min(0, state.skip - mixture.skip(max(0, state.skip))))
    places = state.places
    if has_new_weights:
        places = tuple(place._replace(taken=0) for place in places)
    if has_new_length:  # The examples of a group are others now, so it is begun again.
        places = tuple(place._replace(row=0, mark=0) for place in places)
    if has_new_steps:
        step = (state.done + state.skip) // step_rows
        state = state._replace(done=step * engine.step_rows(state) - state.skip)
    return state._replace(places=places, skip=max(0, state.skip + engine.ranks(state)[0]))


def _of_format_1(
    engine: Engine, saved: Mapping[str, Json], takes_turns: bool, is_corrected: bool
) -> State:
    """There, the parts of a store took turns in its examples, and a place counted a part's own."""
    seed, epoch, end_epoch, done, *numbers = saved["position"]
    made, stored = saved["made_with"], list(batched(numbers, 7))
    (rank, ranks), worker = made["shard"], (saved["worker"], saved["workers"])
    stores = [source.is_random_access for source, _ in engine.sources]
    state = State(
        seed,
        epoch,
        end_epoch,
        tuple(Place(made["max_seq_length"], *place[:6]) for place in stored),
        done,
        saved["rows"],
        is_elastic=engine.options.elastic or (ranks > 1 and all(stores)),
        share=WHOLE if takes_turns else worker,
        turns=worker[1] if takes_turns else 1,
        iteration=saved["iteration"],
        has_ended=saved["has_ended"],
    )
    if is_corrected or (ranks > 1 and any(stores) and len(stores) > 1):
        return _at_the_start_of_its_pass(engine, state, worker[0] if takes_turns else 0)
    if not state.is_elastic or ranks == 1:
        return state
    [place], phase = state.places, stored[0][6]
    in_group = (rank - phase) % ranks + place.row * ranks
    return state._replace(
        places=(place._replace(row=0),),
        done=done * ranks + rank - in_group,
        skip=in_group + state.skip * ranks,
    )


def _at_the_start_of_its_pass(engine: Engine, state: State, turn: int) -> State:
    if not state.has_ended:
        warn(
            f"The state's release divided this corpus otherwise, so epoch {state.epoch}"
            " begins again. What it had given comes once more, and nothing is lost."
        )
    (rank, ranks), size = engine.ranks(state), engine.batch_rows
    steps = max(0, (state.done + state.skip) // size - turn)
    places = engine.start(state.seed).places
    return state._replace(places=places, done=steps * size * ranks, skip=turn * size * ranks + rank)
