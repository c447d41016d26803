"""deploy/alerts.yml, checked by promtool and against the metrics of a running server."""
import json
import re
import unittest

from harness import SOURCE, run
from serve import rig

RULES = SOURCE / "deploy/alerts.yml"
ACCEPTED = 'ration_takes_total{outcome="accepted",policy="api"}'
REFUSED = 'ration_takes_total{outcome="refused",policy="api"}'
FAILED = 'ration_takes_total{outcome="failed",policy="api"}'

# Each series is a first value and a step, for half an hour of minutes.
HEALTHY = {
    'up{job="ration"}': "1+0", "ration_store_up": "1+0", "ration_reload_failed": "0+0",
    ACCEPTED: "0+600", REFUSED: "0+60", FAILED: "5+0", 'ration_degraded_total{policy="api"}': "5+0",
    "ration_store_keys": "700+0", "ration_store_capacity_keys": "1000+0",
    "ration_store_log_bytes": "700+0", "ration_store_log_capacity_bytes": "1000+0",
    "ration_store_size_bytes": "700+0", "ration_store_max_size_bytes": "1000+0",
    "ration_access_log_up": "1+0", "ration_responses_read_total": "0+600",
    "ration_responses_missed_total": "0+6",
    "ration_overloaded_total": "5+0", "ration_connections_refused_total": "5+0"}
TROUBLES = [
    (None, {}),
    (None, {"ration_store_keys": "900+0", "ration_store_log_bytes": "900+0"}),
    (None, {"ration_store_size_bytes": "1000+0"}),
    (None, {ACCEPTED: "0+1", REFUSED: "0+5"}),
    ("RationDown", {'up{job="ration"}': "0+0"}),
    ("RationStoreFailing", {"ration_store_up": "0+0"}),
    ("RationTakesFailing", {FAILED: "0+1"}),
    ("RationDegraded", {'ration_degraded_total{policy="api"}': "0+1"}),
    ("RationNearCeiling", {"ration_store_size_bytes": "900+0", "ration_store_keys": "900+0"}),
    ("RationNearCeiling", {"ration_store_size_bytes": "900+0", "ration_store_log_bytes": "900+0"}),
    ("RationAccessLogUnreadable", {"ration_access_log_up": "0+0"}),
    ("RationResponsesMissed", {"ration_responses_missed_total": "0+600"}),
    ("RationOverloaded", {"ration_overloaded_total": "0+1"}),
    ("RationOverloaded", {"ration_connections_refused_total": "0+1"}),
    ("RationReloadFailed", {"ration_reload_failed": "1+0"}),
    ("RationRefusingMost", {ACCEPTED: "0+10", REFUSED: "0+600"}),
]


class Alerts(rig.TestCase):
    def promtool(self, *arguments, **options):
        done = run("promtool", *arguments, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_each_trouble_fires_its_alert_and_no_other(self):
        self.assertEqual(set(re.findall(r"alert: (\w+)", RULES.read_text())),
                         {alert for alert, _ in TROUBLES if alert})
        tests = [{
            "interval": "1m",
            "input_series": [{"series": series, "values": f"{values}x30"}
                             for series, values in {**HEALTHY, **changes}.items()],
            "promql_expr_test": [{
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "30m",
                "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
            }]} for alert, changes in TROUBLES]
        self.promtool("check", "rules", RULES)
        self.promtool("test", "rules", self.write(
            "tests.yml", json.dumps({"rule_files": [str(RULES)], "tests": tests})))

    def test_the_server_has_every_series_that_the_rules_read(self):
        server = self.serve(rig.policy("1/min"))
        self.promtool("check", "metrics", input=server.get("/metrics").body.decode())
        names = {name.split("{")[0] for name in server.metrics()}
        self.assertEqual(set(re.findall(r"\bration_\w+", RULES.read_text())) - names, set())
        self.assertLessEqual({'ration_takes_total{policy="api",outcome="%s"}' % outcome
                              for outcome in ("accepted", "refused", "failed")},
                             set(server.metrics()))


if __name__ == "__main__":
    unittest.main()
