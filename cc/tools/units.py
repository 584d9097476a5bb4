"""Applies `units.bzl` to the tree. Prints the names of all units, or the sources of a named one."""

import runpy
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]
_RULE = runpy.run_path(str(_ROOT / "cc/tools/units.bzl"))

COLD_BINDINGS_UNIT: str = _RULE["COLD_BINDINGS_UNIT"]
UNITS: dict[str, list[str]] = _RULE["group_into_units"](
    path.relative_to(_ROOT).as_posix() for path in _ROOT.glob("cc/**/*.cc")
)

if __name__ == "__main__":
    print(*(UNITS[sys.argv[1]] if sys.argv[1:] else UNITS))
