"""Has CMake build the engine's module and the program for a wheel. CMAKE_ARGS adds options."""

import os
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from setuptools import Command, Extension, setup
from setuptools.command.build_ext import build_ext

MOST_JOBS = 8  # more would exhaust the memory allowance of a login node


def cmake_options() -> list[str]:
    options = ["-DFAULTLINE_TESTS=OFF", "-DFAULTLINE_MPI=ON", "-DFAULTLINE_BINDINGS=REQUIRED",
               f"-DPython_EXECUTABLE={sys.executable}"]
    if (pybind11 := find_spec("pybind11")) and pybind11.origin:
        options.append(f"-Dpybind11_ROOT={Path(pybind11.origin).parent}")
    return options + shlex.split(os.environ.get("CMAKE_ARGS", ""))


class BuildEngine(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        if not shutil.which("cmake"):
            raise SystemExit("error: the engine needs CMake and C++ libraries, which "
                             "docs/how-to/install.md lists; the package in analysis/ reads results "
                             "without them")
        if shutil.which("ninja"):
            os.environ.setdefault("CMAKE_GENERATOR", "Ninja")
        os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL",
                              str(min(len(os.sched_getaffinity(0)), MOST_JOBS)))
        self.spawn(["cmake", "-S", ".", "-B", self.build_temp, *cmake_options()])
        self.spawn(["cmake", "--build", self.build_temp, "--target", "faultline_cli",
                    "faultline_python"])
        module = Path(self.get_ext_fullpath(extension.name))
        module.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(self.build_temp, "lib/python3/dist-packages", module.name), module)


class CopyProgram(Command):  # type: ignore[misc]
    """Takes the place of build_scripts, which would read the program as text."""

    def initialize_options(self) -> None:
        self.build_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("build", ("build_scripts", "build_dir"))

    def get_source_files(self) -> list[str]:
        return []

    def run(self) -> None:
        self.run_command("build_ext")
        self.mkpath(self.build_dir)
        self.copy_file(f"{self.get_finalized_command('build_ext').build_temp}/bin/faultline",
                       self.build_dir)


setup(
    ext_modules=[Extension("_faultline", sources=[])],
    scripts=["faultline"],
    data_files=[(f"share/faultline/{file.parent}", [str(file)])
                for folder in ("inputs", "jobscripts") for file in sorted(Path(folder).rglob("*"))
                if file.is_file() and ".h5" not in str(file)],
    cmdclass={"build_ext": BuildEngine, "build_scripts": CopyProgram},
    options={"build": {"build_base": "build-wheel"}},  # build/ is that of ./bootstrap
)
