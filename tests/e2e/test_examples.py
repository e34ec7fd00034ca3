"""The clients that docs/api.md offers as examples."""

import base64
import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import REQUESTS, Case, Word, cuzk, daemon, run

ROOT = Path(__file__).resolve().parents[2]
REQUEST = REQUESTS / "wpost-2k.json"


class Examples(Case):
    def assert_client_works(self, *client: Word, **environment: str) -> None:
        request = json.loads(REQUEST.read_text())
        files = [self.folder / f"sector-{n}" for n in range(len(request["vanillaProofs"]))]
        for file, text in zip(files, request["vanillaProofs"], strict=True):
            file.write_bytes(base64.b64decode(text))

        def prove(address: str, randomness: bytes) -> subprocess.CompletedProcess[bytes]:
            words = [*client, address, request["registeredProof"], request["minerId"], randomness.hex(), *files]
            return subprocess.run(list(map(str, words)), capture_output=True, env=os.environ | environment, check=False)

        with daemon("--dev-keys", 9) as address:
            good, bad = prove(address, base64.b64decode(request["randomness"])), prove(address, bytes(32))
        self.assertEqual((good.returncode, bad.returncode), (0, 1), good.stderr)
        self.assertIn(b"made for another randomness", bad.stderr)
        (self.folder / "proof").write_bytes(good.stdout)
        cuzk("setup", "wpost-2k", "--params", self.folder, "--seed", 9, "--vk-only")
        cuzk("verify", REQUEST, self.folder / "proof", "--params", self.folder)

    def test_python(self) -> None:
        wheels = run(ROOT / "tests/e2e/grpcio.sh").stdout.strip()
        example = ROOT / "examples/python/window_post.py"
        self.assert_client_works(sys.executable, "-B", example, PYTHONPATH=f"{wheels}:{ROOT / 'proto'}")

    def test_go(self) -> None:
        for part in "examples/go", "proto":
            shutil.copytree(ROOT / part, self.folder / part)
        go: list[Word] = [ROOT / "tests/go.sh", self.folder / "examples/go"]
        if subprocess.run([*map(str, go), "version"], capture_output=True, check=False).returncode != 0:
            self.skipTest("this needs a recent Go")
        run(*go, "generate")
        run(*go, "build", "-o", self.folder / "client")
        self.assert_client_works(self.folder / "client")


if __name__ == "__main__":
    unittest.main()
