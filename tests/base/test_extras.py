"""Packages that only some users install."""

import sys

import pytest

from tf_bertprep._base import extras


@pytest.mark.parametrize(
    ("module", "package"), [("pyarrow.parquet", "pyarrow"), ("apache_beam", "apache-beam")]
)
def test_a_missing_package_is_named_as_pip_knows_it(monkeypatch, module, package):
    for name in (module, module.partition(".")[0]):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match=f"run `pip install {package}`"):
        extras.load(module)


def test_a_broken_package_is_not_called_missing(monkeypatch, tmp_path):
    (tmp_path / "broken_package.py").write_text("import absent_dependency\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError, match="No module named 'absent_dependency'"):
        extras.load("broken_package")
