// renderEnginePanel(element, status) draws a /status document, in the styles of panel.css. Call it again to update.
// With a third argument, {choice, answer, choose}, each kind has a list of jobs to open: `answer` is the /jobs document for
// `choice`, which is {kind, failed} or null, and choose(another) is called when the reader wants that.
// The document may be anything at all: its strings become only text, its numbers are clamped and its lists are cut.
"use strict";

// Gives `parent` the children `wanted`, changing only what differs, so that focus, a selection or a tooltip outlives an
// update. A node with a `key` stands for one thing, such as a job, and is never reused for another.
globalThis.updateChildren = (parent, wanted) => {
  const spare = new Set(parent.childNodes);
  const kept = wanted.map((node) => {
    for (const old of spare) if (old.key === node.key && old.nodeName === node.nodeName && spare.delete(old)) return old;
    return node;
  });
  spare.forEach((node) => node.remove());
  let next = parent.firstChild;
  kept.forEach((old, i) => {
    if (old === next) next = next.nextSibling;
    else parent.insertBefore(old, next);
    const node = wanted[i];
    if (old === node) return;
    for (const field of ["nodeValue", "className", "title", "onclick", "ariaPressed"])
      if (old[field] !== node[field]) old[field] = node[field];
    if (old.nodeType !== Node.ELEMENT_NODE) return;
    Object.assign(old.style, { left: node.style.left, width: node.style.width });
    updateChildren(old, [...node.childNodes]);
  });
};

