"""Builds the two native libraries. Neither needs TensorFlow to build."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

COMPILE_FLAGS = ["-std=c++20", "-O3", "-g0", "-fvisibility=hidden", "-fno-wrapv", "-Wall"]
GLUE = "the bindings that are slow to compile, and do no work for each text"
KERNELS = "tf_bertprep._kernels"
# Which of TensorFlow's two libraries defines a C function differs between its releases.
if sys.platform == "darwin":
    LINK_FLAGS = ["-Wl,-rpath,@loader_path/../tensorflow"]
    TENSORFLOW_LIBRARIES = ["libtensorflow_framework.2.dylib", "libtensorflow_cc.2.dylib"]
    NAME_FLAG = "-Wl,-install_name,@rpath/"
else:
    LINK_FLAGS = ["-Wl,--version-script=cc/exports.lds", "-Wl,--no-as-needed"]
    TENSORFLOW_LIBRARIES = ["libtensorflow_framework.so.2", "libtensorflow_cc.so.2"]
    NAME_FLAG = "-Wl,-soname,"


def sources(*folders: str) -> list[str]:
    paths = [path for folder in folders for path in sorted(Path(folder).rglob("*.cc"))]
    return [str(path) for path in paths if not path.stem.endswith("_test")]


def unit_of(source: str) -> str:
    """Names the sources that are compiled together. docs/architecture.md says why."""
    folder, name = os.path.split(source)
    if folder == "cc/python" and name not in ("arrow_texts.cc", "lists.cc", "texts.cc"):
        return GLUE
    return source if folder == "cc/core/backends" else folder


class BuildLibraries(build_ext):
    """Compiles in parallel, and compiles the core once for both libraries."""

    def build_extensions(self) -> None:
        units: dict[str, list[str]] = {}
        for source in dict.fromkeys(name for ext in self.extensions for name in ext.sources):
            units.setdefault(unit_of(source), []).append(source)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            objects = dict(zip(units, pool.map(self.compile, units.values()), strict=True))
        for ext in self.extensions:
            self.compiler.link_shared_object(
                [objects[unit] for unit in dict.fromkeys(map(unit_of, ext.sources))],
                self.get_ext_fullpath(ext.name),
                extra_postargs=LINK_FLAGS + (self.stand_ins() if ext.name == KERNELS else []),
                target_lang="c++",
            )

    def compile(self, unit: list[str]) -> str:
        first, *others = unit
        flags = COMPILE_FLAGS + (["-O1"] if unit_of(first) == GLUE else [])
        return self.compiler.compile(
            [first],
            output_dir=self.build_temp,
            include_dirs=[".", pybind11.get_include()],
            extra_postargs=flags + [word for other in others for word in ("-include", other)],
        )[0]

    def stand_ins(self) -> list[str]:
        """Makes empty libraries that are named as TensorFlow's are, and returns their paths.

        At run time the loader finds those names in whichever TensorFlow is imported.
        """
        paths = [os.path.join(self.build_temp, name) for name in TENSORFLOW_LIBRARIES]
        for name, path in zip(TENSORFLOW_LIBRARIES, paths, strict=True):
            flags = ["-shared", "-xc", os.devnull, NAME_FLAG + name, "-o", path]
            self.compiler.spawn([*self.compiler.compiler_cxx, *flags])
        return paths


setup(
    ext_modules=[
        Extension("tf_bertprep._core", sources("cc/python", "cc/core")),
        Extension(KERNELS, sources("cc/ops", "cc/core")),
    ],
    cmdclass={"build_ext": BuildLibraries},
    options={"build_ext": {"force": True}},
)
