"""The drop-in under a transformers that it does not know."""

import pytest
import transformers

import tf_bertprep as bp
from tf_bertprep.huggingface import tokenizer as drop_in

NAME = "google-bert/bert-base-uncased"


@pytest.mark.parametrize("change", ["version", "arguments"])
def test_an_unknown_release_gets_its_own_tokenizer_and_a_warning(monkeypatch, change):
    if change == "version":
        monkeypatch.setattr(drop_in.transformers, "__version__", "6.0.0")
    else:
        monkeypatch.setattr(transformers.TokenizersBackend, "_encode_plus", lambda self, call: 0)
    with pytest.warns(UserWarning, match="own, slower tokenizer.*upgrade"):
        found = bp.huggingface.AutoTokenizer.from_pretrained(NAME)
    assert type(found) is type(transformers.AutoTokenizer.from_pretrained(NAME))
