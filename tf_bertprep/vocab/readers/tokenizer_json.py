"""Hugging Face's tokenizer.json."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence

from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats
from tf_bertprep.vocab.added_tokens import Traits
from tf_bertprep.vocab.json_formats import Entry, Settings
from tf_bertprep.vocab.options import SPECIAL_TOKENS, Options
from tf_bertprep.vocab.tokens import ids_of

Piece = tuple[str, int]  # Of a template: a token, "$A" or "$B", and its segment id.

ROBERTAS_TEMPLATE = {"double_separator": True, "number_segments": False, "trim_offsets": True}


@dataclasses.dataclass
class TokenizerFile:
    path: str
    ids: Mapping[str, int]  # Of the WordPiece model.
    added: dict[int, Entry]
    settings: Settings = dataclasses.field(default_factory=dict)
    special_tokens: Settings = dataclasses.field(default_factory=dict)
    cleaning: dict[str, bool] = dataclasses.field(default_factory=dict)  # These two are traits.
    template: dict[str, bool] = dataclasses.field(default_factory=dict)
    foreign_normalizer: str | None = None
    turns_off_cleaning: bool = False
    # What else it asks for that is not done here, each as "its ...".
    foreign: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, description: dict[str, Json], path: str) -> "TokenizerFile":
        with json_formats.expecting_layout(path):
            model = _wordpiece_model(description, path)
            added = enumerate(description.get("added_tokens") or [], len(model["vocab"].keys()))
            file = cls(path, model["vocab"], {t.get("id", i): Entry.of(t) for i, t in added})
            file._read_normalizer(description.get("normalizer"))
            file.settings["unk_token"] = model.get("unk_token", "[UNK]")
            if (limit := model.get("max_input_chars_per_word")) is not None:
                file.settings["max_chars_per_word"] = limit
            if (
                splitter := (description.get("pre_tokenizer") or {}).get("type")
            ) != "BertPreTokenizer":
                file.foreign.append(f"its pre_tokenizer, {splitter!r}")
            if description.get("piece_normalizer"):
                file.foreign.append("its piece_normalizer")
            file._read_special_tokens(description)
            Options.resolve([], **file.settings | file.special_tokens)
        return file

    @classmethod
    def of_other(cls, description: dict[str, Json], path: str) -> "TokenizerFile":
        """Takes only the tokens and the template of a model that is not WordPiece."""
        with json_formats.expecting_layout(path):
            model = description["model"]
            is_listed = isinstance(model["vocab"], list)
            ids = (
                {each[0]: i for i, each in enumerate(model["vocab"])}
                if is_listed
                else model["vocab"]
            )
            file = cls(
                path, ids, {t["id"]: Entry.of(t) for t in description.get("added_tokens") or []}
            )
            unknown = (
                model["vocab"][model["unk_id"]][0] if model.get("unk_id") is not None else None
            )
            file.special_tokens["unk_token"] = unknown or model.get("unk_token") or "<unk>"
            file._read_special_tokens(description)
        return file

    def _read_normalizer(self, normalizer: dict[str, Json] | None) -> None:
        settings = self.settings
        settings |= {"lower_case": False, "strip_accents": False, "split_cjk": False}
        self.cleaning["clean_text"] = False
        steps = [] if normalizer is None else normalizer.get("normalizers", [normalizer])
        kinds = [step["type"] for step in steps]
        for kind, step in zip(kinds, steps, strict=True):
            if kind == "BertNormalizer":
                lowers, strips = step.get("lowercase", True), step.get("strip_accents")
                settings["lower_case"] = lowers or settings["lower_case"]
                strips = lowers if strips is None else strips
                settings["strip_accents"] = strips or settings["strip_accents"]
                settings["split_cjk"] = step.get("handle_chinese_chars", True)
                self.cleaning["clean_text"] = bool(step.get("clean_text", True))
            elif kind == "Lowercase":
                settings["lower_case"] = True
            elif kind in ("NFD", "StripAccents") and {"NFD", "StripAccents"} <= set(kinds):
                settings["strip_accents"] = self.cleaning["strip_marks"] = True
            else:
                self.foreign_normalizer = kind
        self.turns_off_cleaning = "BertNormalizer" in kinds and not self.cleaning["clean_text"]
        if "strip_marks" in self.cleaning and kinds.index("StripAccents") < kinds.index("NFD"):
            self.foreign.append("its StripAccents before NFD")

    def _read_special_tokens(self, description: dict[str, Json]) -> None:
        """Where the file does not name the token for masks or padding, its spelling tells."""
        names = self.special_tokens
        special = {each.content for each in self.added.values() if each.flags.special}
        for role in ("pad", "mask", "cls", "sep"):
            if f"<{role}>" in special and f"[{role.upper()}]" not in special:
                names[f"{role}_token"] = f"<{role}>"
        roles = (description.get("role_to_token") or {}).items()
        names |= {role: token for role, token in roles if role in SPECIAL_TOKENS}
        if padding := description.get("padding"):
            names["pad_token"] = padding["pad_token"]

        processor = description.get("post_processor") or {}
        if (kind := processor.get("type")) in ("BertProcessing", "RobertaProcessing"):
            names |= {"cls_token": processor["cls"][0], "sep_token": processor["sep"][0]}
            if kind == "RobertaProcessing":
                self.template = ROBERTAS_TEMPLATE | {
                    "trim_offsets": processor.get("trim_offsets", True)
                }
        elif kind and not (kind == "TemplateProcessing" and self._read_template(processor)):
            self.foreign.append(f"its post_processor, a {kind!r} that is not BERT's or MPNet's")

    def _read_template(self, processor: dict[str, Json]) -> bool:
        single, pair = (list(map(self._piece, processor[name])) for name in ("single", "pair"))
        ends = single[0][0], single[-1][0]
        for double_separator, number_segments in itertools.product((False, True), repeat=2):
            expected = _pair(*ends, double_separator, number_segments)
            if (single, pair) == (expected[:3], expected):
                self.template = {
                    "double_separator": double_separator,
                    "number_segments": number_segments,
                }
                self.special_tokens |= {"cls_token": ends[0], "sep_token": ends[1]}
                return True
        return False

    def _piece(self, piece: dict[str, Json]) -> Piece:
        if "ids" in piece:  # Version 2.0 of the file gives ids, and no names.
            names = itertools.chain(
                ((t.content, i) for i, t in self.added.items()), self.ids.items()
            )
            return next((name for name, id_ in names if [id_] == piece["ids"]), ""), piece[
                "type_id"
            ]
        inner = piece.get("SpecialToken") or piece.get("Sequence") or piece
        return inner[
            "id"
        ] if "SpecialToken" in piece else f"${inner.get('id') or inner['seq']}", inner["type_id"]


def kind_of(description: dict[str, Json]) -> str:
    """Early files do not state their model's type."""
    model = description.get("model")
    if not isinstance(model, dict):
        return "WordPiece"
    guess = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    return str(model.get("type", guess))


