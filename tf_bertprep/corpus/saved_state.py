"""Builds the result of `state_dict`, and resumes from it. docs/formats.md defines the format."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import check_format, presentable, presenting_errors
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import earlier_formats, stored_vocab
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.examples import ShuffledExamples
from tf_bertprep.corpus.mixture import Mixture
from tf_bertprep.corpus.options import DECISIVE, Options
from tf_bertprep.corpus.sources.source import ExampleSource, Pass, RawGroup
from tf_bertprep.corpus.state import Count, Place, Positive, State, replace
from tf_bertprep.corpus.weights import Component, Weight
from tf_bertprep.vocab import Vocab

_FORMAT_VERSION = 3
_VERSION_KEY = "tf_bertprep_state"
_CHANGING = "changing"
_OF_SHARDS = " (only a token store with elastic=True can change that)"
# These options change no example, so a resumed dataset is always allowed to change them.
COSMETIC = frozenset({"layout", "seed", *Options.names("masking")} - {"segmented"})


class _Earlier(msgspec.Struct):
    """The settings that a state was saved with and that can differ on resume, parsed from the
    state's "made_with" entry.
    """

    corpus: list[tuple[str, float | str]]  # Each source's fingerprint and weight.
    vocab: str
    shard: tuple[Count, Positive]
    max_seq_length: Positive
    batch_size: Positive | None
    batches_a_step: Positive = 1
    names: list[int] | None = None  # A hash of each source's name, since version 3.


def identity(engine: Engine) -> dict[str, Json]:
    """Returns every setting that decides the batches, except the seed."""
    options = engine.options
    recorded = options.recorded(*DECISIVE) | {"shard": list(options.part)}
    del recorded["seed"]
    if not options.has_fixed_rate:
        recorded["mask_rate"] = _CHANGING
    if options.span_lengths:  # Hashed, so that a state stays small.
        recorded["span_lengths"] = f"weights {zlib.crc32(ascii(options.span_lengths).encode()):08x}"
    return recorded | {
        "corpus": [[each.source.fingerprint(), _stored(each.weight)] for each in engine.components],
        "vocab": engine.maker.vocab.encoded.digest,
        "batch_size": options.batch_size,
        "batches_a_step": engine.batches_a_step,
        "elastic": options.elastic,
    }


@presenting_errors()
def made_with(engine: Engine) -> dict[str, Json]:
    names = [zlib.crc32(ascii(presentable(each.name)).encode()) for each in engine.components]
    return identity(engine) | {"names": names}


def saved(made_with: Mapping[str, Json], seed: int, state: State) -> dict[str, Json]:
    place = msgspec.json.decode(msgspec.json.encode(state))
    return {_VERSION_KEY: _FORMAT_VERSION, "made_with": made_with, "seed": seed, "place": place}


def refusal(difference: str) -> ValueError:
    return ValueError(
        f"The state was saved with {difference}; make the dataset as it was then, or start afresh."
    )


@presenting_errors()
def resumed(engine: Engine, saved: Mapping[str, Json], takes_turns: bool) -> State:
    """Checks a saved state against the engine, and returns the state to go on from.

    `takes_turns` says how a loader's workers divide the engine's work.
    """
    if not isinstance(saved, Mapping) or _VERSION_KEY not in saved:
        raise ValueError(f"state={arguments.describe(saved)} is not from `state_dict`.")
    check_format("The state", version := saved[_VERSION_KEY], _FORMAT_VERSION)
    try:
        earlier = msgspec.convert(saved["made_with"], _Earlier)
        seed = msgspec.convert(saved["seed"], int)
        state = earlier_formats.state_of(engine, saved, version, takes_turns)
        if len(state.places) != len(earlier.corpus):
            raise ValueError("it has not one place for each source")
    except (KeyError, TypeError, ValueError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"The state is damaged ({fault}); load an earlier one.") from None
    _check_vocab(engine.maker.given_vocab, earlier.vocab, version)
    own, sources = made_with(engine), [each.source for each in engine.components]
    pairs = list(zip(sources, own["corpus"], earlier.corpus, strict=False))
    changed = [source for source, now, then in pairs if now[0] != then[0]]
    is_alike = len(sources) == len(earlier.corpus) and all(
        earlier_formats.may_have_other_files(source, version) for source in changed
    )
    matches = range(len(sources)) if is_alike else _matches(own, earlier)
    _check_options(engine.options, own, saved["made_with"], seed)
    if (is_alike and changed) or earlier_formats.must_begin_again(engine, version):
        state = earlier_formats.at_the_start_of_its_pass(state, engine.round_rows(state))
    elif is_alike and earlier.vocab != own["vocab"]:
        state = earlier_formats.with_corrected_ids(engine, state, earlier.max_seq_length)
    return _under_new_options(engine, state, earlier, matches)


def _stored(weight: Weight) -> float | str:
    return _CHANGING if callable(weight) else weight


def _check_vocab(vocab: Vocab, digest: str, version: int) -> None:
    if vocab.description.has_digest(digest):
        return
    option = stored_vocab.option_that_gives(digest, vocab)
    # Version 1 always defaulted to Google's rules.
    if not option and version == 1 and vocab.rules != "google":
        option = "rules='google'"
    raise refusal(
        f"another vocab, as Vocab.load gives with {option}" if option else "another vocab"
    )


def _matches(own: Mapping[str, Json], earlier: _Earlier) -> list[int | None]:
    """Returns each source's number in the state, or None for one that was added."""
    unmatched: dict[str, list[int]] = {}
    for number, (fingerprint, _) in enumerate(earlier.corpus):
        unmatched.setdefault(fingerprint, []).append(number)
    matches = [unmatched[each].pop(0) if unmatched.get(each) else None for each, _ in own["corpus"]]
    added = {name for name, match in zip(own["names"], matches, strict=True) if match is None}
    dropped = [number for numbers in unmatched.values() for number in numbers]
    if len(dropped) == len(earlier.corpus):
        raise refusal("another corpus")
    if added and any(not earlier.names or earlier.names[each] in added for each in dropped):
        raise refusal(
            "another corpus, in which a source had other text (to replace a source, load a state "
            "of this release, and give the new source another path)"
        )
    return matches


