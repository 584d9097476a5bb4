"""Makes one vocabulary of a checkpoint's files. docs/formats.md gives the order among them."""

import functools
import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats
from tf_bertprep.vocab import spec as model_spec
from tf_bertprep.vocab.added_tokens import ORDINARY, SPECIAL, Flags, Traits
from tf_bertprep.vocab.json_formats import Entry, Settings
from tf_bertprep.vocab.models.library import OtherTokenizer
from tf_bertprep.vocab.options import SPECIAL_TOKENS, Options, Rules
from tf_bertprep.vocab.readers import config_json, tokenizer_json
from tf_bertprep.vocab.readers.config_json import Config, Recipe
from tf_bertprep.vocab.readers.tokenizer_json import ROBERTAS_TEMPLATE, TokenizerFile
from tf_bertprep.vocab.spec import UNSTATED, ModelSpec
from tf_bertprep.vocab.tokens import ids_of, in_id_order

VOCAB_FILE = "vocab.txt"
CONFIG_FILE = "tokenizer_config.json"
TOKENIZER_FILE = "tokenizer.json"
MODEL_FILE = "config.json"
SENTENCE_BERT_FILE = "sentence_bert_config.json"
_SPECIAL_TOKENS_FILE = "special_tokens_map.json"
_ADDED_TOKENS_FILE = "added_tokens.json"

_BERTS_TOKENS = {name: getattr(Options, name) for name in SPECIAL_TOKENS}
_MPNETS_TOKENS = {"bos_token": "<s>", "eos_token": "</s>", "cls_token": "<s>", "sep_token": "</s>"}
_MPNETS_TOKENS |= {"pad_token": "<pad>", "mask_token": "<mask>"}
# The order in which transformers numbers those that the vocabulary lacks.
_ORDER = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]

# Gives the path of one of a model's files, or None if the model has no such file.
Finder = Callable[[str], str | None]


class Loaded(NamedTuple):
    tokens: list[str]
    settings: Settings
    traits: Traits
    model: ModelSpec = UNSTATED


