"""The table of cases, through the Node package."""
import os
import shutil
import unittest

import harness
from cases.table import Program


class Prepared(harness.TestCase):
    def setUp(self):
        super().setUp()
        # A copy, since inside the checkout Node would take "ration" for the source.
        script = shutil.copy(harness.SOURCE / "bindings/node/tests/cases.js", self.scratch)
        self.command = ["node", script]
        self.environment = os.environ | {"NODE_PATH": str(harness.BUILD / "node")}


class Node(Program, Prepared):
    pass


if __name__ == "__main__":
    unittest.main()
