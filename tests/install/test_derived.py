"""What the commands make of derived keys. Deriving over the curve is judged in e2e/test_reference.py."""

import shutil
import tempfile
import unittest
from pathlib import Path
from typing import Any

from harness import REQUESTS, Case, Word, cuzk, error, report


class Derived(Case):
    made: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.made = Path(tempfile.mkdtemp(prefix="cuzk-"))
        cls.addClassCleanup(shutil.rmtree, cls.made)
        cuzk("setup", "wpost-2k", "--params", cls.made, "--seed", 1, "--derived")

    def setUp(self) -> None:
        super().setUp()
        self.keys = Path(shutil.copytree(self.made, self.folder / "keys"))
        (self.file,) = self.keys.glob("*.derived")
        self.config = self.folder / "cuzk.toml"
        self.config.write_text(
            f'[daemon]\nlisten = "unix://{self.folder}/socket"\n[gpus]\nbackend = "cpu"\n'
            f'[srs]\nparam_cache = "{self.keys}"\nallow_dev_params = true\n'
        )

    def ask(self, *words: Word) -> Any:
        return report(*words, "-c", self.config)

    def findings(self) -> str:
        checks = self.ask("doctor", "--quick")["checks"]
        return "".join(f"{c['result']}: {c['finding']} -> {c.get('fix')}" for c in checks if c["check"] == "derived")

    def prove(self, *options: Word) -> str:
        request, proof = REQUESTS / "wpost-2k.json", self.folder / "proof"
        log = cuzk("prove", request, "-o", proof, "-c", self.config, *options).stderr
        cuzk("verify", request, proof, "--params", self.keys)
        return log

    def test_a_sound_file(self) -> None:
        self.assertEqual(self.ask("params", "list", "wpost-2k")["circuits"][0]["derived"], "present")
        self.assertEqual(self.findings(), "ok: wpost-2k has a derived key -> None")
        self.assertIn("opened the derived DEVELOPMENT key", self.prove())
        self.assertIn("opened the DEVELOPMENT key", self.prove("--set", "srs.derived=false"))
        (checked,) = self.ask("params", "derive", "wpost-2k")["keys"]
        self.assertEqual((checked["state"], checked["bytes"]), ("present", self.file.stat().st_size))

    def test_the_plan(self) -> None:
        def planned(*options: Word) -> Any:
            return self.ask("plan", "wpost-2k", *options)["circuits"][0]

        stock, derived = planned("--set", "srs.derived=false"), planned()
        self.assertEqual((stock["form"], derived["form"]), ("stock", "derived"))
        self.assertLess(derived["ram_bytes"], stock["ram_bytes"])
        self.file.unlink()
        self.assertEqual((planned(), planned("--derived")), (stock, derived))

    def test_a_file_that_is_cut_short(self) -> None:
        short = self.file.read_bytes()[:-1]
        self.file.write_bytes(short)
        (listed,) = self.ask("params", "list", "wpost-2k")["circuits"]
        self.assertEqual((listed["usable"], listed["derived"]), (True, "unusable"))
        self.assertIn("cut short", listed["derived_reason"])
        self.assertRegex(self.findings(), "warning: .*cut short.* -> delete that file, and run: cuzk params derive")
        self.assertRegex(self.prove(), "going on with the stock key for wpost-2k.*cut short")
        self.assertRegex(error("params", "derive", "wpost-2k", "-c", self.config), "cut short.*delete")
        self.assertEqual(self.file.read_bytes(), short)

    def test_damage_that_only_a_proof_shows(self) -> None:
        sound = self.file.read_bytes()
        self.file.write_bytes(sound[:96] + sound[192:288] + sound[192:])
        self.assertRegex(self.prove(), "going on with the stock key for wpost-2k.*did not verify")
        self.assertIn("did not verify", error("params", "derive", "wpost-2k", "-c", self.config))

    def test_refusals(self) -> None:
        self.file.unlink()
        self.assertIn("--allow-dev-params", error("params", "derive", "wpost-2k", "--params", self.keys))
        self.assertIn("porep-2k is missing", error("params", "derive", "wpost-2k", "2k", "-c", self.config))
        self.assertIn("only a circuit", error("params", "derive", "inner-product"))
        self.assertIn("does not exist", error("params", "derive", "32g", "--params", self.folder / "none"))
        self.assertIn("true or false", error("params", "derive", "32g", "--set", "srs.derived=maybe"))
        self.assertEqual(len(list(self.keys.iterdir())), 2)


if __name__ == "__main__":
    unittest.main()
