// The fleet's page. Words from hosts and offers only ever become text nodes.
"use strict";

const PAUSE_MS = 1500;
const PATIENCE_MS = 10000;
const UNKNOWN = "–";
const TONES = new Map([
  ["up", "good"], ["serving", "good"], ["slow", "poor"], ["draining", "poor"], ["destroying", "poor"],
  ["missing", "poor"], ["down", "bad"], ["failing", "bad"], ["vanished", "bad"],
]);

const find = (selector) => document.querySelector(selector);
const drawn = new Map();
let opened = null;
let searched = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const figure = (value, digits = 0) =>
  value === null ? UNKNOWN : value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const dollars = (value, digits = 3) => (value === null ? UNKNOWN : `$${figure(value, digits)}`);
const when = (seconds) => new Date(seconds * 1000).toLocaleString();
const cards = (item) => (item.card_count > 1 ? `${item.card_count} × ${item.card}` : item.card);
const badge = (state) => element("span", `ep-badge ${TONES.get(state) ?? ""}`, state);

function button(label, action, className = "") {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", () => action().catch((error) => ask("That did not work", error.message)));
  return made;
}

// A column is [heading, item => content, class]. An unchanged table is left alone, to keep focus and selection.
function table(section, items, nothing, columns) {
  const rows = items.map((item) =>
    element("tr", "", ...columns.map(([, cell, style]) => element("td", style, ...[cell(item) ?? ""].flat()))));
  const heading = element("tr", "", ...columns.map(([title, , style]) => element("th", style, title)));
  const made = items.length
    ? element("table", "", element("thead", "", heading), element("tbody", "", ...rows))
    : element("p", "remark", nothing);
  if (!drawn.get(section)?.isEqualNode(made)) {
    drawn.set(section, made);
    find(`${section} > div`).replaceChildren(made);
  }
}

// Talking to the manager and to the operator.

async function call(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function change(path, body) {
  const token = find("#token").value.trim();
  if (!token) throw new Error("Enter the token at the top of the page. It is in the file “token” in the state folder.");
  return call(path, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) });
}

// Resolves to whether the operator chose `verb`.
function ask(title, text, verb = "") {
  const dialog = find("dialog");
  find("dialog h2").textContent = title;
  find("dialog pre").textContent = text;
  find("#cancel").textContent = verb ? "Cancel" : "Close";
  find("#confirm").textContent = verb;
  find("#confirm").hidden = !verb;
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    const answer = (value) => () => (dialog.close(), resolve(value));
    find("#confirm").onclick = answer(true);
    find("#cancel").onclick = dialog.oncancel = answer(false);
  });
}

// Actions.

async function rent({ offer_id }) {
  const plan = await change("rent", { offer_id });
  const [offer] = plan.offers;
  const terms = [
    `${cards(offer)} for ${dollars(offer.price_per_hour)} an hour, until it is destroyed.`,
    `Fetching the keys costs about ${dollars(offer.download_cost, 2)} more.`,
    `All rentals would cost ${dollars(plan.planned_price_per_hour)} an hour. The cap is ${dollars(plan.max_price_per_hour)}.`,
    `Image: ${plan.image}`,
  ];
  if (!(await ask(`Rent offer ${offer_id}?`, terms.join("\n"), "Rent"))) return;
  await change("rent", { offer_id, confirmed_price_per_hour: offer.price_per_hour });
  await search();
}

async function destroy({ instance_id }) {
  if (await ask(`Destroy instance ${instance_id}?`, "The proofs that it has in hand will fail.", "Destroy")) {
    await change("destroy", { instance_id });
  }
}

async function ban({ host_id }) {
  if (await ask(`Ban host ${host_id}?`, "Its offers are left out, and this fleet's instances on it are destroyed.", "Ban")) {
    await change("ban", { host_id, reason: "banned on the page" });
    await search();
  }
}

async function showLog({ instance_id }) {
  ask(`Log of instance ${instance_id}`, (await call(`logs?instance_id=${instance_id}`)).log);
  find("dialog pre").scrollTop = find("dialog pre").scrollHeight;
}

async function openHost(name) {
  opened = name;
  find("#opened").hidden = name === null;
  find("#opened > header > h2").textContent = name;
  find("#opened > div").hidden = true;
  await drawOpened();
  if (name !== null) find("#opened").scrollIntoView({ block: "nearest" });
}

// Drawing.

const NAME = ["Host", (host) => button(host.name, () => openHost(host.name), "name")];
const CARD = ["Card", cards];
const COSTS = [
  ["Proofs an hour", (item) => figure(item.proofs_per_hour, 1), "figure"],
  ["Price an hour", (item) => dollars(item.price_per_hour), "figure"],
  ["Cost a proof", (item) => dollars(item.cost_per_proof, 5), "figure"],
];

