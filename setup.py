"""Builds the two native libraries. Neither needs TensorFlow to build."""

import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

_UNITS_SCRIPT = runpy.run_path("cc/tools/units.py")
UNITS, COLD_BINDINGS_UNIT = _UNITS_SCRIPT["UNITS"], _UNITS_SCRIPT["COLD_BINDINGS_UNIT"]
COMPILE_FLAGS = ["-std=c++20", "-O3", "-g0", "-fvisibility=hidden", "-fno-wrapv", "-Wall"]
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
    return [source for name, unit in UNITS.items() if name.startswith(folders) for source in unit]


class BuildLibraries(build_ext):
    """Compiles in parallel, and compiles the core once for both libraries."""

    def build_extensions(self) -> None:
        units_of = {
            ext.name: [name for name, unit in UNITS.items() if unit[0] in ext.sources]
            for ext in self.extensions
        }
        needed = list(dict.fromkeys(name for names in units_of.values() for name in names))
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            objects = dict(zip(needed, pool.map(self.compile, needed), strict=True))
        for library, names in units_of.items():
            self.compiler.link_shared_object(
                [objects[name] for name in names],
                self.get_ext_fullpath(library),
                extra_postargs=LINK_FLAGS + (self.stand_ins() if library == KERNELS else []),
                target_lang="c++",
            )

    def compile(self, unit_name: str) -> str:
        first, *others = UNITS[unit_name]
        flags = COMPILE_FLAGS + (["-O1"] if unit_name == COLD_BINDINGS_UNIT else [])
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
            subprocess.run([*self.compiler.compiler_cxx, *flags], check=True)
        return paths


setup(
    ext_modules=[
        Extension("tf_bertprep._core", sources("cc/python", "cc/core")),
        Extension(KERNELS, sources("cc/ops", "cc/core")),
    ],
    cmdclass={"build_ext": BuildLibraries},
    options={"build_ext": {"force": True}},
)
