"use strict";

const blue = "#1f86c7", orange = "#e69f00", green = "#009e73", red = "#d55e00", purple = "#cc79a7", grey = "#868f99";

const short = v => v == null ? "–" : new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format(v);
const latency = ms => ms == null ? "–" : ms < 999.5 ? short(ms) + " ms" : (ms / 1000).toLocaleString("en", { maximumSignificantDigits: 3 }) + " s";
const themed = name => () => getComputedStyle(document.body).getPropertyValue(name);
const processes = what => [["relay", blue], ["database", green], ["proxy", purple], ["generator", grey]].map(([p, ink]) => [`${p}_${what}`, p, ink]);
const inked = lines => lines.map(([column, label, ink]) => [column, label, { blue, orange, green, red, purple }[ink]]);

// Each line is a column of the run, its label and its colour.
const layouts = [
  { title: "Devices", lines: [["devices_online", "online", blue], ["devices_catching_up", "catching up", orange]] },
  { title: "Latency, p99", log: true, write: latency, lines: [
    ...inked(traffic.latencies),
    ["delivery/impaired", "delivery under a fault", red], ["generator_lag", "generator lag", grey]] },
  { title: "Traffic that is not stored (per second)", lines: inked(traffic.passing) },
  { title: "Stored traffic and refusals (per second)", lines: [
    ...inked(traffic.stored), ["refusals", "refusals", red],
    ["connects_failed", "failed connections", orange], ["connects_refused", "refused connections", purple]] },
  { title: "CPU (cores)", lines: processes("cpu") },
  { title: "Memory (MiB)", unit: 1 << 20, lines: processes("memory") },
];

// zoom is the stretch of time that the reader has picked in the run that is shown, or null for all of it.
let shown = null, zoom = null;

function span() {
  const seconds = shown?.seconds ?? [0];
  return zoom ?? [Math.min(seconds[0], 0), Math.max(seconds.at(-1), shown?.duration ?? 1)];
}

// shade draws the events and the failures behind a chart's lines.
function shade(chart) {
  if (!shown?.begun) return;
  const { ctx, bbox } = chart, x = second => chart.valToPos(second, "x", true);
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  for (const e of shown.events ?? []) {
    ctx.fillStyle = e.fault ? "#e69f0038" : "#56b4e920";
    ctx.fillRect(x(e.start_s), bbox.top, Math.max(x(e.end_s) - x(e.start_s), 3), bbox.height);
  }
  nameEvents(chart, x);
  ctx.fillStyle = "#b3261e";
  for (const check of shown.failed) {
    if (check.witnesses?.[0].at_s) ctx.fillRect(x(check.witnesses[0].at_s) - 1, bbox.top, 2 * devicePixelRatio, bbox.height);
  }
  ctx.restore();
}

// nameEvents writes each event's name where it starts, on the first line that has room for it.
function nameEvents({ ctx, bbox }, x) {
  const height = 11 * devicePixelRatio, right = bbox.left + bbox.width, taken = [];
  Object.assign(ctx, { font: `${height}px sans-serif`, textAlign: "left", textBaseline: "top", fillStyle: getComputedStyle(document.body).color });
  const inView = (shown.events ?? []).filter(e => e.name && x(e.end_s) >= bbox.left && x(e.start_s) <= right);
  for (const e of inView.sort((a, b) => a.start_s - b.start_s)) {
    const width = ctx.measureText(e.name).width + height / 2, left = Math.max(Math.min(x(e.start_s), right - width), bbox.left);
    let line = 0;
    while (taken[line] > left) line++;
    taken[line] = left + width;
    ctx.fillText(e.name, left + 2, bbox.top + 2 + line * 1.2 * height);
  }
}

function zoomTo(stretch) {
  zoom = stretch;
  drawCharts(shown);
}

function picked(chart) {
  const { left, width } = chart.select;
  if (width < 5) return;
  chart.setSelect({ width: 0, height: 0 }, false);
  zoomTo([chart.posToVal(left, "x"), chart.posToVal(left + width, "x")]);
}

// steer does by keys what a pointer does.
function steer(chart, event) {
  const seconds = chart.data[0], step = { ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0, [from, to] = span();
  const second = seconds[Math.min(Math.max((chart.cursor.idx ?? seconds.length - 1) + step, 0), seconds.length - 1)];
  if (second == null) return;
  if (step) chart.setCursor({ left: chart.valToPos(second, "x"), top: 10 });
  else if (event.key == "+") zoomTo([second - (to - from) / 4, second + (to - from) / 4]);
  else if (event.key == "Escape") zoomTo(null);
  else return;
  event.preventDefault();
}

const charts = layouts.map(layout => {
  const box = document.getElementById("charts").appendChild(document.createElement("div"));
  box.appendChild(document.createElement("h2")).textContent = layout.title;
  // With no pointer over the chart, the legend has the newest values.
  const write = layout.write ?? short, axis = { stroke: themed("--quiet"), grid: { stroke: themed("--line"), width: 1 }, ticks: { stroke: themed("--line"), width: 1 } };
  const value = (chart, v, line, at) => {
    v = at == null ? chart.data[line]?.at(-1) : v;
    return v == null && traffic.inferred.includes(layout.lines[line - 1][0]) ? "not known yet" : write(v);
  };
  const chart = new uPlot({
    width: 300, height: 150,
    cursor: { sync: { key: "run", filters: { pub: type => type == "mousemove" || type == "mouseleave" } }, drag: { setScale: false } },
    scales: {
      x: { time: false, range: span },
      y: layout.log ? { distr: 3 } : { range: (_chart, _least, most) => [0, 1.08 * most || 1] },
    },
    axes: [{ ...axis, size: 26 }, { ...axis, size: 58, values: (_chart, ticks) => ticks.map(v => v == null ? "" : write(v)) }],
    series: [{ label: "at", value: (c, v, _line, at) => (at == null ? c.data[0]?.at(-1) ?? 0 : v) + " s" },
      ...layout.lines.map(([, label, stroke]) => ({ label, stroke, value, width: 1.5, points: { size: 3 } }))],
    hooks: { drawClear: [shade], setSelect: [picked] },
  }, [[], ...layout.lines.map(() => [])], box);
  chart.over.addEventListener("dblclick", () => zoomTo(null));
  Object.assign(box, { tabIndex: 0, role: "group", ariaLabel: layout.title, onkeydown: event => steer(chart, event) });
  new ResizeObserver(() => chart.setSize({ width: box.clientWidth, height: 150 })).observe(box);
  return { ...layout, chart };
});

function drawCharts(run) {
  if (run.key != shown?.key) zoom = null;
  shown = run;
  for (const { chart, lines, unit = 1 } of charts) {
    const columns = lines.map(([name]) => (run.columns[name] ?? []).map(v => v == null ? null : v / unit));
    // A line that has only ever been zero is left out, so that the colour of faults means that there was one.
    const drawn = columns.map((values, i) => i == 0 || values.some(Boolean));
    chart.setData([run.seconds ?? [], ...columns.map((values, i) => drawn[i] ? values : values.map(() => null))]);
    chart.setLegend({ idx: chart.cursor.idx });
    const listed = i => drawn[i] || (!run.verdict && traffic.inferred.includes(lines[i][0]));
    chart.root.querySelectorAll(".u-series").forEach((entry, i) => entry.style.display = i == 0 || listed(i - 1) ? "" : "none");
  }
}