async function drawOpened() {
  const name = opened;
  if (name === null) return;
  const result = await call(`host?name=${encodeURIComponent(name)}`, { signal: AbortSignal.timeout(PATIENCE_MS) })
    .catch((error) => ({ error }));
  if (name !== opened) return;
  find("#opened > p").textContent = result.error?.message ?? "";
  find("#opened > div").hidden = !result.answer;
  if (result.answer) renderEnginePanel(find("#opened > div"), result.answer.status ?? result.answer);
}

async function search() {
  const { offers, error } = await call("offers").catch((error) => ({ offers: [], error }));
  table("#offers", offers, error?.message ?? "No offer fits.", [
    ["Offer", (offer) => offer.offer_id], CARD,
    ["VRAM", (offer) => `${offer.vram_gib} GiB`, "figure"], ["RAM", (offer) => `${offer.ram_gib} GiB`, "figure"],
    ...COSTS, ["Rate from", (offer) => offer.rate_source ?? "not measured"], ["Host", (offer) => offer.host_id],
    ["Place", (offer) => offer.location, "prose"],
    ["", (offer) => button("Rent", () => rent(offer)), "actions"],
  ]);
}

function drawTotals({ totals, rents, rented_price_per_hour, max_price_per_hour }) {
  const figures = [
    ["Healthy hosts", `${totals.healthy} of ${totals.hosts}`], ...COSTS.map(([title, cell]) => [title, cell(totals)]),
    ...(rents ? [["Rented, of the cap", `${dollars(rented_price_per_hour, 2)} / ${dollars(max_price_per_hour, 2)}`]] : []),
  ];
  find("#totals").replaceChildren(
    ...figures.map(([title, value]) => element("div", "", element("dt", "", title), element("dd", "", value))));
}

function instanceActions(instance) {
  if (instance.instance_id === null) return [];
  return [
    button("Log", () => showLog(instance)),
    ...(instance.host_id === null ? [] : [button("Ban host", () => ban(instance))]),
    ...(instance.live ? [button("Destroy", () => destroy(instance))] : []),
  ];
}

function draw(fleet) {
  const state = ["State", (host) => badge(host.state === "starting" ? (host.stage ?? host.state) : host.state)];
  const troubled = fleet.hosts.filter(
    (host) => ["slow", "failing", "down"].includes(host.state) || (host.state === "up" && host.note));
  find("#daemon").textContent = fleet.version;
  for (const part of document.querySelectorAll(".renting")) part.hidden = !fleet.rents;
  drawTotals(fleet);
  find("#attention").hidden = !troubled.length;
  table("#attention", troubled, "", [NAME, state, ["Why", (host) => host.note, "prose"]]);
  table("#hosts", fleet.hosts, "The fleet file lists no host, and nothing is rented.", [
    NAME, state, ["Device", (host) => host.card, "prose"], ["Instance", (host) => host.instance_id ?? (host.rented ? UNKNOWN : "owned")],
    ["Running", (host) => figure(host.running), "figure"], ["Queued", (host) => figure(host.queued), "figure"], ...COSTS,
  ]);
  table("#instances", [...fleet.instances].reverse().sort((a, b) => b.live - a.live), "Nothing is rented.", [
    ["Instance", (each) => each.instance_id ?? UNKNOWN], ["State", (each) => badge(each.missing ? "missing" : each.state)],
    CARD, ...COSTS, ["Host", (each) => each.host_id], ["Why", (each) => each.reason, "prose"], ["", instanceActions, "actions"],
  ]);
  table("#bad-hosts", fleet.bad_hosts, "None.", [
    ["Host", (host) => host.host_id], ["Since", (host) => when(host.since)], ["Why", (host) => host.reason, "prose"],
    ["", ({ host_id }) => button("Unban", () => change("unban", { host_id }).then(search)), "actions"],
  ]);
  table("#log", fleet.log, "Empty.", [["Time", (note) => when(note.time)], ["Event", (note) => note.message, "prose"]]);
  if (fleet.rents && !searched) search();
  searched = true;
}

async function watch() {
  for (;;) {
    try {
      draw(await call("fleet", { signal: AbortSignal.timeout(PATIENCE_MS) }));
      find("#trouble").hidden = true;
      await drawOpened();
    } catch (error) {
      find("#trouble").textContent = `No answer from the manager (${error.message}). Still trying.`;
      find("#trouble").hidden = false;
    }
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
}

find("#opened > header > button").addEventListener("click", () => openHost(null));
find("#offers button").addEventListener("click", search);
watch();
