"""The program under qemu-user, as a processor with nothing past SSE3: any AVX, BMI, ADX or SHA instruction kills it."""

import shutil
import sys
import unittest

from harness import PROGRAM, REQUESTS, Case, Word, cuzk, run

EMULATOR = "qemu-x86_64"
SKIPPED = 77


def emulated(*words: Word, status: int = 0) -> str:
    return run(EMULATOR, "-cpu", "qemu64", PROGRAM, *words, status=status).stdout


class OldCpu(Case):
    def test_it_starts_and_builds_the_same_circuit(self) -> None:
        for words in ["--version"], ["circuit", "wpost-2k"]:
            self.assertEqual(emulated(*words), cuzk(*words).stdout)

    def test_it_proves_and_verifies(self) -> None:
        request, proof, keys = REQUESTS / "wpost-2k.json", self.folder / "proof", ("--params", self.folder)
        cuzk("setup", "wpost-2k", *keys)
        emulated("prove", request, "-o", proof, "--allow-dev-params", *keys)
        self.assertEqual(cuzk("verify", request, proof, *keys).stdout, "valid\n")
        self.assertEqual(emulated("verify", request, proof, *keys), "valid\n")
        self.assertRegex(emulated("verify", REQUESTS / "wpost-2k-short.json", proof, *keys, status=1), "^invalid: ")


if __name__ == "__main__":
    if not shutil.which(EMULATOR):
        print(f"skipped: this needs {EMULATOR}; run scripts/setup.sh test")
        sys.exit(SKIPPED)
    unittest.main()
