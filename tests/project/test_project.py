"""Generated files, the manual and settings of the build."""

import os
import re
import runpy
from pathlib import Path

import google_bert
import manual
import pytest
from processes import run_python

from tf_bertprep import _core

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@google_bert.needs_unicode_14
def test_unicode_tables_are_what_the_generator_prints(capsys):
    runpy.run_path(ROOT / "cc/tools/generate_unicode_tables.py", run_name="__main__")
    is_current = capsys.readouterr().out == (ROOT / "cc/core/text/unicode_tables.inc").read_text()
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


@pytest.mark.parametrize("page", manual.pages(need_torch=False))
@pytest.mark.slow
def test_code_in_the_manual_and_in_each_releases_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {"bp", "text"} & manual.run(page)


def test_figures_in_the_readme_are_those_of_the_performance_page():
    def figures(text):
        return set(re.findall(r"\d[\d,.]*\d(?=x| MB/s| examples/s| ms| \|)|\dx", text))

    table = (ROOT / "README.md").read_text("utf-8").split("## Speed")[1].split("##")[0]
    assert figures(table)
    assert figures(table) <= figures((ROOT / "docs/performance.md").read_text("utf-8"))


def test_links_in_the_manual_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"
