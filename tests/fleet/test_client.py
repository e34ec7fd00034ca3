"""Vast.ai's own client works against the mock, and sends what we send."""

import dataclasses
import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from fleet_case import FleetCase
from harness import Word, run
from mock_vast import API_KEY, Request, offer

# The client asks for these to tailor its help, whatever the command.
ASIDES = "/api/v0/gpu_names/unique/", "/api/v0/users/current"


def plain(requests: list[Request]) -> list[Request]:
    """The client sends a number in a search as the text that was typed."""

    def number(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: round(float(inner), 6) if key == "gte" else number(inner) for key, inner in value.items()}
        return value

    return [
        dataclasses.replace(request, body=number(request.body)) for request in requests if request.path not in ASIDES
    ]


class Client(FleetCase):
    def setUp(self) -> None:
        super().setUp()
        self.allow_renting()
        url = self.vast.site.url
        # With the mock as its proxy too, a request for any other address would show here and go no further.
        self.environment = {
            "PYTHONPATH": run(Path(__file__).with_name("vastai.sh")).stdout.strip(),
            "PYTHONIOENCODING": "utf-8",
            "HOME": str(self.folder),
            "PATH": os.environ["PATH"],
        } | {"VAST_URL": url, "VAST_API_KEY": API_KEY, "VASTAI_NO_UPDATE_CHECK": "1"}
        self.environment |= {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1"}

    def ours(self, command: str, *words: Word) -> list[Request]:
        self.vast.requests.clear()
        self.report(command, *words)
        return plain(self.vast.requests)

    def theirs(self, expected: list[Request], *words: Word) -> str:
        self.vast.requests.clear()
        command = [sys.executable, "-c", "from vastai.cli.main import main; main()", *map(str, words)]
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)
        self.assertEqual(plain(self.vast.requests), expected, result.stdout + result.stderr)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_the_same_requests(self) -> None:
        (search,) = self.ours("offers")
        sizes = " ".join(f"{name}>={search.body[name]['gte'] / 1000}" for name in ("gpu_ram", "cpu_ram"))
        query = f"rented=false {sizes} compute_cap>=750 cuda_vers>=13 disk_space>=8"
        options = "--order", "flops_usd-", "--limit", 500, "--storage", 8, "--raw"
        found = self.theirs([search], "search", "offers", f"{query} direct_port_count>=2", *options)
        self.assertEqual(json.loads(found), self.vast.offers)

        create = self.ours("rent", 1, "--yes")[-1]
        number, body = self.vast.last_id, create.body
        variables = " ".join(f"-e {name}={value}" for name, value in body["env"].items() if re.match("CUZK_", name))
        container = "--image", "cuzk:test", "--disk", 8, "--env", f"-p 9820:9820 -p 9822:9822 {variables}"
        start = "--entrypoint", "cuzk", "--args", "fleet", "worker", "winning-2k"
        flags = "--label", body["label"], "--cancel-unavail", "--raw"
        made = self.theirs([create], "create", "instance", 1, *flags, *container, *start)
        self.assertEqual(json.loads(made), {"success": True, "new_contract": number + 1})
        self.vast.remove(number + 1)

        for _ in range(30):
            self.vast.add("other", offer(9))
        pages = self.ours("list")
        self.assertEqual((len(pages), len(json.loads(self.theirs(pages, "show", "instances", "--raw")))), (2, 31))

        row, container_of_row = self.vast.instances[number], self.vast.containers[number]
        show, delete = self.ours("destroy", number)
        self.vast.instances[number], self.vast.containers[number] = row, container_of_row
        self.assertEqual(json.loads(self.theirs([show], "show", "instance", number, "--raw"))["label"], body["label"])
        self.assertIn("destroying instance", self.theirs([delete], "destroy", "instance", number, "--yes"))
        self.assertNotIn(number, self.vast.instances)


if __name__ == "__main__":
    unittest.main()
