"""The table of cases that every front end shares."""
import sys
import unittest

import harness
from python_harness import TestCase, ration

sys.path.insert(0, str(harness.SOURCE / "tests/cases"))

import table  # noqa: E402

FIGURES = "accepted limit used remaining blocked denied shadow_refused receipt binding".split()


def figures_of(result):
    return {**{name: getattr(result, name) for name in FIGURES},
            "each": [figures_of(each) for each in result.each]}


class Cases(table.Table, TestCase):
    def setUp(self):
        super().setUp()
        self.limiter = ration.Limiter.from_policy_file(table.POLICIES, self.store)

    def limits_of(self, first, *more):
        limits = (self.limiter.limit(first["key"], first["rules"]) if "rules" in first else
                  self.limiter.policy(first["policy"], first["key"], tier=first.get("tier")))
        return limits & self.limits_of(*more) if more else limits

    def answer(self, step):
        arguments = {name: step[name] for name in ("cost", "costs", "receipt") if name in step}
        refunds_a_receipt = step["do"] == "give_back" and "receipt" in step
        try:
            limits = self.limits_of(*step["limits"])
            outcome = getattr(limits, "give_back_receipt" if refunds_a_receipt else step["do"])(
                **arguments)
        except ValueError as error:
            return {"error": "never_fits" if type(error) is ration.NeverFitsError else "invalid"}
        return figures_of(outcome) if isinstance(outcome, ration.Result) else {"done": outcome}


if __name__ == "__main__":
    unittest.main()
