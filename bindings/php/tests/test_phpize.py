"""The build that PIE and most users run, from a clean copy of the source."""
import json
import os
import unittest

import harness
from install.source import build, copy_source
from php_harness import TestCase


class Phpize(TestCase):
    def test_it_builds_with_the_library_linked_in_and_leaves_the_source_alone(self):
        source = copy_source(self.scratch / "ration")
        php = source / json.loads((source / "composer.json").read_text())["php-ext"]["build-path"]
        header = php / "ration_arginfo.h"
        php_config = os.environ["RATION_PHP_CONFIG"]
        build(php_config.replace("php-config", "phpize"), cwd=php)
        build("./configure", f"--with-php-config={php_config}", cwd=php,
              env={"CMAKE_BUILD_TYPE": "None"})  # The library is not optimized, to be quick.
        build("make", "-j2", cwd=php)

        # Only now does make know that the objects depend on the header. Were it to run the
        # generator, this one would fail.
        (php / "build/gen_stub.php").write_text("<?php exit(1);")
        os.utime(header, (0, 0))
        build("make", cwd=php)
        self.assertEqual(header.stat().st_mtime, 0)
        self.assertEqual(build("git", "status", "--porcelain", cwd=source), "")

        extension = php / "modules/ration.so"
        self.assertNotIn("libration.so", harness.run("readelf", "-d", extension, check=True).stdout)
        self.assert_phpt_passes(["contract.phpt", "policies.phpt"], extension=extension)


if __name__ == "__main__":
    unittest.main()
