"""The dataclasses of options that stand behind the public signatures."""

import dataclasses

import pytest

from tf_bertprep._rows.trimming import Trimming
from tf_bertprep._rows.windowing import Windowing
from tf_bertprep.corpus.options import Options


@pytest.mark.parametrize("description", [Trimming, Windowing, Options])
def test_defaults_need_no_check(description):
    for field in dataclasses.fields(description):
        if field.default is not None:
            assert repr(field.metadata["check"](field.name, field.default)) == repr(field.default)
