"""Says which C++ sources are compiled as one translation unit, for every build.

Parsing the standard library and pybind11 again for each file would double the time of a build.
Bazel loads this file, and `units.py` runs it for setup.py and the Makefile, so it must be valid as
both Starlark and Python.
"""

# The bindings that do work for each text. The others are slow to compile and gain nothing from
# optimization, so they are a unit apart.
_HOT_BINDINGS = ["arrow_texts.cc", "decoding.cc", "lists.cc", "texts.cc", "token_printer.cc"]
COLD_BINDINGS_UNIT = "cc/python/cold"

def _unit_of(source):
    folder, _, name = source.rpartition("/")
    if name.endswith("_test.cc"):
        return "tests"
    if folder == "cc/python" and name not in _HOT_BINDINGS:
        return COLD_BINDINGS_UNIT

    # Each back end is compiled for its own instruction set, and each tool is a program.
    return source if folder in ["cc/core/backends", "cc/tools"] else folder

def group_into_units(sources):
    """Returns the sources of each unit, by the unit's name. The paths start with `cc/`."""
    units = {}
    for source in sorted(sources):
        units.setdefault(_unit_of(source), []).append(source)
    return units
