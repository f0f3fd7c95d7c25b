"use strict";

// Everything that comes from a run is put in as text, and never as markup.
function element(tag, className, ...children) {
  const e = document.createElement(tag);
  e.className = className;
  e.append(...children);
  return e;
}

// fill keeps the element of each item that is still there, so that what the reader has opened, selected or focused stays.
function fill(id, items, render, keyOf = JSON.stringify) {
  const box = document.getElementById(id), keys = items.map(item => keyOf(item));
  for (const child of [...box.children]) if (!keys.includes(child.dataset.key)) child.remove();
  items.forEach((item, i) => {
    if (box.children[i]?.dataset.key == keys[i]) return;
    const child = render(item);
    child.dataset.key = keys[i];
    box.insertBefore(child, box.children[i] ?? null);
  });
  while (box.children.length > items.length) box.lastChild.remove();
}

const badge = (kind, text = kind) => element("span", "verdict " + (kind || "idle"), text);
const count = n => n.toLocaleString("en");
const strict = document.getElementById("strict");
const say = text => document.getElementById("stage").textContent = text;

function showStatus(kind, text = kind) {
  Object.assign(document.querySelector("#verdict .verdict"), { className: "verdict " + kind, textContent: text });
  document.title = text + " · wealdsim";
}

// showFailures lists each check where it first failed, and all that failed in the part that the reader has picked.
function showFailures(parts, at) {
  const seen = new Set(), first = c => !seen.has(c.name) && seen.add(c.name);
  const failures = parts.flatMap((part, i) => (part.failed ?? []).filter(c => first(c) || i == at).map(c => [part.name, c]));
  fill("failures", failures, ([part, c]) => {
    const w = c.witnesses?.[0], when = w?.at_s ? ` at ${w.at_s.toFixed(1)} s` : "", where = part && ` (${part})`;
    return element("details", c.allowed_to_fail ? "inconclusive" : "fail",
      element("summary", "", element("strong", "", c.name + (c.allowed_to_fail ? " (allowed to fail)" : "")), ` failed${when}${where}: ${w?.what ?? c.detail}`),
      element("p", "quiet", "Rule: " + c.rule + (`${c.rule} ${w?.what}`.includes("†") ? ` (${strict.textContent})` : "")),
      element("ul", "", ...(w?.frames ?? []).map(f => element("li", "", `${f.at_s.toFixed(3)} s, ${f.device}: ${f.what}`))));
  }, ([part, c]) => part + c.name);
}

// showChecks leaves out a failure that the run only took over from another part.
function showChecks(run) {
  const failed = c => run.failed.some(f => f.name == c.name);
  const checks = run.checks.filter(c => failed(c) || (c.verdict != "fail" && (c.required || c.verdict != "not-exercised")));
  const thresholds = (run.thresholds ?? []).map(t => [t.verdict, t.figure + (t.value ? `: ${t.value}; must be ${t.limit}` : ""), "a threshold"]);
  const rows = [...checks.map(c => [failed(c) ? "fail" : c.verdict, c.name + (c.stricter_than_published ? " †" : ""), c.rule]), ...thresholds];
  fill("checks", rows, ([verdict, name, title]) => Object.assign(element("li", verdict, badge(verdict, verdict || "watching"), " " + name), { title }));
  strict.hidden = !rows.some(([, name, rule]) => (name + rule).includes("†"));
}

// chosen is the name of the part that the reader has picked, and wanted its place. With none, the page follows the part that is on.
let chosen = null, wanted = -1, scrolledTo = null;

// showParts changes each row in place, so that the focus stays, and brings a part into view when the page moves on to it.
function showParts({ table, charted, shown: at }) {
  const rows = table.Rows ?? [], body = document.getElementById("parts"), box = body.closest(".scroll");
  document.getElementById("list").hidden = rows.length < 2;
  const pick = name => Object.assign(element("button", "", name), { onclick: () => chosen = chosen == name ? null : name });
  fill("parts", rows, ([name]) => element("tr", "", element("th", "", pick(name.Text)), element("td", ""), element("td", "")), ([name]) => name.Text);
  wanted = rows.findIndex(([name]) => name.Text == chosen);
  rows.forEach(([name, outcome, seen], i) => {
    const row = Object.assign(body.children[i], { className: outcome.Mark == "fail" ? "fail" : "", ariaCurrent: i == at });
    Object.assign(row.querySelector("button"), { disabled: !charted[i], ariaPressed: name.Text == chosen });
    if (row.cells[1].textContent != outcome.Text) row.cells[1].replaceChildren(outcome.Mark ? badge(outcome.Mark, outcome.Text) : outcome.Text);
    if (row.cells[2].textContent != seen.Text) row.cells[2].textContent = seen.Text;
  });
  const row = body.children[at], place = `${at} ${row?.offsetTop} ${row?.offsetHeight}`;
  if (row && chosen == null && place != scrolledTo) box.scrollTop = row.offsetTop - (box.clientHeight - row.offsetHeight) / 2;
  scrolledTo = place;
}

