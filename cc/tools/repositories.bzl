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

_PRINT_INCLUDES = """
import sysconfig, pybind11
print(sysconfig.get_path("include"), pybind11.get_include(), sep="\\n")
"""

def _googletest(ctx):
    ctx.symlink(ctx.getenv("GOOGLETEST_DIR", "/usr/src/googletest") + "/googletest", "googletest")
    ctx.file("BUILD", _GOOGLETEST_BUILD)

def _python_headers(ctx):
    result = ctx.execute([ctx.getenv("PYTHON_BIN_PATH", "python3"), "-c", _PRINT_INCLUDES])
    if result.return_code != 0:
        fail("Set PYTHON_BIN_PATH to a Python that has pybind11.\n" + result.stderr)
    python, pybind11 = result.stdout.splitlines()
    ctx.symlink(python, "python")
    ctx.symlink(pybind11, "pybind11")
    ctx.file("BUILD", _PYTHON_BUILD)

googletest = repository_rule(_googletest, local = True)
python_headers = repository_rule(_python_headers, local = True)
