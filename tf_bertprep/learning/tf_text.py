"""TF Text's `bert_vocab_from_dataset`, implemented with `learn_vocab`."""

from collections.abc import Mapping, Sequence
from typing import Any

from tf_bertprep._base.types import CorpusLike
from tf_bertprep.learning.learner import learn_vocab


def bert_vocab_from_dataset(
    dataset: CorpusLike,
    vocab_size: int,
    reserved_tokens: Sequence[str],
    bert_tokenizer_params: Mapping[str, Any] | None = None,
    learn_params: Mapping[str, Any] | None = None,
) -> list[str]:
    """Returns the tokens that `learn_vocab` chooses, given the arguments of TF Text's tutorial.

    Only `lower_case` may be set in `bert_tokenizer_params`. Any `learn_params` are refused, since
    they tune TF Text's different algorithm.

    >>> len(bert_vocab_from_dataset(["Tea, tea and tea."], 12, ["[UNK]"], {"lower_case": True}))
    12
    """
    params = dict(bert_tokenizer_params or {})
    lower_case = params.pop("lower_case", False)
    if unused := [*(name for name, value in params.items() if value), *(learn_params or ())]:
        raise ValueError(f"{unused[0]} has no meaning for this package's learner; drop it.")
    return list(
        learn_vocab(
            dataset,
            vocab_size,
            lower_case=lower_case,
            strip_accents=lower_case,
            reserved_tokens=reserved_tokens,
        ).tokens
    )
