"""The .phpt tests, on the extension that CMake built."""
import hashlib
import unittest

import harness
from php_harness import EXTENSION, TESTS, TestCase


class Extension(TestCase):
    def test_every_phpt_file_passes(self):
        files = sorted(path.relative_to(TESTS) for path in TESTS.rglob("*.phpt")
                       if path.parent.name != "frameworks")
        self.assertGreater(len(files), 0)
        self.assert_phpt_passes(files)

    def test_the_arginfo_header_was_generated_from_this_stub(self):
        digest = hashlib.sha1((TESTS.parent / "ration.stub.php").read_bytes()).hexdigest()
        self.assertTrue(f"Stub hash: {digest}" in (TESTS.parent / "ration_arginfo.h").read_text(),
                        "run bindings/php/generate-arginfo.sh")

    def test_it_exports_only_its_entry_point(self):
        exported = harness.run("nm", "-D", "--defined-only", "-j", EXTENSION, check=True).stdout
        self.assertEqual(exported.split(), ["get_module"])


if __name__ == "__main__":
    unittest.main()
