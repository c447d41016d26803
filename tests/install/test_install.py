"""What cmake --install delivers from this build."""
import re
import shlex
import unittest

import harness
from source import VERSION, TestCase, build, declared_functions


class Installed(TestCase):
    def setUp(self):
        """The files are moved after they are installed, so that no path can be built in."""
        super().setUp()
        build("cmake", "--install", harness.BUILD, "--prefix", self.scratch / "first")
        self.prefix = (self.scratch / "first").rename(self.scratch / "prefix")
        self.lib = next(self.prefix.rglob("libration.a")).parent

    def pkg_config(self, *options):
        """It sees no other package, as on a machine without the dependencies' headers."""
        only_ours = {"PKG_CONFIG_LIBDIR": self.lib / "pkgconfig", "PKG_CONFIG_PATH": ""}
        return shlex.split(build("pkg-config", *options, "ration", env=only_ours))

    def compile(self, compiler, *flags):
        program = self.project / "program"
        build(*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-o", program,
              *self.pkg_config("--cflags"), self.project / "main.c", *flags)
        return program

    def test_everything_is_there(self):
        self.assert_complete(self.prefix)
        self.assertEqual(self.pkg_config("--modversion"), [VERSION])

    def test_c_and_cpp_programs_link_through_pkg_config(self):
        for compiler in ("gcc -std=c99", "clang -std=c17", "g++ -std=c++11 -xc++",
                         "clang++ -std=c++20 -xc++"):
            with self.subTest(compiler):
                program = self.compile(compiler, *self.pkg_config("--libs"))
                self.assert_limits(program, shared=True, env={"LD_LIBRARY_PATH": self.lib})

    def test_a_program_links_the_archive_through_pkg_config(self):
        program = self.compile("gcc", "-Wl,--as-needed", "-l:libration.a",
                               *self.pkg_config("--static", "--libs"))
        self.assert_limits(program, shared=False)
        with harness.Redis() as redis:
            self.assertEqual(build(program, redis.url), "1 0\n")

    def test_a_project_links_either_library_through_find_package(self):
        self.assert_project_builds(f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def test_both_libraries_export_what_the_header_declares_and_nothing_else(self):
        for library, table in ("libration.so", "--dynamic"), ("libration.a", "--extern-only"):
            with self.subTest(library):
                names = build("nm", table, "--defined-only", "-j", self.lib / library).split()
                self.assertEqual(set(names), declared_functions())

    def test_man_pages_render_without_warnings(self):
        pages = list(self.prefix.glob("share/man/*/*"))
        self.assertEqual(len(pages), 3)
        for page in pages:
            with self.subTest(page.name):
                done = harness.run("groff", "-t", "-man", "-ww", "-Kutf8", "-Tutf8", page)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                self.assertIn(f"{page.stem} - ", build("lexgrog", page))

    def test_the_library_page_names_every_function_and_its_example_runs(self):
        page = build("groff", "-t", "-man", "-Tascii", "-P-cbou", "-rHY=0",
                     self.prefix / "share/man/man3/ration.3")
        self.assertEqual(set(re.findall(r"\b(ration_\w+)\(", page)), declared_functions())
        example = re.search(r"^EXAMPLES\n(.*?)^\S", page, re.M | re.S)[1]
        (self.project / "main.c").write_text(example)
        program = self.compile("gcc", *self.pkg_config("--libs"))
        self.assertEqual(build(program, env={"LD_LIBRARY_PATH": self.lib}), "go ahead\n")


if __name__ == "__main__":
    unittest.main()
