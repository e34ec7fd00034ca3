"""cuzk params list, check and fetch. A manifest gives development keys the standing of published ones."""

import contextlib
import hashlib
import json
import os
import pty
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

from gateway import running_gateway
from harness import PATIENCE_SECONDS, PROGRAM, Case, Word, cuzk, error, report, run

os.environ["no_proxy"] = "*"


def digest(data: bytes) -> str:
    return hashlib.blake2b(data).hexdigest()[:32]


class Keys(Case):
    names: dict[str, str]
    contents: dict[str, bytes]

    @classmethod
    def setUpClass(cls) -> None:
        with tempfile.TemporaryDirectory(prefix="cuzk-") as folder:
            made = report("setup", "wpost-2k", "--params", folder)
            cls.names = {kind: Path(made[kind]).name for kind in ("vk", "params")}
            cls.contents = {kind: Path(made[kind]).read_bytes() for kind in cls.names}
        cls.contents["params"] += b"a ceremony's transcript"

    def setUp(self) -> None:
        super().setUp()
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.gateway = stack.enter_context(running_gateway())
        self.gateway.files = dict(self.contents)
        os.environ["IPFS_GATEWAY"] = self.gateway.url
        self.keys = self.folder / "keys"
        self.vk, self.params = self.keys / self.names["vk"], self.keys / self.names["params"]
        self.partial = Path(f"{self.params}.download")
        self.quarter = len(self.contents["params"]) // 4
        self.manifest = self.folder / "parameters.json"
        entries = {self.names[kind]: {"cid": kind, "digest": digest(data)} for kind, data in self.contents.items()}
        self.manifest.write_text(json.dumps(entries, indent=1))
        self.mainnet: list[Word] = ["-c", os.devnull, "--params", self.keys]
        self.ours: list[Word] = [*self.mainnet, "--manifest", self.manifest]
        self.fetching: list[Word] = ["params", "fetch", "wpost-2k", *self.ours]

    def install(self) -> None:
        self.keys.mkdir()
        self.vk.write_bytes(self.contents["vk"])
        self.params.write_bytes(self.contents["params"])

    def fetch(self, *options: Word, faults: tuple[str, ...] = (), status: int = 0) -> Any:
        """Gives what is reported of the .params file."""
        self.gateway.faults["params"] = list(faults)
        self.gateway.asked.clear()
        outcome = report(*self.fetching, *options, status=status)["files"][1]
        if status == 0:
            self.assertEqual(digest(self.params.read_bytes()), digest(self.contents["params"]))
            self.assertFalse(self.partial.exists())
        return outcome


