"""What an operator does: checks the configuration, acts on clients, and watches."""
import os
import re
import signal
import time
import unittest
from subprocess import CompletedProcess

import harness
import site_rig
import test_site
from site_rig import policy

METRICS = "location = /metrics { ration off; ration_metrics; }"


class Checking(site_rig.Site):
    def check(self, policies: str, location: str = "",
              directive: str = "ration_policies ../site.ini;") -> CompletedProcess[str]:
        self.write_policies(policies)
        server = f"server {{ listen 127.0.0.1:{harness.free_port()}; location / {{ {location} }} }}"
        return harness.run(*self.configure(server + directive), "-t")

    def assert_rejected(self, words: str, *arguments: str, **more: str) -> None:
        done = self.check(*arguments, **more)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn(words, done.stderr)

    def test_a_good_file_passes_and_no_store_is_made(self) -> None:
        done = self.check(policy("1/h"), "ration SITE;")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual({path.name for path in self.scratch.iterdir()}, {"nginx", "site.ini"})

    def test_a_fault_is_named(self) -> None:
        self.assert_rejected("site.ini:5: limits", policy("1/fortnight"))
        self.assert_rejected("none.ini", "", directive="ration_policies none.ini;")
        self.assert_rejected("sight", policy("1/h"), "ration sight;")
        self.assert_rejected('unknown "nonesuch" variable',
                             policy("1/h", "key = variable:nonesuch"))
        self.assert_rejected("unit", "[policy model]\nlimits = 9 tokens/h\n", "ration model;")
        self.assert_rejected("ration_policies", "", "ration on;", directive="")
        self.assert_rejected("ration_policies", "", "ration_metrics;", directive="")

    def test_a_file_that_would_limit_nothing_is_rejected(self) -> None:
        unmatched = "[policy site]\nlimits = 1/h\n"
        self.assert_rejected("no policy has a `match`", unmatched)
        self.assertEqual(self.check(unmatched, "ration site;").returncode, 0)

    def test_a_store_that_workers_could_not_share_is_rejected(self) -> None:
        self.store = "memory:"
        self.assert_rejected("each worker would count by itself", policy("1/h"))

    def test_a_reload_that_fails_changes_nothing(self) -> None:
        self.open_site(policy("2/h"))
        workers = self.worker_ids()
        self.assertEqual(self.visit().status, 200)
        self.write("site.ini", policy("2/fortnight"))
        self.gateway.popen.send_signal(signal.SIGHUP)
        self.gateway.wait_for_output("fortnight")
        self.store = f"file:{self.scratch}/nowhere/store"
        self.write_policies(policy("9/h"))
        self.gateway.popen.send_signal(signal.SIGHUP)
        self.gateway.wait_for_output("nowhere")
        self.assertEqual((self.statuses("/a", "/b"), self.worker_ids()), ([200, 429], workers))

    def test_the_store_belongs_to_the_workers_user(self) -> None:
        self.open_site(policy("2/h"))
        self.assertEqual(self.visit().status, 200)
        worker = os.stat(f"/proc/{self.worker_ids().pop()}/task")
        self.assertEqual((self.scratch / "store").stat().st_uid, worker.st_uid)


class Acting:
    def command(self, *words: str) -> dict:
        return self.ration_json(*words, "--config", self.config)

    def test_the_commands_act_on_the_modules_counts(self) -> None:
        self.open_site(policy("1/h", "tier.pro = 1000000/h"))
        self.assertEqual(self.statuses("/a", "/b"), [200, 429])
        [seen] = self.command("status", "--client", "127.0.0.1")["policies"]
        self.assertEqual((seen["used"], seen["remaining"]), (1, 0))

        self.command("tier", "127.0.0.1", "pro", "--for", "1d", "--policy", "site")
        harness.wait_until(lambda: self.statuses(*["/a"] * 8) == [200] * 8, "the tier to apply")
        self.command("block", "127.0.0.0/24", "1h")
        harness.wait_until(lambda: self.visit().status == 429, "the block to apply")
        self.assertEqual(self.visit(source="127.0.1.1").status, 200)

    def test_top_and_the_metrics_show_every_worker_and_outlast_a_reload(self) -> None:
        no_server = f"[server]\nlisten = 127.0.0.1:{harness.free_port()}\n"
        self.open_site(no_server + policy("3/h"), additions=METRICS)
        self.statuses(*["/a"] * 6)
        self.replace_workers()
        self.statuses(*["/a"] * 4)
        metrics = self.visit("/metrics").body.decode()
        for line in ('ration_takes_total{policy="site",outcome="accepted"} 3',
                     'ration_takes_total{policy="site",outcome="refused"} 7',
                     'ration_policy_keys{policy="site"} 1', "ration_store_up 1"):
            self.assertIn(f"\n{line}\n", metrics)
        checked = harness.run("promtool", "check", "metrics", input=metrics)
        self.assertEqual(checked.returncode, 0, checked.stderr)
        [row] = self.command("top")["top"]
        self.assertEqual((row["policy"], row["key"], row["refused"]), ("site", "127.0.0.1", 7))


class ActingOnFile(Acting, site_rig.Site):
    def test_refusals_reach_the_error_log_at_a_bounded_rate(self) -> None:
        self.open_site(policy("1/h", "key = query:token"),
                       additions="location /text { return 200; }")
        client = self.enterContext(site_rig.rig.Client(self.port))
        began = time.monotonic()
        for i in range(900):
            client.ask("GET", f"/text?token=a-long-secret-{i // 3}")
        lines = re.findall(r"\[error\].* ration: (.*)", self.gateway.output())
        self.assertRegex(lines[0],
                         r'^refused client=127.0.0.1 policy=site key=".+" retry_after=\d+$')
        self.assertLessEqual(len(lines), min(300, 50 * (time.monotonic() - began + 2)))
        self.assertNotIn("secret", "".join(lines))


class Drill(test_site.Drill, site_rig.Site):
    pass


class ActingOnRedis(Acting, site_rig.OnRedis):
    pass


if __name__ == "__main__":
    unittest.main()
