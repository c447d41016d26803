"""The table of cases that every front end shares."""
import sys
import unittest

import harness
from php_harness import TESTS, TestCase, php_config

sys.path.insert(0, str(harness.SOURCE / "tests/cases"))

import table  # noqa: E402


class Cases(table.Program, TestCase):
    @property
    def command(self):
        return php_config("--php-binary"), *self.php_options(), TESTS / "cases.php"


if __name__ == "__main__":
    unittest.main()
