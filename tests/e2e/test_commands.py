"""The commands that need no daemon: what they print, what they write and their exit statuses."""

import base64
import contextlib
import json
import os
import pty
import re
import shlex
import subprocess
import unittest
from pathlib import Path

from harness import PROGRAM, REQUESTS, Case, cuzk, edited, error, report, run, with_bad_sector

WPOST = REQUESTS / "wpost-2k.json"
SHORT = REQUESTS / "wpost-2k-short.json"


def command_names() -> list[str]:
    table = cuzk("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.strip().split("  ")[0] for line in table.splitlines()]
    return [name for name in names if name != "fleet"]  # a group, with a manual and tests of its own


class Usage(Case):
    def test_each_example_is_understood_and_each_option_is_documented(self) -> None:
        manual = Path(__file__).resolve().parents[2].joinpath("docs/commands.md").read_text()
        self.assertLessEqual({"serve", "prove", "verify", "check", "bench msm"}, set(command_names()))
        for name in command_names():
            text = cuzk(*name.split(), "--help").stdout
            self.assertTrue(text.startswith(f"Usage: cuzk {name} "), text)
            self.assertIn(f"cuzk {name}", manual)
            for option in re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.MULTILINE):
                self.assertTrue(option in manual, f"docs/commands.md lacks {option} of {name}")
            for example in text.split("Example:\n")[1].splitlines():
                self.assertEqual(cuzk(*shlex.split(example)[1:], "--help").stdout, text)

    def test_help_and_version_never_look_for_the_driver(self) -> None:
        for flag in "--help", "--version":
            lookups = run("env", "LD_DEBUG=libs", PROGRAM, flag).stderr
            self.assertIn("libc.so", lookups)
            self.assertNotIn("libcuda", lookups)
        self.assertRegex(
            cuzk("--version").stdout, r"^cuzk \d+\.\d+\.\d+ \(commit (\w+|unknown); back ends: cpu( cuda)?\)\n$"
        )

    def test_misuse_is_named(self) -> None:
        for line, message in {
            "proove": "unknown command \"proove\"; did you mean 'cuzk prove'?",
            "stauts": "did you mean 'cuzk status'?",
            "param fetch 32g": "did you mean 'cuzk params fetch'?",
            "params chek": "did you mean 'cuzk params check'?",
            "xyzzy": 'unknown command "xyzzy"\n',
            "doctor --parms=x": "did you mean --params?",
            "doctor --set srs.parm_cache=x": "did you mean srs.param_cache?",
            "check x --miner-id f1abc": "not a miner's ID",
            "circuit wpost-2kB": "unknown circuit",
            "circuit": "too few arguments",
            "circuit wpost-2k more": 'unexpected argument "more"',
            "circuit wpost-3k": 'unknown circuit "wpost-3k"',
            "circuit wpost-2k --sed 1": "option --sed",
            "circuit wpost-2k -x": "option -x",
            "circuit wpost-2k --seed": "--seed needs a value",
            "circuit wpost-2k --seed -1": '--seed: "-1" is not a whole number',
            "circuit wpost-2k --seed 1.5": '--seed: "1.5" is not a whole number',
            "circuit wpost-2k --seed 18446744073709551616": "does not fit",
            "circuit wpost-2k --log-level loud": "--log-level",
            "sample wpost-2k": "-o FILE",
            "setup wpost-2k": "--params DIR",
            "bench wpost-2k --count 0": "--count: 0 is below 1",
            "bench wpost-2k --device tpu": "--device",
            "bench wpost-2k --vram lots": "--vram",
            "bench wpost-2k --set no.such=1": "no.such",
            "bench wpost-2k --witness-only=yes": "takes no value",
            "bench wpost-2k winning-2k": "needs --addr",
            "bench winning-2k --sectors 1": "only for WindowPoSt",
            "bench msm --log-size 40": "40 is above",
            "bench ntt --device cuda": "--device cpu",
        }.items():
            self.assertIn(message, error(*line.split()), line)

    def test_sizes_as_people_type_them(self) -> None:
        words = "32GiB", "32G", "SNAP-2048", "winning-2KiB"
        rows = report("params", "list", *words, "-c", "/dev/null", "--params", self.folder)["circuits"]
        names = "porep-32g snap-2k snap-32g wpost-32g winning-2k winning-32g"
        self.assertEqual([row["circuit"] for row in rows], names.split())

    def test_an_error_stays_text_and_is_in_the_json(self) -> None:
        name = self.folder / "a\x1b[2J\nb"
        self.assertEqual(error("check", name).count("\n"), 1)
        self.assertNotIn("\x1b", error("check", name))
        self.assertIn(str(name), report("check", name, status=2)["error"])

    def test_a_full_disk_is_an_error(self) -> None:
        self.assertIn("standard output", run("sh", "-c", '"$0" circuit wpost-2k >/dev/full', PROGRAM, status=2).stderr)

    def test_a_reader_that_leaves_gets_no_message(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words in ["--help"], ["manual"], ["completion", "bash"]:
            result = subprocess.run([PROGRAM, *words], stdout=writer, stderr=subprocess.PIPE, check=False)
            self.assertEqual((result.returncode, result.stderr), (2, b""))

    def test_the_bar_shows_only_on_a_terminal(self) -> None:
        pipe = self.folder / "pipe"  # the command waits for a reader, so it lasts until the bar is seen
        os.mkfifo(pipe)
        screen, terminal = pty.openpty()
        command = [PROGRAM, "sample", "wpost-2k", "-o", str(pipe)]
        with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
            os.close(terminal)
            shown = os.read(screen, 4096)
            pipe.read_bytes()
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
        os.close(screen)
        self.assertEqual(process.returncode, 0)
        self.assertRegex(shown, rb"^Making the sample \[[ =]+\].*\r\x1b\[K$")
        self.assertEqual(cuzk("sample", "wpost-2k", "-o", self.folder / "file").stderr, "")


class Requests(Case):
    def sample(self, *words: str | int) -> bytes:
        cuzk("sample", *words, "-o", self.folder / "sample")
        return (self.folder / "sample").read_bytes()

    def test_a_sample_follows_from_its_seed_and_is_valid(self) -> None:
        for circuit in "porep-2k", "snap-2k", "wpost-2k", "winning-2k":
            first = self.sample(circuit, "--seed", 5)
            self.assertEqual(first, self.sample(circuit, "--seed", 5, "--threads", 1))
            self.assertNotEqual(first, self.sample(circuit, "--seed", 6))
            self.assertEqual(report("check", self.folder / "sample"), {"valid": True, "circuit": circuit})

    def test_sectors(self) -> None:
        self.assertEqual(len(json.loads(self.sample("wpost-32g", "--sectors", 3))["vanillaProofs"]), 3)
        for circuit, sectors in ("wpost-2k", 0), ("wpost-2k", 3), ("porep-2k", 1):
            self.assertIn("sectors", error("sample", circuit, "--sectors", sectors, "-o", self.folder / "none"))
        self.assertFalse((self.folder / "none").exists())

    def test_check_names_the_fault(self) -> None:
        self.assertEqual(cuzk("check", WPOST).stdout, "valid\n")
        short = edited(WPOST, self.folder / "short", randomness="AAAA")
        self.assertRegex(cuzk("check", short, status=1).stdout, "^invalid: .*randomness")
        verdict = report("check", with_bad_sector(WPOST, self.folder / "bad"), status=1)
        rows = json.loads(cuzk("circuit", "wpost-2k").stdout)["rows"]
        self.assertIn("sector", verdict["reason"])
        self.assertIn(verdict["first_broken_row"], range(rows // 2, rows))
        (self.folder / "text").write_text("not JSON")
        self.assertIn("text", error("check", self.folder / "text"))
        self.assertIn("--partition", error("check", WPOST, "--partition", 1))

    def test_a_c1_file_needs_its_miner(self) -> None:
        request = json.loads((REQUESTS / "porep-2k-type5.json").read_text())
        c1, miner = self.folder / "c1.json", int(request["minerId"])
        c1.write_bytes(base64.b64decode(request["vanillaProof"]))
        self.assertIn("--miner-id", error("check", c1))
        self.assertIn("miner", cuzk("check", c1, "--miner-id", f"t0{miner + 1}", status=1).stdout)
        cuzk("check", c1, "--miner-id", f"f0{miner}", "--partition", 0)
        cuzk("check", c1, "--miner-id", miner)

    def test_a_c1_output_without_its_envelope(self) -> None:
        request = json.loads((REQUESTS / "porep-2k-type5.json").read_text())
        encoded = json.loads(base64.b64decode(request["vanillaProof"]))["Phase1Out"]
        output, bare = base64.b64decode(encoded).decode(), self.folder / "c1.out"
        as_go_orders_it = json.dumps(json.loads(output), sort_keys=True)
        sector = "--miner-id", request["minerId"], "--sector-number", request["sectorNumber"]
        for text in output, f"\ufeff{as_go_orders_it}\r\n", f"{encoded}\n", f'"{encoded}"':
            bare.write_text(text)
            self.assertIn("--miner-id and --sector-number", error("check", bare, *sector[:2]))
            cuzk("check", bare, *sector, "--partition", 0)
        bare.write_text(f'{encoded[:-4]}"}}')
        self.assertIn("base64", error("check", bare, *sector))


class Proofs(Case):
    def test_from_setup_to_verdict(self) -> None:
        keys, proof = self.folder / "new" / "keys", self.folder / "proof"
        made = report("setup", "wpost-2k", "--params", keys, "--seed", 3)
        params, vk = Path(made["params"]), Path(made["vk"])
        self.assertEqual(set(keys.iterdir()), {params, vk})
        before = params.read_bytes(), vk.read_bytes()
        for flags in [], ["--vk-only"]:
            self.assertIn(str(keys), error("setup", "wpost-2k", "--params", keys, "--seed", 4, *flags))
        self.assertEqual((params.read_bytes(), vk.read_bytes()), before)

        self.assertIn("--allow-dev-params", error("prove", WPOST, "-o", proof, "--params", keys))
        self.assertFalse(proof.exists())
        self.assertIn("using the CPU", cuzk("prove", WPOST, "-o", proof, "--params", keys, "--allow-dev-params").stderr)
        loaded = report("bench", "wpost-2k", "--count", 1, "--params", keys, "--allow-dev-params")
        self.assertGreater(loaded["key_load_seconds"], 0)

        params.unlink()
        self.assertEqual(cuzk("verify", WPOST, proof, "--params", keys).stdout, "valid\n")
        self.assertFalse(report("verify", SHORT, proof, "--params", keys, status=1)["valid"])
        good = proof.read_bytes()
        for bad in good[:-1], good + good, b"", bytes(192), good[:100] + bytes([good[100] ^ 1]) + good[101:]:
            proof.write_bytes(bad)
            self.assertRegex(cuzk("verify", WPOST, proof, "--params", keys, status=1).stdout, "^invalid: ")
        self.assertIn(vk.name, error("verify", WPOST, proof, "--params", self.folder))
        self.assertIn("absent", error("verify", WPOST, self.folder / "absent", "--params", keys))

    def test_several_requests_share_a_key_and_survive_a_bad_one(self) -> None:
        out, bad = self.folder / "out", with_bad_sector(WPOST, self.folder / "bad.json")
        done = report("prove", WPOST, bad, SHORT, "-o", out, "--dev-keys", 3, "--save-vk", out, status=2)
        self.assertEqual(["error" in each for each in done["proofs"]], [False, True, False])
        self.assertEqual({path.name for path in out.glob("*.proof")}, {"wpost-2k.proof", "wpost-2k-short.proof"})
        cuzk("verify", SHORT, out / "wpost-2k-short.proof", "--params", out)
        vk = Path(report("setup", "wpost-2k", "--params", self.folder, "--seed", 3, "--vk-only")["vk"])
        self.assertEqual(vk.read_bytes(), (out / vk.name).read_bytes())
        self.assertEqual(list(self.folder.glob("*.params")), [])

    def test_prove_loses_nothing(self) -> None:
        request = edited(WPOST, self.folder / WPOST.name)
        text = request.read_text()
        self.assertIn("would replace", error("prove", request, "-o", request, "--dev-keys", 1))
        self.assertEqual(request.read_text(), text)
        self.assertIn("would both give", error("prove", request, WPOST, "-o", self.folder, "--dev-keys", 1))
        self.assertIn("cannot write", error("prove", request, "-o", self.folder / "no" / "proof", "--dev-keys", 1))


class Benchmarks(Case):
    def test_kept_proofs_verify_against_samples_made_again(self) -> None:
        found = report("bench", "wpost-2k", "--count", 2, "--seed", 8, "--sectors", 1, "--keep", self.folder)
        self.assertEqual((found["count"], found["verified"], found["concurrency"]), (2, 2, 1))
        self.assertAlmostEqual(found["seconds_per_proof"] * 2, found["wall_seconds"], places=4)
        self.assertGreater(found["stage_seconds"]["sums"], 0)
        self.assertGreater(min(found["peak_ram_bytes"], found["resident_ram_bytes"]), found["key_host_bytes"])
        self.assertEqual(found["peak_vram_bytes"], 0)
        self.assertEqual([(each["bus_bytes"], each["disk_bytes"]) for each in found["proofs"]], [(0, 0)] * 2)
        self.assertEqual({path.name for path in self.folder.glob("*.proof")}, {"8.proof", "9.proof"})
        for seed in 8, 9:
            cuzk("sample", "wpost-2k", "--seed", seed, "--sectors", 1, "-o", self.folder / "sample")
            cuzk("verify", self.folder / "sample", self.folder / f"{seed}.proof", "--params", self.folder)

    def test_witness_only(self) -> None:
        text = cuzk("bench", "snap-2k", "--witness-only", "--count", 1).stdout
        for name in "seconds_per_proof", "witness_core_seconds_per_partition", "peak_ram_bytes":
            self.assertRegex(text, rf"(?m)^{name}: [0-9.]*[1-9]")

    def test_decode(self) -> None:
        request = self.folder / "request.json"
        found = report("bench", "decode", "porep-2k", "-o", request)
        self.assertEqual(found["partitions"], 13)
        self.assertGreater(found["request_bytes"], found["decoded_bytes"])
        self.assertIn("partition 12", cuzk("check", request, "--partition", 12, status=1).stdout)
        self.assertIn("only for PoRep", error("bench", "decode", "snap-2k"))
        self.assertIn("only for PoRep", error("bench", "snap-2k", "--non-interactive"))

    def test_empty_sectors(self) -> None:
        cuzk("bench", "porep-2k", "--empty", "--witness-only", "--count", 1)
        self.assertIn("only for PoRep", error("bench", "snap-2k", "--empty"))
        self.assertIn("only a PoRep", error("sample", "snap-2k", "--empty", "-o", self.folder / "sample"))

    def test_the_share_of_zeros_with_a_derived_key(self) -> None:
        cuzk("setup", "wpost-2k", "--params", self.folder, "--derived")
        found = report("bench", "wpost-2k", "--count", 1, "--params", self.folder, "--allow-dev-params")
        self.assertEqual(found["key_form"], "derived")
        self.assertAlmostEqual(found["zero_scalar_fraction"], 1 - 21889 / 2**15, delta=0.05)  # its padding

    def test_upload(self) -> None:
        found = report("bench", "upload")
        self.assertEqual((found["bytes"], found["gigabytes_per_second"]["count"]), ((2**21 - 1) * 96, 5))

    def test_kernels(self) -> None:
        for words in "msm --log-size 8", "msm --log-size 5 --group g2 --portable", "ntt --log-size 15":
            found = report("bench", *words.split(), "--repeats", 2)
            self.assertEqual((found["verified"], found["seconds"]["count"]), (2, 2))
            self.assertLessEqual(found["seconds"]["min"], found["seconds"]["median"])


class Urgency(Case):
    def test_winning_arrivals_and_cancels(self) -> None:
        found = report("bench", "wpost-2k", "-n", 1, "--winning", 2, "--winning-gap", "50ms", "--cancels", 2)
        self.assertEqual((found["winning_seconds"]["count"], found["cancel_seconds"]["count"]), (2, 2))
        self.assertGreater(found["winning_background_proofs"], 0)


if __name__ == "__main__":
    unittest.main()
