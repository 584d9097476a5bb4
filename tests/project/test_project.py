"""Generated files, the manual and settings of the build."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import google_bert
import pytest
from helpers import run_python

from tf_bertprep import _core

ROOT = Path(__file__).parents[2]
PYTHON_BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
SHELL_BLOCK = re.compile(r"```sh\n(.*?)```", re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    # `make test-torch` runs these two.
    if PYTHON_BLOCK.search(page.read_text("utf-8")) and page.stem not in ("pytorch", "hugging_face")
]


@google_bert.needs_unicode_14
def test_unicode_tables_are_what_the_generator_prints(capsys):
    runpy.run_path(ROOT / "cc/tools/generate_unicode_tables.py", run_name="__main__")
    is_current = capsys.readouterr().out == (ROOT / "cc/core/words/unicode_tables.inc").read_text()
    assert is_current, "run `make tables`"


def test_chart_shows_the_figures_on_its_page():
    chart = runpy.run_path(str(ROOT / "benchmarks/chart.py"))
    page = chart["PAGE"]
    is_current = chart["draw"](page.read_text("utf-8")) == page.with_suffix(".svg").read_text(
        "utf-8"
    )
    assert is_current, "run `python -m benchmarks.chart`"


def test_environment_forces_a_back_end():
    code = """
        from tf_bertprep import _core
        try:
            print(_core.backend())
        except ValueError as error:
            print(error)
    """
    assert run_python(code, env=os.environ | {"TF_BERTPREP_BACKEND": "scalar"}) == "scalar"
    refusal = run_python(code, env=os.environ | {"TF_BERTPREP_BACKEND": "abacus"})
    assert "abacus" in refusal
    assert _core.backend() in refusal


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "page.py"  # A file, since AutoGraph reads the source of lambdas.
    script.write_text("\n".join(PYTHON_BLOCK.findall(page.read_text("utf-8"))), "utf-8")
    assert {"bp", "text"} & set(runpy.run_path(str(script)))
    commands = "\n".join(SHELL_BLOCK.findall(page.read_text("utf-8")))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["bash", "-ec", commands], check=True, env=os.environ | {"PATH": path})


def test_links_in_the_manual_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"