class Checkpoint:
    """One that `is_transformers` gets what transformers gives it, unless this package saved it."""

    def __init__(self, name: str, find: Finder, rules: Rules | None, is_transformers: bool) -> None:
        self._name, self._find = name, functools.cache(find)
        self._config = Config.read(path) if (path := find(CONFIG_FILE)) else Config()
        self._follows_transformers = is_transformers and not self._config.is_ours
        self._rules = rules or ("huggingface" if self._follows_transformers else self._config.rules)
        self.is_googles = self._rules == "google"
        for key in self._config.unlike_berts:
            if self._follows_transformers and rules is None and key in config_json.SIDES:
                raise ValueError(
                    f"{path} puts {key} on the left, and rows are cut and padded on the right; "
                    "to accept that, pass rules='huggingface'."
                )
            warn(f"{path}: {key} is not used; text is split and padded as in BERT.")

    def with_tokens(self, tokens: list[str]) -> Loaded:
        """The tokens are those of vocab.txt, so a tokenizer.json has only the second word."""
        file = None
        if path := self._find(TOKENIZER_FILE):
            description = json_formats.read_object(path)
            try:
                file = TokenizerFile.of(description, path)
            except ValueError as error:
                self._report(f"{TOKENIZER_FILE}, since {str(error).rstrip('.')}")
        if file and file.ids != ids_of(tokens[: len(file.ids)]) and file.ids != ids_of(tokens):
            self._report(f"{TOKENIZER_FILE}, which has other tokens than {VOCAB_FILE}")
            file = None
        return self._load(tokens, file, is_file_first=False)

    def with_file(self, file: TokenizerFile) -> Loaded:
        return self._load(in_id_order(file.ids.items(), file.path), file, is_file_first=True)

    def with_description(self, path: str) -> Loaded:
        """Takes a tokenizer.json of any kind."""
        description = json_formats.read_object(path)
        if (kind := tokenizer_json.kind_of(description)) == "WordPiece":
            return self.with_file(TokenizerFile.of(description, path))
        file, config = TokenizerFile.of_other(description, path), self._config
        if self.is_googles or not file.template:
            reason = (
                "rules='google' are for WordPiece"
                if self.is_googles
                else "an encoder needs a template like BERT's or RoBERTa's"
            )
            raise ValueError(f"{path} holds a {kind!r} model, and {reason}.")
        ids = {**file.ids, **{entry.content: id_ for id_, entry in file.added.items()}}
        if lost := [
            each.content for each in (config.added or {}).values() if each.content not in ids
        ]:
            raise ValueError(f"{path} lacks {lost[0]!r}, which {CONFIG_FILE} adds; save it again.")
        splitter = description.get("pre_tokenizer") or {}
        if splitter.get("type") == "ByteLevel" and "add_prefix_space" in config.values:
            splitter["add_prefix_space"] = config.values["add_prefix_space"]
        settings = file.special_tokens | config.special_tokens()
        settings |= {"lower_case": False, "rules": "huggingface"}
        settings["keep_special_tokens"] = config.kept_under_huggingfaces_rules()
        traits = Traits(
            {id_: SPECIAL for id_, entry in file.added.items() if entry.flags.special},
            ids_only=True,
            other=OtherTokenizer(json.dumps(description)),
            double_separator=file.template["double_separator"],
            number_segments=file.template["number_segments"],
        )
        loaded = Loaded(in_id_order(ids.items(), path), settings, traits, config.model)
        return self._as_its_model_takes_it(loaded, "file") if self._follows_transformers else loaded

    def _report(self, what: str) -> None:
        """Of something that cannot be honoured. Google's rules do not claim to."""
        if not self.is_googles:
            raise ValueError(
                f"{self._name}: transformers' ids cannot be given, because of {what}; to split "
                "text as BERT does, pass rules='google'."
            )
        warn(f"{self._name}: text is split as in BERT, which leaves unused {what}.")

    def _load(self, tokens: list[str], file: TokenizerFile | None, is_file_first: bool) -> Loaded:
        recipe = self._recipe()
        traits: dict[str, Any] = ROBERTAS_TEMPLATE.copy() if recipe == "mpnet" else {}
        traits |= file.template if file and recipe == "file" else {}
        if self.is_googles:
            settings = self._googles_settings(file, is_file_first)
            traits.pop("trim_offsets", None)
        else:
            settings = self._huggingfaces_settings(file, recipe)
            traits |= file.cleaning if file and recipe == "file" else {}

        named, listed = self._special_tokens(file, recipe)
        names = {k: v.content for k, v in named.items() if k in SPECIAL_TOKENS}
        settings = names | settings | {"rules": self._rules}
        five = {settings.get(name, default) for name, default in _BERTS_TOKENS.items()}
        # Under Google's rules, a missing one of the five stays missing.
        wanted = [v for v in named.values() if not self.is_googles or v.content not in five]
        size = len(tokens)
        tokens, added = self._numbered(
            tokens, self._added(file, recipe, named, listed), wanted + listed
        )
        added = {
            id_: flags
            for id_, flags in added.items()
            if tokens[id_] not in five or not (self.is_googles or flags == SPECIAL)
        }
        traits |= {"wordpiece_size": size} if added and size < len(tokens) else {}
        loaded = Loaded(tokens, settings, Traits(added, **traits), self._config.model)
        return self._as_its_model_takes_it(loaded, recipe) if self._follows_transformers else loaded

    def _as_its_model_takes_it(self, loaded: Loaded, recipe: Recipe) -> Loaded:
        model, sentence_bert = self._read(MODEL_FILE), self._read(SENTENCE_BERT_FILE)
        with json_formats.expecting_layout(self._name):
            spec = model_spec.of_checkpoint(
                self._config.values, model, sentence_bert, has_berts_class=recipe == "bert"
            )
        settings = loaded.settings
        if sentence_bert.get("do_lower_case"):
            own = Options.resolve(loaded.tokens, **settings)
            settings = settings | {"lower_case": True, "strip_accents": own.strip_accents}
        return loaded._replace(settings=settings, model=spec)

    def _read(self, name: str) -> dict[str, Json]:
        return json_formats.read_object(path) if (path := self._find(name)) else {}

    def _recipe(self) -> Recipe:
        key, name = "tokenizer_class", self._config.values.get("tokenizer_class")
        if name is None:
            model = self._read(MODEL_FILE)
            key = key if model.get(key) else "model_type"
            name = model.get(key)
        if name is not None and not config_json.recipe_of(name):
            self._report(f"its {key}, {arguments.describe(name)}")
        return config_json.recipe_of(name) or "file"

    def _googles_settings(self, file: TokenizerFile | None, is_file_first: bool) -> Settings:
        settings = self._config.settings
        if file is None:
            return settings
        if file.foreign_normalizer and is_file_first:
            raise ValueError(
                f"{file.path} uses the normalizer {file.foreign_normalizer!r}, which BERT does "
                "not; load its vocab.txt to use BERT's normalization."
            )
        for what in [*_foreign(file), *["its clean_text of false"] * file.turns_off_cleaning]:
            self._report(what)
        if is_file_first:
            return settings | file.settings
        # Hugging Face writes 100 for every BERT, where Google's limit is 200.
        gaps = {
            k: v for k, v in file.settings.items() if k not in ("max_chars_per_word", "unk_token")
        }
        return settings if "lower_case" in settings else gaps | settings

    def _huggingfaces_settings(self, file: TokenizerFile | None, recipe: Recipe) -> Settings:
        config = self._config
        settings = {k: v for k, v in config.settings.items() if k not in config_json.OUR_OPTIONS}
        settings["keep_special_tokens"] = config.kept_under_huggingfaces_rules()
        if recipe == "file":
            for what in _foreign(file) if file else ():
                self._report(what)
            return settings | (file.settings if file else {})

        settings.setdefault(
            "lower_case", not str(config.values.get("tokenizer_class")).startswith("DPR")
        )
        if file:
            used = vars(Options.resolve([], **settings, rules="huggingface"))
            used |= {"clean_text": True, "strip_marks": False}
            stated = file.settings | file.cleaning
            exempt = ("unk_token", *(config_json.OUR_OPTIONS if config.is_ours else ()))
            unused = [
                f"its {k} of {v}" for k, v in stated.items() if used[k] != v and k not in exempt
            ]
            if unused := unused + _foreign(file):
                warn(
                    f"{file.path}: transformers builds this tokenizer from {CONFIG_FILE}, and so "
                    f"leaves unused {unused[0]}. The same is done here."
                )
        return settings

    def _special_tokens(
        self, file: TokenizerFile | None, recipe: Recipe
    ) -> tuple[dict[str, Entry], list[Entry]]:
        """Returns those that have a role, by its key, and the others."""
        config, older = self._config, Config()
        if config.added is None and (path := self._find(_SPECIAL_TOKENS_FILE)):
            older = Config.read(path)
        named: dict[str, Json] = {}
        if file and (self.is_googles or recipe == "file"):
            named |= file.special_tokens | {"unk_token": file.settings["unk_token"]}
        named |= _BERTS_TOKENS if recipe != "file" and not self.is_googles else {}
        named |= _MPNETS_TOKENS if recipe == "mpnet" else {}
        named |= older.named | config.named if config.is_ours else config.named | older.named
        if recipe == "mpnet" and isinstance(mask := named["mask_token"], str):
            named["mask_token"] = {"content": mask, "lstrip": True}
        keys = sorted(named, key=lambda key: [*_ORDER, key].index(key))
        entries = {key: Entry.of(named[key], special=True) for key in keys if named[key]}
        return entries, config.listed + older.listed

    def _added(
        self,
        file: TokenizerFile | None,
        recipe: Recipe,
        named: dict[str, Entry],
        listed: list[Entry],
    ) -> Iterator[tuple[int, Entry]]:
        own = file.added if file else {}
        if (added := self._config.added) is None:
            special = {each.content for each in [*named.values(), *self._config.listed]}
            path = self._find(_ADDED_TOKENS_FILE)
            ids = _read_added_tokens(path) if path else {}
            added = {
                i: Entry(t, SPECIAL if t in special else ORDINARY) for t, i in ids.items()
            } | own
        elif recipe != "file":
            known = {each.content for each in [*added.values(), *named.values(), *listed]}
            if lost := [each.content for each in own.values() if each.content not in known]:
                warn(
                    f"{self._name}: {TOKENIZER_FILE} adds {lost[0]!r}, but {CONFIG_FILE} does not, "
                    "so transformers leaves it out. The same is done here."
                )
        yield from own.items() if recipe == "file" else ()
        yield from sorted(added.items())

    def _numbered(
        self, model: list[str], added: Iterator[tuple[int, Entry]], special: list[Entry]
    ) -> tuple[list[str], dict[int, Flags]]:
        """As transformers does: in order after the model's, whatever ids the files state."""
        stated = list(added)
        entries = {entry.content: entry.flags for _, entry in stated}
        for content, own in special:
            entries[content] = entries.get(content, own)._replace(special=True)
        tokens, ids = list(model), ids_of(model)
        has_gaps, flags = len(ids) < len(tokens) or "" in ids, {}
        for content in filter(None, entries):
            if content not in ids:
                if has_gaps and not self.is_googles:
                    self._report(f"the added token {content!r} beside repeated or missing tokens")
                ids[content] = len(tokens)
                tokens.append(content)
            if {"\n", "\r"} & set(content) or len(
                content.encode(errors="replace")
            ) > _core.MAX_ADDED_TOKEN_BYTES:
                token = arguments.describe(content)
                self._report(f"the added token {token}, which has a line break or is too long")
                tokens[ids[content]] = f"[unused{ids[content]}]"
            else:
                flags[ids[content]] = entries[content]
        for id_, (content, _) in stated:
            if id_ >= len(model) and ids.get(content, id_) != id_:
                warn(
                    f"{self._name} gives {content!r} the id {id_}, but transformers numbers added "
                    f"tokens in order, and gives it {ids[content]}. The same is done here."
                )
                break
        return tokens, flags


def _foreign(file: TokenizerFile) -> list[str]:
    kind = file.foreign_normalizer
    return [f"its normalizer, {kind!r}"] * bool(kind) + file.foreign


def _read_added_tokens(path: str) -> dict[str, int]:
    ids = json_formats.read_object(path)
    in_id_order(ids.items(), path)
    return ids
