"""What programs may rely on. After adding to it, run this file to print the new public_api.txt.

A SavedModel may hold any op of a release, so those ops never change.
"""

import importlib
import inspect
import re
import sys
from pathlib import Path
from unittest import mock

import pytest
import raw_calls
import tensorflow as tf

import tf_bertprep as bp
from tf_bertprep.cli import main

ROOT = Path(__file__).parents[2]
# Members of Vocab that the other folders of the package use, and no program should.
INTERNAL = {"compiled", "description", "encoded", "for_corpus", "model", "of_description", "spec"}
INTERNAL |= {"require_tokens", "require_words", "template"}


def public_objects(module=bp, prefix=""):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_objects(value, f"{name}.")
        else:
            yield prefix + name, value


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def objects_of_extras():
    """PyTorch and transformers are not installed beside TensorFlow, so stand-ins are imported."""
    torch = mock.Mock(**{"utils.data.IterableDataset": object})
    with mock.patch.dict(sys.modules, torch=torch, transformers=mock.Mock()):
        sys.modules.pop("tf_bertprep.torch", None)
        modules = {
            name: importlib.import_module(f"tf_bertprep.{name}")
            for name in ("torch", "huggingface")
        }
        found = [
            each for name, module in modules.items() for each in public_objects(module, f"{name}.")
        ]
    for name in modules:
        vars(bp).pop(name, None)
    return found


def python_lines():
    for name, value in [
        *public_objects(),
        ("corpus.beam.PrepareShards", bp.corpus.beam.PrepareShards),
        *objects_of_extras(),
    ]:
        if not inspect.isclass(value):
            yield name + signature(value)
            continue
        yield name + signature(value.__init__)
        ours = [each for each in value.__mro__ if each.__module__.startswith("tf_bertprep")]
        members = {key for each in ours for key in vars(each) if key[0] != "_"}
        for member in sorted(members - INTERNAL if value is bp.Vocab else members):
            found = getattr(value, member)
            yield f"{name}.{member}{signature(found) if callable(found) else ''}"


def command_lines():
    for name, command in sorted(main.commands.items()):
        for parameter in command.params:
            spelling = "/".join([*parameter.opts, *parameter.secondary_opts])
            default = parameter.default
            default = default[0] if isinstance(default, list) else default  # Of a repeated flag.
            has_default = isinstance(default, str | int | float) and default is not False
            yield f"tf-bertprep {name} {spelling}" + (f" = {default}" if has_default else "")


def op_lines():
    def typed(argument):
        kind = argument.type_attr or argument.type_list_attr or tf.as_dtype(argument.type).name
        return (
            f"{argument.name}: {argument.number_attr + ' * ' if argument.number_attr else ''}{kind}"
        )

    for _, op in sorted(raw_calls.definitions().items()):
        # A list that is empty by default is in no older graph, so TensorFlow lets an op gain one.
        zeros = {each.name for each in op.attr if str(each.default_value).strip() == "i: 0"}
        optional = [each for each in op.output_arg if each.number_attr in zeros]
        always = [each for each in op.output_arg if each not in optional]
        inputs, outputs = (", ".join(map(typed, side)) for side in (op.input_arg, always))
        yield f"{op.name}({inputs}) -> ({outputs})"
        yield from (f"{op.name}.{typed(each)} = []" for each in optional)
        for attribute in op.attr:
            default = " ".join(str(attribute.default_value).split())
            yield f"{op.name}.{attribute.name}: {attribute.type}" + (default and f" = {default}")


def listing():
    return [*python_lines(), *command_lines(), *op_lines()]


def test_names_signatures_flags_and_ops_are_as_listed():
    assert listing() == (ROOT / "tests/public_api.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0", "0.3.0"])
def test_ops_that_a_saved_model_may_hold_stay(version):
    released = (ROOT / "tests/released" / version / "ops.txt").read_text("utf-8").splitlines()
    ops = {re.split(r"[(.]", line)[0] for line in released}
    current = [line for line in op_lines() if re.split(r"[(.]", line)[0] in ops]
    assert [line for line in released if line not in current] == []
    # An old graph lacks a new attribute, which therefore needs a default.
    assert [line for line in current if line not in released and " = " not in line] == []


def test_the_reference_names_everything():
    words = set(re.findall(r"[\w-]+", (ROOT / "docs/api.md").read_text("utf-8")))
    names = {name.rpartition(".")[2] for name, _ in public_objects()} | set(main.commands)
    assert names - words == set()


def test_everything_has_a_docstring():
    assert [name for name, value in public_objects() if not value.__doc__] == []


if __name__ == "__main__":
    print(*listing(), sep="\n")
