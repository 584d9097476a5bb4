"""The part of a vocabulary that is the same for every kind of model."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any

from tf_bertprep._base import arguments
from tf_bertprep._base.cached import cached
from tf_bertprep.vocab.added_tokens import SPECIAL, AddedToken, Flags
from tf_bertprep.vocab.encoding import Lines
from tf_bertprep.vocab.options import SpecialTokens
from tf_bertprep.vocab.template import BERTS, Template
from tf_bertprep.vocab.tokens import ids_of

_BERTS_TOKENS = SpecialTokens()


@dataclasses.dataclass(frozen=True)
class TokenTable:
    """The tokens in the order of their ids, and what each is for."""

    tokens: tuple[str, ...] = dataclasses.field(repr=False)
    special: SpecialTokens = _BERTS_TOKENS
    # By id. A token that has a role is special, and needs an entry only for further flags.
    added: Mapping[int, Flags] = dataclasses.field(default_factory=dict)
    template: Template = BERTS

    def __post_init__(self) -> None:
        if unknown := [each for each in self.special.kept_by_name if each not in self.special_ids]:
            raise ValueError(
                f"keep_special_tokens has {unknown[0]!r}, which is no special token here; choose "
                f"among {arguments.describe(list(self.special_ids))}."
            )

    def with_special(self, **options: Any) -> "TokenTable":
        return dataclasses.replace(self, special=dataclasses.replace(self.special, **options))

    @cached
    def ids(self) -> dict[str, int]:
        """Made on demand: tokenizing needs none of it, and it is a fifth of the start-up."""
        return ids_of(self.tokens)

    @cached
    def special_ids(self) -> dict[str, int]:
        has_role = map(set(self.special.by_role.values()).__contains__, self.tokens)
        with_role = itertools.compress(itertools.count(), has_role)
        others = (id_ for id_, flags in self.added.items() if flags.special)
        return {self.tokens[id_]: id_ for id_ in itertools.chain(with_role, others)}

    def id_of_role(self, role: str) -> int | None:
        return self.special_ids.get(getattr(self.special, role))

    def all_added(self) -> dict[int, AddedToken]:
        """The added tokens as Hugging Face's files list them, with those that have a role."""
        flags = dict.fromkeys(self.special_ids.values(), SPECIAL) | dict(self.added)
        return {id_: AddedToken(self.tokens[id_], flags[id_]) for id_ in sorted(flags)}

    def stored(self) -> dict[str, Any]:
        """The added tokens and the template as plain data, where they are not BERT's."""
        added = [[id_, *flags.names()] for id_, flags in sorted(self.added.items())]
        return self.template.stored() | ({"added": added} if added else {})

    def core_lines(self) -> Lines:
        """The options of a serialized vocabulary that every model has."""
        lines: Lines = {"keep_special_tokens": int(self.special.keeps_all)}
        for role, token in self.special.by_role.items():
            lines[role.replace("token", "id")] = self.special_ids.get(token, -1)
        if kept := self.special.kept_by_name:
            lines["kept_ids"] = " ".join(str(self.special_ids[token]) for token in kept)
        lines |= {name: int(value) for name, value in self.template.stored().items()}
        # Each added token has a line of its own, so its id is part of the name.
        return lines | {
            f"added {i}": " ".join(how.names()) for i, how in sorted(self.added.items())
        }
