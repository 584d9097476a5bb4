"""Builds the `Description` of a tokenizer.json that is not WordPiece, and chooses its model."""

from collections.abc import Callable

from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.models.bpe import Bpe
from tf_bertprep.vocab.models.library import Library
from tf_bertprep.vocab.models.pipeline import Pipeline, PipelineModel, with_added_tokens
from tf_bertprep.vocab.models.unigram import Unigram
from tf_bertprep.vocab.options import SpecialTokens
from tf_bertprep.vocab.readers.tokenizer_json import TokenizerFile
from tf_bertprep.vocab.template import Template
from tf_bertprep.vocab.token_table import TokenTable
from tf_bertprep.vocab.tokens import in_id_order

# The first model that supports a pipeline is used. `Library` supports any.
_MODELS: tuple[type[PipelineModel], ...] = (Bpe, Unigram, Library)


def described(table: TokenTable, pipeline: Pipeline, file_digest: Callable[[], str]) -> Description:
    pipeline = with_added_tokens(pipeline, table)
    if pipeline["model"].get("dropout"):  # BPE dropout is turned off, since it makes ids random.
        pipeline["model"] = pipeline["model"] | {"dropout": None}
    model = next(each for each in _MODELS if each.runs(pipeline))
    return Description(table, model(pipeline, file_digest))


def as_stated(
    file: TokenizerFile, special: SpecialTokens, file_digest: Callable[[], str]
) -> Description:
    """Describes a stored tokenizer.json, keeping the ids that it gives its added tokens."""
    added = ((each.content, id_) for id_, each in file.added.items() if id_ >= len(file.tokens))
    later = in_id_order(added, file.path)[len(file.tokens) :]
    flags = {id_: each.flags for id_, each in file.added.items()}
    table = TokenTable((*file.tokens, *later), special, flags, template_of(file))
    return described(table, file.pipeline, file_digest)


def template_of(file: TokenizerFile) -> Template:
    if not file.template:
        raise ValueError(
            f"{file.path} holds a {file.kind!r} model, and an encoder needs a template like "
            "BERT's or RoBERTa's."
        )
    return file.template.template
