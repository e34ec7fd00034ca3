// The fleet's page. Words from hosts and offers only ever become text nodes.
"use strict";

const PAUSE_MS = 1500;
const PATIENCE_MS = 10000;
const READING_MS = 800; // for so long, a new question takes no tap
const UNKNOWN = "–";
const TONES = new Map([
  ["up", "good"], ["serving", "good"], ["slow", "poor"], ["draining", "poor"], ["destroying", "poor"],
  ["missing", "poor"], ["down", "bad"], ["failing", "bad"], ["vanished", "bad"],
]);

const find = (selector) => document.querySelector(selector);
const outcomes = new Map(); // by subject: fleet => words on what became of a change
let latest = null; // the fleet as it was last drawn
let offersFoundAt = null;
let searches = 0;
let opened = null;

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

const keyed = (key, made) => Object.assign(made, { key });

// The second click of a double click is dropped, since something else may have come under the pointer by then.
function button(label, action, className = "") {
  const made = keyed(label, element("button", className, label));
  made.type = "button";
  made.onclick = (event) => event.detail > 1 || action(event);
  return made;
}

// A column is [heading, item => content, class]. A row stays with the item that `keyOf` names, and so does focus.
function table(section, items, keyOf, nothing, columns) {
  const cell = (item, [title, content, style]) => {
    const made = element("td", style, ...[content(item) ?? ""].flat().filter((part) => part !== ""));
    made.dataset.heading = title;
    return made;
  };
  const rows = items.map((item) => keyed(keyOf(item), element("tr", "", ...columns.map((column) => cell(item, column)))));
  const heading = element("tr", "", ...columns.map(([title, , style]) => element("th", style, title)));
  updateChildren(find(`${section} > div`), [items.length
    ? element("table", "", element("thead", "", heading), element("tbody", "", ...rows))
    : element("p", "remark", nothing)]);
}

// Talking to the manager and to the operator.

// The manager said no. After any other error, nobody knows what it did.
class Refusal extends Error {}

async function call(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

async function change(path, body) {
  const token = find("#token").value.trim();
  if (!/^[!-~]+$/.test(token)) throw new Refusal("Enter the token at the top of the page. It is in the file “token” in the state folder.");
  return call(path, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) });
}

// Each matter gets a dialog of its own, at once, so a late answer can never change what another one says.
function openDialog(title, text) {
  const words = element("pre", "", text), footer = element("footer");
  const dialog = element("dialog", "", element("h2", "", title), words, footer);
  const openedAt = performance.now();
  const leave = button("Close", (event) => (event.detail > 0 && performance.now() - openedAt < READING_MS) || dialog.close());
  leave.autofocus = true;
  footer.append(leave);
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return {
    say(newText) {
      words.textContent = newText;
      words.scrollTop = words.scrollHeight;
    },
    offer(verb, action) {
      const confirm = button(verb, () => (dialog.close(), action()), "confirm");
      confirm.disabled = true;
      setTimeout(() => (confirm.disabled = false), READING_MS);
      leave.textContent = "Cancel";
      footer.prepend(confirm);
    },
  };
}

function drawOutcomes() {
  updateChildren(find("#outcomes"), [...outcomes].map(([subject, words]) => keyed(subject, element("p", "",
    element("span", "", `${subject}: ${words(latest)}`), button("Dismiss", () => (outcomes.delete(subject), drawOutcomes()))))));
}

// A failed call may still take effect. `follow` reads what became of it in the manager's records, or gives null.
async function carryOut(subject, path, body, follow = () => null) {
  outcomes.set(subject, () => "asked, and waiting for the answer.");
  drawOutcomes();
  try {
    await change(path, body);
    outcomes.delete(subject);
  } catch (error) {
    const fleetBefore = latest;
    outcomes.set(subject, (fleet) => {
      const followed = fleet === fleetBefore ? null : follow(fleet);
      if (error instanceof Refusal) return followed ? `${followed} (${error.message})` : error.message;
      if (fleet === fleetBefore) return "the manager did not answer, so the outcome is unknown. Checking.";
      return followed ?? "the manager did not answer, and has no record of it so far.";
    });
  }
  drawOutcomes();
}

// Actions.

