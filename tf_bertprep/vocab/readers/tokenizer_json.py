"""Parses and validates a tokenizer.json."""

import dataclasses
from typing import Any, Literal

import msgspec

from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats, options, post_processor
from tf_bertprep.vocab.added_tokens import AddedToken
from tf_bertprep.vocab.models.pipeline import Pipeline, kind_of, steps_of
from tf_bertprep.vocab.models.wordpiece import Traits
from tf_bertprep.vocab.options import ROLES
from tf_bertprep.vocab.post_processor import PostProcessor, StatedTemplate
from tf_bertprep.vocab.tokens import by_id, check_count, ids_of

# By a step's type, the fields that have no default and that `models.steps` reads.
_REQUIRED_FIELDS = {
    "Metaspace": ("replacement",),
    "Prepend": ("prepend",),
    "Replace": ("pattern", "content"),
    "Strip": ("strip_left", "strip_right"),
}

# `msgspec.convert` validates a file against these schemas, and its errors give the JSON path.


class _Step(msgspec.Struct):
    type: str
    normalizers: "list[_Step]" = []
    pretokenizers: "list[_Step]" = []
    decoders: "list[_Step]" = []
    lowercase: bool = True
    strip_accents: bool | None = None
    handle_chinese_chars: bool = True
    clean_text: bool = True
    add_prefix_space: bool = True
    prepend_scheme: Literal["always", "first", "never"] = "always"
    content: str | None = None
    pattern: Any = None
    prepend: str | None = None
    replacement: str | None = None
    strip_left: bool | None = None
    strip_right: bool | None = None

    def __post_init__(self) -> None:
        if self.type == "Strip" and self.content is not None:
            return  # This is the "Strip" decoder, which lacks the fields of the "Strip" normalizer.
        for name in _REQUIRED_FIELDS.get(self.type, ()):
            if getattr(self, name) is None:
                raise ValueError(f"a {self.type!r} step needs the field `{name}`")
        if self.type == "Replace":
            msgspec.convert(self.pattern, dict[str, str])


class _Added(msgspec.Struct):
    content: str
    id: int | msgspec.UnsetType = msgspec.UNSET
    special: bool = False
    normalized: bool = False
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False


class _Padding(msgspec.Struct):
    pad_token: str


class _ModelSchema(msgspec.Struct):
    vocab: Any  # Validated by `_tokens_of`, since its layout depends on `type`.
    type: str = ""
    merges: list[Any] | None = None
    unk_token: str | None = None
    unk_id: int | None = None
    continuing_subword_prefix: str | None = "##"
    max_input_chars_per_word: Any = None


class _FileSchema(msgspec.Struct):
    model: _ModelSchema
    added_tokens: list[_Added] | None = None
    normalizer: _Step | None = None
    pre_tokenizer: _Step | None = None
    post_processor: PostProcessor | None = None
    decoder: _Step | None = None
    padding: _Padding | None = None
    role_to_token: dict[str, str] | None = None


@dataclasses.dataclass(frozen=True)
class WordPieceSettings:
    options: dict[str, Any]  # The options of `Vocab` that the file sets.
    traits: Traits
    unsupported_normalizer: str | None
    # Describes each unsupported setting of the file, in the form "its ...", for messages.
    unsupported: list[str]
    turns_off_cleaning: bool


