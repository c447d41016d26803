"""The table of cases through C, the command and /v1. Each binding's tests run it too."""
import json
import unittest
import urllib.error
import urllib.request

import harness
from cases.table import POLICIES, Program, Table

DONE = {"give_back": "refunded", "settle": "settled", "release": "released", "extend": "extended",
        "clear": "found"}


def answer_of(step, printed):
    """The command and the server print the same JSON."""
    if step["do"] in DONE:
        return {"done": printed[DONE[step["do"]]]}
    each = [answer_of(step, one) for one in printed.get("all", [])]
    return {"denied": False, "shadow_refused": False, **printed, "each": each}


class C(Program, harness.TestCase):
    command = [harness.BUILD / "tests/cases/cases_in_c"]


class Command(Table, harness.TestCase):
    def can_say(self, limits):
        return len(limits) == 1

    def answer(self, step):
        [limits] = step["limits"]
        words = [step["do"].replace("_", "-"), "--json", limits["key"]]
        if "rules" in limits:
            words.append(limits["rules"])
        else:
            words += ["--config", POLICIES, "--policy", limits["policy"]]
        words += [f"--tier={limits['tier']}"] if "tier" in limits else []
        words += [f"--cost={step['cost']}"] if "cost" in step else []
        words += [f"--cost={unit}={cost}" for unit, cost in step.get("costs", {}).items()]
        if "receipt" in step:
            words.append("--receipt" if step["receipt"] is True else f"--receipt={step['receipt']}")
        done = self.ration(*words, "--store", self.store, status=None)
        if done.returncode == 2:
            return {"error": "never_fits" if "never fit" in done.stderr else "invalid"}
        return answer_of(step, json.loads(done.stdout))


class Server(Table, harness.TestCase):
    def setUp(self):
        super().setUp()
        self.port = harness.free_port()
        self.enterContext(harness.Process(
            harness.RATION, "serve", "--config", POLICIES, "--store", self.store, "--listen",
            f"127.0.0.1:{self.port}")).wait_for_output("listening")

    def can_say(self, limits):
        return all("policy" in one for one in limits)

    def answer(self, step):
        limits = step["limits"]
        if step["do"] == "clear":
            limits = [{"policy": one["policy"], "key": one["key"]} for one in limits]
        body = {name: step[name] for name in ("cost", "costs", "receipt") if name in step}
        body |= limits[0] if len(limits) == 1 else {"all": limits}
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/v1/{step['do'].replace('_', '-')}",
            json.dumps(body).encode(), {"Content-Type": "application/json"})
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            printed = json.load(response)
        return {"error": printed["cause"]} if response.status == 400 else answer_of(step, printed)


if __name__ == "__main__":
    unittest.main()
