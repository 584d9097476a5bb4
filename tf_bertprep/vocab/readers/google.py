"""Reads a WordPiece checkpoint under Google's rules.

Text is split as in the original BERT, with a warning for each setting that asks for anything else.
"""

import dataclasses
from typing import Any

from tf_bertprep._base.messages import warn
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.json_formats import TOKENIZER_FILE, VOCAB_FILE
from tf_bertprep.vocab.models.wordpiece import Traits
from tf_bertprep.vocab.options import ROLES, SpecialTokens
from tf_bertprep.vocab.readers import added, classes
from tf_bertprep.vocab.readers.added import Report
from tf_bertprep.vocab.readers.files import Files
from tf_bertprep.vocab.readers.tokenizer_json import TokenizerFile
from tf_bertprep.vocab.template import BERTS


def read(files: Files) -> Description:
    def report(what: str) -> None:
        warn(f"{files.name}: text is split as in BERT, which leaves unused {what}.")

    if files.lines is None:
        pieces, file, stated = _by_tokenizer_json(files, report)
    else:
        pieces, file, stated = _by_vocab_txt(files, files.lines, report)
    tokenizer_class, unknown = classes.chosen(files, "WordPiece")
    if unknown:
        report(unknown)

    defaults = dict(file.role_tokens) if file else {}
    if tokenizer_class is classes.MPNET:
        defaults = {**defaults, **tokenizer_class.special_tokens}
    found = added.stated(files, defaults, tokenizer_class, file.added if file else {})
    roles = {role: found.named[role].content for role in ROLES if role in found.named}
    stated = roles | stated
    with_role = (SpecialTokens().by_role | {k: stated[k] for k in ROLES if k in stated}).values()
    # Under Google's rules, a standard special token such as [MASK] is never added to the vocabulary
    # and never takes flags. Only the other special tokens do.
    others = [each for each in found.named.values() if each.content not in with_role]
    tokens, flags = added.numbered(files.name, pieces, found.added, others + found.listed)
    added.replace_unsupported(tokens, flags, report)
    flags = {id_: each for id_, each in flags.items() if tokens[id_] not in with_role}

    source = tokenizer_class or (file and file.template)
    template = dataclasses.replace(source.template if source else BERTS, trim_offsets=False)
    traits = Traits(wordpiece_size=len(pieces) if flags and len(tokens) > len(pieces) else None)
    return Description.of_wordpiece(tokens, stated, flags, template, traits)


# The pieces, the tokenizer.json if it is usable, and the options of `Vocab`.
_Sources = tuple[list[str], TokenizerFile | None, dict[str, Any]]


def _by_tokenizer_json(files: Files, report: Report) -> _Sources:
    if not (file := files.tokenizer):
        raise FileNotFoundError(
            f"{files.name} has no {VOCAB_FILE} or {TOKENIZER_FILE} with WordPiece; check the name."
        )
    if file.kind != "WordPiece":
        raise ValueError(
            f"{file.path} holds a {file.kind!r} model, and rules='google' are for WordPiece."
        )
    if kind := file.wordpiece_settings().unsupported_normalizer:
        raise ValueError(
            f"{file.path} uses the normalizer {kind!r}, which BERT does not; load its vocab.txt to "
            "use BERT's normalization."
        )
    unknown = {"unk_token": file.role_tokens.get("unk_token", "[UNK]")}
    return file.tokens, file, files.config.options | _options_of(file, report) | unknown


def _by_vocab_txt(files: Files, lines: list[str], report: Report) -> _Sources:
    """Takes the tokens from vocab.txt. A matching tokenizer.json only supplies the options that the
    config omits.
    """
    stated = files.config.options
    files.json(TOKENIZER_FILE)  # Invalid JSON must raise here, and not become the warning below.
    try:
        if file := files.tokenizer:
            file.wordpiece_settings()
    except ValueError as error:
        report(f"{TOKENIZER_FILE}, since {str(error).rstrip('.')}")
        return lines, None, stated
    if not file:
        return lines, None, stated
    if not file.has_tokens(lines):
        report(f"{TOKENIZER_FILE}, which has other tokens than {VOCAB_FILE}")
        return lines, None, stated
    gaps = _options_of(file, report)
    # Ignored, since Hugging Face always writes 100 and Google's limit is 200.
    gaps.pop("max_chars_per_word", None)
    return lines, file, stated if "lower_case" in stated else gaps | stated


def _options_of(file: TokenizerFile, report: Report) -> dict[str, Any]:
    settings = file.wordpiece_settings()
    for what in settings.unsupported + ["its clean_text of false"] * settings.turns_off_cleaning:
        report(what)
    return settings.options