@dataclasses.dataclass(frozen=True)
class TokenizerFile:
    path: str
    pipeline: Pipeline = dataclasses.field(repr=False)
    kind: str
    # The model's tokens in id order, without added tokens beyond them.
    tokens: list[str] = dataclasses.field(repr=False)
    added: dict[int, AddedToken]
    template: StatedTemplate | None
    # Maps a role, such as "cls_token", to its token, where the file shows it.
    role_tokens: dict[str, str]

    @classmethod
    def of(cls, pipeline: Pipeline, path: str) -> "TokenizerFile":
        if not isinstance(pipeline.get("model"), dict):
            raise ValueError(
                f"{path} has no model; pass a vocab.txt, a tokenizer.json or their folder."
            )
        with json_formats.expecting_layout(path):
            layout, kind = msgspec.convert(pipeline, _FileSchema), kind_of(pipeline)
            tokens = _tokens_of(layout.model.vocab, kind, path)
            if kind == "BPE" and layout.model.merges is None:
                raise TypeError("a 'BPE' model needs a list at `$.model.merges`")
            numbered = enumerate(pipeline.get("added_tokens") or [], len(layout.model.vocab))
            added = {each.get("id", i): AddedToken.of(each) for i, each in numbered}

            def token_of(id_: int) -> str:
                return added[id_].content if id_ in added else "".join(tokens[id_ : id_ + 1])

            template = layout.post_processor and post_processor.read(
                layout.post_processor, token_of
            )
            role_tokens = _role_tokens(layout, added)
            if layout.model.unk_id is not None:
                role_tokens["unk_token"] = token_of(layout.model.unk_id)
            if template:
                role_tokens |= {"cls_token": template.cls_token, "sep_token": template.sep_token}
            options.checked(role_tokens)
        return cls(path, pipeline, kind, tokens, added, template or None, role_tokens)

    def has_tokens(self, tokens: list[str]) -> bool:
        """Returns whether `tokens`, the lines of a vocab.txt, begin with this file's tokens."""
        own = self.pipeline["model"]["vocab"]
        return bool(own in (ids_of(tokens[: len(own)]), ids_of(tokens)))

    def wordpiece_settings(self) -> WordPieceSettings:
        if self.kind != "WordPiece":
            raise ValueError(f"{self.path} holds a {self.kind!r} model, and not WordPiece.")
        model = self.pipeline["model"]
        if (prefix := model.get("continuing_subword_prefix", "##")) != "##":
            raise ValueError(f"{self.path} marks suffixes with {prefix!r}; only '##' is read.")
        settings = _of_normalizer(steps_of(self.pipeline.get("normalizer"), "normalizers"))
        with json_formats.expecting_layout(self.path):
            limit = options.checked({"max_chars_per_word": model.get("max_input_chars_per_word")})
        unsupported = settings.unsupported + self._unsupported_stages()
        return dataclasses.replace(
            settings, options=settings.options | limit, unsupported=unsupported
        )

    def _unsupported_stages(self) -> list[str]:
        splitter, processor = (
            (self.pipeline.get(stage) or {}).get("type")
            for stage in ("pre_tokenizer", "post_processor")
        )
        found = [f"its pre_tokenizer, {splitter!r}"] * (splitter != "BertPreTokenizer")
        found += ["its piece_normalizer"] * bool(self.pipeline.get("piece_normalizer"))
        if processor and not self.template:
            found.append(f"its post_processor, a {processor!r} that is not BERT's or MPNet's")
        return found


def _tokens_of(vocab: Json, kind: str, path: str) -> list[str]:
    if kind != "Unigram":
        if not isinstance(vocab, dict):
            raise TypeError(f"a {kind!r} model needs an object at `$.model.vocab`")
        return by_id(vocab, path)
    try:
        check_count(len(vocab))
        with json_formats.collector_paused():
            return [token for token, _ in msgspec.convert(vocab, list[tuple[str, float]])]
    except (TypeError, msgspec.ValidationError) as error:
        raise TypeError(f"in `$.model.vocab` of a 'Unigram' model: {error}") from None


def _role_tokens(layout: _FileSchema, added: dict[int, AddedToken]) -> dict[str, str]:
    """Returns the special token for each role, such as "mask_token". If the file names none, a
    special token spelled like "<mask>" fills the role of that name.
    """
    special = {each.content for each in added.values() if each.flags.special}
    found = {
        role: f"<{role[:-6]}>"
        for role in ROLES
        if f"<{role[:-6]}>" in special and f"[{role[:-6].upper()}]" not in special
    }
    found |= {role: token for role, token in (layout.role_to_token or {}).items() if role in ROLES}
    if layout.padding:
        found["pad_token"] = layout.padding.pad_token
    return found | ({"unk_token": layout.model.unk_token} if layout.model.unk_token else {})


def _of_normalizer(steps: list[dict[str, Json]]) -> WordPieceSettings:
    kinds = [step["type"] for step in steps]
    lowers, strips, splits_cjk, cleans = "Lowercase" in kinds, False, False, False
    for step in (msgspec.convert(each, _Step) for each in steps):
        if step.type == "BertNormalizer":
            lowers |= step.lowercase
            strips |= step.lowercase if step.strip_accents is None else step.strip_accents
            splits_cjk, cleans = step.handle_chinese_chars, step.clean_text
    strips_marks = {"NFD", "StripAccents"} <= set(kinds)
    known = {"BertNormalizer", "Lowercase", *(("NFD", "StripAccents") if strips_marks else ())}
    unknown = next((kind for kind in kinds if kind not in known), None)
    unsupported = [f"its normalizer, {unknown!r}"] if unknown else []
    if strips_marks and kinds.index("StripAccents") < kinds.index("NFD"):
        unsupported.append("its StripAccents before NFD")
    return WordPieceSettings(
        {"lower_case": lowers, "strip_accents": strips or strips_marks, "split_cjk": splits_cjk},
        Traits(clean_text=cleans, strip_marks=strips_marks),
        unknown,
        unsupported,
        turns_off_cleaning="BertNormalizer" in kinds and not cleans,
    )
