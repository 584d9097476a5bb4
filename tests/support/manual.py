"""The code in the manual. Run this file at a release, to print its `examples.json`."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEED_TORCH = ("pytorch", "hugging_face")
# The changelog's steps, for the code of earlier releases that is now refused.
_UPGRADES = {
    'args, strategy="packed"': 'args, model=model, strategy="packed"',
    'strategy="packed", batch_size=32):': 'model=model, strategy="packed", batch_size=32):',
}


def examples(root=ROOT):
    """Gives each page's Python and its commands."""
    found = {}
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        text = page.read_text("utf-8")
        blocks = {k: re.findall(rf"```{k}\n(.*?)```", text, re.DOTALL) for k in ("python", "sh")}
        if blocks["python"]:
            found[page.stem] = {kind: "\n".join(each) for kind, each in blocks.items()}
    return found


def pages(need_torch):
    """Today's pages, and for the exhaustive run each release's that differ from later ones."""
    found = {f"today/{name}": code for name, code in examples().items()}
    for path in sorted(ROOT.glob("tests/released/*/examples.json"), reverse=True):
        for name, code in json.loads(path.read_text("utf-8")).items():
            for old, new in _UPGRADES.items():
                code["python"] = code["python"].replace(old, new)
            if code not in found.values():
                found[f"{path.parent.name}/{name}"] = code
    return [
        pytest.param(
            code, id=name, marks=() if name.startswith("today") else pytest.mark.exhaustive
        )
        for name, code in found.items()
        if name.endswith(NEED_TORCH) == need_torch
    ]


def run(code):
    """Runs a page in the current folder, and returns the names that it defined."""
    script = Path("page.py")  # A file, since AutoGraph reads the source of lambdas.
    script.write_text(code["python"], "utf-8")
    names = runpy.run_path(str(script.resolve()))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["bash", "-ec", code["sh"]], check=True, env=os.environ | {"PATH": path})
    return set(names)


if __name__ == "__main__":
    print(json.dumps(examples(Path.cwd()), indent=1, ensure_ascii=False))
