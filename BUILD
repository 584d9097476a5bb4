# The same sources as setup.py builds, and the C++ tests.

load("//:cc/tools/unity_library.bzl", "unity_library")

COPTS = [
    "-std=c++20",
    "-fexceptions",
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
]

TESTS = glob(["cc/core/*/*_test.cc"])

# Which of the two defines a C function differs between TensorFlow releases.
TENSORFLOW_SONAMES = [
    "libtensorflow_framework.so.2",
    "libtensorflow_cc.so.2",
]

# Each folder of cc/core, and those that it may include: only ones above it.
CORE = {
    "base": [],
    "vocab": ["base"],
    "text": ["vocab"],
    "passes": ["text"],
    "trie": ["text"],
    "wordpiece": [
        "passes",
        "trie",
    ],
    "unigram": [
        "passes",
        "trie",
    ],
    "bpe": ["passes"],
    "backends": [
        "bpe",
        "wordpiece",
    ],
    "tokenizer": [
        "backends",
        "unigram",
    ],
    "rows": ["tokenizer"],
    "reading": [
        "rows",
        "tfrecord",
    ],
    "packing": [
        "reading",
        "rows",
    ],
    "store": ["packing"],
    "tfrecord": ["base"],
    "formats": ["base"],
    "shards": ["tfrecord"],
    "learning": ["text"],
}

[
    unity_library(
        name = folder,
        srcs = glob(
            ["cc/core/%s/*.cc" % folder],
            exclude = TESTS,
        ),
        hdrs = glob([
            "cc/core/%s/*.h" % folder,
            "cc/core/%s/*.inc" % folder,
        ]),
        copts = COPTS,
        deps = deps,
    )
    for folder, deps in CORE.items()
]

cc_library(
    name = "core",
    deps = CORE.keys(),
)

unity_library(
    name = "ops_runtime",
    srcs = glob(["cc/ops/runtime/*.cc"]),
    hdrs = glob(["cc/ops/runtime/*.h"]),
    copts = COPTS,
    deps = [":core"],
)

# Link this into a program that has TensorFlow, and the ops register themselves.
unity_library(
    name = "ops",
    srcs = glob(["cc/ops/*.cc"]),
    copts = COPTS,
    visibility = ["//visibility:public"],
    deps = [":ops_runtime"],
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

unity_library(
    name = "bindings",
    srcs = glob(["cc/python/*.cc"]),
    hdrs = glob(["cc/python/*.h"]),
    copts = COPTS,
    deps = [
        ":core",
        "@python_headers//:pybind11",
    ],
)

cc_binary(
    name = "_core.so",
    additional_linker_inputs = ["cc/exports.lds"],
    linkopts = ["-Wl,--version-script=$(location cc/exports.lds)"],
    linkshared = True,
    deps = [":bindings"],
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

unity_library(
    name = "tests",
    testonly = True,
    srcs = TESTS,
    copts = COPTS,
    deps = [
        ":core",
        "@googletest//:gtest_main",
    ],
)

cc_test(
    name = "core_test",
    linkstatic = True,
    deps = [":tests"],
)

# These need `--config=sanitize`.
[
    cc_binary(
        name = source[len("cc/tools/"):-len(".cc")],
        srcs = [
            source,
            "cc/tools/fuzzing.h",
        ],
        copts = COPTS,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [":core"],
    )
    for source in glob(["cc/tools/fuzz_*.cc"])
]
