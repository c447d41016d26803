"""Builds the Python package in bindings/python. CMake compiles its extension, library and all."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path(__file__).resolve().parent
# A free-threaded Python has none, so its wheel is for that release alone.
HAS_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


def version() -> str:
    header = (SOURCE / "include/ration.h").read_text(encoding="utf-8")
    return str(re.findall(r'#define RATION_VERSION "(.+)"', header)[0])


def compile_extension(directory: Path) -> Path:
    """$CMAKE_ARGS has more options, such as -DRATION_REDIS=OFF."""
    if shutil.which("cmake") is None:
        sys.exit("ration needs cmake to build; docs/python.md lists the packages to install")
    options = [
        "-DRATION_PYTHON=ON",
        f"-DRATION_PYTHON_EXECUTABLE={sys.executable}",
        "-DRATION_COMMAND=OFF",
        "-DRATION_PHP=OFF",
        "-DRATION_INSTALL=OFF",
        *os.environ.get("CMAKE_ARGS", "").split(),
    ]
    jobs = ["--parallel", str(os.cpu_count() or 1)]
    subprocess.run(["cmake", "-S", SOURCE, "-B", directory, *options], check=True)
    subprocess.run(["cmake", "--build", directory, "--target", "ration_python", *jobs], check=True)
    suffix = ".abi3.so" if HAS_STABLE_ABI else sysconfig.get_config_var("EXT_SUFFIX")
    return directory / f"python/ration/_core{suffix}"


class BuildWithCMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        """packaging/build.sh has the extension already, and names it in the environment."""
        built = os.environ.get("RATION_BUILT_EXTENSION") or compile_extension(Path(self.build_temp))
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["strip", "--strip-debug", "-o", target, built], check=True)


setup(
    version=version(),
    packages=["ration"],
    package_dir={"": "bindings/python"},
    package_data={"ration": ["py.typed", "*.pyi"]},
    ext_modules=[Extension("ration._core", sources=[], py_limited_api=HAS_STABLE_ABI)],
    cmdclass={"build_ext": BuildWithCMake},
    options={"bdist_wheel": {"py_limited_api": "cp39"}} if HAS_STABLE_ABI else {},
)
