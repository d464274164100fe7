// The library as a graph: a column for each level, and an arrow for each link.
// A place is { rule, x, y }: the top left corner of a rule's box.

const BOX_WIDTH = 216;
const BOX_HEIGHT = 30;
const BOX_CHARACTERS = 27;
const COLUMN_WIDTH = 280;
const ROW_HEIGHT = 38;
const HEADING_HEIGHT = 30;
const COLUMN_GAP = COLUMN_WIDTH - BOX_WIDTH;
const LEVEL_COLOURS = ["red", "orange", "blue", "teal"];
const RELATIONS = ["depends_on", "supersedes"];

/** Return each rule's place by its key. In a column, a rule sits near what it links to, so that few arrows cross. */
function placeRules() {
  const places = new Map();

  function findLinkedHeight(rule) {
    const linked = [...rule.depends_on, ...rule.supersedes].filter((key) => places.has(key));
    if (!linked.length) return Number.MAX_SAFE_INTEGER;
    return sum(linked.map((key) => places.get(key).y)) / linked.length;
  }

  for (const level of report.levels.keys()) {
    const column = report.rules.filter((rule) => rule.level === level);
    column.sort((one, other) => findLinkedHeight(one) - findLinkedHeight(other));
    for (const [row, rule] of column.entries()) {
      places.set(rule.key, { rule, x: level * COLUMN_WIDTH, y: HEADING_HEIGHT + row * ROW_HEIGHT });
    }
  }
  return places;
}

/** Return the SVG path of an arrow from one place to another. */
function routeArrow(from, to) {
  // 1 is a box's right side, and -1 its left. Within a column an arrow loops out on the right.
  const leaves = to.x < from.x ? -1 : 1;
  const enters = to.x > from.x ? -1 : 1;
  const findSide = (place, side) => ({ x: place.x + (side > 0 ? BOX_WIDTH : 0), y: place.y + BOX_HEIGHT / 2 });
  const start = findSide(from, leaves);
  const end = findSide(to, enters);

  function curve(one, other) {
    const bend = COLUMN_GAP / 2;
    return `C${one.x + bend * leaves} ${one.y} ${other.x + bend * enters} ${other.y} ${other.x} ${other.y}`;
  }

  if (Math.abs(to.x - from.x) <= COLUMN_WIDTH) return `M${start.x} ${start.y}${curve(start, end)}`;
  // Past a column in between, it keeps to the lane between two rows.
  const laneY = to.y - (ROW_HEIGHT - BOX_HEIGHT) / 2;
  const laneStart = { x: start.x + COLUMN_GAP * leaves, y: laneY };
  const laneEnd = { x: end.x + COLUMN_GAP * enters, y: laneY };
  return `M${start.x} ${start.y}${curve(start, laneStart)}H${laneEnd.x}${curve(laneEnd, end)}`;
}

/** Return an arrow, as { ends, path }, for each link between two rules that exist. */
function makeArrows(places) {
  const arrows = [];
  for (const from of places.values()) {
    for (const relation of RELATIONS) {
      for (const key of from.rule[relation]) {
        const to = places.get(key);
        if (!to) continue;
        const path = shape("path", { class: `edge ${relation}`, d: routeArrow(from, to), "marker-end": "url(#head)" });
        arrows.push({ ends: [from, to], path });
      }
    }
  }
  return arrows;
}

function makeRuleBox({ rule, x, y }, onChoose) {
  let label = rule.id;
  if (label.length > BOX_CHARACTERS) label = `${label.slice(0, BOX_CHARACTERS - 1)}…`;
  const box = shape(
    "g",
    { class: `node ${LEVEL_COLOURS[rule.level]}`, transform: `translate(${x} ${y})`, tabindex: 0, role: "button" },
    shape("title", {}, joinSpans(rule.title)),
    shape("rect", { width: BOX_WIDTH, height: BOX_HEIGHT, rx: 6 }),
    shape("text", { x: 10, y: 19 }, label),
  );
  box.classList.toggle("ended", rule.status !== "active");
  box.addEventListener("click", onChoose);
  box.addEventListener("focus", onChoose);
  return box;
}

/** Make the graph's frame, with its headings and the arrowhead. */
function makeGraph(places) {
  const width = report.levels.length * COLUMN_WIDTH - 24;
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + ROW_HEIGHT;
  const marker = { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const arrowhead = shape("marker", marker, shape("path", { d: "M0 0L8 4L0 8z" }));
  const headings = report.levels.map((name, level) =>
    shape("text", { class: "level", x: level * COLUMN_WIDTH, y: 16 }, name),
  );
  return shape("svg", { width, height, viewBox: `-2 0 ${width} ${height}` }, arrowhead, headings);
}

function drawLibrary() {
  const places = placeRules();
  if (!places.size) {
    byId("graph").append(makeNotice("The library is empty. ", element("code", "git evolve promote"), " adds to it."));
    return;
  }
  const arrows = makeArrows(places);
  const boxes = new Map();

  function choose(chosen) {
    for (const [place, box] of boxes) box.classList.toggle("chosen", place === chosen);
    for (const { ends, path } of arrows) path.classList.toggle("chosen", ends.includes(chosen));
    byId("rule").replaceChildren(element("h3", makeProse(chosen.rule.title)), makeFieldList(chosen.rule.fields));
  }

  for (const place of places.values()) {
    const box = makeRuleBox(place, () => choose(place));
    boxes.set(place, box);
  }
  const graph = makeGraph(places);
  graph.append(...arrows.map(({ path }) => path), ...boxes.values());
  byId("graph").append(graph);
  const [first] = places.values();
  choose(first);
}
