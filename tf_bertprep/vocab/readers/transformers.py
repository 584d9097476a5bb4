"""Reads a checkpoint under Hugging Face's rules, so that it gets the ids of `AutoTokenizer`."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from tf_bertprep._base.messages import warn
from tf_bertprep.vocab import post_processor
from tf_bertprep.vocab.added_tokens import SPECIAL
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.json_formats import CONFIG_FILE, TOKENIZER_FILE, VOCAB_FILE
from tf_bertprep.vocab.models import wordpiece
from tf_bertprep.vocab.models.pipeline import Pipeline, digest_of, has_prefix_space, steps_of
from tf_bertprep.vocab.options import ROLES, SpecialTokens
from tf_bertprep.vocab.readers import added, classes, older_files, pipeline
from tf_bertprep.vocab.readers.classes import ModelData, TokenizerClass
from tf_bertprep.vocab.readers.config_json import OUR_OPTIONS
from tf_bertprep.vocab.readers.files import Files
from tf_bertprep.vocab.readers.tokenizer_json import TokenizerFile
from tf_bertprep.vocab.template import BERTS
from tf_bertprep.vocab.token_table import TokenTable
from tf_bertprep.vocab.tokens import check_added_token


def read(files: Files) -> Description:
    file = files.tokenizer
    if file and file.kind == "WordPiece":
        return _of_wordpiece(files, file.tokens, file)
    if file:
        return _of_pipeline(files, file)
    if files.lines is not None:
        return _of_wordpiece(files, files.lines, None)
    return _rebuilt(files, *older_files.read(files), None)


def read_beside_lines(files: Files, lines: list[str]) -> Description:
    """Reads a vocab.txt that the user named. A tokenizer.json beside it must have the same
    tokens.
    """
    if (file := files.tokenizer) and not (file.kind == "WordPiece" and file.has_tokens(lines)):
        _refuse(files, f"{TOKENIZER_FILE}, which has other tokens than {VOCAB_FILE}")
    return _of_wordpiece(files, lines, file)


def _refuse(files: Files, what: str) -> NoReturn:
    raise ValueError(
        f"{files.name}: transformers' ids cannot be given, because of {what}; to split text as "
        "BERT does, pass rules='google'."
    )


def _warn_of_unused(file: TokenizerFile, unused: list[str]) -> None:
    if unused:
        warn(
            f"{file.path}: transformers builds this tokenizer from {CONFIG_FILE}, and so leaves "
            f"unused {unused[0]}. The same is done here."
        )


def _differences(stated: Mapping[str, Any], used: Mapping[str, Any]) -> list[str]:
    return [f"its {name} of {value}" for name, value in stated.items() if used[name] != value]


def _table(
    files: Files,
    pieces: list[str],
    file: TokenizerFile | None,
    tokenizer_class: TokenizerClass | None,
    control: Sequence[str] = (),
) -> TokenTable:
    """Builds the token table. The default special tokens and the template come from
    `tokenizer_class`, or from tokenizer.json if there is no class.
    """
    defaults = (
        tokenizer_class.special_tokens if tokenizer_class else file.role_tokens if file else {}
    )
    found = added.stated(files, defaults, tokenizer_class, file.added if file else {}, control)
    special = [*found.named.values(), *found.listed]
    tokens, flags = added.numbered(files.name, pieces, found.added, special)

    named = {key: each.content for key, each in found.named.items()}
    roles, template = {role: named[role] for role in ROLES if role in named}, BERTS
    if tokenizer_class:
        template = tokenizer_class.template
        ends = zip(("cls_token", "sep_token"), tokenizer_class.ends, strict=True)
        roles |= {role: named[key] for role, key in ends if key in named}
    elif file and file.template:
        template, roles["cls_token"], roles["sep_token"] = file.template
    kept = False if files.config.settings.split_special_tokens else None
    return TokenTable(tuple(tokens), SpecialTokens(kept, **roles), flags, template)


def _of_wordpiece(files: Files, pieces: list[str], file: TokenizerFile | None) -> Description:
    refuse = functools.partial(_refuse, files)
    settings = file.wordpiece_settings() if file else None
    tokenizer_class, unknown = classes.chosen(files, "WordPiece")
    if unknown:
        refuse(unknown)

    table = _table(files, pieces, file, tokenizer_class)
    stated = {k: v for k, v in files.config.options.items() if k not in OUR_OPTIONS}
    stated |= vars(table.special) | {"rules": "huggingface"}
    traits = wordpiece.BERTS
    if tokenizer_class:
        is_dpr = str(files.config.settings.tokenizer_class).startswith("DPR")
        stated.setdefault("lower_case", not is_dpr)
    elif file and settings:
        for what in settings.unsupported:
            refuse(what)
        stated |= settings.options | {"unk_token": file.role_tokens.get("unk_token", "[UNK]")}
        traits = settings.traits

    tokens, flags = list(table.tokens), dict(table.added)
    if fault := added.misnumbered(pieces, tokens):
        refuse(fault)
    added.replace_unsupported(tokens, flags, refuse)
    with_role = {stated[role] for role in ROLES}
    flags = {i: how for i, how in flags.items() if tokens[i] not in with_role or how != SPECIAL}
    if flags and len(tokens) > len(pieces):
        traits = dataclasses.replace(traits, wordpiece_size=len(pieces))
    description = Description.of_wordpiece(tokens, stated, flags, table.template, traits)
    if tokenizer_class and file and settings:
        used = vars(description.model.options) | vars(wordpiece.BERTS)
        unused = _differences(settings.options | vars(settings.traits), used)
        _warn_of_unused(file, unused + settings.unsupported)
    return description


def _of_pipeline(files: Files, file: TokenizerFile) -> Description:
    """Reads a BPE or Unigram tokenizer.json. A known tokenizer class for that kind of model
    rebuilds the pipeline; otherwise the file is used as it is.
    """
    if tokenizer_class := classes.chosen(files, file.kind).tokenizer_class:
        model, steps = file.pipeline["model"], _normalizers(file.pipeline)
        maps = [step.get("precompiled_charsmap") for step in steps if step["type"] == "Precompiled"]
        pieces = ModelData(file.tokens, model["vocab"], model.get("merges"), next(iter(maps), None))
        return _rebuilt(files, tokenizer_class, pieces, file)
    pipeline.template_of(file)
    return _described(files, _table(files, file.tokens, file, None), file.pipeline, file)


def _rebuilt(
    files: Files, tokenizer_class: TokenizerClass, pieces: ModelData, file: TokenizerFile | None
) -> Description:
    settings = files.config.settings
    table = _table(files, pieces.tokens, file, tokenizer_class, pieces.control)
    if settings.trim_offsets is False:
        untrimmed = dataclasses.replace(table.template, trim_offsets=False)
        table = dataclasses.replace(table, template=untrimmed)
    built: Pipeline = {"version": "1.0", "truncation": None, "padding": None, "added_tokens": []}
    built |= tokenizer_class.stages(pieces, settings)
    built["post_processor"] = post_processor.written(table, has_prefix_space(built))
    if file:
        _warn_of_unused(file, _differences(_switches(file.pipeline), _switches(built)))
    return _described(files, table, built, file)


def _normalizers(stages: Pipeline) -> list[dict[str, Any]]:
    return steps_of(stages.get("normalizer"), "normalizers")


def _switches(stages: Pipeline) -> dict[str, bool]:
    """Returns the pipeline's value for each setting that tokenizer_config.json can turn on or
    off.
    """
    kinds = {step["type"] for step in _normalizers(stages)}
    return {
        "add_prefix_space": has_prefix_space(stages),
        "lower_case": "Lowercase" in kinds,
        "strip_accents": "StripAccents" in kinds,
    }


def _described(
    files: Files, table: TokenTable, stages: Pipeline, file: TokenizerFile | None
) -> Description:
    for id_ in table.added:
        check_added_token(table.tokens[id_], table.tokens[id_])
    if files.sentence.do_lower_case:
        stages = _lower_cased_first(stages)
    own = file.pipeline if file else stages
    return pipeline.described(table, stages, functools.cache(lambda: digest_of(own)))


def _lower_cased_first(stages: Pipeline) -> Pipeline:
    """Prepends a Lowercase step, as sentence-transformers does for `do_lower_case`."""
    if _switches(stages)["lower_case"]:
        return stages
    steps = [{"type": "Lowercase"}, *_normalizers(stages)]
    return stages | {"normalizer": {"type": "Sequence", "normalizers": steps}}