function followRental(offerId, earlierLabels, fleet) {
  const instance = fleet.instances.find((each) => each.offer_id === offerId && !earlierLabels.has(each.label));
  if (!instance) return null;
  if (instance.state === "requested") return "unknown, checking. It may have been rented, and counts against the cap.";
  return instance.state === "refused" ? "not rented." : `rented, as instance ${instance.instance_id}.`;
}

async function rent({ offer_id }) {
  const dialog = openDialog(`Rent offer ${offer_id}?`, "Asking Vast.ai for its terms…");
  const plan = await change("rent", { offer_id }).catch((error) => dialog.say(error.message));
  if (!plan) return;
  const [offer] = plan.offers;
  dialog.say([
    `${cards(offer)} for ${dollars(offer.price_per_hour)} an hour, until it is destroyed.`,
    `Fetching the keys costs about ${dollars(offer.download_cost, 2)} more.`,
    `All rentals would cost ${dollars(plan.planned_price_per_hour)} an hour. The cap is ${dollars(plan.max_price_per_hour)}.`,
    `Image: ${plan.image}`,
  ].join("\n"));
  dialog.offer("Rent", async () => {
    const earlierLabels = new Set(latest.instances.map((each) => each.label));
    await carryOut(`Rent offer ${offer_id}`, "rent", { offer_id, confirmed_price_per_hour: offer.price_per_hour },
      (fleet) => followRental(offer_id, earlierLabels, fleet));
    await search();
  });
}

function destroy({ instance_id }) {
  const words = new Map([["destroying", "recorded, and will be retried until Vast.ai confirms."], ["destroyed", "done."]]);
  const follow = (fleet) => words.get(fleet.instances.find((each) => each.instance_id === instance_id)?.state) ?? null;
  openDialog(`Destroy instance ${instance_id}?`, "The proofs that it has in hand will fail.")
    .offer("Destroy", () => carryOut(`Destroy instance ${instance_id}`, "destroy", { instance_id }, follow));
}

const isBanned = (fleet, hostId) => fleet.bad_hosts.some((each) => each.host_id === hostId);

function ban({ host_id }) {
  openDialog(`Ban host ${host_id}?`, "Its offers are left out, and this fleet's instances on it are destroyed.")
    .offer("Ban", () => carryOut(`Ban host ${host_id}`, "ban", { host_id, reason: "banned on the page" },
      (fleet) => (isBanned(fleet, host_id) ? "it is banned." : null)).then(search));
}

function unban({ host_id }) {
  carryOut(`Unban host ${host_id}`, "unban", { host_id }, (fleet) => (isBanned(fleet, host_id) ? null : "it is not banned."))
    .then(search);
}

