"""The status page in Chromium, served by a real daemon."""

import unittest

from browser import Browser
from harness import Case, cuzk
from servers import HOSTILE_IDS, Daemon, require

STAGES = ["witness", "quotient", "sums", "verify"]
TAGS = "return [...new Set([...document.querySelectorAll('main *')].map((each) => each.localName))]"
OUR_TAGS = set("b bdi button div h2 header i p section span table tbody td th thead tr".split())

# Puts each bad value in each place of a real document in turn, and returns what came out wrong.
SPOIL = """
const [status, markup] = arguments, element = document.createElement("div"), faults = [];
const values = [null, true, -1, 1e308, markup, [null, [], 7], {toString: 0, valueOf: 0, length: 1e9}, "constructor"];
function spoil(parent, key) {
  const sound = parent[key];
  for (const value of values) {
    parent[key] = value;
    renderEnginePanel(element, root.status);
    if (/NaN|undefined|Infinity|null|\\[object|native code/.test(element.innerHTML) || element.querySelector("img, script"))
      faults.push([key, value]);
  }
  parent[key] = sound;
  if (sound && typeof sound === "object") for (const inner of Object.keys(sound)) spoil(sound, inner);
}
const root = {status};
spoil(root, "status");
return faults;
"""

FLOOD = """
const element = document.createElement("div"), flood = (item) => Array(100000).fill(item), long = "x".repeat(1e6);
const stages = {witness: {start_secs: 1}};
renderEnginePanel(element, {
  uptime_secs: 2, state: long, gpu_workers: flood({name: long}), keys: flood({tier: "hot", circuit_id: long}),
  queues: flood({proof_kind: long}), recent_failures: flood({message: long}),
  pipelines: flood().map(() => ({state: "running", job_id: long, partitions: Array(40).fill({stages})})),
});
return [element.querySelectorAll("*").length, element.textContent.length];
"""


