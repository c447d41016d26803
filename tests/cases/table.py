"""One table of cases, cases.json, to which every front end has to give the same answers.

A front end answers one step at a time, and keeps nothing between them. A step has

    do       take, peek, give_back, settle, release, extend or clear
    limits   a list to join, of {"policy", "key"} with perhaps a "tier", or {"rules", "key"}
    cost     and "costs" by unit, if the step names any
    receipt  for a take, true to ask for one; for an amendment, its text

Its answer is {"error": "invalid" or "never_fits"}, or {"done": ...} for an amendment or a clear, or
for a take or a peek: accepted, limit, used, remaining, blocked, denied, shadow_refused, receipt (or
null) and, if the limits are joined, binding and each.
"""
import json
import subprocess

import harness

FOLDER = harness.SOURCE / "tests/cases"
POLICIES = FOLDER / "policies.ini"
CASES = json.loads((FOLDER / "cases.json").read_text())


class Table:
    """For a harness.TestCase that has an answer(step), which uses POLICIES and self.store."""

    def can_say(self, limits):
        return True

    def assert_has(self, answer, expected):
        answer = {**answer, "has_receipt": answer.get("receipt") is not None}
        figures = {name: value for name, value in expected.items() if name != "each"}
        self.assertEqual({name: answer.get(name) for name in figures}, figures, answer)
        for index, one in enumerate(expected.get("each", [])):
            self.assert_has(answer["each"][index], one)

    def play(self, case):
        receipt = None
        self.answer({"do": "clear", "limits": case["limits"]})
        for number, written in enumerate(case["steps"], 1):
            step = {"limits": case["limits"], **written}
            if step.get("receipt") == "last":
                step["receipt"] = receipt
            expected = step.pop("expect")
            answer = self.answer(step)
            receipt = answer.get("receipt") or receipt
            with self.subTest(case["name"], step=number):
                self.assert_has(answer, expected)

    def test_the_table_of_cases(self):
        cases = [case for case in CASES if self.can_say(case["limits"])]
        self.assertGreater(len(cases), len(CASES) / 2)
        for case in cases:
            self.play(case)


class Program(Table):
    """For a front end behind a program, `command`. That is given the policy file and the store's
    URL, reads each step as a line of JSON, and prints its answer as one."""

    command = ()
    environment = None

    def setUp(self):
        super().setUp()
        self.program = self.enterContext(subprocess.Popen(
            [*self.command, POLICIES, self.store], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            text=True, env=self.environment))

    def answer(self, step):
        print(json.dumps(step), file=self.program.stdin, flush=True)
        return json.loads(self.program.stdout.readline())
