"""Reads the saved states and the unfinished jobs of format versions 1 and 2."""

from collections.abc import Mapping
from typing import Any

import msgspec

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import parts
from tf_bertprep.corpus.cursor import OtherTextError
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.groups import batched
from tf_bertprep.corpus.mixture import Mixture
from tf_bertprep.corpus.sources.files import FileCorpus
from tf_bertprep.corpus.sources.shards import Shards
from tf_bertprep.corpus.sources.source import ExampleSource
from tf_bertprep.corpus.state import Place, State, replace


def order_was_corrected(source: ExampleSource[Any], version: int) -> bool:
    """Whether the source's units of work hold different text than in format `version`."""
    if (
        version <= 2
        and isinstance(source, FileCorpus)
        and source.options.shuffle
        and source.holds_records
    ):
        return True
    if version > 1:
        return False
    if isinstance(source, Shards):
        return any(shard.examples > source.group_rows for shard, _ in source.stretches)
    if not isinstance(source, FileCorpus):
        return False
    count, readers = source.options.part[1], source.readers_by_kind(source.options)
    texts = [file for file in source.described if file.format == "text"]
    is_large = sum(file.size for file in texts) > _core.CUT_WINDOW_BYTES
    return bool(
        source.found.follows_a_tools_list
        or (source.whole_at and texts and (count > 1 or is_large))
        or any(file.path.startswith("gs://") for file in texts)
        or not all(parts.are_even_in_turn([n for _, n in each.streams], count) for each in readers)
    )


def may_have_other_files(source: ExampleSource[Any], version: int) -> bool:
    """Whether format `version` might have selected different files from the same paths."""
    is_folder = isinstance(source, FileCorpus) and source.found.rules_changed
    return (is_folder and version <= 2) or order_was_corrected(source, version)


def with_corrected_ids(engine: Engine, state: State, length: int) -> State:
    """Upgrades a version 2 state of BPE or Unigram, some of whose examples have changed since.

    A group that no longer has its checksum begins again. Workers that alternated batches have no
    group in common, so they begin the pass again.
    """
    maker, places = engine.maker.changed(max_seq_length=length), list(state.places)
    if state.turns > 1:
        has_text = not all(each.source.is_random_access for each in engine.components)
        may_differ = has_text or maker.options.strategy == "blocks"
        return at_the_start_of_its_pass(state, engine.round_rows(state)) if may_differ else state
    try:
        Mixture(engine.components, maker, state, engine.step_rows(state)).has_more()
    except OtherTextError:
        warn(
            "The state's release made other examples of this text, so the group that it had "
            "begun comes once more, and nothing is lost."
        )
        places = [place._replace(row=0, mark=0) for place in places]
        return replace(state, places=tuple(places), done=state.position, skip=0)
    return state


def must_begin_again(engine: Engine, version: int) -> bool:
    """Whether a state of format `version` must restart its pass, since the order of the examples
    has changed.

    In version 1, each of n ranks also took every n-th example of each token store in a mixture.
    """
    sources = [each.source for each in engine.components]
    is_divided_mixture = len(sources) > 1 and engine.options.part[1] > 1
    return any(
        order_was_corrected(source, version)
        or (version == 1 and is_divided_mixture and source.is_random_access)
        for source in sources
    )


def state_of(engine: Engine, saved: Mapping[str, Json], version: int, takes_turns: bool) -> State:
    """Reads a state of any version. Before version 3, an elastic state's `skip` included the rank's
    index, which is subtracted here.
    """
    place = _place_of_version_1(engine, saved, takes_turns) if version == 1 else saved["place"]
    state = msgspec.convert(place, State)
    if version > 2:
        return state
    rank = saved["made_with"]["shard"][0] if state.is_elastic else 0
    return replace(state, skip=state.skip - rank, in_stripes=False)


def at_the_start_of_its_pass(state: State, round_rows: int) -> State:
    if not state.has_ended:
        warn(
            f"The state's release divided this corpus otherwise, so epoch {state.epoch}"
            " begins again. What it had given comes once more, and nothing is lost."
        )
    rounds, turn = divmod(state.position // round_rows, state.turns)
    places = tuple(Place(place.length) for place in state.places)
    done = rounds * state.turns * round_rows
    return replace(state, places=places, done=done, skip=turn * round_rows)


def _place_of_version_1(engine: Engine, saved: Mapping[str, Json], takes_turns: bool) -> Json:
    """Converts a version 1 position to version 2. In version 1, each of n parts (`shard=`) took
    every n-th example of a token store.
    """
    seed, epoch, end_epoch, done, *numbers = saved["position"]
    made, stored, skip = saved["made_with"], list(batched(numbers, 7)), saved["rows"]
    (rank, ranks), worker = made["shard"], (saved["worker"], saved["workers"])
    places = [Place(made["max_seq_length"], *place[:6]) for place in stored]
    are_stores = all(each.source.is_random_access for each in engine.components)
    is_elastic = engine.options.elastic or (ranks > 1 and are_stores)
    if is_elastic and ranks > 1:
        in_group = (rank - stored[0][6]) % ranks + places[0].row * ranks
        places[0] = places[0]._replace(row=0)
        done, skip = done * ranks + rank - in_group, in_group + skip * ranks
    return {
        **{"seed": seed, "epoch": epoch, "end_epoch": end_epoch, "places": places},
        **{"done": done, "skip": skip, "is_elastic": is_elastic},
        **({"turns": worker[1]} if takes_turns else {"share": worker}),
        **{name: saved[name] for name in ("iteration", "has_ended")},
    }
