"""cuzk doctor on a healthy machine, and with one thing wrong at a time."""

import os
import shutil
import socket
import tempfile
import threading
import unittest
from pathlib import Path

from harness import PROGRAM, Case, Word, cuzk, daemon, report, run


class Doctor(Case):
    made: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.made = Path(tempfile.mkdtemp(prefix="cuzk-"))
        cls.addClassCleanup(shutil.rmtree, cls.made)
        cuzk("setup", "wpost-2k", "--params", cls.made, "--seed", 1)

    def setUp(self) -> None:
        super().setUp()
        self.keys = Path(shutil.copytree(self.made, self.folder / "keys"))
        self.socket, self.config = self.folder / "run" / "socket", self.folder / "cuzk.toml"
        self.config.write_text(
            f'[daemon]\nlisten = "unix://{self.socket}"\nmax_connections = 64\n[gpus]\nbackend = "cpu"\n'
            f'[srs]\nparam_cache = "{self.keys}"\nallow_dev_params = true\n'
        )

    def findings(self, *options: Word, status: int = 0) -> str:
        """A line for each: its result, its check, what was found and the fix."""
        checks = report("doctor", "-c", self.config, *options, status=status)["checks"]
        self.assertTrue(all(("fix" in check) == (check["result"] != "ok") for check in checks), checks)
        return "\n".join(f"{c['result']} {c['check']}: {c['finding']} -> {c.get('fix')}" for c in checks)

    def test_a_healthy_machine_proves_and_is_left_as_it_was(self) -> None:
        before = sorted(self.folder.rglob("*"))
        result = cuzk("doctor", "-c", self.config)
        for check in "config", "socket", "driver", "memory", "limits":
            self.assertRegex(result.stdout, f"ok +{check} ")
        self.assertRegex(result.stdout, "ok +proof +wpost-2k: .* under the development key")
        self.assertTrue(result.stdout.endswith("warnings: 1\nproblems: 0\n"), result.stdout)
        self.assertEqual(result.stderr, "")
        self.assertEqual(sorted(self.folder.rglob("*")), before)
        self.assertNotIn("proof:", self.findings("--quick"))

    def test_no_gpu(self) -> None:
        self.assertRegex(self.findings("--device", "cuda", status=1), "(?s)problem driver: .*no sample was proved")
        self.assertRegex(self.findings("--device", "auto", "--quick"), "warning driver: .*on the CPU")

    def test_configuration(self) -> None:
        text = self.config.read_text()
        self.config.write_text(text + "parm_cache = 1\n")
        self.assertRegex(self.findings("--quick"), "warning config: .*srs.parm_cache")
        self.config.write_text(text + "[memory]\ntotal_budget = 'lots'\n")
        self.assertRegex(self.findings(status=1), "problem config: .*line 10")

    def test_the_journals_folder(self) -> None:
        state = self.folder / "state" / "of" / "cuzk"
        self.assertIn("ok journal: ", self.findings("--quick", "--set", f"daemon.state_dir={state}"))
        self.assertFalse((self.folder / "state").exists())
        found = self.findings("--quick", "--set", f"daemon.state_dir={self.config}/state")
        self.assertRegex(found, "warning journal: .*cuzk.toml/state: Not a directory -> .*daemon.state_dir")

    def test_memory_and_limits(self) -> None:
        self.assertIn("warning memory", self.findings("--quick", "--set", "memory.total_budget=100TiB"))
        self.assertRegex(self.findings("--set", "memory.total_budget=2MiB", status=1), "problem proof.*total_budget")
        few = run("sh", "-c", 'ulimit -n 100; exec "$@"', "sh", PROGRAM, "doctor", "-c", self.config, "--quick")
        self.assertRegex(few.stdout, "warning +limits +100 open files")

    def test_a_machine_that_is_too_small_fails_even_without_a_proof(self) -> None:
        self.assertIn("ok size: wpost-2k fits", self.findings("--quick"))
        small = "--quick", "--set", "memory.total_budget=8MiB"
        self.assertRegex(self.findings(*small, status=1), "problem size: wpost-2k needs .* MiB of memory.*cuzk plan")
        self.assertIn("problem size: winning-2k needs", self.findings("winning-2k", *small, status=1))

    def test_keys(self) -> None:
        self.assertIn("there are no keys", self.findings("--params", self.folder, status=1))
        self.assertIn(f"-> cuzk params fetch snap-2k --params {self.keys}", self.findings("snap-2k", status=1))
        self.assertEqual(self.findings("32g", "--params", self.folder / "kyes", status=1).count("problem keys"), 1)
        self.assertIn("--allow-dev-params", self.findings("--set", "srs.allow_dev_params=false", status=1))
        (params,) = self.keys.glob("*.params")
        data = params.read_bytes()
        params.write_bytes(data[:-1])
        self.assertRegex(self.findings(status=1), "problem keys: .*cut short.*--replace")

        # Two points of the last section change places: each is on its curve, so only a proof can tell.
        params.write_bytes(data[:-384] + data[-192:] + data[-384:-192])
        self.assertNotIn("problem", self.findings("--quick"))
        self.assertRegex(self.findings(status=1), "problem proof: wpost-2k: .*cuzk params check")

    def test_a_running_daemon_does_the_proving(self) -> None:
        with daemon("--params", self.keys, "--allow-dev-params") as address:
            self.assertRegex(self.findings("-l", address), "(?s)ok daemon: it is ready.*ok proof: .*by the daemon")
            self.assertEqual(report("status", "-a", address)["total_proofs_completed"], 1)
        with daemon("--dev-keys", 2) as address:
            self.assertRegex(self.findings("-l", address, status=1), "problem proof: .*under this key")

    def page(self, *options: Word, status: int = 0) -> str:
        cuzk("doctor", "-c", self.config, "--report", self.folder / "report.md", *options, status=status)
        return (self.folder / "report.md").read_text()

    def row(self, page: str, circuit: str) -> dict[str, str]:
        headings, cells = (
            [cell.strip() for cell in line.split("|")[1:-1]]
            for line in page.splitlines()
            if line.startswith(("| Circuit |", f"| {circuit} |"))
        )
        return dict(zip(headings, cells, strict=True))

    def test_a_report_has_the_machine_and_each_keys_times(self) -> None:
        page = self.page()
        self.assertIn(f"| cuzk | {cuzk('--version').stdout.split()[1]}, commit ", page)
        self.assertRegex(page, r"\| Disk \| ([\d.]+ GB/s, over|not measured: .*direct read)")
        self.assertIn("| Findings | keys: warning |", page)
        self.assertIn("Published keys that proved: none", page)
        row = self.row(page, "wpost-2k")
        self.assertEqual((row["Key"], row["Sample"]), ("development", "proved"))
        self.assertTrue(0 < float(row["sums"]) <= float(row["total"]), row)
        self.assertEqual(self.row(self.page("--quick"), "wpost-2k")["Sample"], "not tried")
        with daemon("--params", self.keys, "--allow-dev-params") as address:
            self.assertGreater(float(self.row(self.page("-l", address), "wpost-2k")["device"]), 0)

    def test_a_report_holds_no_secret(self) -> None:
        keys = self.keys.rename(self.folder / "acme storage secret")
        elsewhere = self.folder / "the daemon's secret mount"
        settings = "--params", keys, "--set", "daemon.allow=10.77.0.0/16"
        pages = [self.page(*settings), self.page(*settings, "--dev-keys", 987654321)]
        with daemon("--dev-keys", 987654321) as address:
            pages.append(self.page(*settings, "-l", address, status=1))
        shutil.copytree(keys, elsewhere)
        with daemon("--params", elsewhere, "--allow-dev-params") as address:
            shutil.rmtree(elsewhere)
            pages.append(self.page(*settings, "-l", address, status=1))
        self.assertRegex(pages[-1], r"wpost-2k: .*\[withheld\] No such file")
        (params,) = keys.glob("*.params")
        os.truncate(params, 100_000)
        pages.append(self.page(*settings, status=1))
        self.assertRegex(pages[-1], r"wpost-2k: .*\[withheld\].*cut short")
        for page in pages:
            self.assertNotRegex(page, rf"{self.folder.name}|unix:|acme|secret|10\.77|987654321")

    def test_a_report_replaces_no_other_file(self) -> None:
        before = self.config.read_text()
        refusals = {self.config: "not an earlier report", self.keys: "is a folder", self.socket: "cannot write"}
        for path, message in refusals.items():
            result = cuzk("doctor", "-c", self.config, "--report", path, status=2)
            self.assertEqual((result.stdout, message in result.stderr), ("", True), result.stderr)
        self.assertEqual(self.config.read_text(), before)

    def test_sockets(self) -> None:
        self.socket.parent.mkdir()
        self.socket.touch()
        self.assertIn("is not a socket", self.findings("--quick", status=1))
        os.remove(self.socket)
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(self.socket))
        self.assertIn("one can listen", self.findings("--quick"))
        self.assertIn("one can listen", self.findings("--quick", "-l", "127.0.0.1:0"))
        with socket.create_server(("127.0.0.1", 0)) as stranger:
            address = f"127.0.0.1:{stranger.getsockname()[1]}"
            self.assertIn("no status page", self.findings("--quick", "--status-listen", address))
            threading.Thread(target=lambda: stranger.accept()[0].close(), daemon=True).start()
            self.assertIn("no daemon answers", self.findings("-l", address, status=1))


if __name__ == "__main__":
    unittest.main()
