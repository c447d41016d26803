"""Every language takes from one key in one file, all at once, and exactly the limit passes."""
import os
import subprocess
import sys
import unittest

import harness

LIMIT = 300_000
RULE = f"{LIMIT}/day"

# Each takes once, says "ready" and waits for a line. It then takes until it is refused, and prints
# how many of its takes passed in all. The store is $RATION_STORE.
CONTESTANTS = {
    "command": ["bash", "-c", f"""
        take() {{ "$RATION" take race {RULE} >/dev/null; }}
        take && echo ready && read -r
        for ((passed = 1; ; passed++)); do
            take || {{ (($? == 1)) && echo $passed; exit; }}
        done"""],
    "php": ["php", "-n", f"-dextension={harness.BUILD}/ration.so", "-r", f"""
        $limits = (new Ration\\Limiter())->limit('race', '{RULE}');
        $limits->take(); echo "ready\\n"; fgets(STDIN);
        for ($passed = 1; $limits->take()->accepted; $passed++);
        echo $passed;"""],
    "python": [sys.executable, "-u", "-c", f"""if True:
        import ration
        limits = ration.Limiter().limit("race", "{RULE}")
        limits.take(); print("ready"); input()
        print(1 + sum(iter(lambda: limits.take().accepted, False)))"""],
    "node": ["node", "-e", f"""
        const {{ Limiter }} = require("{harness.BUILD}/node/ration");
        const limits = new Limiter().limit("race", "{RULE}");
        limits.takeSync(); console.log("ready");
        process.stdin.once("data", async () => {{
            let passed = 1;
            while ((await limits.take()).accepted) passed++;
            console.log(String(passed));
        }});"""],
}


class Race(harness.TestCase):
    def start(self, command):
        environment = {"RATION_STORE": f"{self.store}&timeout=30s",
                       "PYTHONPATH": harness.BUILD / "python"}
        process = self.enterContext(subprocess.Popen(
            command, env={**os.environ, **environment}, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True))
        self.addCleanup(process.kill)
        return process

    def test_exactly_the_limit_passes(self):
        processes = [self.start(command) for command in CONTESTANTS.values() for _ in range(2)]
        for process in processes:
            self.assertEqual(process.stdout.readline(), "ready\n", process.args)
        for process in processes:
            print(file=process.stdin, flush=True)
        passed = [int(process.communicate(timeout=harness.DEADLINE_S)[0]) for process in processes]
        self.assertEqual(sum(passed), LIMIT, passed)
        self.assertEqual(self.ration_json("peek", "race", RULE, status=1)["used"], LIMIT)
        self.ration("verify")


if __name__ == "__main__":
    unittest.main()
