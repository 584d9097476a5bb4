"""Small BPE and Unigram tokenizers, with random pieces and any of the steps that the core runs."""

import functools
import json

import huggingface_hub
from hub_models import XLM_R

import tf_bertprep as bp
from tf_bertprep.vocab.byte_alphabet import CHARACTER_OF_BYTE

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
MARK = "▁"
_FLAGS = {"single_word": 0.25, "lstrip": 0.25, "rstrip": 0.25, "normalized": 0.6, "special": 0.2}


def replace(content, **pattern):
    return {"type": "Replace", "pattern": pattern, "content": content}


@functools.cache
def character_map():
    with open(huggingface_hub.hf_hub_download(XLM_R, "tokenizer.json"), "rb") as file:
        return json.load(file)["normalizer"]


def every_step(rng):
    return [
        {"type": rng.choice(["NFC", "NFD", "NFKC", "NFKD"])},
        character_map(),
        {"type": "Lowercase"},
        {"type": "StripAccents"},
        {"type": "Strip", "strip_left": rng.random() < 0.5, "strip_right": rng.random() < 0.7},
        replace(rng.choice([" ", MARK]), Regex=" {2,}"),
        replace(" ", Regex=r"\s{2,}|[\n\r\t]"),
        rng.choice(
            [replace('"', String="''"), replace("", String="aba"), replace("ab", String="é")]
        ),
        {"type": "Prepend", "prepend": MARK},
    ]


def random_added(rng, parts):
    texts = {"".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(6)}
    return {
        text: {flag: rng.random() < share for flag, share in _FLAGS.items()}
        for text in sorted(texts)
        if not {"\r", "\n"} & set(text)
    }


def random_merges(rng, letters, count):
    """Each joins tokens that were made before it, into one that was not."""
    tokens, merges = sorted({CHARACTER_OF_BYTE[byte] for byte in letters.encode()}), []
    while len(merges) < count:
        pair = [tokens[int(len(tokens) * rng.random() ** 3)] for _ in range(2)]
        if "".join(pair) not in tokens:
            tokens.append("".join(pair))
            merges.append(pair)
    return merges


def random_pieces(rng, letters, count, is_exact=True):
    """Few scores are used, so that many paths tie."""
    starts = [MARK, "", ""]
    pieces = {
        rng.choice(starts) + "".join(rng.choices(letters, k=rng.randint(0, 4)))
        for _ in range(count)
    }
    unit = 0.25 if is_exact else 0.1
    return [[piece, -unit * rng.randint(1, 9)] for piece in sorted(pieces - {""})]


def bpe(folder, merges, steps=(), added=None, prefix_space=False, trims=True):
    tokens = dict.fromkeys([*SPECIAL, *CHARACTER_OF_BYTE.values(), *map("".join, merges)])
    ids = {token: id_ for id_, token in enumerate(tokens)}
    level = {"type": "ByteLevel", "add_prefix_space": prefix_space, "trim_offsets": trims}
    roberta = {"type": "RobertaProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]}
    parts = {"pre_tokenizer": level, "decoder": level, "post_processor": level | roberta}
    return _load(folder, {"type": "BPE", "vocab": ids, "merges": merges}, ids, steps, added, parts)


def unigram(folder, pieces, steps=(), added=None, drops_spaces=True, falls_back=False, **metaspace):
    scored = [[token, 0.0] for token in SPECIAL + BYTES * falls_back] + pieces
    model = {"type": "Unigram", "unk_id": 1, "vocab": scored, "byte_fallback": falls_back}
    ids = {piece: id_ for id_, (piece, _) in enumerate(scored)}
    return _load(folder, model, ids, steps, added, _with_marks(drops_spaces, falls_back, metaspace))


def bpe_on_characters(folder):
    """mmBERT's kind."""
    ids = {token: id_ for id_, token in enumerate([*SPECIAL, *BYTES, MARK, "a", f"{MARK}a"])}
    model = {"type": "BPE", "vocab": ids, "merges": [[MARK, "a"]], "byte_fallback": True}
    return _load(folder, model, ids, (), None, _with_marks(False, True, {}))


def _with_marks(drops_spaces, falls_back, metaspace):
    metaspace = {"type": "Metaspace", "replacement": MARK, "prepend_scheme": "always"} | metaspace
    splitters = [{"type": "WhitespaceSplit"}] * drops_spaces + [metaspace]
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    joiners = [replace(" ", String=MARK), {"type": "ByteFallback"}, {"type": "Fuse"}, strip]
    return {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": splitters},
        "decoder": {"type": "Sequence", "decoders": joiners} if falls_back else metaspace,
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
    }


def _load(folder, model, ids, steps, added, parts):
    special = dict.fromkeys(_FLAGS, False) | {"special": True}
    flags = dict.fromkeys(SPECIAL, special) | {"[MASK]": special | {"lstrip": True}} | (added or {})
    ids = dict(ids)
    listed = [
        {"id": ids.setdefault(text, len(ids)), "content": text} | flags[text] for text in flags
    ]
    normalizer = {"type": "Sequence", "normalizers": list(steps)}
    pipeline = {"added_tokens": listed, "normalizer": normalizer, "model": model} | parts
    config = {f"{token[1:-1].lower()}_token": token for token in SPECIAL}
    config["tokenizer_class"] = "PreTrainedTokenizerFast"
    (folder / "tokenizer.json").write_text(json.dumps(pipeline))
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return bp.Vocab.load(folder)
