"""A vocabulary's tokens, special tokens and template, which every kind of model shares."""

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
    """The tokens in id order, with the special tokens' roles, the flags of added tokens, and the
    row template.
    """

    tokens: tuple[str, ...] = dataclasses.field(repr=False)
    special: SpecialTokens = _BERTS_TOKENS
    # The flags of added tokens, by id. A standard special token such as [CLS] is special already,
    # and needs an entry only if it has other flags.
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
        """Maps each token to its id. Lazy, since tokenizing does not need it and building it would
        take a fifth of the start-up time.
        """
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
        """Returns all added tokens by id, including the standard special tokens such as [CLS], as
        Hugging Face lists them.
        """
        flags = dict.fromkeys(self.special_ids.values(), SPECIAL) | dict(self.added)
        return {id_: AddedToken(self.tokens[id_], flags[id_]) for id_ in sorted(flags)}

    def stored(self) -> dict[str, Any]:
        """Returns the added tokens and the template as plain data, omitting BERT's defaults."""
        added = [[id_, *flags.names()] for id_, flags in sorted(self.added.items())]
        return self.template.stored() | ({"added": added} if added else {})

    def core_lines(self) -> Lines:
        """Returns the option lines of a serialized vocabulary that are common to all models."""
        lines: Lines = {"keep_special_tokens": int(self.special.keeps_all)}
        for role, token in self.special.by_role.items():
            lines[role.replace("token", "id")] = self.special_ids.get(token, -1)
        if kept := self.special.kept_by_name:
            lines["kept_ids"] = " ".join(str(self.special_ids[token]) for token in kept)
        lines |= {name: int(value) for name, value in self.template.stored().items()}
        # Option names must be unique, so each added token's line has the token's id in its name.
        return lines | {
            f"added {i}": " ".join(how.names()) for i, how in sorted(self.added.items())
        }
