"""What the tests and the Python module take from this machine. Nothing is downloaded."""

_GOOGLETEST_BUILD = """
cc_library(
    name = "gtest_main",
    srcs = ["googletest/src/gtest-all.cc", "googletest/src/gtest_main.cc"],
    hdrs = glob(["googletest/include/**/*.h"]),
    includes = ["googletest", "googletest/include"],
    linkopts = ["-pthread"],
    textual_hdrs = glob(["googletest/src/*"]),
    visibility = ["//visibility:public"],
)
"""

_PYTHON_BUILD = """
cc_library(
    name = "pybind11",
    hdrs = glob(["python/**/*.h", "pybind11/**/*.h"]),
    includes = ["python", "pybind11"],
    visibility = ["//visibility:public"],
)
"""

_TENSORFLOW_BUILD = """
cc_library(
    name = "c_api",
    srcs = ["libtensorflow_cc.so.2", "libtensorflow_framework.so.2"],
    hdrs = glob(["include/tensorflow/c/*.h", "include/**/ctstring*.h", "include/**/tsl_status.h"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

_PRINT_TENSORFLOW = """
import importlib.util
print(*importlib.util.find_spec("tensorflow").submodule_search_locations)
"""

_PRINT_INCLUDES = """
import sysconfig, pybind11
print(sysconfig.get_path("include"), pybind11.get_include(), sep="\\n")
"""

def _googletest(ctx):
    ctx.symlink(ctx.getenv("GOOGLETEST_DIR", "/usr/src/googletest") + "/googletest", "googletest")
    ctx.file("BUILD", _GOOGLETEST_BUILD)

def _ask_python(ctx, code):
    result = ctx.execute([ctx.getenv("PYTHON_BIN_PATH", "python3"), "-c", code])
    if result.return_code != 0:
        fail("Set PYTHON_BIN_PATH to a Python that has pybind11 and TensorFlow.\n" + result.stderr)
    return result.stdout.splitlines()

def _tensorflow_wheel(ctx):
    folder = _ask_python(ctx, _PRINT_TENSORFLOW)[0]
    for name in ["include", "libtensorflow_cc.so.2", "libtensorflow_framework.so.2"]:
        ctx.symlink(folder + "/" + name, name)
    ctx.file("BUILD", _TENSORFLOW_BUILD)

def _python_headers(ctx):
    python, pybind11 = _ask_python(ctx, _PRINT_INCLUDES)
    ctx.symlink(python, "python")
    ctx.symlink(pybind11, "pybind11")
    ctx.file("BUILD", _PYTHON_BUILD)

googletest = repository_rule(_googletest, local = True)
python_headers = repository_rule(_python_headers, local = True)
tensorflow_wheel = repository_rule(_tensorflow_wheel, local = True)
