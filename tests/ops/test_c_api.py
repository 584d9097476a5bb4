import re
import subprocess
from pathlib import Path

import tensorflow as tf

HEADER = Path(__file__).parents[2] / "cc/ops/runtime/tf_c_api.h"


def test_our_declarations_agree_with_tensorflows_headers():
    """A C function declared twice in different ways does not compile."""
    header = HEADER.read_text()
    constants = re.findall(r"(TF_\w+) = (\d+),", header)
    (string_size,) = re.findall(r"char opaque\[(\d+)\]", header)
    assert constants
    source = "\n".join(
        [
            *(f'#include "tensorflow/c/{name}.h"' for name in ("kernels", "ops", "tf_tstring")),
            # Before our header, this fails for a function that TensorFlow does not declare.
            *(f"using ::{name};" for name in set(re.findall(r"\b(TF_\w+)\(", header))),
            f'#include "{HEADER}"',
            *(f"static_assert({name} == {value});" for name, value in constants),
            f"static_assert(sizeof(TF_TString) == {string_size} && alignof(TF_TString) == 8);",
        ]
    )
    command = ["g++", "-std=c++20", "-fsyntax-only", "-I", tf.sysconfig.get_include(), "-xc++", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
