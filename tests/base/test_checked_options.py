"""The dataclasses of options that stand behind the public signatures."""

import dataclasses
import inspect

import pytest

import tf_bertprep as bp
from tf_bertprep._rows.fine_tuning import (
    FineTuning,
    FineTuningKeywords,
    PreprocessOptions,
    RowKeywords,
)
from tf_bertprep._rows.masking import Masking, MaskingKeywords, Rate
from tf_bertprep._rows.pretraining import Pretraining, PretrainingKeywords
from tf_bertprep.corpus.options import Options


@pytest.mark.parametrize("description", [FineTuning, Pretraining, Options])
def test_defaults_need_no_check(description):
    for field in dataclasses.fields(description):
        if field.default is not None:
            assert repr(field.metadata["check"](field.name, field.default)) == repr(field.default)


@pytest.mark.parametrize(
    ("description", "keywords"),
    [
        (Masking, MaskingKeywords),
        (PreprocessOptions, RowKeywords),
        (FineTuning, FineTuningKeywords),
        (Pretraining, PretrainingKeywords),
    ],
)
def test_type_checkers_see_the_fields_of_the_record(description, keywords):
    types = {field.name: field.type for field in dataclasses.fields(description)}
    if "mask_rate" in types:
        types["mask_rate"] = Rate  # Only a dataset takes a function of the step.
    assert keywords.__annotations__ == types


def test_help_shows_each_option_with_its_default():
    parameters = inspect.signature(bp.numpy.bert_pretrain_preprocess).parameters
    assert str(parameters["whole_word"]) == "whole_word: bool = False"


def test_a_misspelled_option_is_refused_with_all_that_the_function_takes(tiny):
    with pytest.raises(TypeError, match=r"no option 'max_length'.* max_seq_length, .* threads"):
        bp.numpy.bert_preprocess(tiny, "a", max_length=8)
