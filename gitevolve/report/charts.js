// The timeline, the signals and the files.

const FAILED = ["reverted", "rolled back", "validation failed"];
// From the foot of a bar upwards: a label, a colour, and the names that it counts. One with none takes the rest.
const VIEWS = {
  kinds: [
    ["Fixes", "orange", ["fix"]],
    ["Reverts", "red", ["revert"]],
    ["Features", "blue", ["feat"]],
    ["Other significant", "teal"],
    ["Trivial", "grey", ["trivial"]],
  ],
  verdicts: [
    ["Failed", "red", FAILED],
    ["Fixed later", "orange", ["fixed later"]],
    ["Validated", "teal", ["validated"]],
    ["Merged", "blue", ["merged"]],
    ["Unverified", "grey"],
  ],
};
const MIN_SLOTS = 12;
const LABELS = 6;

function seriesOf(timeline, view) {
  const named = VIEWS[view].flatMap(([, , names = []]) => names);
  return VIEWS[view].map(([label, colour, names]) => {
    const parts = Object.entries(timeline[view]).filter(([name]) => names?.includes(name) ?? !named.includes(name));
    const counts = timeline.periods.map((_, at) => sum(parts.map(([, part]) => part[at])));
    return { label, colour, counts, total: sum(counts) };
  });
}

function periodName(day, unit) {
  const [year, month] = day.split("-");
  const names = {
    week: `Week of ${day}`,
    month: `${year}-${month}`,
    quarter: `${year} Q${Math.ceil(month / 3)}`,
    year,
    decade: `${year}s`,
  };
  return names[unit] ?? day;
}

/** The least round number, with a whole half, that is no smaller. */
function roundTop(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((step) => step * power).find((top) => top >= most && top % 2 === 0);
}

/** Stacked bars that stretch to the room they are given. */
function bars(series, top, label) {
  const slots = Math.max(series[0]?.counts.length ?? 0, MIN_SLOTS);
  const heights = new Array(slots).fill(0);
  const boxes = series.flatMap(({ counts, colour }) =>
    counts.map((count, at) => {
      heights[at] += count;
      return count && shape("rect", { class: colour, x: at + 0.1, y: top - heights[at], width: 0.8, height: count });
    }),
  );
  const frame = { viewBox: `0 0 ${slots} ${top}`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  return shape("svg", frame, boxes);
}

function timeAxis({ periods, unit }) {
  const slots = Math.max(periods.length, MIN_SLOTS);
  const step = Math.ceil(slots / LABELS);
  const labels = periods.map((day, at) => {
    if (at % step || slots - at < step * 0.6) return null;
    const label = element("span", periodName(day, unit === "week" ? "day" : unit));
    label.style.left = `${(100 * at) / slots}%`;
    return label;
  });
  return element("div.axis", labels);
}

function withTip(plot, timeline, series) {
  const tip = filled(element("div.tip"), { hidden: "" }, []);
  const follow = (event) => {
    const share = (event.clientX - plot.getBoundingClientRect().left) / plot.clientWidth;
    const at = Math.floor(share * Math.max(timeline.periods.length, MIN_SLOTS));
    tip.hidden = !timeline.periods[at];
    if (tip.hidden) return;
    const rows = series.map(({ label, colour, counts }) =>
      element("div", element(`i.${colour}`), label, element("b", number(counts[at]))),
    );
    tip.replaceChildren(element("strong", periodName(timeline.periods[at], timeline.unit)), ...rows.reverse());
    tip.style.left = `${100 * share}%`;
    tip.classList.toggle("flipped", share > 0.5);
  };
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointerleave", (event) => (tip.hidden = event.pointerType === "mouse"));
  return filled(plot, {}, [tip]);
}

function drawChart(timeline, series) {
  const top = roundTop(Math.max(...timeline.periods.map((_, at) => sum(series.map(({ counts }) => counts[at])))));
  const scale = element("div.scale", [top, top / 2, 0].map((tick) => element("span", number(tick))));
  const plot = element("div.plot", bars(series, top, `Changes in each ${timeline.unit}`));
  byId("chart").replaceChildren(scale, withTip(plot, timeline, series), timeAxis(timeline));
}

function drawTimeline(timeline, view = "kinds") {
  if (!timeline.periods.length) return showRows("legend", [], "No changes yet. `git evolve learn` reads the history.");
  const series = seriesOf(timeline, view).filter(({ total }) => total);
  const hidden = new Set();
  const redraw = () => drawChart(timeline, series.filter((one) => !hidden.has(one)));
  const keys = series.map((one) => {
    const toggle = ({ currentTarget }) => {
      if (!hidden.delete(one)) hidden.add(one);
      currentTarget.setAttribute("aria-pressed", !hidden.has(one));
      redraw();
    };
    const key = button("button", toggle, element(`i.${one.colour}`), one.label, element("b", number(one.total)));
    return filled(key, { "aria-pressed": true, title: "Show or hide" }, []);
  });
  byId("legend").replaceChildren(...keys, element("span.quiet", `a bar for each ${timeline.unit}`));
  for (const choice of byId("views").children) choice.setAttribute("aria-pressed", choice.value === view);
  return redraw();
}

function drawOutcomes(timeline) {
  const choices = Object.entries({ kinds: "By kind", verdicts: "By verdict" }).map(([view, label]) =>
    filled(button("button", () => drawTimeline(timeline, view), label), { value: view }, []),
  );
  byId("views").append(...(timeline.periods.length ? choices : []));
  drawTimeline(timeline);
}

function drawSignals({ signals, unit }) {
  const rows = Object.entries(signals)
    .sort(([, one], [, other]) => sum(other) - sum(one))
    .map(([name, counts]) => {
      const chart = bars([{ counts, colour: "blue" }], Math.max(...counts), `${name} in each ${unit}`);
      return element("div.row", element("code", name), chart, element("b", number(sum(counts))));
    });
  showRows("signal-rows", rows, "No signals yet.");
}

function drawFiles(files, onChoose) {
  const rows = files.map((file) => {
    const part = (colour, count) => shape("rect", { class: colour, width: count, height: 1 });
    const frame = { viewBox: `0 0 ${files[0].fixes} 1`, preserveAspectRatio: "none" };
    const bar = shape("svg", frame, part("orange faint", file.fixes), part("orange", file.again));
    const cells = [element("code", file.path), bar, element("b", number(file.fixes))];
    const row = button("button.row", () => onChoose(file), cells);
    row.title = `${counted(file.fixes, "fix", "fixes")}, ${file.again} of lines fixed before; last on ${file.last}`;
    return row;
  });
  showRows("file-rows", rows, "No file has been fixed twice.");
}
