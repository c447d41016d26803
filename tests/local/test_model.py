"""Has spin check split.pml in every interleaving, and again with each of its steps left out."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

MODEL = Path(__file__).with_name("split.pml").resolve()


def check(*defines: str) -> str:
    level = "-O0" if defines else "-O1"
    with tempfile.TemporaryDirectory() as directory:
        for command in (["spin", *defines, "-a", str(MODEL)],
                        ["cc", "-w", level, "-DSAFETY", "-o", "pan", "pan.c"]):
            subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
        return subprocess.run(["./pan", "-w22"], cwd=directory, check=True, stdout=subprocess.PIPE,
                              text=True).stdout


class Model(unittest.TestCase):
    def test_no_kill_loses_a_count_or_strands_space(self) -> None:
        report = check()
        self.assertIn("errors: 0", report)
        self.assertNotRegex(report, "not completed|depth too small")

    def test_it_fails_when_any_step_is_left_out(self) -> None:
        steps = set(re.findall(r"WITHOUT_[A-Z_]+", MODEL.read_text()))
        self.assertGreaterEqual(len(steps), 10)
        for step in sorted(steps):
            with self.subTest(step):
                self.assertIn("assertion violated", check(f"-D{step}"))


if __name__ == "__main__":
    unittest.main()
