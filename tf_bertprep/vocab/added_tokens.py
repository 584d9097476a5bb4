"""What a vocabulary has beyond its tokens and options. Most of it comes from a checkpoint."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from tf_bertprep.vocab.models.library import OtherTokenizer


class Flags(NamedTuple):
    """Of an added token, as Hugging Face's `AddedToken` has them."""

    special: bool = False
    normalized: bool = False
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False

    def names(self) -> list[str]:
        return [name for name, is_set in self._asdict().items() if is_set]


SPECIAL, ORDINARY = Flags(special=True), Flags(normalized=True)


@dataclasses.dataclass(frozen=True)
class Traits:
    """`VocabOptions` in the core describes each. The defaults are BERT's."""

    added: Mapping[int, Flags] = dataclasses.field(default_factory=dict)
    wordpiece_size: int | None = None
    clean_text: bool = True
    strip_marks: bool = False
    double_separator: bool = False
    number_segments: bool = True
    trim_offsets: bool = False
    ids_only: bool = False
    other: OtherTokenizer | None = None  # What makes those ids, if it is known.
    # These two take the options of TF Text's tokenizers to the portable graph.
    split_words: bool = True
    max_bytes_per_word: int | None = None

    def stored(self) -> dict[str, Any]:
        """Those that are set, as plain data. So what uses none is stored as it always was."""
        found = {k: v for k, v in vars(self).items() if v != getattr(BERTS, k)}
        added = [[id_, *flags.names()] for id_, flags in sorted(self.added.items())]
        if self.other:
            found["other"] = self.other.description
        return found | ({"added": added} if added else {})

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Traits":
        added = {
            id_: Flags(**dict.fromkeys(names, True)) for id_, *names in stored.get("added", ())
        }
        other = OtherTokenizer(stored["other"]) if "other" in stored else None
        return cls(**{**stored, "added": added, "other": other})

    def for_core(self) -> dict[str, int | str]:
        """Each added token has a line of its own, so its id is part of the name."""
        stored = self.stored()
        added, _ = stored.pop("added", ()), stored.pop("other", None)
        lines: dict[str, Any] = {name: int(value) for name, value in stored.items()}
        if self.other:
            lines["tokenizer_digest"] = self.other.digest
        return lines | {f"added {id_}": " ".join(names) for id_, *names in added}


BERTS = Traits()