class Looking(Keys):
    def listed(self, *options: Word) -> tuple[str, bool]:
        (row,) = report("params", "list", "wpost-2k", *self.mainnet, *options)["circuits"]
        return row["state"], row["usable"]

    def test_list_tells_the_states_apart(self) -> None:
        self.assertEqual(self.listed(), ("missing", False))
        self.assertFalse(self.keys.exists())
        self.install()
        self.assertEqual(self.listed(), ("development", False))
        self.assertEqual(self.listed("--allow-dev-params"), ("development", True))
        os.truncate(self.params, self.quarter)
        self.assertEqual(self.listed("--allow-dev-params"), ("damaged", False))
        self.assertRegex(cuzk("params", "list", *self.mainnet).stdout, r"wpost-2k +- +damaged: .*cut short")
        self.params.unlink()
        self.assertEqual(self.listed(), ("vk-only", False))

    def test_an_unfinished_download_of_full_length(self) -> None:
        self.install()
        with self.params.open("r+b") as file:
            file.seek(self.quarter * 3)
            file.write(bytes(self.quarter // 50))
        self.assertEqual(self.listed("--allow-dev-params"), ("damaged", False))
        self.assertIn("gap of zeros", cuzk("params", "list", *self.mainnet).stdout)

    def test_what_may_not_be_read_is_neither_missing_nor_damaged(self) -> None:
        def as_a_user(*words: Word, status: int) -> str:
            humbly = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] if os.geteuid() == 0 else []
            result = run(*humbly, PROGRAM, *words, *self.mainnet, status=status)
            return result.stdout + result.stderr

        self.install()
        doctor = "doctor", "--device", "cpu", "--listen", f"unix://{self.folder}/socket"
        self.params.chmod(0)
        self.assertRegex(as_a_user("params", "list", status=0), "wpost-2k +- +unreadable: .*Permission denied")
        self.assertRegex(as_a_user("params", "check", status=1), "wpost-2k.params +unreadable")
        self.assertIn("cannot read", as_a_user(*self.fetching, "--replace", status=2))
        self.assertNotIn("fetch", as_a_user(*doctor, status=1))
        self.keys.chmod(0)
        self.addCleanup(self.keys.chmod, 0o700)
        for command, status in (("params", "list"), 2), (("params", "check"), 2), (doctor, 1):
            said = as_a_user(*command, status=status)
            self.assertEqual((said.count("Permission denied"), "fetch" in said), (1, False), said)
        self.assertEqual(self.gateway.asked, [])

    def test_a_mistyped_folder_and_keys_elsewhere(self) -> None:
        self.install()
        theirs = self.keys.rename(self.folder / "Curio's $keys")
        with mock.patch.dict(os.environ, FIL_PROOFS_PARAMETER_CACHE=str(theirs)):
            said = cuzk("params", "list", *self.mainnet).stderr
        self.assertIn(f"{self.keys} does not exist", said)
        pasted = run("sh", "-c", f'"$0" params list -c /dev/null {said.partition(": try ")[2]}', PROGRAM)
        self.assertRegex(pasted.stdout, "wpost-2k +- +development")

    def test_a_size_stands_for_its_circuits(self) -> None:
        rows = report("params", "list", "32g", "snap-2k", *self.mainnet)["circuits"]
        self.assertEqual(
            [row["circuit"] for row in rows], ["porep-32g", "snap-2k", "snap-32g", "wpost-32g", "winning-32g"]
        )
        self.assertIn('unknown circuit "33g"', error("params", "list", "33g", *self.mainnet))
        self.assertIn("params fetch", cuzk("params", "--help").stdout)
        self.assertIn("cuzk params --help", error("params"))

    def test_check_sees_a_change_that_keeps_size_and_time(self) -> None:
        self.assertIn("no keys", error("params", "check", *self.ours))
        self.install()
        self.assertTrue(report("params", "check", *self.ours)["valid"])
        before = self.params.stat()
        self.params.write_bytes(self.contents["params"][:-1] + b"?")
        os.utime(self.params, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.vk.unlink()
        files = report("params", "check", "wpost-2k", *self.ours, status=1)["files"]
        self.assertEqual([file["state"] for file in files], ["missing", "wrong"])
        self.assertIn(digest(self.params.read_bytes()), files[1]["reason"])

    def test_check_knows_the_published_digests(self) -> None:
        self.install()
        text = cuzk("params", "check", *self.mainnet, status=1).stdout
        self.assertIn("not 0e0958009936b9d5e515ec97b8cb792d", text)
        self.assertIn("not 7610b9f82bfc88405b7a832b651ce2f6", text)

    def test_manifests(self) -> None:
        self.install()
        text = self.manifest.read_text()
        self.manifest.write_text("\ufeff" + text, encoding="utf-8", newline="\r\n")
        cuzk("params", "check", *self.ours)
        for content, message in {
            text[:-9]: "is not JSON",
            "[]": "has no digest",
            text.replace('"vk"', '"../vk"'): "is no cid",
        }.items():
            self.manifest.write_text(content)
            self.assertIn(message, error("params", "check", *self.ours))


class InnerProduct(Keys):
    def setUp(self) -> None:
        super().setUp()
        made = Path(report("setup", "inner-product", "--params", self.folder / "made", "--partitions", 4)["srs"])
        self.srs, self.content = self.keys / made.name, made.read_bytes()

    def listed(self, *options: Word) -> tuple[str, bool]:
        row = report("params", "list", *self.mainnet, *options)["srs"]
        return row["state"], row["usable"]

    def doctor(self, *words: Word, status: int) -> str:
        options = "--device", "cpu", "--listen", f"unix://{self.folder}/socket", "--allow-dev-params"
        return cuzk("doctor", *words, *options, *self.mainnet, status=status).stdout

    def test_it_is_fetched_checked_and_listed(self) -> None:
        self.assertEqual(self.listed(), ("missing", False))
        self.manifest.write_text(json.dumps({self.srs.name: {"cid": "srs", "digest": digest(self.content)}}))
        self.gateway.files, self.gateway.faults["srs"] = {"srs": self.content}, ["cut"]
        cuzk("params", "fetch", "inner-product", *self.ours)
        self.assertEqual(self.srs.read_bytes(), self.content)
        self.assertTrue(report("params", "check", *self.ours)["valid"])
        self.assertIn("not ae20310138f5ba81451d723f858e3797", cuzk("params", "check", *self.mainnet, status=1).stdout)
        self.assertEqual(self.listed(), ("development", False))
        self.assertEqual(self.listed("--allow-dev-params"), ("development", True))
        os.truncate(self.srs, len(self.content) - 1)
        self.assertEqual(self.listed("--allow-dev-params"), ("damaged", False))

    def test_its_published_id_is_asked_for(self) -> None:
        cuzk("params", "fetch", "inner-product", *self.mainnet, "--attempts", 1, status=2)
        self.assertEqual(self.gateway.asked, [("Qmdq44DjcQnFfU3PJcdX7J49GCqcUYszr1TxMbHtAkvQ3g", 0)])

    def test_the_doctor_needs_it_only_if_asked(self) -> None:
        self.install()
        self.assertNotIn("inner-product", self.doctor(status=0))
        self.assertIn("params fetch inner-product", self.doctor("inner-product", status=1))
        self.srs.write_bytes(self.content[:-1])
        self.assertIn("cut short", self.doctor(status=0))
        self.assertIn("cut short", self.doctor("inner-product", status=1))
        self.srs.write_bytes(self.content)
        self.assertIn("inner-product", self.doctor("inner-product", status=0))


class Fetching(Keys):
    def test_only_what_is_missing_is_fetched(self) -> None:
        os.environ["IPFS_GATEWAY"] = self.gateway.url.removesuffix("/")
        cuzk(*self.fetching, "--vk-only")
        self.assertEqual(list(self.keys.iterdir()), [self.vk])
        self.assertEqual(self.fetch(faults=("redirect",))["state"], "fetched")
        self.assertEqual(self.gateway.asked, [("params", 0)] * 2)
        (record,) = self.keys.glob("*.digest")
        self.assertIn(digest(self.contents["params"]), record.read_text())
        self.assertEqual(self.fetch()["state"], "present")
        self.assertEqual(self.gateway.asked, [])

    def test_a_cut_download_resumes_for_as_long_as_it_gains(self) -> None:
        self.fetch("--attempts", 1, faults=("cut", "silent cut", "cut"))
        self.assertEqual(self.gateway.offsets("params"), [self.quarter * i for i in range(4)])

    def test_a_stalled_download_reconnects(self) -> None:
        self.fetch("--stall", "1s", faults=("stall",))
        self.assertIn(self.quarter, self.gateway.offsets("params"))

    def test_servers_that_mishandle_ranges(self) -> None:
        for fault in "no ranges", "wrong range", "page", "busy":
            self.fetch(faults=("cut", fault))
            self.params.unlink()

    def test_an_error_page_neither_starts_a_file_nor_undoes_one(self) -> None:
        self.assertIn("too few", self.fetch("--attempts", 1, faults=("page",), status=2)["reason"])
        self.assertFalse(self.partial.exists())
        self.fetch("--attempts", 1, faults=("cut", "page", "page"), status=2)
        self.assertEqual(self.partial.read_bytes(), self.contents["params"][: self.quarter])
        self.fetch()
        self.assertEqual(self.gateway.offsets("params"), [self.quarter])

    def test_lies_never_get_the_name(self) -> None:
        for faults, message in {
            ("lie", "lie"): "other bytes",
            ("endless", "endless"): "too long",
            ("huge", "huge"): "too long",
            ("busy", "busy"): "503",
            ("redirect to a file",) * 2: '"file"',
        }.items():
            self.assertIn(message, self.fetch("--attempts", 2, faults=faults, status=2)["reason"])
            self.assertEqual(list(self.keys.iterdir()), [self.vk])
        self.fetch(faults=("lie",))

    def test_a_warning_of_the_loader_does_not_hide_the_reason(self) -> None:
        with mock.patch.dict(os.environ, LD_PRELOAD="absent.so", ASAN_OPTIONS="verify_asan_link_order=0"):
            self.assertIn("503", self.fetch("--attempts", 1, faults=("busy",), status=2)["reason"])

    def test_what_an_earlier_run_left_is_judged(self) -> None:
        self.keys.mkdir()
        for content, offsets in (self.contents["params"], []), (b"junk", [0]):
            self.partial.write_bytes(content)
            self.fetch()
            self.assertEqual(self.gateway.offsets("params"), [len(content), *offsets])
            self.params.unlink()

    def test_a_wrong_file_stays_until_the_right_one_is_here(self) -> None:
        self.install()
        self.params.write_bytes(b"mine")
        self.assertIn("--replace", self.fetch(status=2)["reason"])
        self.fetch("--replace", faults=("lie", "lie"), status=2)
        self.assertEqual(self.params.read_bytes(), b"mine")
        self.fetch("--replace")

    def test_a_link_stays_a_link(self) -> None:
        self.install()
        target = self.params.rename(self.folder / "on another disk")
        self.params.symlink_to(target)
        target.write_bytes(b"wrong")
        self.fetch("--replace")
        self.assertEqual(self.params.readlink(), target)
        target.unlink()
        self.assertIn("leads nowhere", self.fetch("--replace", status=2)["reason"])

    def test_gateways_are_tried_in_turn(self) -> None:
        with running_gateway() as empty:
            os.environ["IPFS_GATEWAY"] = f"{empty.url} {self.gateway.url}\n"
            self.fetch("--attempts", 1)
            self.assertEqual(empty.asked, [("vk", 0)])

    def test_the_published_ids_are_asked_for(self) -> None:
        vk, params = "QmcS5JZs8X3TdtkEBpHAdUYjdNDqcL7fWQFtQz69mpnu2X", "QmVxjFRyhmyQaZEtCh7nk2abc7LhFkzhnRX4rcHqCCpikR"
        self.gateway.files = {vk: self.contents["vk"]}
        files = report("params", "fetch", "wpost-2k", *self.mainnet, "--attempts", 1, status=2)["files"]
        self.assertEqual(self.gateway.asked, [(vk, 0), (params, 0)])
        self.assertIn("not 0e0958009936b9d5e515ec97b8cb792d", files[0]["reason"])
        self.assertIn("404", files[1]["reason"])
        self.assertEqual(list(self.keys.iterdir()), [])

    def test_a_running_download_shows_a_bar_keeps_others_out_and_survives_a_kill(self) -> None:
        self.gateway.faults["params"] = ["stall"]
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = [PROGRAM, *map(str, self.fetching), "--stall", f"{PATIENCE_SECONDS}s"]
        with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as first:
            os.close(terminal)
            try:
                shown = b""
                while b"]  25%" not in shown:
                    shown += os.read(screen, 4096)
                self.assertIn("another process", self.fetch(status=2)["reason"])
            finally:
                first.kill()
        run("flock", "--timeout", PATIENCE_SECONDS, self.partial, "true")  # the downloader goes with it
        self.fetch()
        self.assertGreater(self.gateway.offsets("params")[0], self.quarter * 0.9)

    def test_a_write_that_fails_is_not_tried_again(self) -> None:
        limited = run("sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh", PROGRAM, *self.fetching, status=2)
        self.assertIn("File too large", limited.stdout)
        self.assertEqual(self.gateway.offsets("params"), [0])

    def test_a_file_too_large_for_the_disk_is_not_begun(self) -> None:
        if not os.access("/dev/shm", os.W_OK) or shutil.disk_usage("/dev/shm").free > 56 << 30:
            self.skipTest("there is no file system too small for a WindowPoSt key")
        with tempfile.TemporaryDirectory(dir="/dev/shm") as small:
            outcome = report(
                "params", "fetch", "wpost-32g", "-c", os.devnull, "--params", small, "--attempts", 1, status=2
            )
            self.assertIn("it needs 56.6 GiB more", outcome["files"][1]["reason"])
            self.assertEqual((len(self.gateway.asked), os.listdir(small)), (1, []))

    def test_misuse(self) -> None:
        alone = shutil.copy(PROGRAM, self.folder)
        self.assertIn("cuzk-fetch", run(alone, *self.fetching, status=2).stdout)
        self.assertNotIn("libcurl", run("ldd", PROGRAM).stdout)
        self.assertIn("--stall", error(*self.fetching, "--stall", 0))
        os.environ["IPFS_GATEWAY"] = self.gateway.url.removeprefix("http://")
        self.assertIn("IPFS_GATEWAY", error(*self.fetching))
        self.assertEqual(self.gateway.asked, [])


if __name__ == "__main__":
    unittest.main()
