"""Which PHP the tests run, and how they run .phpt files."""
import os
import shutil
import subprocess
from pathlib import Path

import harness

EXTENSION = harness.BUILD / "ration.so"
TESTS = Path(__file__).parent


def php_config(option):
    return harness.run(os.environ["RATION_PHP_CONFIG"], option, check=True).stdout.strip()


class TestCase(harness.TestCase):
    def php_options(self, extension=EXTENSION):
        """Not the machine's settings, so that an installed copy of the extension stays out."""
        lines = [f"extension={name}\n" for name in ("igbinary", "redis", extension)]
        return ["-n", "-c", self.write("php.ini", "".join(lines))]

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
