"""For tests that build the project again, as a user would."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import harness

VERSION = re.search(r'RATION_VERSION "(.+)"', (harness.SOURCE / "include/ration.h").read_text())[1]


def build(*command, env=None, **options):
    """Runs a step that may take long, and returns its output. Only CTest's deadline applies."""
    done = subprocess.run(command, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def copy_source(directory):
    """Makes a fresh git repository of the source, which need not be a checkout itself."""
    directory.mkdir()
    git = ["git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    alone = {"GIT_CONFIG_GLOBAL": os.devnull}
    build(*git, "init", "--initial-branch=main", env=alone)
    builds = [f":(exclude){cache.parent.name}" for cache in harness.SOURCE.glob("*/CMakeCache.txt")]
    names = build("git", f"--git-dir={directory}/.git", "ls-files", "-z", "--others",
                  "--exclude-standard", "--", ".", *builds, cwd=harness.SOURCE, env=alone)
    for name in names.split("\0")[:-1]:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(harness.SOURCE / name, directory / name)
    build(*git, "add", "--all", env=alone)
    build(*git, "commit", "--message=source", env=alone)
    return directory


def first_example(page, language):
    text = (harness.SOURCE / page).read_text()
    return re.search(rf"^```{language}\n(.*?)^```", text, re.M | re.S)[1]


def declared_functions():
    header = (harness.SOURCE / "include/ration.h").read_text()
    return set(re.findall(r"^RATION_(?:API|CHECKED) [^(]*\b(ration_\w+)\(", header, re.M))


def needed_libraries(program):
    return re.findall(r"\(NEEDED\).*\[(.+)\]", build("readelf", "--dynamic", program))


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


class TestCase(harness.TestCase):
    """Has a copy of the consumer project in self.project, outside the checkout."""

    def setUp(self):
        super().setUp()
        self.project = shutil.copytree(Path(__file__).with_name("consumer"), self.scratch / "user")

    def assert_complete(self, prefix):
        lib = next(prefix.rglob("libration.a")).parent.relative_to(prefix)
        self.assertLessEqual({
            "bin/ration", "include/ration.h", f"{lib}/libration.so", f"{lib}/libration.so.1",
            f"{lib}/pkgconfig/ration.pc", f"{lib}/cmake/ration/ration-config.cmake",
            "share/man/man1/ration.1", "share/man/man3/ration.3", "share/man/man5/ration-policy.5",
            "share/bash-completion/completions/ration", "share/doc/ration/copyright",
            "share/doc/ration/install.md", "share/doc/ration/examples/ration.service",
        }, files_under(prefix))
        self.assertIn(VERSION, build(prefix / "bin/ration", "--version"))

    def assert_limits(self, program, shared, env=None):
        self.assertEqual(build(program, "memory:", env=env), "1 0\n")
        self.assertEqual("libration.so.1" in needed_libraries(program), shared)

    def assert_project_builds(self, *options):
        """Returns the directory of the build."""
        directory = self.project / "build"
        build("cmake", "-S", self.project, "-B", directory, "-G", "Ninja", *options)
        build("cmake", "--build", directory)
        self.assert_limits(directory / "on_shared", shared=True)
        self.assert_limits(directory / "on_static", shared=False)
        return directory
