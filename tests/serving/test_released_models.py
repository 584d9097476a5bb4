"""What a release saved loads in every later one. Add archives; never change one."""

import zipfile
from pathlib import Path

import pytest
import saved_models


@pytest.mark.parametrize("version", ["0.1.0"])
def test_released_models_give_the_same_results(tmp_path, version):
    with zipfile.ZipFile(Path(__file__).with_name("released") / f"{version}.zip") as archive:
        archive.extractall(tmp_path)
    saved_models.check(tmp_path)
