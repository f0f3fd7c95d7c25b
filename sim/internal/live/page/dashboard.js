"use strict";

// Everything that comes from a run is put in as text, and never as markup.
function element(tag, className, ...children) {
  const e = document.createElement(tag);
  e.className = className;
  e.append(...children);
  return e;
}

// fill leaves a part of the page alone unless its data has changed, so that what the reader has opened or selected stays.
const filled = {};
function fill(id, items, render) {
  const key = JSON.stringify(items);
  if (filled[id] != key) document.getElementById(id).replaceChildren(...items.map(render));
  filled[id] = key;
}

const badge = (kind, text = kind) => element("span", "badge " + kind, text);
const count = n => n.toLocaleString("en");

function showVerdict(kind, text = kind) {
  document.getElementById("verdict").replaceWith(Object.assign(badge(kind, text), { id: "verdict" }));
  document.title = text + " · wealdsim";
}

function showChecks(run) {
  const failed = run.checks.filter(c => c.verdict == "fail");
  fill("failures", failed, c => element("details", "",
    element("summary", "", element("strong", "", c.name + (c.allowed_to_fail ? " (allowed to fail)" : "")),
      c.witnesses ? ` failed at ${c.witnesses[0].at_s.toFixed(1)} s: ${c.witnesses[0].what}` : " failed: " + c.detail),
    element("p", "quiet", "Rule: " + c.rule),
    element("ul", "", ...(c.witnesses?.[0].frames ?? []).map(f => element("li", "", `${f.at_s.toFixed(3)} s, ${f.device}: ${f.what}`)))));
  const judged = run.checks.filter(c => c.required || c.verdict != "not-exercised");
  fill("checks", judged, c => Object.assign(element("li", "", badge(c.verdict, c.verdict || "watching"), " " + c.name), { title: c.rule }));
  showVerdict(...run.verdict ? [run.verdict] : failed.some(c => !c.allowed_to_fail) ? ["fail", "failing"] : ["running"]);
}

function show({ stage, run, earlier }) {
  fill("earlier", earlier ?? [], line => element("li", "", line));
  if (!run) return;
  const now = run.seconds?.at(-1) ?? 0, h = run.health;
  document.getElementById("name").textContent = `${run.scenario}: ${count(run.devices)} devices` + (run.target ? " against " + run.target : "");
  document.getElementById("stage").textContent = run.verdict ? "ended" : stage + (run.begun ? `: ${Math.max(now, 0)} of ${run.duration} s` : "");
  fill("tiles", [
    [count(h.Online), "devices online"], [h.AckP99 ? short(h.AckP99 / 1e6) + " ms" : "–", "ack p99, last 5 s"],
    [count(h.Waiting), "envelopes await an ack"], [count(h.Refused), "refusals so far"],
  ], ([figure, label]) => element("div", "quiet", element("strong", "", figure), label));
  fill("diagnosis", run.diagnosis ? [run.diagnosis] : [], d =>
    element("p", "", element("strong", "", d.what), ` ${d.evidence} ${d.try} `, element("code", "", d.command ?? "")));
  const phase = e => !run.begun || now < e.start_s ? "to come" : now <= e.end_s ? "now" : "over";
  fill("events", (run.events ?? []).map(e => [phase(e), e.start_s, e.label, e.fault]), ([when, start, label, fault]) =>
    element("li", "", badge(when != "now" ? "" : fault ? "inconclusive" : "running", when), ` ${+start.toFixed(1)} s: ${label}`));
  showChecks(run);
  drawCharts(run);
}

async function follow() {
  let state;
  try {
    state = await (await fetch("state.json")).json();
  } catch {
    document.getElementById("stage").textContent = "wealdsim has ended. Its terminal has the verdict, and says where the report is.";
    if (!shown?.verdict) showVerdict("", "ended");
  }
  setTimeout(follow, state ? 500 : 3000);
  if (state) show(state);
}

follow();