// showVerdict says how the command is doing. Only its end gives a verdict, and in a search or a comparison a part that fails is a step on the way.
function showVerdict({ parts, purpose }) {
  const failure = ["broke-a-rule", "too-slow", "over-a-threshold"].find(f => parts.some(p => p.failure == f));
  document.getElementById("purpose").textContent = purpose?.Text ?? "";
  showStatus(...purpose ? ["running", purpose.Doing] : failure ? ["fail", "failing: " + failure.replaceAll("-", " ")] : ["running"]);
}

function show(state) {
  showParts(state);
  if (!state.run) return;
  const part = state.parts[state.shown], run = { ...state.run, key: part.name + state.run.started, failed: part.failed ?? [] };
  const now = run.seconds?.at(-1) ?? 0, h = run.health;
  document.getElementById("name").textContent = `${run.scenario}: ${count(run.devices)} devices` + (run.target ? " against " + run.target : "");
  say((part.stage ?? "this run has ended") + (state.place && "; " + state.place));
  fill("tiles", [
    [count(h.Online), "devices online"], [h.AckP99 ? latency(h.AckP99 / 1e6) : "–", "ack p99, last 5 s"],
    [count(h.Waiting), "envelopes await an ack"], [count(h.Refused), "refusals so far"],
  ], ([figure, label]) => element("div", "quiet", element("strong", "", figure), label));
  const phase = e => e.not_reached ? "not reached" : !run.begun || now < e.start_s ? "to come" : now <= e.end_s ? "now" : "over";
  fill("events", (run.events ?? []).map((e, i) => [phase(e), e.start_s, e.label, e.fault, i]), ([when, start, label, fault]) =>
    element("li", "", badge(when != "now" ? "" : fault ? "inconclusive" : "running", when), ` ${+start.toFixed(1)} s: ${label}`));
  showFailures(state.parts, wanted);
  showChecks(run);
  showVerdict(state);
  drawCharts(run);
}

let ended = false, awaitingEnd = false, heardAt = Date.now(), connected = true;

// becomeReport shows the report in place of this page, unless something went wrong after it was written.
function becomeReport({ verdict, error, report, path }) {
  ended = true;
  const page = new DOMParser().parseFromString(report, "text/html");
  // A report with no verdict, such as a size, stands for a pass.
  if (!report || (page.querySelector("#verdict .verdict")?.textContent ?? "pass") != verdict) {
    showStatus(verdict);
    say(`wealdsim has ended. ${error} ${path ? "Its report is " + path : ""}`);
    return;
  }
  // The server has gone, and with it whatever a link to another report would lead to.
  page.querySelectorAll('a:not([href^="#"])').forEach(link => link.replaceWith(link.textContent));
  const copy = Object.assign(element("a", "", "Save a copy"), { href: URL.createObjectURL(new Blob([report], { type: "text/html" })), download: "report.html" });
  const note = element("p", "quiet", `wealdsim has ended, so this page cannot be reloaded. ${error} The report is `, element("code", "", path), ". ", copy);
  page.querySelector("main").prepend(Object.assign(note, { id: "saved" }));
  document.documentElement.replaceWith(page.documentElement);
  scrollTo(0, 0);
}

async function awaitEnd() {
  awaitingEnd = true;
  const ending = await fetch("ending.json").then(answer => answer.json()).catch(() => null);
  awaitingEnd = false;
  if (ending) becomeReport(ending);
}

// showSilence never says that the command has ended, since a page that hears nothing cannot know.
function showSilence() {
  const seconds = Math.round((Date.now() - heardAt) / 1000), silent = !ended && seconds >= (connected ? 4 : 2);
  document.body.classList.toggle("stale", silent);
  if (!silent) return;
  showStatus("inconclusive", connected ? `no news for ${seconds} s` : "connection lost");
  say(`What is shown is ${seconds} s old. wealdsim may still be running, and its terminal has the verdict.`);
}

async function follow() {
  const state = await fetch("state.json?part=" + wanted).then(answer => answer.json()).catch(() => null);
  if (ended) return;
  setTimeout(follow, state ? 500 : 1000);
  connected = state != null;
  if (!state) return;
  heardAt = Date.now();
  if (!awaitingEnd) awaitEnd();
  show(state);
}

awaitEnd();
follow();
setInterval(() => document.hidden ? heardAt = Math.max(heardAt, connected ? Date.now() : 0) : showSilence(), 500);
