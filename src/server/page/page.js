// Keeps the panel up to date. Addresses are relative, so the page also works under a proxy's prefix.
"use strict";

const PAUSE_MS = 1000;
const PATIENCE_MS = 10000;

const main = document.querySelector("main"), trouble = document.getElementById("trouble");
let latest = null; // the last answer, and when it came
const lists = { choice: null, answer: null, choose };

async function ask(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

function draw() {
  if (latest) renderEnginePanel(main, trouble.hidden ? latest.status : withoutThePresent(latest.status), lists);
}

async function refreshList() {
  const { choice } = lists;
  if (!choice) return;
  const answer = await ask(`jobs?${new URLSearchParams(choice)}`).catch((error) => lists.answer ?? { error: error.message });
  if (choice !== lists.choice) return;
  lists.answer = answer;
  draw();
}

async function choose(choice) {
  Object.assign(lists, { choice, answer: null });
  draw();
  await refreshList();
  main.querySelector(".ep-list > .ep-line")?.scrollIntoView({ block: "nearest" });
}

async function refresh() {
  const status = await ask("status");
  latest = { status, time: new Date() };
  document.getElementById("daemon").textContent = `${status.version} on ${location.host}`;
  document.title = `cuzk: ${status.state}, ${location.host}`;
  trouble.hidden = true;
  draw();
  if (!document.hidden) await refreshList();
}

// What had happened stays true. What was under way is no longer known.
function withoutThePresent(status) {
  return {
    ...status,
    state: "no answer",
    faults: [],
    counters: { ...status.counters, running_jobs: null, stalled_jobs: null, queue_depth: null },
    queues: status.queues.map((queue) => ({ ...queue, pending: null, in_progress: null })),
    gpu_workers: status.gpu_workers.map((device) => ({ ...device, state: "unknown", load: null })),
    pipelines: status.pipelines.map((job) => (job.end_secs === null ? { ...job, state: "unknown", stalled: false } : job)),
  };
}

const unlessUnderWay = (job) => (["queued", "running"].includes(job.state) ? { ...job, state: "unknown" } : job);

function showSilence(error) {
  if (!trouble.hidden) return;
  const since = latest ? ` since ${latest.time.toLocaleString()}` : "";
  trouble.textContent = `No answer from the daemon${since} (${error.message}). Still trying.`;
  trouble.hidden = false;
  lists.answer &&= { ...lists.answer, jobs: lists.answer.jobs?.map(unlessUnderWay) };
  document.title = `cuzk: no answer, ${location.host}`;
  draw();
}

// A hidden tab goes on asking, since its title is all that shows of it. The browser slows its timers.
async function watch() {
  for (;;) {
    await refresh().catch(showSilence);
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
}

watch();
