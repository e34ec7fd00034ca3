// Keeps the panel up to date. Addresses are relative, so the page also works under a proxy's prefix.
"use strict";

const PAUSE_MS = 1000;
const PATIENCE_MS = 10000;

async function refresh() {
  const response = await fetch("status", { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const status = await response.json();
  renderEnginePanel(document.querySelector("main"), status);
  document.getElementById("daemon").textContent = `${status.version} on ${location.host}`;
  document.title = `cuzk: ${status.state}, ${location.host}`;
}

async function watch() {
  const trouble = document.getElementById("trouble");
  for (;;) {
    try {
      if (!document.hidden) {
        await refresh();
        trouble.hidden = true;
      }
    } catch (error) {
      if (trouble.hidden) {
        trouble.textContent = `No answer from the daemon since ${new Date().toLocaleString()} (${error.message}). Still trying.`;
        trouble.hidden = false;
        document.title = `cuzk: no answer, ${location.host}`;
      }
    }
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
}

watch();