globalThis.renderEnginePanel = (() => {
  const UNKNOWN = "–";
  const MOST = {
    characters: 280, messageCharacters: 4096, wholeCauseCharacters: 32768, items: 40, jobs: 2048, jobRows: 12, queuedRows: 2,
    listed: 100, partitions: 126, lanes: 20,
  };
  const KINDS = new Map([
    ["porep-c2", "PoRep"], ["snap-update", "Snap"], ["window-post", "WindowPoSt"], ["winning-post", "WinningPoSt"],
  ]);
  const JOB_STAGES = [["decode", "decode"], ["key_load", "key"]];
  const PARTITION_STAGES = [["witness", "witness"], ["quotient", "quotient"], ["sums", "sums"], ["verify", "verify"]];
  const MEMORY_USES = [
    ["key_bytes", "keys"], ["circuit_bytes", "circuits"], ["witness_bytes", "witnesses"],
    ["workspace_bytes", "workspace"], ["request_bytes", "requests"],
  ];
  const CAUSES = new Map([
    ["key_folder", "Folder of keys"], ["key", "Key"], ["key_size", "Key too large"], ["device", "Device"],
  ]);
  const TONES = new Map([["running", "busy"], ["completed", "good"], ["failed", "bad"], ["lost", "bad"]]);
  const TIERS = ["hot", "warm", "cold"];
  const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
  const TICKS = 6;

  // Reading the document.

  const record = (value) => (typeof value === "object" && value !== null ? value : {});
  const list = (value, most = MOST.items) => (Array.isArray(value) ? value.slice(0, most).map(record) : []);
  const text = (value, most = MOST.characters) => (typeof value === "string" ? value.slice(0, most) : "");
  const known = (value) => typeof value === "number" && value >= 0 && value < 2 ** 64;
  const number = (value) => (known(value) ? value : 0);
  const share = (part, whole) => (number(whole) > 0 ? Math.min(number(part) / whole, 1) : 0);

  // Words and figures.

  const grouped = new Intl.NumberFormat("en");
  const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
  const count = (value) => (known(value) ? grouped.format(Math.round(value)) : UNKNOWN);
  const counted = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;
  const kind = (value) => KINDS.get(value) ?? text(value);
  const sentence = (...parts) => parts.filter(Boolean).join(" · ");

  function bytes(value) {
    if (!known(value)) return UNKNOWN;
    const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    const power = Math.floor(Math.log2(Math.max(value, 1)) / 10);
    return `${rounded.format(value / 1024 ** power)} ${units[power]}`;
  }

  function duration(seconds) {
    if (!known(seconds)) return UNKNOWN;
    if (seconds < 1) return `${Math.floor(seconds * 1000)} ms`;
    if (seconds < 60) return `${rounded.format(seconds)} s`;
    const [large, name, small, smallName] =
      seconds < 3600 ? [60, "min", 1, "s"] : seconds < 86400 ? [3600, "h", 60, "min"] : [86400, "d", 3600, "h"];
    const rest = Math.floor((seconds % large) / small);
    return `${count(Math.floor(seconds / large))} ${name}${rest ? ` ${rest} ${smallName}` : ""}`;
  }

  // Elements. Tags and classes are always our own words.

  function make(tag, classes, ...children) {
    const element = document.createElement(tag);
    element.className = classes;
    element.append(...children.flat().filter(Boolean));
    return element;
  }

  const titled = (title, element) => Object.assign(element, { title });
  const keyed = (key, element) => Object.assign(element, { key });
  const badge = (tone, words) => make("span", `ep-badge ep-${tone}`, words);
  const toggle = (words, isOn, onclick) => Object.assign(make("button", "", words), { ariaPressed: String(isOn), onclick });
  const stateBadge = (state) => badge(TONES.get(state) ?? "plain", text(state));
  const nothing = (words) => make("p", "ep-nothing", words);
  const jobId = (value) => make("bdi", "ep-id", text(value) || "(no id)");
  const swatch = (colour, words) => make("span", "ep-swatch", make("i", `ep-${colour}`), words);

  // A piece of a track, between two fractions of its width.
  function piece(classes, from, to) {
    const element = make("i", classes);
    element.style.left = `${(from * 100).toFixed(2)}%`;
    element.style.width = `${((to - from) * 100).toFixed(2)}%`;
    return element;
  }

  const meter = (name, colour, fraction, figure) =>
    make("div", "ep-meter", make("span", "ep-dim", name), make("div", "ep-track", piece(`ep-${colour}`, 0, fraction)),
      make("span", "ep-figure", figure));

  const card = (name, title, aside, ...body) =>
    keyed(name, make("section", `ep-card ep-${name}`,
      make("header", "", make("h2", "", title), make("div", "ep-aside", aside)), ...body));

  // Each row starts with its key.
  const table = (headings, rows) =>
    make("table", "", make("thead", "", make("tr", "", headings.map((heading) => make("th", "", heading)))),
      make("tbody", "", rows.map(([key, ...cells]) => keyed(key, make("tr", "", cells.map((cell) => make("td", "", cell)))))));

  // The parts of the panel.

  // In its first hour of work, a daemon's rate is ahead of its count.
  function projection({ proofs_per_hour: rate, completed_last_hour: done }) {
    return number(rate) > 1.05 * number(done) ? `projected: ${count(rate)} an hour` : "proofs";
  }

  function tiles(status) {
    const counters = record(status.counters);
    const tile = (name, figure, note, alarming) =>
      make("div", "ep-tile", make("span", "ep-dim", name), make("b", alarming ? "ep-alarm" : "", figure),
        make("span", "ep-dim", note));
    const state = text(status.state) || UNKNOWN;
    const missed = known(counters.total_failed) && counters.total_failed + number(counters.total_lost);
    return make("div", "ep-tiles",
      tile("State", state, `up ${duration(Math.floor(number(status.uptime_secs)))}`, state !== "ready"),
      tile("Last hour", count(counters.completed_last_hour), projection(counters)),
      tile("Running", count(counters.running_jobs), `${count(counters.stalled_jobs)} stalled`,
        number(counters.stalled_jobs)),
      tile("Queued", count(counters.queue_depth), counted(counters.preemptions, "pre-emption")),
      tile("Completed", count(counters.total_completed), counted(counters.retries, "retry", "retries")),
      tile("Failed or lost", count(missed), `${count(counters.total_lost)} lost since its start`, number(missed)));
  }

  function faults(status) {
    const rows = list(status.faults).map((fault) => keyed(text(fault.subject), make("div", "ep-fault",
      make("div", "ep-label", make("bdi", "ep-foreign",
        sentence(CAUSES.get(fault.cause) ?? text(fault.cause), fault.cause !== "key_folder" && text(fault.subject)))),
      make("bdi", "ep-reason", text(fault.message, MOST.messageCharacters)))));
    return rows.length ? [card("faults", "Why it is not ready", "it recovers by itself once this is mended", rows)] : [];
  }

  // Running jobs have the first claim on the rows, then the head of the queue, then those that ended last.
  function jobsToShow(jobs) {
    const inState = (state) => jobs.filter((job) => job.state === state);
    const ended = jobs.filter((job) => known(job.end_secs)).sort((a, b) => b.end_secs - a.end_secs);
    const waiting = inState("queued").sort((a, b) => number(b.priority) - number(a.priority));
    const chosen = new Set([...inState("running"), ...inState("unknown"), ...waiting.slice(0, MOST.queuedRows), ...ended]
      .slice(0, MOST.jobRows));
    return jobs.filter((job) => chosen.has(job));
  }

  const partitionsOf = (job) => list(job.partitions, MOST.partitions);

  // The axis reaches back to the first key load or witness, since a long wait in the queue would squeeze the work out of sight.
  function timeAxis(jobs, now) {
    const work = jobs.flatMap((job) =>
      [record(job.stages).key_load, ...partitionsOf(job).map((partition) => record(partition.stages).witness)]);
    const starts = work.map((interval) => record(interval).start_secs).filter(known);
    const needed = now - Math.min(now, ...(starts.length ? starts : jobs.map((job) => job.start_secs).filter(known)));
    const tick = TICK_SECONDS.find((seconds) => seconds * TICKS >= needed) ?? TICK_SECONDS.at(-1);
    const ticks = Math.min(Math.max(Math.ceil(needed / tick), 2), TICKS);
    return { now, tick, ticks, at: (time) => 1 - share(now - time, tick * ticks) };
  }

  // A stage that has not ended lasts until its job's end, or until now. Null if it has not begun.
  function extent(axis, job, interval) {
    const { start_secs: start, end_secs } = record(interval);
    const end = [end_secs, job.end_secs, axis.now].find(known);
    return known(start) && end >= start ? { start, end } : null;
  }

  function bar(axis, job, interval, colour, name) {
    const time = extent(axis, job, interval);
    if (!time || axis.at(time.end) === 0) return null;
    return titled(`${name}: ${duration(time.end - time.start)}`, piece(`ep-${colour}`, axis.at(time.start), axis.at(time.end)));
  }

  // Each stage from its first start to its last end, in words, for those who have no mouse to point with.
  function stageTimes(axis, job) {
    const words = (name, intervals) => {
      const times = intervals.map((interval) => extent(axis, job, interval)).filter(Boolean);
      const seconds = Math.max(...times.map(({ end }) => end)) - Math.min(...times.map(({ start }) => start));
      return times.length > 0 && `${name} ${duration(seconds)}`;
    };
    return sentence(...JOB_STAGES.map(([stage, name]) => words(name, [record(job.stages)[stage]])),
      ...PARTITION_STAGES.map(([stage, name]) => words(name, partitionsOf(job).map((each) => record(each.stages)[stage]))));
  }

  function partitionBars(axis, job, partition) {
    const where = sentence(`partition ${count(partition.index)}`,
      known(partition.worker_id) && `device ${count(partition.worker_id)}`);
    return PARTITION_STAGES.map(([stage, name]) => bar(axis, job, record(partition.stages)[stage], stage, sentence(where, name)));
  }

  // A non-interactive PoRep has only about 20 of its partitions in hand at a time, so the later ones reuse the lanes.
  function partitionLanes(axis, job) {
    const partitions = partitionsOf(job);
    return partitions.slice(0, MOST.lanes).map((_, lane) => make("div", "ep-lane",
      partitions.filter((_, index) => index % MOST.lanes === lane).flatMap((each) => partitionBars(axis, job, each))));
  }

  function jobRow(axis, job) {
    const elapsed = [job.end_secs, axis.now].find(known) - number(job.start_secs);
    const progress = number(job.total_partitions) > 1 && `${count(job.partitions_done)}/${count(job.total_partitions)}`;
    const state = job.stalled === true ? badge("bad", "stalled") : stateBadge(job.state);
    return keyed(number(job.serial), make("div", "ep-job",
      make("div", "ep-label", make("div", "ep-line", jobId(job.job_id), state),
        make("div", "ep-dim ep-foreign", sentence(text(job.circuit_id) || kind(job.proof_kind), progress, duration(elapsed)))),
      make("div", "ep-progress",
        make("div", "ep-lanes", bar(axis, job, job, "life", "since it arrived"),
          JOB_STAGES.map(([stage, name]) => bar(axis, job, record(job.stages)[stage], stage, name)),
          partitionLanes(axis, job)),
        make("div", "ep-dim ep-times", stageTimes(axis, job)))));
  }

  function waterfall(status) {
    const lost = new Set(list(status.recent_failures).filter((each) => each.state === "lost").map((each) => each.job_id));
    const jobs = list(status.pipelines, MOST.jobs)
      .map((job) => (job.state === "cancelled" && lost.has(job.job_id) ? { ...job, state: "lost" } : job));
    const shown = jobsToShow(jobs);
    const legend = [...JOB_STAGES, ...PARTITION_STAGES].map(([stage, name]) => swatch(stage, name));
    if (!shown.length) return card("waterfall", "Partitions", legend, nothing("No job in the last 30 seconds."));
    const axis = timeAxis(shown, number(status.uptime_secs));
    const marks = Array.from({ length: axis.ticks }, (_, i) =>
      make("span", "", `−${duration((axis.ticks - i) * axis.tick)}`));
    const hidden = jobs.length - shown.length;
    return card("waterfall", "Partitions", legend, shown.map((job) => jobRow(axis, job)),
      make("div", "ep-job ep-dim", make("div", "", hidden > 0 && `and ${count(hidden)} more`), make("div", "ep-axis", marks)));
  }

  function device(worker) {
    const load = share(worker.load, 1), busy = worker.state === "proving";
    const fault = new Map([["set_aside", "set aside"], ["stalled", "stalled"], ["lost", "lost"]]).get(worker.health);
    return make("div", "ep-device",
      make("div", "ep-line", make("b", "", count(worker.worker_id)),
        titled(text(worker.uuid), make("bdi", "ep-foreign", text(worker.name))),
        fault ? badge("bad", fault) : badge(busy ? "busy" : "plain", text(worker.state))),
      meter("Load", "sums", load, `${Math.round(load * 100)}%`),
      number(worker.vram_total_bytes) > 0 && meter("VRAM", "quotient", share(worker.vram_used_bytes, worker.vram_total_bytes),
        `${bytes(worker.vram_used_bytes)} of ${bytes(worker.vram_total_bytes)}`),
      make("div", "ep-dim", sentence(`${counted(worker.partitions_proved, "partition")} proved`,
        `${count(worker.queued_partitions)} waiting`, counted(worker.failures, "fault"))));
  }

  function budget(status) {
    const memory = record(status.memory);
    let taken = 0;
    const pieces = MEMORY_USES.map(([field]) => {
      const from = share(taken, memory.total_bytes);
      taken += number(memory[field]);
      return piece(`ep-${field}`, from, share(taken, memory.total_bytes));
    });
    return card("budget", "Memory budget", `${bytes(memory.used_bytes)} of ${bytes(memory.total_bytes)}`,
      make("div", "ep-track", pieces),
      make("div", "ep-uses", MEMORY_USES.map(([field, name]) =>
        make("div", "ep-line", swatch(field, name), make("span", "ep-figure", bytes(memory[field])))),
      make("div", "ep-line ep-dim", "peak", make("span", "ep-figure", bytes(memory.peak_bytes)))));
  }

  function keys(status) {
    const all = list(status.keys), size = (value) => (number(value) ? bytes(value) : UNKNOWN);
    const rows = TIERS.flatMap((tier) => all.filter((key) => key.tier === tier).map((key) => [
      text(key.circuit_id), make("div", "ep-line", make("bdi", "ep-foreign", text(key.circuit_id)),
        key.development === true && titled("A development key: the chain rejects its proofs", badge("bad", "dev")),
        key.form === "derived" && badge("plain", "derived")),
      key.loading === true ? badge("busy", "loading") : badge(tier, tier),
      size(key.vram_bytes), size(key.host_bytes), size(key.tier === "cold" ? key.file_bytes : key.disk_bytes),
      count(key.users),
    ]));
    return card("keys", "Keys", "hot: on the device · warm: streamed from RAM or disk · cold: not open",
      rows.length ? table(["Circuit", "Tier", "VRAM", "RAM", "Disk", "Jobs"], rows) : nothing("No key is installed or loaded."));
  }

  function queue(status) {
    const byKind = (field, name) => count(record(record(status.counters)[field])[text(name)]);
    return card("queue", "Queue", "", table(["Kind", "Queued", "Running", "Done", "Failed", "Refused"],
      list(status.queues).map((each) => [
        text(each.proof_kind), make("bdi", "ep-foreign", kind(each.proof_kind)), count(each.pending), count(each.in_progress),
        byKind("completed_by_kind", each.proof_kind), byKind("failed_by_kind", each.proof_kind), count(each.refused),
      ])));
  }

  function tallies(each, lists) {
    const name = kind(each.proof_kind), isOpen = lists?.choice?.kind === each.proof_kind;
    const alarming = (value) => make("span", number(value) ? "ep-alarm" : "", count(value));
    const heading = lists ? toggle(name, isOpen, () => lists.choose(isOpen ? null : { kind: each.proof_kind, failed: false }))
      : make("bdi", "ep-foreign", name);
    return table([heading, "Done", "Failed", "Lost", "Median", "Worst"], ["hour", "day"].map((period) => {
      const { completed, failed, lost, median_secs, worst_secs } = record(each[period]);
      return [period, `Last ${period}`, count(completed), alarming(failed), alarming(lost), duration(median_secs), duration(worst_secs)];
    }));
  }

  function pastJob(job) {
    const started = known(job.started_at) && job.started_at < 1e12 && new Date(job.started_at * 1000).toLocaleString();
    const times = [["queue", "queue"], ...JOB_STAGES, ...PARTITION_STAGES]
      .filter(([stage]) => number(record(job.stage_secs)[stage]) >= 0.001)
      .map(([stage, name]) => `${name} ${duration(job.stage_secs[stage])}`);
    const sectors = text(job.sectors) + (text(job.sectors, Infinity).length > MOST.characters ? "…" : "");
    return keyed(number(job.started_at), make("div", "ep-past",
      make("div", "ep-label", make("div", "ep-line", jobId(job.job_id), stateBadge(job.state)),
        make("div", "ep-dim", sentence(started, known(job.total_secs) && `took ${duration(job.total_secs)}`))),
      make("div", "ep-details",
        make("bdi", "ep-dim", sentence(text(job.circuit_id), known(job.miner_id) && `miner f0${job.miner_id}`,
          text(job.peer) && `from ${text(job.peer)}`, sectors && `sectors ${sectors}`)),
        make("div", "ep-dim", sentence(...times)), make("bdi", "", text(job.cause, MOST.wholeCauseCharacters)),
        text(job.saved_request) && make("bdi", "ep-dim", `Saved as ${text(job.saved_request, MOST.messageCharacters)}`))));
  }

  function pastJobs({ choice, answer, choose }) {
    const { jobs, unlisted_jobs: unlisted, error } = record(answer), rows = list(jobs, MOST.listed).map(pastJob);
    return keyed("list", make("div", "ep-list",
      make("div", "ep-line", make("b", "", `${kind(choice.kind)} jobs`),
        toggle("Only failed and lost", choice.failed, () => choose({ ...choice, failed: !choice.failed }))),
      rows.length ? rows : nothing(text(error) || (answer ? "None." : "Asking…")),
      number(unlisted) > 0 && nothing(`and ${count(unlisted)} earlier, which cuzk jobs lists`)));
  }

  function history(status, lists) {
    const { on_disk: onDisk, fault, kinds } = record(status.history);
    const reach = text(fault) ? make("bdi", "ep-alarm ep-reason", `Only in memory for now: ${text(fault, MOST.messageCharacters)}`)
      : onDisk === false && "since its start: set daemon.state_dir to keep more";
    return card("history", "History", reach,
      make("div", "ep-tallies", list(kinds, KINDS.size).map((each) => tallies(each, lists))), lists?.choice && pastJobs(lists));
  }

  // A PoSt that fails costs more than any sealing, so those come first.
  function failures(status) {
    const isPost = (failure) => Number(text(failure.proof_kind).endsWith("-post"));
    const rows = list(status.recent_failures).sort((a, b) => isPost(b) - isPost(a)).map((failure) => {
      const cause = text(failure.message, MOST.messageCharacters);
      const about = sentence(kind(failure.proof_kind), `${duration(Math.ceil(number(failure.secs_ago)))} ago`);
      return keyed(sentence(text(failure.job_id), cause), make("div", "ep-failure",
        make("div", "ep-label", make("div", "ep-line", jobId(failure.job_id), failure.state === "lost" && stateBadge("lost")),
          make("div", "ep-dim ep-foreign", about)),
        make("bdi", "ep-cause", cause)));
    });
    return card("failures", "Recent failures", "PoSt first", rows.length ? rows : nothing("None."));
  }

  return (element, untrusted, lists) => {
    const status = record(untrusted);
    const devices = card("devices", "Devices", text(status.backend), list(status.gpu_workers).map(device));
    element.classList.add("engine-panel");
    updateChildren(element, [tiles(status), ...faults(status), waterfall(status), history(status, lists),
      make("div", "ep-cards", devices, budget(status), keys(status), queue(status)), failures(status)]);
  };
})();
