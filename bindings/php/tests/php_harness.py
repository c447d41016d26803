"""Which PHP the tests run, and how they run .phpt files."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import harness

EXTENSION = harness.BUILD / "ration.so"
TESTS = Path(__file__).parent
MANUAL = (harness.SOURCE / "docs/php.md").read_text()


def php_config(option):
    return harness.run(os.environ["RATION_PHP_CONFIG"], option, check=True).stdout.strip()


def manual_code(language):
    """The code under each heading that has some."""
    sections = re.findall(r"^#+ (.+?)\n(.*?)(?=^#+ |\Z)", MANUAL, re.M | re.S)
    found = {title: re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)
             for title, text in sections}
    return {title: "".join(code) for title, code in found.items() if code}


class TestCase(harness.TestCase):
    other_extensions = ["igbinary", "posix", "redis"]

    def php_options(self, extension=EXTENSION):
        """Not the machine's settings, so that an installed copy of the extension stays out."""
        lines = [f"extension={name}\n" for name in (*self.other_extensions, extension)]
        return ["-n", "-c", self.write("php.ini", "".join(lines))]

    def run_section(self, title, before="", after=""):
        """Runs the code under a heading of the manual, and returns what it printed."""
        code = manual_code("php")[title].replace("/etc/", f"{self.scratch}/")
        script = self.write("example.php", f"""<?php require '{TESTS}/support.inc';
            putenv('RATION_STORE={self.store}');
            $_SERVER['REMOTE_ADDR'] = '192.0.2.7';
            {before} {code} {after}""")
        done = harness.run(php_config("--php-binary"), *self.php_options(), script)
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
        return done.stdout

    def assert_phpt_passes(self, files, *options, extension=EXTENSION):
        """Runs copies, since PHP's runner writes beside itself and them. None may be skipped."""
        copy = shutil.copytree(TESTS, self.scratch / "phpt")
        runner = shutil.copy(Path(php_config("--extension-dir")) / "build/run-tests.php", copy)
        php = php_config("--php-binary")
        results = self.scratch / "results"
        done = subprocess.run(
            [php, "-n", runner, "-q", "-p", php, "--show-diff", "--no-color", "-W", results,
             *self.php_options(extension), *options, *(copy / file for file in files)],
            stdin=subprocess.DEVNULL, capture_output=True, text=True, cwd=self.scratch)
        verdicts = [line.split()[0] for line in results.read_text().splitlines()]
        self.assertEqual(verdicts.count("PASSED"), len(files), done.stdout + done.stderr)
