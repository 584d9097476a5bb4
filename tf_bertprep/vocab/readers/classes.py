"""Reproduces how each tokenizer class of transformers 5 builds its pipeline from a config.

Such a class takes only the vocabulary from tokenizer.json, and ignores most of its other stages.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tf_bertprep._base.types import Json
from tf_bertprep.vocab.models.pipeline import Pipeline
from tf_bertprep.vocab.options import SpecialTokens
from tf_bertprep.vocab.readers.config_json import Settings
from tf_bertprep.vocab.readers.files import Files
from tf_bertprep.vocab.template import BERTS, ROBERTAS, Template


class ModelData(NamedTuple):
    """The data that a tokenizer class takes from tokenizer.json or from the older files."""

    tokens: list[str]
    vocab: Json  # In the form of `model.vocab` in a tokenizer.json.
    merges: Json = None
    character_map: str | None = None  # SentencePiece's precompiled normalizer, in Base64.
    control: tuple[str, ...] = ()  # The tokens that a SentencePiece model marks as special.


@dataclasses.dataclass(frozen=True)
class TokenizerClass:
    name: str
    kind: str  # The model's type in tokenizer.json, such as "BPE".
    special_tokens: Mapping[str, str]  # The default special tokens, by config key.
    template: Template
    gives_segments: bool = False
    # Builds the normalizer, pre-tokenizer, model and decoder. WordPiece classes do not use this.
    stages: Callable[[ModelData, Settings], Pipeline] = lambda pieces, settings: {}
    mask_takes_space: bool = False
    further_special_tokens: tuple[str, ...] = ()
    # The config keys of the tokens that begin and end a row.
    ends: tuple[str, str] = ("cls_token", "sep_token")


def _byte_level(pieces: ModelData, settings: Settings) -> Pipeline:
    step = {"type": "ByteLevel", "trim_offsets": True, "use_regex": True}
    return {
        "normalizer": None,
        "pre_tokenizer": step | {"add_prefix_space": bool(settings.add_prefix_space)},
        "decoder": step | {"add_prefix_space": True},
        "model": {"type": "BPE", "vocab": pieces.vocab, "merges": pieces.merges},
    }


def _unigram(
    pieces: ModelData, unk_id: int, normalizers: list[Json], splitters: list[Json], prepends: str
) -> Pipeline:
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": prepends, "split": True}
    return {
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*splitters, metaspace]},
        "decoder": metaspace,
        "model": {
            "type": "Unigram",
            "unk_id": unk_id,
            "vocab": pieces.vocab,
            "byte_fallback": False,
        },
    }


def _whitespace_split_unigram(
    pieces: ModelData, settings: Settings, unk_id: int, first: list[Json]
) -> Pipeline:
    prepends = "never" if settings.add_prefix_space is False else "always"
    normalizers = first + _character_map(pieces)
    return _unigram(pieces, unk_id, normalizers, [{"type": "WhitespaceSplit"}], prepends)


def _character_map(pieces: ModelData) -> list[Json]:
    step = {"type": "Precompiled", "precompiled_charsmap": pieces.character_map}
    return [step] if pieces.character_map else []


def _replace(content: str, **pattern: str) -> Json:
    return {"type": "Replace", "pattern": pattern, "content": content}


def _id_of(token: str, pieces: ModelData, default: int) -> int:
    return pieces.tokens.index(token) if token in pieces.tokens else default


def _xlm_roberta(pieces: ModelData, settings: Settings) -> Pipeline:
    return _whitespace_split_unigram(pieces, settings, 3, [])


def _camembert(pieces: ModelData, settings: Settings) -> Pipeline:
    return _whitespace_split_unigram(pieces, settings, _id_of("<unk>", pieces, 0), [])


def _albert(pieces: ModelData, settings: Settings) -> Pipeline:
    steps = [_replace('"', String="``"), _replace('"', String="''")]
    if not settings.keep_accents:
        steps += [{"type": "NFKD"}, {"type": "StripAccents"}]
    if settings.do_lower_case is not False:
        steps.append({"type": "Lowercase"})
    return _whitespace_split_unigram(pieces, settings, 1, steps)


def _deberta_v2(pieces: ModelData, settings: Settings) -> Pipeline:
    strip = {"type": "Strip", "strip_left": False, "strip_right": True}
    steps: list[Json] = [{"type": "Lowercase"}] if settings.do_lower_case else []
    if pieces.character_map:
        steps += [*_character_map(pieces), strip, _replace(" ", Regex=" {2,}")]
    else:
        steps += [_replace(" ", Regex=r"\s{2,}|[\n\r\t]"), {"type": "NFC"}, strip]
    splitters = [{"type": "Punctuation", "behavior": "Isolated"}] if settings.split_by_punct else []
    prepends = "first" if settings.add_prefix_space is False else "always"
    return _unigram(pieces, _id_of("[UNK]", pieces, 1), steps, splitters, prepends)


_BERTS_TOKENS = SpecialTokens().by_role
_BRACKETED = _BERTS_TOKENS | {"bos_token": "[CLS]", "eos_token": "[SEP]"}
_FAIRSEQS_TOKENS = {
    "bos_token": "<s>",
    "eos_token": "</s>",
    "cls_token": "<s>",
    "sep_token": "</s>",
}
_FAIRSEQS_TOKENS |= {"unk_token": "<unk>", "pad_token": "<pad>", "mask_token": "<mask>"}
_TWO_SEPARATORS = Template(double_separator=True, number_segments=False)

BERT = TokenizerClass("BERT", "WordPiece", _BERTS_TOKENS, BERTS, gives_segments=True)
MPNET = TokenizerClass(
    "MPNet", "WordPiece", _FAIRSEQS_TOKENS | {"unk_token": "[UNK]"}, ROBERTAS, mask_takes_space=True
)
ROBERTA = TokenizerClass("RoBERTa", "BPE", _FAIRSEQS_TOKENS, ROBERTAS, stages=_byte_level)
DEBERTA = TokenizerClass("DeBERTa", "BPE", _BRACKETED, _TWO_SEPARATORS, True, _byte_level)
XLM_ROBERTA = TokenizerClass(
    "XLM-R",
    "Unigram",
    _FAIRSEQS_TOKENS,
    _TWO_SEPARATORS,
    stages=_xlm_roberta,
    ends=("bos_token", "eos_token"),
)
CAMEMBERT = dataclasses.replace(
    XLM_ROBERTA,
    name="CamemBERT",
    stages=_camembert,
    mask_takes_space=True,
    further_special_tokens=("<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"),
)
ALBERT = TokenizerClass(
    "ALBERT",
    "Unigram",
    _BRACKETED | {"unk_token": "<unk>", "pad_token": "<pad>"},
    BERTS,
    stages=_albert,
)
DEBERTA_V2 = TokenizerClass("DeBERTa 3", "Unigram", _BRACKETED, BERTS, True, _deberta_v2)

# Each entry has a `TokenizerClass`, the transformers classes that it covers (without the suffix
# "Tokenizer"), and the values of `model_type` that select it.
_NAMES = [
    (
        BERT,
        """Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder Electra LayoutLM Lxmert
        MobileBert Realm RetriBert SqueezeBert""",
        """align bark bert blip bros chinese_clip convbert distilbert electra ernie flava git
        grounding-dino layoutlm lxmert megatron-bert mm-grounding-dino mobilebert nezha nomic_bert
        qdqbert realm retribert squeezebert tvp vilt visual_bert""",
    ),
    (MPNET, "MPNet", "mpnet"),
    (
        ROBERTA,
        "Roberta Bart LED Longformer Mvp",
        """bart bridgetower clap data2vec-text ibert led lilt longformer mega mra mvp roberta
        roberta-prelayernorm""",
    ),
    (DEBERTA, "Deberta", "deberta"),
    (XLM_ROBERTA, "XLMRoberta", "gte jina_embeddings_v3 xlm-roberta xmod"),
    (CAMEMBERT, "Camembert", "camembert"),
    (ALBERT, "Albert", "albert yoso"),
    (DEBERTA_V2, "DebertaV2", "deberta-v2"),
]
_BY_NAME = {
    name: each
    for each, classes, model_types in _NAMES
    for name in [*(f"{name}Tokenizer" for name in classes.split()), *model_types.split()]
}
# Class names and model types for which transformers loads tokenizer.json unchanged. Such a model
# type overrides any class that the config names.
_PLAIN = ("PreTrainedTokenizer", "TokenizersBackend", "modernbert", "xlm-roberta-xl")


def named(name: str | None) -> TokenizerClass | None:
    return _BY_NAME.get(str(name).removesuffix("Fast"))


class Choice(NamedTuple):
    tokenizer_class: TokenizerClass | None  # None means that tokenizer.json is used unchanged.
    # For messages: describes a named class that is unknown or is for another kind of model.
    unknown: str | None = None


def chosen(files: Files, kind: str | None = None) -> Choice:
    """Chooses the tokenizer class as `AutoTokenizer` does. If `kind` is given, such as "BPE", the
    class must be for that kind of model.
    """
    key = "tokenizer_class"
    name = files.config.settings.tokenizer_class or files.model.tokenizer_class
    if not name or files.model.model_type in _PLAIN:
        key, name = "model_type", files.model.model_type
    if not name or name.removesuffix("Fast") in _PLAIN:
        return Choice(None)
    found = named(name)
    return (
        Choice(found)
        if found and kind in (None, found.kind)
        else Choice(None, f"its {key}, {name!r}")
    )