class Page(Case):
    """One test, since a browser is slow to start."""

    def test_a_visit(self) -> None:
        self.daemon, self.browser = Daemon(self, "--set", f"daemon.state_dir={self.folder}/state"), Browser(self)
        self.browser.open(f"http://{self.daemon.http}/")
        self.browser.wait_for(".ep-waterfall", "No job")
        self.follows_a_proof()
        self.places_bars_by_time()
        self.draws_a_long_key_load_whole()
        self.draws_every_partition_of_a_long_job()
        self.names_a_stalled_device()
        self.takes_any_document()
        self.shows_ids_as_text()
        self.keeps_a_selection()
        self.tells_of_a_lost_post_by_keyboard()
        self.fits_the_screen_and_its_colours()
        self.assertEqual(self.browser.console(), [])
        self.is_held_to_its_policy()

        self.tells_of_a_dead_daemon_even_when_hidden()
        self.gives_the_cause_until_it_is_mended()

    def follows_a_proof(self) -> None:
        self.daemon.prove("sound")
        self.status = self.daemon.status()
        self.browser.wait_for(".ep-job .ep-badge", "completed")
        self.assertEqual(self.browser.texts(".ep-job bdi"), ["sound"])
        self.assertEqual(self.browser.texts(".ep-tile b")[1:], ["1", "0", "0", "1", "0"])
        self.assertRegex(self.browser.texts(".ep-tile")[1], r"^Last hour1projected: [\d,]+ an hour$")
        self.assertRegex(self.browser.texts(".ep-times")[0], ".* · ".join(STAGES))
        self.assertEqual(self.browser.texts(".ep-keys :is(bdi, .ep-badge)"), ["wpost-2k", "dev", "hot"])
        self.assertEqual(self.browser.texts(".ep-queue tr:nth-child(3) td"), ["WindowPoSt", "0", "0", "1", "0", "0"])
        self.assertEqual(self.browser.texts(".ep-devices bdi"), [self.status["gpu_workers"][0]["name"]])
        self.assertEqual([len(self.browser.texts(f".ep-lane .ep-{stage}")) for stage in STAGES], [1] * 4)

    def places_bars_by_time(self) -> None:
        stages = {"witness": {"start_secs": 90, "end_secs": 92}, "sums": {"start_secs": 95, "end_secs": None}}
        status = {
            "uptime_secs": 100,
            "pipelines": [{"state": "running", "start_secs": 10, "partitions": [{"index": 0, "stages": stages}]}],
            "gpu_workers": [{"load": 0.5, "vram_used_bytes": 20 << 30, "vram_total_bytes": 80 << 30}],
            "memory": {"total_bytes": 1000, "key_bytes": 100, "circuit_bytes": 300},
        }
        script = """const element = document.createElement("div");
            renderEnginePanel(element, arguments[0]);
            const bars = [...element.querySelectorAll(".ep-lane i, .ep-track i")].slice(0, 6);
            return [bars.map((bar) => [bar.style.left, bar.style.width].map(parseFloat)), element.textContent]"""
        bars, text = self.browser.run(script, status)
        self.assertEqual(bars, [[0, 20], [50, 50], [0, 50], [0, 25], [0, 10], [10, 30]])
        self.assertIn("−10 s−8 s", text)
        self.assertIn("20 GiB of 80 GiB", text)

    def draws_a_long_key_load_whole(self) -> None:
        job = {
            "state": "running",
            "stages": {"key_load": {"start_secs": 70, "end_secs": 97}},
            "partitions": [{"stages": {"witness": {"start_secs": start}}} for start in (97, 99)],
        }
        script = """const element = document.createElement("div");
            renderEnginePanel(element, {uptime_secs: 100, pipelines: [arguments[0]]});
            return [element.querySelector(".ep-lanes .ep-key_load").style.width,
                element.querySelector(".ep-times").textContent]"""
        self.assertEqual(self.browser.run(script, job), ["90%", "key 27 s · witness 3 s"])

    def draws_every_partition_of_a_long_job(self) -> None:
        partitions = [{"stages": {"quotient": {"start_secs": i, "end_secs": i + 1}}} for i in range(126)]
        status = {"uptime_secs": 126, "pipelines": [{"state": "running", "start_secs": 0, "partitions": partitions}]}
        script = """const element = document.createElement("div");
            renderEnginePanel(element, arguments[0]);
            return [".ep-lane", ".ep-lane .ep-quotient"].map((each) => element.querySelectorAll(each).length);"""
        self.assertEqual(self.browser.run(script, status), [20, 126])

    def names_a_stalled_device(self) -> None:
        script = """const element = document.createElement("div");
            renderEnginePanel(element, {gpu_workers: [{state: "proving", health: "stalled"}]});
            return element.querySelector(".ep-device .ep-bad").textContent"""
        self.assertEqual(self.browser.run(script), "stalled")

    def takes_any_document(self) -> None:
        self.status["recent_failures"] = [{"job_id": "a", "proof_kind": "porep-c2", "secs_ago": 1, "message": "b"}]
        self.status["faults"] = [{"cause": "key", "subject": "snap-2k", "message": "c"}]
        self.assertEqual(self.browser.run(SPOIL, self.status, HOSTILE_IDS[0]), [])
        elements, characters = self.browser.run(FLOOD)
        self.assertLess(elements, 5000)
        self.assertLess(characters, 300_000)

    def shows_ids_as_text(self) -> None:
        for request_id in HOSTILE_IDS:
            self.daemon.prove(request_id, damaged=True)
        self.browser.wait_for(".ep-failure", HOSTILE_IDS[-1])
        self.assertEqual(self.browser.texts(".ep-failure .ep-label bdi"), HOSTILE_IDS[::-1])
        self.assertEqual(self.browser.texts(".ep-job bdi")[-1], HOSTILE_IDS[-1])
        self.assertIn("1 of 2 sectors is bad", self.browser.texts(".ep-cause")[0])
        self.assertLessEqual(set(self.browser.run(TAGS)), OUR_TAGS)
        self.assertEqual(self.browser.run("return document.title"), f"cuzk: ready, {self.daemon.http}")

    def keeps_a_selection(self) -> None:
        """Rows come and go above the one that is selected."""
        script = """const [before, after, selector] = arguments, main = document.querySelector("main");
            renderEnginePanel(main, before);
            getSelection().selectAllChildren(document.querySelector(selector));
            const selected = getSelection().toString();
            renderEnginePanel(main, after);
            return [selected, getSelection().toString()]"""
        status = self.daemon.status()
        for field, selector in ("recent_failures", ".ep-failure bdi"), ("pipelines", ".ep-job bdi"):
            rows = [{"serial": i, "job_id": f"job {i}", "state": "running"} for i in range(3)]
            for before, after in (rows[1:], rows), (rows[1:], [rows[0] | {"job_id": "other"}, rows[1]]):
                found = self.browser.run(script, status | {field: before}, status | {field: after}, selector)
                self.assertEqual(found, ["job 1", "job 1"])

    def tells_of_a_lost_post_by_keyboard(self) -> None:
        self.browser.emulate(360, "light")
        self.daemon.start_slow_job("winning", "late").kill()
        self.browser.wait_for(".ep-failure", "latelostWinningPoSt")
        self.browser.wait_for(".ep-job", "latelost")
        self.assertEqual(self.browser.texts(".ep-tile")[-1], "Failed or lost61 lost since its start")
        window, winning = (self.browser.texts(f".ep-tallies table:nth-child({i}) td") for i in (3, 4))
        self.assertEqual(window[:4] + window[6:10], ["Last hour", "1", "5", "0", "Last day", "1", "5", "0"])
        self.assertRegex(" ".join(window[4:6]), r"^([\d.]+ m?s) \1$")
        self.assertEqual(winning[:6], ["Last hour", "0", "0", "1", "–", "–"])

        def reach_and_press(words: str) -> None:
            for _ in range(12):
                self.browser.type_key("Tab", 9)
                if self.browser.texts(":focus") == [words]:
                    return self.browser.type_key("Enter", 13, "\r")
            self.fail(f"Tab does not reach {words}")

        reach_and_press("WindowPoSt")
        self.browser.wait_for(".ep-past", "soundcompleted")
        self.assertEqual(self.browser.texts(".ep-past .ep-id"), [*HOSTILE_IDS[::-1], "sound"])
        self.assertRegex(
            self.browser.texts(".ep-details")[0], r"miner f0\d+ · from 127.* · sectors \d.*is bad.*Saved as /"
        )
        reach_and_press("Only failed and lost")
        self.daemon.wait_for(lambda: self.browser.texts(".ep-past .ep-id") == HOSTILE_IDS[::-1])
        self.assertEqual(self.browser.texts("[aria-pressed=true]"), ["WindowPoSt", "Only failed and lost"])
        self.assertEqual(self.browser.texts(":focus"), ["Only failed and lost"])
        self.assertLessEqual(set(self.browser.run(TAGS)), OUR_TAGS)
        script = "const all = document.querySelector('.ep-tallies'); return all.scrollWidth - all.clientWidth"
        self.assertEqual(self.browser.run(script), 0)

    def tells_of_a_dead_daemon_even_when_hidden(self) -> None:
        last_words = self.daemon.status()
        last_words["pipelines"] = [{"job_id": "cut off", "state": "running", "end_secs": None}]
        script = """Object.defineProperty(document, "hidden", {value: true});
            const real = fetch;
            fetch = async (...words) => (await real(...words), Response.json(arguments[0]))"""
        self.browser.run(script, last_words)
        self.browser.wait_for(".ep-job", "cut offrunning")
        self.daemon.process.kill()
        self.browser.wait_for("#trouble:not([hidden])", "No answer from the daemon since")
        self.assertEqual(self.browser.run("return document.title"), f"cuzk: no answer, {self.daemon.http}")
        self.assertEqual(self.browser.texts(".ep-job .ep-badge"), ["unknown"])
        self.assertEqual(self.browser.texts(".ep-tile b")[0], "no answer")
        script = """scrollTo(0, 1e6);
            return [scrollY > 100, document.getElementById("trouble").getBoundingClientRect().top]"""
        self.assertEqual(self.browser.run(script), [True, 0])

    def gives_the_cause_until_it_is_mended(self) -> None:
        keys = self.folder / "<b>keys"
        daemon = Daemon(self, name="keyless", keys=keys)
        self.browser.open(f"http://{daemon.http}/")
        self.browser.wait_for(".ep-tile b", "unready")
        self.browser.wait_for(".ep-faults .ep-reason", str(keys))
        self.assertEqual(self.browser.texts(".ep-fault .ep-label"), ["Folder of keys"])
        self.assertEqual(self.browser.run("return document.title"), f"cuzk: unready, {daemon.http}")
        cuzk("setup", "wpost-2k", "--params", keys)
        daemon.wait_for(lambda: self.browser.texts(".ep-tile b")[0] == "ready")
        self.assertEqual(self.browser.texts(".ep-faults"), [])

    def fits_the_screen_and_its_colours(self) -> None:
        script = """const root = document.documentElement, style = getComputedStyle(document.body);
            const red = (colour) => Number(colour.match(/\\d+/)[0]);
            return [root.scrollWidth - root.clientWidth, red(style.backgroundColor) > red(style.color)]"""
        for width, scheme in (1280, "light"), (700, "dark"), (360, "light"):
            self.browser.emulate(width, scheme)
            self.assertEqual(self.browser.run(script), [0, scheme == "light"], width)
            cut = "return [...document.querySelectorAll('.ep-id')].filter((id) => id.scrollWidth > id.clientWidth)"
            self.assertEqual(self.browser.run(cut), [])

    def is_held_to_its_policy(self) -> None:
        loaded = self.browser.run("return performance.getEntriesByType('resource').map((each) => each.name)")
        self.assertEqual({url.rpartition("/")[0] for url in loaded}, {f"http://{self.daemon.http}"})
        with self.assertRaisesRegex(AssertionError, "TrustedHTML"):
            self.browser.run("document.querySelector('main').innerHTML = '<b></b>'")


if __name__ == "__main__":
    require("watch", "chromium", "chromedriver")
    unittest.main()
