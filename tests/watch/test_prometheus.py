"""The metrics, the alert rules and the dashboard's queries, judged by promtool and by Prometheus itself."""

import json
import re
import shutil
import subprocess
import unittest
import urllib.parse
from pathlib import Path
from typing import Any

from harness import Case, run
from servers import DEPLOY, Daemon, Server, free_port, get, require

ALERTS = DEPLOY / "prometheus" / "alerts.yml"
DASHBOARD = DEPLOY / "grafana" / "dashboard.json"
ALERT_TESTS = Path(__file__).with_name("alerts_test.yml")
UPSTREAM_NAMES = "cuzk_proofs_completed", "cuzk_proofs_failed"


class Rules(Case):
    def test_the_configuration_and_the_rules(self) -> None:
        run("promtool", "check", "config", "--lint=all", "--lint-fatal", DEPLOY / "prometheus" / "prometheus.yml")
        run("promtool", "test", "rules", ALERT_TESTS)

    def test_every_alert_is_tested_and_explained(self) -> None:
        names = re.findall(r"- alert: (\w+)", ALERTS.read_text())
        self.assertEqual(re.findall(r"alertname: (\w+)", ALERT_TESTS.read_text()), names)
        self.assertEqual(re.findall(r"(?m)^\| `(Cuzk\w+)`", (DEPLOY.parent / "docs/operations.md").read_text()), names)


class Live(Case):
    def test_a_daemon_that_has_proved(self) -> None:
        daemon = Daemon(self)
        self.start_prometheus(daemon)
        daemon.prove("sound")
        self.lint(daemon.get("/metrics"))
        self.prometheus.wait_for(lambda: self.query("rate(cuzk_stage_duration_seconds_count[1h]) >= 0"))
        self.every_selector_matches()
        self.every_panel_has_data()

        daemon.prove("damaged", damaged=True)
        self.prometheus.wait_for(lambda: self.query('ALERTS{alertname="CuzkPostFailed", proof_kind="window_post"}'))
        firing = {each["metric"]["alertname"] for each in self.query('ALERTS{alertstate="firing"}')}
        self.assertEqual(firing, {"CuzkPostFailed", "CuzkDevelopmentKey"})

        daemon.start_slow_job("winning", "late").kill()
        self.prometheus.wait_for(lambda: self.query('ALERTS{alertname="CuzkPostLost", proof_kind="winning_post"}'))

    def test_a_daemon_with_no_keys(self) -> None:
        daemon = Daemon(self, keys=self.folder / "absent")
        self.start_prometheus(daemon)
        self.lint(daemon.get("/metrics"))
        (alert,) = self.prometheus.wait_for(lambda: self.query('ALERTS{alertname="CuzkFault"}'))
        self.assertEqual((alert["metric"]["cause"], alert["metric"]["subject"]), ("key_folder", "params"))

    def start_prometheus(self, daemon: Daemon) -> None:
        config, self.address = self.folder / "prometheus.yml", f"127.0.0.1:{free_port()}"
        shipped = ALERTS.with_name("prometheus.yml").read_text()
        config.write_text(shipped.replace("127.0.0.1:9821", daemon.http).replace("15s", "1s"))
        shutil.copy(ALERTS, self.folder)
        flags = f"--config.file={config}", f"--web.listen-address={self.address}", f"--storage.tsdb.path={self.folder}"
        self.prometheus = Server(self, "prometheus", "prometheus", *flags)
        self.prometheus.logged("Server is ready")

    def query(self, expression: str) -> Any:
        answer = get(f"http://{self.address}/api/v1/query?query={urllib.parse.quote(expression)}")
        return json.loads(answer)["data"]["result"]

    def lint(self, metrics: str) -> None:
        command = "promtool", "check", "metrics"
        result = subprocess.run(command, input=metrics, capture_output=True, text=True, check=False)
        expected = [f'{name} counter metrics should have "_total" suffix' for name in UPSTREAM_NAMES]
        self.assertEqual((result.stdout + result.stderr).splitlines(), expected)

    def every_selector_matches(self) -> None:
        selectors = set(re.findall(r"\b(?:cuzk_\w+|up(?=\{))(?:\{.*?\})?", ALERTS.read_text()))
        selectors |= set(re.findall(r"\bcuzk_\w+", DASHBOARD.read_text()))
        selectors.remove("cuzk_fault")  # a sound daemon has none
        self.assertGreater(len(selectors), 30)
        self.assertEqual([each for each in selectors if not self.query(each)], [])

    def every_panel_has_data(self) -> None:
        for panel in json.loads(DASHBOARD.read_text())["panels"]:
            for target in panel["targets"]:
                series = self.query(target["expr"].replace("$instance", ".+").replace("$__rate_interval", "5m"))
                self.assertTrue(series, target)
                legend = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
                self.assertLessEqual(legend, set(series[0]["metric"]), target)


if __name__ == "__main__":
    require("watch", "prometheus", "promtool")
    unittest.main()
