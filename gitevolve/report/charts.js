// Bars over time, with a scale, an axis, a tip that follows pointer and keys, and the same numbers as a table.
// A series is { label, colour, counts }, with a count for each of the timeline's periods.

// A short history leaves room on the right, or its few bars would be very wide.
const MIN_SLOTS = 12;
const ROUND_STEPS = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10];
const TIP_GAP = 12;

const { timeline } = report;
const slotCount = Math.max(timeline.periods.length, MIN_SLOTS);

function namePeriod(firstDay, unit = timeline.unit) {
  const [year, month] = firstDay.split("-");
  const names = {
    day: firstDay,
    week: `Week of ${firstDay}`,
    month: `${year}-${month}`,
    quarter: `${year} Q${Math.ceil(month / 3)}`,
    year,
    decade: `${year}s`,
  };
  return names[unit];
}

/** Return the least round number, with a whole half, that every stacked bar fits under. */
function findTop(series) {
  const heights = timeline.periods.map((_, period) => sum(series.map(({ counts }) => counts[period])));
  const highest = Math.max(...heights, 1);
  const power = 10 ** Math.floor(Math.log10(highest));
  const candidates = ROUND_STEPS.map((step) => step * power);
  return candidates.find((top) => top >= highest && top % 2 === 0);
}

/** Make stacked bars that stretch to the room they are given. */
function makeBars(series, top) {
  const frame = { viewBox: `0 0 ${slotCount} ${top}`, preserveAspectRatio: "none", "aria-hidden": true };
  const bars = shape("svg", frame);
  const heights = new Array(slotCount).fill(0);
  for (const { counts, colour } of series) {
    for (const [period, count] of counts.entries()) {
      if (!count) continue;
      heights[period] += count;
      const box = { x: period + 0.1, y: top - heights[period], width: 0.8, height: count };
      bars.append(shape("rect", { class: colour, ...box }));
    }
  }
  return bars;
}

function makeScale(ticks) {
  const labels = ticks.map((tick) => element("span", formatCount(tick)));
  return setAttributes(element("div.scale", labels), { "aria-hidden": true });
}

function makeTimeAxis(labelCount) {
  const axis = setAttributes(element("div.axis"), { "aria-hidden": true });
  const step = Math.ceil(slotCount / labelCount);
  const unit = timeline.unit === "week" ? "day" : timeline.unit;
  for (let period = 0; period < timeline.periods.length; period += step) {
    const hasRoom = slotCount - period >= step * 0.75;
    if (!hasRoom) break;
    const label = element("span", namePeriod(timeline.periods[period], unit));
    label.style.left = `${(100 * period) / slotCount}%`;
    axis.append(label);
  }
  return axis;
}

/** Make the bars of some series, as a slider over their periods for pointer, finger and keys. */
function makePlot(series, top, label) {
  const cursor = element("div.cursor");
  const tip = element("div.tip");
  const plot = element("div.plot", cursor, makeBars(series, top), tip);
  const last = timeline.periods.length - 1;
  setAttributes(plot, { tabindex: 0, role: "slider", "aria-label": label, "aria-valuemin": 0, "aria-valuemax": last });
  cursor.style.width = `${100 / slotCount}%`;
  let chosen = last;

  function choose(period) {
    chosen = clamp(period, 0, last);
    setAttributes(plot, { "aria-valuenow": chosen, "aria-valuetext": describePeriod(series, chosen) });
  }
  function show(period) {
    choose(period);
    plot.classList.add("reading");
    cursor.style.left = `${(100 * chosen) / slotCount}%`;
    fillTip(tip, series, chosen);
    placeTip(tip, plot, chosen);
  }
  function hide() {
    plot.classList.remove("reading");
  }
  function followPointer(event) {
    const box = plot.getBoundingClientRect();
    show(Math.floor((slotCount * (event.clientX - box.left)) / box.width));
  }
  function followKey(event) {
    if (event.key === "Escape") hide();
    const period = findPeriodForKey(event, chosen, last);
    if (period === undefined) return;
    event.preventDefault();
    show(period);
  }

  plot.addEventListener("pointermove", followPointer);
  plot.addEventListener("pointerdown", followPointer);
  plot.addEventListener("keydown", followKey);
  plot.addEventListener("focus", () => show(chosen));
  plot.addEventListener("blur", hide);
  plot.addEventListener("pointercancel", hide);
  plot.addEventListener("pointerleave", (event) => {
    // A finger leaves as it lifts. Its tip stays until the focus goes elsewhere.
    if (event.pointerType === "mouse") hide();
    else plot.focus({ preventScroll: true });
  });
  choose(last);
  return plot;
}

function findPeriodForKey(event, chosen, last) {
  // Alt and an arrow is the browser's Back.
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const periods = {
    ArrowLeft: chosen - 1,
    ArrowDown: chosen - 1,
    ArrowRight: chosen + 1,
    ArrowUp: chosen + 1,
    PageDown: chosen - MIN_SLOTS,
    PageUp: chosen + MIN_SLOTS,
    Home: 0,
    End: last,
  };
  return periods[event.key];
}

function describePeriod(series, period) {
  const counts = series.map(({ label, counts }) => `${label} ${formatCount(counts[period])}`);
  return `${namePeriod(timeline.periods[period])}: ${counts.join(", ")}`;
}

function fillTip(tip, series, period) {
  const rows = series.map(({ label, colour, counts }) =>
    element("div", element(`i.${colour}`), label, element("b", formatCount(counts[period]))),
  );
  // The first series is at the foot of a bar.
  tip.replaceChildren(element("strong", namePeriod(timeline.periods[period])), ...rows.reverse());
}

/** Put the tip on the roomier side of its bar, and never past the edge of the card. */
function placeTip(tip, plot, period) {
  const plotBox = plot.getBoundingClientRect();
  const cardBox = plot.closest(".card").getBoundingClientRect();
  const barCentre = plotBox.left + (plotBox.width * (period + 0.5)) / slotCount;
  const isOnLeftHalf = period < slotCount / 2;
  const wanted = isOnLeftHalf ? barCentre + TIP_GAP : barCentre - TIP_GAP - tip.offsetWidth;
  const left = clamp(wanted, cardBox.left, cardBox.right - tip.offsetWidth);
  tip.style.left = `${left - plotBox.left}px`;
}

/** Make a row that opens to a table of the series, newest period first. A bar can be too thin for a finger. */
function makeNumbers(series, label) {
  const makeHeader = (text, scope) => setAttributes(element("th", text), { scope });

  function makeTable() {
    const headers = [timeline.unit, ...series.map((one) => one.label)].map((text) => makeHeader(text, "col"));
    const rows = timeline.periods.map((firstDay, period) => {
      const cells = series.map(({ counts }) => element("td", formatCount(counts[period])));
      return element("tr", makeHeader(namePeriod(firstDay), "row"), cells);
    });
    const table = element("table", element("thead", element("tr", headers)), element("tbody", rows.reverse()));
    return setAttributes(element("div.scroller", table), { tabindex: 0, role: "group", "aria-label": label });
  }

  const numbers = makeDisclosure("The numbers as a table", makeTable);
  numbers.classList.add("numbers");
  return numbers;
}
