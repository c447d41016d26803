"""Builds from a fresh copy of the source. They are not optimized, to be quick."""
import unittest
from pathlib import Path

import harness
from source import TestCase, build, copy_source, files_under, needed_libraries


class OtherBuilds(TestCase):
    def setUp(self):
        super().setUp()
        self.source = copy_source(self.scratch / "ration")
        self.prefix = self.scratch / "prefix"

    def test_fetch_content_builds_the_library_alone_and_installs_nothing(self):
        # Link-time optimization would undo the hiding of the archive's internal names.
        directory = self.assert_project_builds(f"-DREPOSITORY={self.source.as_uri()}",
                                               "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
        ours = directory / "_deps/ration-build"
        self.assertEqual({path.relative_to(ours).parts[0] for path in ours.rglob("*.o")}, {"src"})
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (directory / "CMakeCache.txt").read_text())
        build("cmake", "--install", directory, "--prefix", self.prefix)
        self.assertEqual(files_under(self.prefix), set())

    def test_clang_builds_it_without_redis_tls_and_the_server_or_their_packages(self):
        for name in "liburiparser", "nettle", "jansson", "zlib":
            described = Path(build("pkg-config", "--path", name).strip())
            self.write(f"packages/{name}.pc", described.read_text())
        directory = self.scratch / "build"
        build("cmake", "-S", self.source, "-B", directory, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
              "-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_FLAGS=-Werror", "-DRATION_REDIS=OFF",
              "-DRATION_SERVER=OFF", env={"PKG_CONFIG_LIBDIR": self.scratch / "packages"})
        build("cmake", "--build", directory)
        build("cmake", "--install", directory, "--prefix", self.prefix)

        command = self.prefix / "bin/ration"
        self.assertEqual({name.split(".")[0] for name in needed_libraries(command)} - {"libm"},
                         {"libc", "liburiparser", "libnettle", "libjansson", "libz"})
        statuses = [harness.run(command, "--store", self.store, "take", "k", "1/day").returncode
                    for _ in range(2)]
        self.assertEqual(statuses, [0, 1])
        user = self.assert_project_builds(f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("built without Redis",
                      build(user / "on_static", f"redis+unix://{self.scratch}/nobody.sock"))


if __name__ == "__main__":
    unittest.main()
