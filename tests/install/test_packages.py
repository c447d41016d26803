"""What ./dev package leaves, packed from this build, and pip and npm from a git URL. Each is
installed outside the checkout, and runs the first example of its page."""
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from serve import rig
from source import (VERSION, TestCase, build, copy_source, files_under, first_example,
                    needed_libraries)


def owner(library):
    triplet = build("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").strip()
    return build("dpkg-query", "--search", f"*/lib/{triplet}/{library}").split(":")[0]


def links_in(page):
    """Those to files, without their anchors."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    return re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", prose)


class Packages(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.packages = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="ration-")))
        build(harness.SOURCE / "packaging/build.sh", harness.BUILD, cls.packages)

    def unpack(self, pattern):
        """Returns the .deb's root directory, and the packages that it depends on."""
        [package] = self.packages.glob(pattern)
        root = self.scratch / "root"
        build("dpkg-deb", "--raw-extract", package, root)
        for line in build("dpkg-deb", "--contents", package).splitlines():
            self.assertRegex(line, r"^(lrwxrwxrwx|.rw.r-.r-.) root/root ")
        depends = build("dpkg-deb", "--field", package, "Depends")
        return root, {entry.split()[0] for entry in depends.split(",")}

    def output_of(self, *command, **env):
        """Nothing of the checkout is on any path."""
        return build(*command, cwd=self.scratch,
                     env={"RATION_STORE": self.store, "PYTHONPATH": "", **env})

    def test_there_is_one_of_each(self):
        self.assertEqual(sorted(path.suffix for path in self.packages.iterdir()),
                         [".deb", ".deb", ".deb", ".tgz", ".whl"])

    def test_the_main_deb_holds_everything_and_depends_on_what_it_links(self):
        root, depends = self.unpack(f"ration_{VERSION}_*.deb")
        self.assert_complete(root / "usr")
        self.assertEqual({path.name for path in root.iterdir()}, {"DEBIAN", "usr"})
        self.assertEqual(list(root.rglob("systemd")), [])
        self.assertIn("ldconfig", (root / "DEBIAN/postrm").read_text())
        library = next(root.rglob("libration.so"))
        linked = {*needed_libraries(root / "usr/bin/ration"), *needed_libraries(library)}
        self.assertEqual(depends, set(map(owner, linked)))

        build("cc", self.write("main.c", first_example("README.md", "c")), f"-I{root}/usr/include",
              library, "-o", self.scratch / "main")
        self.assertEqual(self.output_of("./main", LD_LIBRARY_PATH=library.parent), "go ahead\n")

    def run_script(self, root, script, action):
        """With stand-ins for Debian's tools, which would change this machine."""
        for tool in "phpenmod", "phpdismod", "ldconfig":
            self.write(f"bin/{tool}", f'#!/bin/sh\necho {tool} "$@"\n').chmod(0o755)
        return self.output_of(root / "DEBIAN" / script, action, DPKG_ROOT=root,
                              PATH=f"{self.scratch}/bin:{os.environ['PATH']}")

    def assert_default_stores_have_a_directory(self, root):
        self.assertEqual((root / "var/lib/ration-users").stat().st_mode, 0o41733)

    def test_the_main_deb_sets_up_the_library_and_the_default_stores(self):
        root, _ = self.unpack(f"ration_{VERSION}_*.deb")
        self.assertEqual(self.run_script(root, "postinst", "configure"), f"ldconfig -r {root}\n")
        self.assert_default_stores_have_a_directory(root)

    def test_the_main_debs_manual_has_no_dead_link(self):
        root, _ = self.unpack(f"ration_{VERSION}_*.deb")
        manual = root / "usr/share/doc/ration"
        targets = {(page.parent / link).resolve() for page in manual.rglob("*.md")
                   for link in links_in(page)}
        self.assertEqual([path for path in targets if not path.exists()], [])
        self.assertLessEqual({manual / "examples/nginx.conf", manual / "CHANGELOG.md",
                              manual / "examples/throttle.c", manual / "stores.md"}, targets)

    def test_the_php_deb_runs_the_first_example(self):
        root, depends = self.unpack(f"php*-ration_{VERSION}_*.deb")
        directory = Path(build("php-config", "--extension-dir").strip())
        extension = root / directory.relative_to("/") / "ration.so"
        self.assertEqual(depends, {"php-common", f"phpapi-{directory.name}",
                                   *map(owner, needed_libraries(extension))})

        ini = root / (root / "DEBIAN/conffiles").read_text().strip().lstrip("/")
        script = self.write("first.php", "<?php $_SERVER['REMOTE_ADDR'] = '192.0.2.7';"
                            + first_example("docs/php.md", "php") + "echo $result->remaining;")
        php = "php", "-n", "-c", ini, f"-dextension_dir={extension.parent}"
        self.assertEqual(self.output_of(*php, script), "99")

    def test_the_php_deb_enables_the_extension_until_it_is_removed(self):
        root, _ = self.unpack("php*.deb")
        [release] = (root / "etc/php").iterdir()
        self.assertEqual(
            [self.run_script(root, script, action) for script, action in
             [("postinst", "configure"), ("prerm", "upgrade"), ("prerm", "remove")]],
            [f"phpenmod -m -v {release.name} ration\n", "",
             f"phpdismod -m -v {release.name} ration\n"])
        self.assert_default_stores_have_a_directory(root)

    def test_dpkg_installs_the_nginx_deb_and_it_protects_a_site(self):
        [package] = self.packages.glob(f"libnginx-mod-http-ration_{VERSION}_*.deb")
        [abi] = re.findall(r"nginx-abi[^,]+", build("dpkg-deb", "--field", package, "Depends"))
        self.assertIn(abi, build("dpkg-query", "--show", "--showformat=${Provides}", "nginx"))
        root = self.scratch / "root"
        self.write("root/var/lib/dpkg/status", "")
        dpkg = ("dpkg", f"--root={root}", "--log=/dev/null",
                "--force-not-root,script-chrootless,depends,bad-path")
        build(*dpkg, "--install", package)
        self.assert_default_stores_have_a_directory(root)
        self.assertTrue((root / "etc/ration").is_dir())

        self.scratch.chmod(0o755)
        (root / "usr/share/nginx/modules").symlink_to("../../lib/nginx/modules")  # nginx's own
        self.write("root/etc/ration/site.ini", first_example("docs/nginx.md", "ini"))
        port = harness.free_port()
        self.write("root/etc/nginx/site.conf",
                   first_example("docs/nginx.md", "nginx").replace("/etc", f"{root}/etc") +
                   f"server {{ listen 127.0.0.1:{port}; return 401; }}")
        main = self.write("root/etc/nginx/nginx.conf", "include modules-enabled/*.conf;\n" +
                          (harness.SOURCE / "tests/gateways/nginx-main.conf").read_text())
        with harness.Process("/usr/sbin/nginx", "-e", "stderr", "-p", root / "usr/share/nginx",
                             "-c", main, env={"RATION_STORE": self.store}) as nginx:
            nginx.wait_for_port(port)
            self.assertEqual([rig.ask(port, "POST", "/login").status for _ in range(11)],
                             [401] * 10 + [429])

        build(*dpkg, "--remove", "libnginx-mod-http-ration")
        self.assertEqual(list(root.glob("etc/nginx/modules-enabled/*.conf")), [])

    def assert_pip_installs(self, what, **env):
        environment = self.scratch / "venv"
        build(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", environment)
        python = environment / "bin/python"
        self.output_of(python, "-m", "pip", "install", "--no-build-isolation", "--no-index",
                       "--no-cache-dir", what, **env)
        example = first_example("docs/python.md", "python")
        example += """import ration
print(app.test_client().get("/search").headers["RateLimit"].split(";")[1], ration.__version__)"""
        self.assertEqual([self.output_of(python, "-c", example) for _ in "12"],
                         [f"r=4 {VERSION}\n", f"r=3 {VERSION}\n"])
        [package] = environment.glob("lib/*/site-packages/ration")
        self.assertEqual({name for name in files_under(package) if "pycache" not in name},
                         {"_core.abi3.so", *(path.name for path in
                                             harness.SOURCE.glob("bindings/python/ration/*.*"))})
        self.assertNotIn("libration.so.1", needed_libraries(package / "_core.abi3.so"))

    def test_the_wheel_is_for_every_python_with_a_gil_and_runs_the_first_example(self):
        [wheel] = self.packages.glob(f"ration-{VERSION}-cp39-abi3-*.whl")
        self.assert_pip_installs(wheel)

    def test_pip_builds_it_from_a_git_url(self):
        repository = copy_source(self.scratch / "repository")
        self.assert_pip_installs(f"git+{repository.as_uri()}", CMAKE_BUILD_TYPE="None")

    def assert_npm_installs(self, *what, **env):
        self.write("package.json", "{}")
        self.output_of("npm", "install", "--no-audit", "--no-fund", *what, **env)
        self.write("first.mjs", """import { Limiter } from "ration";
            console.log(String(new Limiter().limit("alice", "100/h").takeSync().used))""")
        self.assertEqual([self.output_of("node", "first.mjs") for _ in "12"], ["1\n", "2\n"])
        required = "require('ration/fastify'); require('ration').version"
        self.assertEqual(self.output_of("node", "--print", required), f"{VERSION}\n")
        [package] = self.scratch.glob("node_modules/[!.]*")
        modules = harness.SOURCE.glob("bindings/node/lib/*")
        self.assertEqual(files_under(package), {
            "package.json", "LICENSE", "README.md", "bindings/node/ration.node",
            *(str(path.relative_to(harness.SOURCE)) for path in modules)})
        self.assertNotIn("libration.so.1", needed_libraries(package / "bindings/node/ration.node"))

    def test_the_npm_tarball_names_its_platform_and_needs_no_script(self):
        processor = self.output_of("node", "--print", "process.arch").strip()
        libc = self.output_of("getconf", "GNU_LIBC_VERSION").strip().replace(" ", "")
        self.assert_npm_installs("--offline", "--ignore-scripts",
                                 self.packages / f"ration-{VERSION}-linux-{processor}-{libc}.tgz")
        self.assertIn('"glibc"', (self.scratch / "node_modules/ration/package.json").read_text())

    def test_npm_builds_it_from_a_git_url(self):
        repository = copy_source(self.scratch / "repository")
        self.assert_npm_installs(f"git+{repository.as_uri()}", CMAKE_BUILD_TYPE="None")


if __name__ == "__main__":
    unittest.main()
