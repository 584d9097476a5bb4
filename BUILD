# The same sources as setup.py builds, and the C++ tests.

COPTS = [
    "-std=c++20",
    "-fexceptions",
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
]

TESTS = glob(["cc/core/*_test.cc"])

# Which of the two defines a C function differs between TensorFlow releases.
TENSORFLOW_SONAMES = [
    "libtensorflow_framework.so.2",
    "libtensorflow_cc.so.2",
]

cc_library(
    name = "core",
    srcs = glob(
        ["cc/core/*.cc"],
        exclude = TESTS,
    ),
    hdrs = glob(["cc/core/*.h"]),
    copts = COPTS,
    textual_hdrs = ["cc/core/unicode_tables.inc"],
)

# Link this into a program that has TensorFlow, and the ops register themselves.
cc_library(
    name = "ops",
    srcs = glob(["cc/ops/*"]),
    copts = COPTS,
    visibility = ["//visibility:public"],
    deps = [":core"],
    alwayslink = True,
)

# Empty libraries under TensorFlow's names: the loader finds the real ones at run time.
[
    cc_binary(
        name = soname,
        linkopts = ["-Wl,-soname," + soname],
        linkshared = True,
    )
    for soname in TENSORFLOW_SONAMES
]

cc_binary(
    name = "_kernels.so",
    additional_linker_inputs = ["cc/exports.lds"] + TENSORFLOW_SONAMES,
    linkopts = [
        "-Wl,--version-script=$(location cc/exports.lds)",
        "-Wl,--no-as-needed",
    ] + ["$(location %s)" % soname for soname in TENSORFLOW_SONAMES],
    linkshared = True,
    deps = [":ops"],
)

cc_binary(
    name = "_core.so",
    srcs = glob(["cc/python/*"]),
    additional_linker_inputs = ["cc/exports.lds"],
    copts = COPTS,
    linkopts = ["-Wl,--version-script=$(location cc/exports.lds)"],
    linkshared = True,
    deps = [
        ":core",
        "@python_headers//:pybind11",
    ],
)

# Stand-ins for a stock server, and for one that was rebuilt with the ops.
[
    cc_binary(
        name = name,
        srcs = ["cc/tools/run_saved_model.cc"],
        copts = COPTS,
        linkopts = ["-Wl,--no-as-needed"],
        deps = ops + ["@tensorflow_wheel//:c_api"],
    )
    for name, ops in [
        ("run_saved_model", []),
        ("run_saved_model_with_ops", [":ops"]),
    ]
]

cc_test(
    name = "core_test",
    srcs = TESTS,
    copts = COPTS,
    linkstatic = True,
    deps = [
        ":core",
        "@googletest//:gtest_main",
    ],
)
