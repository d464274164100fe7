// The totals, and the charts of outcomes, signals and hot files.

// Series from the foot of a bar upwards, with the names that each counts. The one with no names takes the rest.
const VIEWS = {
  kinds: [
    { label: "Fixes", colour: "orange", names: ["fix"] },
    { label: "Reverts", colour: "red", names: ["revert"] },
    { label: "Features", colour: "blue", names: ["feat"] },
    { label: "Other significant", colour: "teal" },
    { label: "Trivial", colour: "grey", names: ["trivial"] },
  ],
  verdicts: [
    { label: "Failed", colour: "red", names: ["reverted", "rolled back", "validation failed"] },
    { label: "Fixed later", colour: "orange", names: ["fixed later"] },
    { label: "Validated", colour: "teal", names: ["validated"] },
    { label: "Merged", colour: "blue", names: ["merged"] },
    { label: "Unverified", colour: "grey" },
  ],
};
const VIEW_NAMES = { kinds: "By kind", verdicts: "By verdict" };
const OUTCOME_AXIS_LABELS = 6;
const SIGNAL_AXIS_LABELS = 3;

function listSeries(view) {
  const claimed = VIEWS[view].flatMap(({ names = [] }) => names);
  const unclaimed = Object.keys(timeline[view]).filter((name) => !claimed.includes(name));
  return VIEWS[view].map(({ label, colour, names = unclaimed }) => {
    const parts = names.map((name) => timeline[view][name]).filter(Boolean);
    const counts = timeline.periods.map((_, period) => sum(parts.map((part) => part[period])));
    return { label, colour, counts, total: sum(counts) };
  });
}

function drawTotals() {
  const findTotal = (view, label) => listSeries(view).find((series) => series.label === label).total;
  const changes = sum(listSeries("kinds").map(({ total }) => total));
  const totals = {
    Changes: changes,
    Significant: changes - findTotal("kinds", "Trivial"),
    Fixes: findTotal("kinds", "Fixes"),
    Failed: findTotal("verdicts", "Failed"),
    Lessons: report.lessons.length,
    Proposals: report.proposals.length,
  };
  for (const [label, count] of Object.entries(totals)) {
    byId("totals").append(element("div.card", element("dt", label), element("dd", formatCount(count))));
  }
}

function drawOutcomes() {
  if (!timeline.periods.length) {
    byId("legend").append(makeNotice("No changes yet. ", element("code", "git evolve learn"), " reads the history."));
    return;
  }
  for (const [view, name] of Object.entries(VIEW_NAMES)) {
    const choice = button("button", () => drawView(view), name);
    choice.value = view;
    byId("views").append(choice);
  }
  drawView("kinds");
}

function drawView(view) {
  const series = listSeries(view).filter(({ total }) => total);
  const hidden = new Set();

  function makeKey(one) {
    const key = button("button", toggle, element(`i.${one.colour}`), one.label, element("b", formatCount(one.total)));
    function toggle() {
      if (hidden.has(one)) hidden.delete(one);
      else hidden.add(one);
      key.setAttribute("aria-pressed", !hidden.has(one));
      drawChart(series.filter((other) => !hidden.has(other)));
    }
    return setAttributes(key, { "aria-pressed": true, title: "Show or hide" });
  }

  byId("legend").replaceChildren(...series.map(makeKey), element("span.quiet", `changes in each ${timeline.unit}`));
  for (const choice of byId("views").children) choice.setAttribute("aria-pressed", choice.value === view);
  drawChart(series);
  byId("outcome-numbers").replaceChildren(makeNumbers(series, "Changes"));
}

function drawChart(series) {
  const top = findTop(series);
  const plot = makePlot(series, top, `Changes in each ${timeline.unit}`);
  byId("chart").replaceChildren(makeScale([top, top / 2, 0]), plot, makeTimeAxis(OUTCOME_AXIS_LABELS));
}

function drawSignals() {
  const series = Object.entries(timeline.signals).map(([label, counts]) => ({ label, counts, colour: "blue" }));
  if (!series.length) {
    byId("signal-rows").append(makeNotice("No signals yet."));
    return;
  }
  series.sort((one, other) => sum(other.counts) - sum(one.counts));
  byId("signal-unit").textContent = `Significant changes in each ${timeline.unit}. Each row has its own scale.`;
  for (const one of series) {
    const top = findTop([one]);
    const total = element("span.quiet", `${formatCount(sum(one.counts))} in all`);
    const plot = makePlot([one], top, `${one.label} in each ${timeline.unit}`);
    byId("signal-rows").append(element("div.signal", element("span", one.label), total), makeScale([top, 0]), plot);
  }
  byId("signal-rows").append(makeTimeAxis(SIGNAL_AXIS_LABELS));
  byId("signals").append(makeNumbers(series, "Signals"));
}

function drawFiles() {
  const rows = report.files.map(makeFileRow);
  if (!rows.length) rows.push(makeNotice("No file has been fixed twice."));
  byId("file-rows").append(...rows);
}

function makeFileRow(file) {
  const makePart = (colour, count) => shape("rect", { class: colour, width: count, height: 1 });
  const frame = { viewBox: `0 0 ${report.files[0].fixes} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  const bar = shape("svg", frame, makePart("orange faint", file.fixes), makePart("orange", file.again));
  const lessons = report.lessons.filter((lesson) => lesson.files.includes(file.path));
  const counts = [
    countNoun(file.fixes, "fix", "fixes"),
    `${formatCount(file.again)} fixed here before`,
    countNoun(lessons.length, "lesson"),
  ];
  const path = element("code", makePath(file.path));
  const labels = counts.map((count, position) => [position > 0 && " · ", element("span.name", count)]);
  return button("button.file", () => chooseFile(file.path), path, " ", element("span.quiet", labels), bar);
}
