"""Reads the saved states and the unfinished jobs of format version 1."""

from collections.abc import Mapping
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import parts
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.groups import batched
from tf_bertprep.corpus.parts import WHOLE
from tf_bertprep.corpus.sources.files import FileCorpus
from tf_bertprep.corpus.sources.shards import Shards
from tf_bertprep.corpus.sources.source import Source
from tf_bertprep.corpus.state import Place, State


def order_was_corrected(source: Source[Any]) -> bool:
    """Whether the source's units hold other text than they did in version 1."""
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


def state_of(engine: Engine, saved: Mapping[str, Json], takes_turns: bool) -> State:
    """In version 1, the parts of a store took turns in its examples."""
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
    is_corrected = any(order_was_corrected(source) for source, _ in engine.sources)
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
