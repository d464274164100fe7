// Puts the page together.

function drawTotals({ timeline, lessons, proposals }) {
  const total = (view, label) => seriesOf(timeline, view).find((series) => series.label === label).total;
  const changes = sum(Object.values(timeline.kinds).map(sum));
  const totals = [
    ["Changes", changes],
    ["Significant", changes - total("kinds", "Trivial")],
    ["Fixes", total("kinds", "Fixes")],
    ["Failed", total("verdicts", "Failed")],
    ["Lessons", lessons.length],
    ["Proposals", proposals.length],
  ];
  for (const [label, count] of totals) {
    byId("totals").append(element("div.card", element("dt", label), element("dd", number(count))));
  }
}

/** The system's theme holds until the reader picks the other. */
function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const other = () => ((root.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark");
  const label = () => (byId("theme").textContent = other() === "dark" ? "Dark" : "Light");
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = other();
    label();
  });
  system.addEventListener("change", label);
  label();
}

const report = JSON.parse(byId("data").textContent);
document.title = `${report.name}: gitevolve report`;
byId("name").textContent = report.name;
byId("span").textContent = report.span.length ? `What this repository remembers, from ${report.span.join(" to ")}` : "";
byId("made").textContent = `Made by gitevolve ${report.version} on ${report.made}${report.head && ` at ${report.head}`}.`;
offerThemes();
drawTotals(report);
drawOutcomes(report.timeline);
drawSignals(report.timeline);
drawFiles(report.files, drawLessons(report.lessons));
drawProposals(report.proposals);
drawLibrary(report.rules, report.levels);
