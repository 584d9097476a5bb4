"""Reads the formats older than tokenizer.json: vocab.json with merges.txt, and SentencePiece.

These files do not say which model they belong to, so that comes from a config or from their first
tokens.
"""

import base64
from collections.abc import Mapping

from tf_bertprep import _core
from tf_bertprep._base import arguments, file_system
from tf_bertprep.vocab import json_formats
from tf_bertprep.vocab.json_formats import MODEL_FILE, TOKENIZER_FILE, VOCAB_FILE
from tf_bertprep.vocab.readers import classes, sentencepiece
from tf_bertprep.vocab.readers.classes import ModelData, TokenizerClass
from tf_bertprep.vocab.readers.files import Files
from tf_bertprep.vocab.tokens import by_id, check_count

BPE_VOCAB_FILE, MERGES_FILE = "vocab.json", "merges.txt"
SENTENCEPIECE_FILES = ("spiece.model", "sentencepiece.bpe.model", "spm.model")
NAMES = (BPE_VOCAB_FILE, MERGES_FILE, *SENTENCEPIECE_FILES)

# The leading tokens that identify each tokenizer class when no config names it.
_FIRST_TOKENS = [
    (classes.ROBERTA, ["<s>", "<pad>", "</s>", "<unk>"]),
    (classes.DEBERTA, ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]),
    (classes.DEBERTA_V2, ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]),
    (classes.ALBERT, ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]"]),
]
# fairseq replaces the first tokens of a SentencePiece model. Each entry has the new tokens with
# their scores, and the number of tokens that they replace.
_FAIRSEQS_STARTS = {
    classes.XLM_ROBERTA.name: (dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>"], 0.0), 3),
    classes.CAMEMBERT.name: (
        dict.fromkeys(["<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>"], 0.0)
        | {"<unk>NOTUSED": -100.0},
        1,
    ),
}


def read(files: Files) -> tuple[TokenizerClass, ModelData]:
    if merges := files.find(MERGES_FILE):
        if not (vocab := files.find(BPE_VOCAB_FILE)):
            raise FileNotFoundError(f"{merges} needs the {BPE_VOCAB_FILE} that belongs beside it.")
        pieces = _read_bpe(vocab, merges)
        return _class_of(files, "BPE", pieces.tokens), pieces
    if path := next(filter(None, map(files.find, SENTENCEPIECE_FILES)), None):
        return _read_sentencepiece(files, path)
    raise FileNotFoundError(
        f"{files.name} has no {VOCAB_FILE}, {TOKENIZER_FILE}, {MERGES_FILE} or SentencePiece "
        "model; check the name."
    )


def _read_bpe(vocab_path: str, merges_path: str) -> ModelData:
    ids = json_formats.read_object(vocab_path)
    return ModelData(by_id(ids, vocab_path), ids, _read_merges(merges_path, ids))


def _read_merges(path: str, ids: Mapping[str, int]) -> list[str]:
    """Parses merges.txt. Byte-level tokens contain no spaces, so extra white space is ignored."""
    merges: list[str] = []
    lines = file_system.read_text(path, _core.MAX_VOCAB_BYTES).splitlines()
    for number, line in enumerate(lines, 1):
        pair = line.split()
        if not pair or (not merges and line.lstrip().startswith("#version")):
            continue
        if len(pair) != 2 or not (pair[0] in ids and pair[1] in ids and "".join(pair) in ids):
            raise ValueError(
                f"{path}, line {number}: {arguments.describe(line)} is not two tokens of the "
                "vocabulary that make a third; the two files may be of different models."
            )
        merges.append(" ".join(pair))
    if not merges:
        raise ValueError(f"{path} is empty; it needs a pair of tokens on each line.")
    return merges


def _read_sentencepiece(files: Files, path: str) -> tuple[TokenizerClass, ModelData]:
    data = bytes(file_system.read_bytes(path, _core.MAX_VOCAB_BYTES))
    model = sentencepiece.read_model(data, path)
    if model.algorithm != "unigram":
        raise ValueError(
            f"{path} holds a {model.algorithm!r} model of SentencePiece, and only Unigram is read "
            f"from such a file; pass the checkpoint's {TOKENIZER_FILE}."
        )
    check_count(len(model.pieces))
    tokenizer_class = _class_of(files, "Unigram", model.pieces)
    scored = list(zip(model.pieces, model.scores, strict=True))
    if tokenizer_class.name in _FAIRSEQS_STARTS:
        start, replaced = _FAIRSEQS_STARTS[tokenizer_class.name]
        mask = [] if "<mask>" in model.pieces else [("<mask>", 0.0)]
        scored = [*start.items(), *scored[replaced:], *mask]
    kinds = zip(model.pieces, model.kinds, strict=True)
    return tokenizer_class, ModelData(
        [token for token, _ in scored],
        scored,
        character_map=base64.b64encode(model.character_map).decode(),
        control=tuple(piece for piece, kind in kinds if kind == sentencepiece.PieceKind.CONTROL),
    )


def _class_of(files: Files, kind: str, tokens: list[str]) -> TokenizerClass:
    tokenizer_class, unknown = classes.chosen(files, kind)
    if unknown:
        raise ValueError(
            f"{files.name} has no {TOKENIZER_FILE}, and its {kind} model cannot be built for "
            f"{unknown}; save the tokenizer with transformers."
        )
    if tokenizer_class:
        return tokenizer_class
    for each, first in _FIRST_TOKENS:
        if each.kind == kind and tokens[: len(first)] == first:
            return each
    choices = "'xlm-roberta' or 'camembert'" if kind == "Unigram" else "'roberta' or 'deberta'"
    raise ValueError(
        f"{files.name} does not say which model it is for, and that decides its ids; put a "
        f"{MODEL_FILE} beside it that has the model_type, such as {choices}."
    )
