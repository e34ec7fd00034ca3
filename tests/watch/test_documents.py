"""What the status port and the log make of clients' strings, and the format of /trace."""

import collections
import itertools
import json
import re
import unittest
import urllib.request

from harness import Case
from servers import HOSTILE_IDS, Daemon


class Documents(Case):
    def daemon_with_hostile_ids(self, log_format: str) -> Daemon:
        daemon = Daemon(self, "--set", f"logging.format={log_format}")
        for request_id in HOSTILE_IDS:
            daemon.prove(request_id, damaged=True)
        daemon.wait_for(lambda: daemon.log().count("1 of 2 sectors") == len(HOSTILE_IDS))
        return daemon

    def test_ids_stay_text(self) -> None:
        daemon = self.daemon_with_hostile_ids("text")
        self.assertEqual([each["job_id"] for each in daemon.status()["recent_failures"]], HOSTILE_IDS[::-1])
        events = json.loads(daemon.get("/trace"))["traceEvents"]
        self.assertEqual({event["args"].get("job_id") for event in events} - {None}, set(HOSTILE_IDS))

        for line in daemon.get("/metrics").splitlines():
            self.assertRegex(line, r'^(# (HELP|TYPE) .*|cuzk_\w+(\{(\w+="[\w.+-]*",?)+\})? [\d.e+-]+)$')
            self.assertNotRegex(line, "injected|WWW")

        lines = daemon.log().splitlines()
        self.assertTrue(all(line.isprintable() and not line.startswith("2026-01-01T00:00") for line in lines), lines)
        quoted = re.findall(r'(?m)^\S+ error job ("(?:[^"\\]|\\.)*"): failed', daemon.log())
        self.assertEqual([json.loads(each) for each in quoted], HOSTILE_IDS)

    def test_ids_stay_text_in_json_logs(self) -> None:
        events = [json.loads(line) for line in self.daemon_with_hostile_ids("json").log().splitlines()]
        self.assertEqual([event["job"] for event in events if event["level"] == "error"], HOSTILE_IDS)

    def test_the_page_has_a_strict_policy(self) -> None:
        with urllib.request.urlopen(f"http://{Daemon(self).http}/") as response:
            self.assertEqual(response.headers.get_content_type(), "text/html")
            directives = [each.split() for each in response.headers["Content-Security-Policy"].split(";")]
        self.assertIn(["default-src", "'none'"], directives)
        self.assertEqual({source for each in directives for source in each[1:]}, {"'none'", "'self'", "'script'"})

    def test_the_trace_is_in_chromes_format(self) -> None:
        daemon = Daemon(self)
        self.assertEqual(json.loads(daemon.get("/trace"))["traceEvents"], [])
        daemon.prove("traced")
        trace, uptime = json.loads(daemon.get("/trace")), daemon.status()["uptime_secs"]
        self.assertIn(trace["displayTimeUnit"], ("ms", "ns"))
        processes, tracks = {}, collections.defaultdict(list)
        for event in trace["traceEvents"]:
            self.assertEqual([type(event[field]) for field in ("name", "pid", "tid", "args")], [str, int, int, dict])
            if (event["ph"], event["name"]) == ("M", "process_name"):
                processes[event["pid"]] = event["args"]["name"]
            else:
                self.assertEqual((event["ph"], type(event["cat"])), ("X", str))
                self.assertTrue(0 <= event["ts"] <= event["ts"] + event["dur"] <= uptime * 1e6 + 1e3, event)
                tracks[event["pid"], event["tid"]].append(event)

        # A viewer drops a span that overlaps another on its track without nesting in it.
        for spans in tracks.values():
            for earlier, later in itertools.pairwise(spans):
                self.assertLessEqual(earlier["ts"] + earlier["dur"], later["ts"])
        stages = {span["name"]: span for spans in tracks.values() for span in spans if "job_id" in span["args"]}
        places = {name: processes[stages[name]["pid"]] for name in ("decode", "witness", "quotient", "sums", "verify")}
        self.assertEqual(list(places.values()), ["CPU", "CPU", "device 0", "device 0", "CPU"])
        self.assertEqual(sorted(places, key=lambda name: stages[name]["ts"]), list(places))
        reported = daemon.status()["pipelines"][0]["partitions"][0]["stages"]["sums"]
        self.assertAlmostEqual(stages["sums"]["ts"] / 1e6, reported["start_secs"], places=2)


if __name__ == "__main__":
    unittest.main()
