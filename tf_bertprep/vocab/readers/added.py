"""Collects a checkpoint's special and added tokens from its files, exactly as transformers does."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Json
from tf_bertprep.vocab.added_tokens import ORDINARY, SPECIAL, AddedToken, Flags
from tf_bertprep.vocab.json_formats import CONFIG_FILE, TOKENIZER_FILE
from tf_bertprep.vocab.readers.classes import TokenizerClass
from tf_bertprep.vocab.readers.config_json import Config
from tf_bertprep.vocab.readers.files import Files
from tf_bertprep.vocab.tokens import ids_of, in_id_order

SPECIAL_TOKENS_FILE = "special_tokens_map.json"
_ADDED_TOKENS_FILE = "added_tokens.json"
# The order in which transformers assigns ids to special tokens that the vocabulary lacks.
_ORDER = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]

# A callback that warns or raises. It takes a description of a setting that is not supported.
Report = Callable[[str], None]


class Stated(NamedTuple):
    named: dict[str, AddedToken]  # Special tokens by their config key, such as "mask_token".
    listed: list[AddedToken]  # Additional special tokens, which have no key of their own.
    added: list[tuple[int, AddedToken]]  # Added tokens, with the ids that the files give them.


def stated(
    files: Files,
    defaults: Mapping[str, Json],
    tokenizer_class: TokenizerClass | None,
    own: Mapping[int, AddedToken],
    control: Sequence[str] = (),
) -> Stated:
    """Collects the special and added tokens that a checkpoint's files declare.

    Args:
        defaults: The special tokens to use, by key, where no file names one.
        own: The added tokens of tokenizer.json.
        control: The special tokens of a SentencePiece model.
    """
    config = files.config
    named, listed = {**defaults, **config.named}, config.listed
    # `added_tokens_decoder`, if present, supersedes the two older token files.
    if config.added is None:
        older = Config.of(files.json(SPECIAL_TOKENS_FILE), files.path(SPECIAL_TOKENS_FILE))
        named, listed = named | older.named, listed + older.listed
    if tokenizer_class and tokenizer_class.mask_takes_space:
        mask = named.get("mask_token")
        named["mask_token"] = {"content": mask, "lstrip": True} if isinstance(mask, str) else mask
    if tokenizer_class and not listed:
        further = control or tokenizer_class.further_special_tokens
        listed = [AddedToken(token, SPECIAL) for token in further]
    keys = sorted(named, key=lambda key: [*_ORDER, key].index(key))
    entries = {key: AddedToken.of(named[key], special=True) for key in keys if named[key]}

    if (added := config.added) is None:
        special = {each.content for each in [*entries.values(), *config.listed]}
        added = dict(_of_added_tokens_file(files, special)) | dict(own)
    elif tokenizer_class:
        known = {each.content for each in [*added.values(), *entries.values(), *listed]}
        if lost := [each.content for each in own.values() if each.content not in known]:
            warn(
                f"{files.name}: {TOKENIZER_FILE} adds {lost[0]!r}, but {CONFIG_FILE} does not, so "
                "transformers leaves it out. The same is done here."
            )
    return Stated(
        entries, listed, [*(() if tokenizer_class else own.items()), *sorted(added.items())]
    )


def _of_added_tokens_file(files: Files, special: set[str]) -> Iterator[tuple[int, AddedToken]]:
    ids = files.json(_ADDED_TOKENS_FILE)
    in_id_order(ids.items(), files.path(_ADDED_TOKENS_FILE))  # Called only to validate the ids.
    for token, id_ in ids.items():
        yield id_, AddedToken(token, SPECIAL if token in special else ORDINARY)


def numbered(
    name: str, pieces: list[str], added: list[tuple[int, AddedToken]], special: Iterable[AddedToken]
) -> tuple[list[str], dict[int, Flags]]:
    """Returns the full list of tokens, and the flags of the added tokens by id.

    As in transformers, new tokens get the ids after `pieces` in order, whatever the files say.
    """
    wanted = {each.content: each.flags for _, each in added}
    for content, flags in special:
        wanted[content] = wanted.get(content, flags)._replace(special=True)
    wanted.pop("", None)
    ids = {token: id_ for id_, token in enumerate(pieces) if token in wanted}
    new = [token for token in wanted if token not in ids]
    ids |= {token: id_ for id_, token in enumerate(new, len(pieces))}
    for id_, (content, _) in added:
        if id_ >= len(pieces) and ids.get(content, id_) != id_:
            warn(
                f"{name} gives {content!r} the id {id_}, but transformers numbers added tokens in "
                f"order, and gives it {ids[content]}. The same is done here."
            )
            break
    return pieces + new, {ids[token]: flags for token, flags in wanted.items()}


def misnumbered(pieces: list[str], tokens: list[str]) -> str | None:
    """Describes the added token whose id transformers would get wrong, or returns None.

    transformers starts new ids at the number of distinct pieces, so it reuses an id if pieces are
    repeated or missing.
    """
    if len(tokens) > len(pieces) and (len(ids := ids_of(pieces)) < len(pieces) or "" in ids):
        return f"the added token {tokens[len(pieces)]!r} beside repeated or missing tokens"
    return None


def replace_unsupported(tokens: list[str], flags: dict[int, Flags], report: Report) -> None:
    """Reports each added token that is too long or has a line break, which WordPiece cannot hold,
    and replaces it in `tokens` with a placeholder.
    """
    for id_ in list(flags):
        is_long = len(tokens[id_].encode(errors="replace")) > _core.MAX_ADDED_TOKEN_BYTES
        if is_long or {"\n", "\r"} & set(tokens[id_]):
            token = arguments.describe(tokens[id_])
            report(f"the added token {token}, which has a line break or is too long")
            tokens[id_] = f"[unused{id_}]"
            del flags[id_]
