"""What `state_dict` gives, and how a dataset goes on from it. docs/formats.md defines it."""

import zlib
from collections.abc import Mapping

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import stored_vocab, version_1
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.options import DECISIVE, Options
from tf_bertprep.corpus.parts import WHOLE
from tf_bertprep.corpus.state import State
from tf_bertprep.vocab import Vocab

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
        "vocab": engine.maker.vocab.encoded.digest,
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


def resumed(engine: Engine, saved: Mapping[str, Json], takes_turns: bool) -> State:
    """`takes_turns` says how a loader's workers divide the engine's work."""
    if not isinstance(saved, Mapping) or _VERSION_KEY not in saved:
        raise ValueError(f"state={arguments.describe(saved)} is not from `state_dict`.")
    check_format("The state", saved[_VERSION_KEY], _FORMAT_VERSION)
    unsaved = {"segmented": False, "batches_a_step": 1, "elastic": engine.options.elastic}
    made = unsaved | saved["made_with"]
    is_old = saved[_VERSION_KEY] == 1
    is_corrected = is_old and any(version_1.order_was_corrected(s) for s, _ in engine.sources)
    _check_vocab(engine.maker.given_vocab, made["vocab"], is_old)
    _check_same(engine, made, saved["seed"], trusts_corpus=is_corrected)
    state = (
        version_1.state_of(engine, saved, takes_turns) if is_old else State.restored(saved["place"])
    )
    return _under_new_options(engine, state, made)


def _check_vocab(vocab: Vocab, digest: str, is_version_1: bool) -> None:
    if vocab.description.has_digest(digest):
        return
    option = stored_vocab.option_that_gives(digest, vocab)
    if not option and is_version_1 and vocab.rules != "google":  # They were its only default.
        option = "rules='google'"
    raise refusal(
        f"another vocab, as Vocab.load gives with {option}" if option else "another vocab"
    )


def _check_same(engine: Engine, made: Mapping[str, Json], seed: int, trusts_corpus: bool) -> None:
    own = identity(engine)
    corpora = [[fingerprint for fingerprint, _ in each["corpus"]] for each in (made, own)]
    if corpora[0] != corpora[1] and not (trusts_corpus and len(corpora[0]) == len(corpora[1])):
        raise refusal("another corpus")
    if engine.options.seed not in (None, seed):
        raise refusal(f"seed={seed}, not {engine.options.seed}")
    free = COSMETIC | {"corpus", "vocab", "max_seq_length", "batch_size", "batches_a_step"}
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
