"""Imports run one way, down the folders of docs/architecture.md."""

import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "tf_bertprep"
# A folder imports only from itself and from those in earlier rows.
ROWS = [
    ["_core", "__version__"],
    ["_base"],
    ["vocab"],
    ["_rows"],
    ["corpus.groups", "corpus.seeds", "corpus.manifest", "corpus.stored_vocab"],
    ["corpus.parts", "corpus.split_names"],
    ["corpus.options", "corpus.state"],
    ["corpus.formats"],
    ["corpus.examples"],
    ["corpus.sources"],
    ["corpus.weights", "corpus.streams", "corpus.draws"],
    ["corpus.cursor"],
    ["corpus.mixture", "corpus.open"],
    ["corpus.engine"],
    ["corpus.earlier_formats"],
    ["corpus.saved_state"],
    ["corpus.iterator", "corpus.prepare", "corpus.reports"],
    ["corpus"],
    ["numpy"],
    ["ops"],
    ["layers", "serving", "words", "learning", "torch", "huggingface"],
    ["cli"],
    [""],
]


def module_name(path):
    return (
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        .removesuffix("__init__")
        .strip(".")
    )


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def imports_of(path):
    """Yields the package's own modules, wherever in the file they are imported."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                if (own := name.removeprefix("tf_bertprep.")) != name:
                    yield own if own in MODULES or "." not in own else own.rpartition(".")[0]


def place(module):
    folders = [(row, name) for row, names in enumerate(ROWS) for name in names]
    owners = [each for each in folders if f"{module}.".startswith(f"{each[1]}.")]
    return max(owners, key=lambda each: len(each[1]))


def cycle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_a_folder_imports_only_from_those_before_it():
    wrong = [
        f"{module} imports {imported}"
        for module, path in MODULES.items()
        for imported in imports_of(path)
        if place(imported) != place(module) and place(imported)[0] >= place(module)[0]
    ]
    assert wrong == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imports_of(path)) for module, path in MODULES.items()}
    assert cycle_in(graph) is None
    # The check sees the real imports, since one more import closes a circle.
    assert "vocab.vocabulary" in cycle_in(graph | {"vocab.description": {"vocab.vocabulary"}})
