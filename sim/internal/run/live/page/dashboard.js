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
const say = text => document.getElementById("stage").textContent = text;

function showStatus(kind, text = kind) {
  Object.assign(document.querySelector("#verdict .verdict"), { className: "verdict " + kind, textContent: text });
  document.title = text + " · wealdsim";
}

// showChecks reports whether the run has a failure that is not allowed.
function showChecks(run) {
  const failed = run.checks.filter(c => c.verdict == "fail");
  fill("failures", failed, c => element("details", c.allowed_to_fail ? "inconclusive" : "fail",
    element("summary", "", element("strong", "", c.name + (c.allowed_to_fail ? " (allowed to fail)" : "")),
      c.witnesses ? ` failed at ${c.witnesses[0].at_s.toFixed(1)} s: ${c.witnesses[0].what}` : " failed: " + c.detail),
    element("p", "quiet", "Rule: " + c.rule),
    element("ul", "", ...(c.witnesses?.[0].frames ?? []).map(f => element("li", "", `${f.at_s.toFixed(3)} s, ${f.device}: ${f.what}`)))),
  c => run.started + c.name);
  const thresholds = (run.thresholds ?? []).map(t => [t.verdict, t.figure + (t.value ? `: ${t.value}; must be ${t.limit}` : ""), "a threshold"]);
  const rows = [...run.checks.filter(c => c.required || c.verdict != "not-exercised").map(c => [c.verdict, c.name, c.rule]), ...thresholds];
  fill("checks", rows, ([verdict, name, title]) => Object.assign(element("li", verdict, badge(verdict, verdict || "watching"), " " + name), { title }));
  return run.verdict == "fail" || failed.some(c => !c.allowed_to_fail);
}

// showSoFar draws what the runs that have ended amount to, as the report will.
function showSoFar(answer) {
  const cell = (c, i) => element(i ? "td" : "th", "", c.Mark ? badge(c.Mark, c.Text) : c.Text);
  const row = cells => element("tr", cells.some(c => c.Mark == "fail") ? "fail" : "", ...cells.map(cell));
  const table = b => Object.assign(element("div", "scroll", element("table", "figures",
    element("thead", "", element("tr", "", ...b.Head.map(text => element("th", "", text)))), element("tbody", "", ...b.Rows.map(row)))), { tabIndex: 0 });
  const parts = answer ? [answer.Headline, ...(answer.Reasons ?? []).slice(0, 3), ...answer.Blocks.filter(b => b.Rows)] : [];
  fill("sofar", parts, part => part.Rows ? table(part) : element("p", "", part));
}

function show({ stage, run, so_far }) {
  showSoFar(so_far);
  if (!run) return;
  const now = run.seconds?.at(-1) ?? 0, h = run.health;
  document.getElementById("name").textContent = `${run.scenario}: ${count(run.devices)} devices` + (run.target ? " against " + run.target : "");
  say(run.verdict ? "this run has ended" : stage + (run.begun ? `: ${Math.max(now, 0)} of ${run.duration} s` : ""));
  fill("tiles", [
    [count(h.Online), "devices online"], [h.AckP99 ? latency(h.AckP99 / 1e6) : "–", "ack p99, last 5 s"],
    [count(h.Waiting), "envelopes await an ack"], [count(h.Refused), "refusals so far"],
  ], ([figure, label]) => element("div", "quiet", element("strong", "", figure), label));
  const phase = e => e.not_reached ? "not reached" : !run.begun || now < e.start_s ? "to come" : now <= e.end_s ? "now" : "over";
  fill("events", (run.events ?? []).map((e, i) => [phase(e), e.start_s, e.label, e.fault, i]), ([when, start, label, fault]) =>
    element("li", "", badge(when != "now" ? "" : fault ? "inconclusive" : "running", when), ` ${+start.toFixed(1)} s: ${label}`));
  // Only the end of the command gives a verdict. In a search, a run that fails is a step on the way.
  const failing = showChecks(run) || so_far?.Verdict == "fail";
  showStatus(...so_far?.Unjudged ? ["running", "searching"] : failing ? ["fail", "failing"] : ["running"]);
  drawCharts(run);
}

let ended = false, awaitingEnd = false, heardAt = Date.now(), connected = true;

// becomeReport shows the report in place of this page, unless something went wrong after it was written.
function becomeReport({ verdict, error, report, path }) {
  ended = true;
  const page = new DOMParser().parseFromString(report, "text/html");
  if (page.querySelector("#verdict .verdict")?.textContent != verdict) {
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
  const state = await fetch("state.json").then(answer => answer.json()).catch(() => null);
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
