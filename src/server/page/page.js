// Keeps the panel up to date. Addresses are relative, so the page also works under a proxy's prefix.
"use strict";

const PAUSE_MS = 1000;
const PATIENCE_MS = 10000;

const main = document.querySelector("main"), trouble = document.getElementById("trouble");
let latest = null; // the last answer, and when it came

async function refresh() {
  const response = await fetch("status", { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const status = await response.json();
  latest = { status, time: new Date() };
  renderEnginePanel(main, status);
  document.getElementById("daemon").textContent = `${status.version} on ${location.host}`;
  document.title = `cuzk: ${status.state}, ${location.host}`;
  trouble.hidden = true;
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

function showSilence(error) {
  if (!trouble.hidden) return;
  const since = latest ? ` since ${latest.time.toLocaleString()}` : "";
  trouble.textContent = `No answer from the daemon${since} (${error.message}). Still trying.`;
  trouble.hidden = false;
  document.title = `cuzk: no answer, ${location.host}`;
  if (latest) renderEnginePanel(main, withoutThePresent(latest.status));
}

// A hidden tab goes on asking, since its title is all that shows of it. The browser slows its timers.
async function watch() {
  for (;;) {
    await refresh().catch(showSilence);
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
}

watch();