def _wordpiece_model(description: dict[str, Json], path: str) -> dict[str, Json]:
    model = description.get("model")
    if not isinstance(model, dict):
        raise ValueError(
            f"{path} has no model; pass a vocab.txt, a tokenizer.json or their folder."
        )
    if (kind := kind_of(description)) != "WordPiece":
        raise ValueError(f"{path} holds a {kind!r} model; only WordPiece, as in BERT, is read.")
    if (prefix := model.get("continuing_subword_prefix", "##")) != "##":
        raise ValueError(f"{path} marks suffixes with {prefix!r}; only '##' is read.")
    return model


def _pair(cls: str, sep: str, double_separator: bool, number_segments: bool) -> list[Piece]:
    second = int(number_segments)
    return [
        (cls, 0),
        ("$A", 0),
        *[(sep, 0)] * (1 + double_separator),
        ("$B", second),
        (sep, second),
    ]


def describe(
    tokens: Sequence[str], options: Options, traits: Traits, added: Mapping[int, Entry]
) -> dict[str, Json]:
    ids = ids_of(tokens)
    model = {
        "type": "WordPiece",
        "unk_token": options.unk_token,
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": options.max_chars_per_word,
        "vocab": ids_of(tokens[: traits.wordpiece_size]),
    }
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": id_, **entry.stated()} for id_, entry in added.items()],
        "normalizer": _normalizer(options, traits),
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": _post_processor(options, traits, ids),
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": model,
    }


def _normalizer(options: Options, traits: Traits) -> dict[str, Json]:
    strips_marks = options.strip_accents and traits.strip_marks
    berts = {
        "type": "BertNormalizer",
        "clean_text": traits.clean_text,
        "handle_chinese_chars": options.split_cjk,
        "strip_accents": options.strip_accents and not strips_marks,
        "lowercase": options.lower_case,
    }
    steps = [berts, {"type": "NFD"}, {"type": "StripAccents"}]
    return {"type": "Sequence", "normalizers": steps} if strips_marks else berts


def _post_processor(options: Options, traits: Traits, ids: Mapping[str, int]) -> Json:
    cls, sep = options.cls_token, options.sep_token
    if cls not in ids or sep not in ids:
        return None
    if traits.trim_offsets:
        ends = {"cls": [cls, ids[cls]], "sep": [sep, ids[sep]]}
        return {
            "type": "RobertaProcessing",
            **ends,
            "trim_offsets": True,
            "add_prefix_space": False,
        }
    special = {name: {"id": name, "ids": [ids[name]], "tokens": [name]} for name in (cls, sep)}
    pair = [
        {"SpecialToken": {"id": name, "type_id": segment}}
        if name in special
        else {"Sequence": {"id": name[1:], "type_id": segment}}
        for name, segment in _pair(cls, sep, traits.double_separator, traits.number_segments)
    ]
    return {
        "type": "TemplateProcessing",
        "single": pair[:3],
        "pair": pair,
        "special_tokens": special,
    }