async function showLog({ instance_id }) {
  const dialog = openDialog(`Log of instance ${instance_id}`, "Asking the worker…");
  dialog.say(await call(`logs?instance_id=${instance_id}`).then(({ log }) => log, (error) => error.message));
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
// In its first hour of work, a daemon's rate is ahead of its count.
const isProjected = (host) => host.completed_last_hour !== null && host.proofs_per_hour > 1.05 * host.completed_last_hour;
const COSTS = [
  ["Proofs an hour", (item) => figure(item.proofs_per_hour, 1) + (item.projected ? " (projected)" : ""), "figure"],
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

function drawOffersAge() {
  if (offersFoundAt === null) return;
  const seconds = Math.round((Date.now() - offersFoundAt) / 1000);
  const age = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  find("#offers > p").textContent = `Prices are ${age} old. A search is kept for a minute, since Vast.ai allows only so many a day.`;
}

async function search() {
  const serial = ++searches;
  offersFoundAt = null;
  find("#offers > p").textContent = "Searching…";
  const { offers, age_secs, error } = await call("offers").catch((error) => ({ offers: [], error }));
  if (serial !== searches) return;
  find("#offers > p").textContent = "";
  offersFoundAt = error ? null : Date.now() - age_secs * 1000;
  drawOffersAge();
  table("#offers", offers, (offer) => offer.offer_id, error?.message ?? "No offer fits.", [
    ["Offer", (offer) => offer.offer_id], CARD,
    ["VRAM", (offer) => `${offer.vram_gib} GiB`, "figure"], ["RAM", (offer) => `${offer.ram_gib} GiB`, "figure"],
    ["From disk", (offer) => (offer.disk_gib_per_proof ? `${offer.disk_gib_per_proof} GiB a proof` : ""), "figure"],
    ...COSTS, ["Rate from", (offer) => offer.rate_source ?? "not measured"], ["Host", (offer) => offer.host_id],
    ["Place", (offer) => offer.location, "prose"],
    ["", (offer) => button("Rent", () => rent(offer)), "actions"],
  ]);
}

function drawTotals({ hosts, totals, rents, rented_price_per_hour, max_price_per_hour }) {
  totals.projected = hosts.some(isProjected);
  const figures = [
    ["Healthy hosts", `${totals.healthy} of ${totals.hosts}`], ...COSTS.map(([title, cell]) => [title, cell(totals)]),
    ...(rents ? [["Rented, of the cap", `${dollars(rented_price_per_hour, 2)} / ${dollars(max_price_per_hour, 2)}`]] : []),
  ];
  updateChildren(find("#totals"),
    figures.map(([title, value]) => element("div", "", element("dt", "", title), element("dd", "", value))));
}

function instanceActions(instance) {
  if (instance.instance_id === null) return [];
  return [
    button("Log", () => showLog(instance)),
    ...(instance.host_id === null ? [] : [button("Ban host", () => ban(instance))]),
    ...(instance.live ? [button("Destroy", () => destroy(instance))] : []),
  ];
}

function showNotice(selector, words) {
  find(selector).hidden = !words;
  updateChildren(find(selector), words ? [new Text(words)] : []);
}

function draw(fleet) {
  const state = ["State", (host) => badge(host.state === "starting" ? (host.stage ?? host.state) : host.state)];
  const troubled = fleet.hosts.filter(
    (host) => ["slow", "failing", "down"].includes(host.state) || (host.state === "up" && host.note));
  const nameOf = (host) => host.name;
  for (const host of fleet.hosts) host.projected = isProjected(host);
  latest = fleet;
  drawOutcomes();
  drawOffersAge();
  showNotice("#service", fleet.service_trouble &&
    `Vast.ai fails (${fleet.service_trouble}). Instances go on costing money, and none is rented, judged or destroyed until it is back.`);
  find("#daemon").textContent = fleet.version;
  for (const part of document.querySelectorAll(".renting")) part.hidden = !fleet.rents;
  drawTotals(fleet);
  find("#attention").hidden = !troubled.length;
  table("#attention", troubled, nameOf, "", [NAME, state, ["Why", (host) => host.note, "prose"]]);
  table("#hosts", fleet.hosts, nameOf, "The fleet file lists no host, and nothing is rented.", [
    NAME, state, ["Device", (host) => host.card, "prose"], ["Instance", (host) => host.instance_id ?? (host.rented ? UNKNOWN : "owned")],
    ["Running", (host) => figure(host.running), "figure"], ["Queued", (host) => figure(host.queued), "figure"],
    ["Last hour", (host) => figure(host.completed_last_hour), "figure"], ...COSTS,
  ]);
  const instances = [...fleet.instances].reverse().sort((a, b) => b.live - a.live);
  table("#instances", instances, (each) => `${each.label} ${each.instance_id}`, "Nothing is rented.", [
    ["Instance", (each) => each.instance_id ?? UNKNOWN], ["State", (each) => badge(each.missing ? "missing" : each.state)],
    CARD, ...COSTS, ["Host", (each) => each.host_id], ["Why", (each) => each.reason, "prose"], ["", instanceActions, "actions"],
  ]);
  table("#bad-hosts", fleet.bad_hosts, (host) => host.host_id, "None.", [
    ["Host", (host) => host.host_id], ["Since", (host) => when(host.since)], ["Why", (host) => host.reason, "prose"],
    ["", (host) => button("Unban", () => unban(host)), "actions"],
  ]);
  table("#log", fleet.log, (note) => `${note.time} ${note.message}`, "Empty.",
    [["Time", (note) => when(note.time)], ["Event", (note) => note.message, "prose"]]);
  if (fleet.rents && !searches) search();
}

async function watch() {
  for (;;) {
    try {
      draw(await call("fleet", { signal: AbortSignal.timeout(PATIENCE_MS) }));
      showNotice("#trouble", null);
      await drawOpened();
    } catch (error) {
      showNotice("#trouble", `No answer from the manager (${error.message}). Still trying.`);
    }
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
}

find("#opened > header > button").addEventListener("click", () => openHost(null));
find("#offers button").addEventListener("click", search);
watch();
