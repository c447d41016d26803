"""The .phpt tests in which objects die in an awkward order, under valgrind."""
import unittest

from php_harness import TestCase


class Memory(TestCase):
    def test_nothing_is_used_unset_or_after_it_is_freed(self):
        names = ["arguments", "clock_faults", "match", "objects", "policies", "together",
                 "unexpected_replies"]
        self.assert_phpt_passes([f"{name}.phpt" for name in names], "-m", "--show-mem")


if __name__ == "__main__":
    unittest.main()