def _check_options(
    options: Options, own: Mapping[str, Json], made: Mapping[str, Json], seed: int
) -> None:
    if options.seed not in (None, seed):
        raise refusal(f"seed={seed}, not {options.seed}")
    made = {"segmented": False, "elastic": options.elastic, **made}
    free = COSMETIC | set(_Earlier.__struct_fields__) - (set() if options.elastic else {"shard"})
    for name in own.keys() - free:
        if made.get(name) != own[name]:
            hint = _OF_SHARDS if name == "shard" else ""
            raise refusal(f"{name}={made.get(name)!r}, not {own[name]!r}{hint}")


def _under_new_options(
    engine: Engine, state: State, earlier: _Earlier, matches: Sequence[int | None]
) -> State:
    """Adapts a state to the engine's weights, length, batch size and ranks. Each source continues
    from its saved position.
    """
    length, components = engine.options.max_seq_length, engine.components
    pairs = [(match, _stored(each.weight)) for match, each in zip(matches, components, strict=True)]
    has_new_mix = pairs != list(enumerate(weight for _, weight in earlier.corpus))
    has_new_length = earlier.max_seq_length != length
    ranks = earlier.shard[1] if state.is_elastic else 1
    step_rows = (earlier.batch_size or 1) * ranks * earlier.batches_a_step
    has_new_steps = step_rows != engine.step_rows(state)
    is_changed = has_new_mix or has_new_length or has_new_steps
    if (state.turns > 1 and is_changed) or (state.workers > 1 and len(matches) > len(state.places)):
        raise refusal(
            f"other sources, weights, length or batch size, by {state.workers} workers that have "
            "no place in common. A loader without workers can change those"
        )
    if has_new_mix or has_new_length:
        # First advances past the state's `skip` examples, with the old weights and row length.
        now = dict(zip(matches, components, strict=True))
        then = [
            now.get(number) or Component(_DroppedSource(place), "")
            for number, place in enumerate(state.places)
        ]
        for number, (_, weight) in enumerate(earlier.corpus):
            if not isinstance(weight, str):
                then[number] = then[number]._replace(weight=weight)
        maker = engine.maker.changed(max_seq_length=earlier.max_seq_length)
        mixture = Mixture(then, maker, state, step_rows)
        mixture.settle()
        state = mixture.state()
    places = [Place(length) if match is None else state.places[match] for match in matches]
    if has_new_mix:
        places = [place._replace(taken=0) for place in places]
    if has_new_length:
        # A new row length gives other examples, so each source restarts its current group.
        places = [place._replace(row=0, mark=0) for place in places]
    if has_new_steps:
        step = state.position // step_rows
        state = replace(state, done=step * engine.step_rows(state) - state.skip)
    # Only a version 1 state can lie inside a round (one batch for each rank), and then its `skip`
    # is negative, to step back over the earlier ranks' examples.
    return replace(state, places=tuple(places), skip=max(state.skip, -engine.ranks(state)[0]))


class _DroppedSource(ExampleSource[None]):
    """Stands in for a source that is gone, with a group that never ends."""

    def __init__(self, place: Place) -> None:
        self._place = place

    def unit_count(self, pass_: Pass) -> int:
        return self._place.unit + 1

    def groups(self, pass_: Pass, unit: int) -> Iterator[RawGroup[None]]:
        yield RawGroup(pass_, unit, self._place.group, None)

    def examples(self, *_: Any) -> ShuffledExamples:
        return ShuffledExamples(self._place.mark, np.broadcast_to(np.int64(0), 2**58))

    def fingerprint(self) -> str:
        return ""
