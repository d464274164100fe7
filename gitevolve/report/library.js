// The library as a graph: a column for each level, and an arrow for each link.

const NODE = { width: 216, height: 30, column: 280, row: 38, top: 30, characters: 27 };

/** Within a column, a rule sits near what it links to, so that few arrows cross. */
function placeRules(rules, levels) {
  const places = new Map();
  Object.keys(levels).forEach((level, column) => {
    const height = (rule) => {
      const linked = [...rule.depends_on, ...rule.supersedes].map((key) => places.get(key)).filter(Boolean);
      return linked.length ? sum(linked.map(({ y }) => y)) / linked.length : Number.MAX_SAFE_INTEGER;
    };
    const ordered = rules.filter((rule) => rule.level === level).sort((one, other) => height(one) - height(other));
    ordered.forEach((rule, row) => places.set(rule.key, { rule, x: column * NODE.column, y: NODE.top + row * NODE.row }));
  });
  return places;
}

function arrow(from, to, relation) {
  const [startY, endY] = [from.y + NODE.height / 2, to.y + NODE.height / 2];
  const [leaves, enters] = [to.x < from.x ? -1 : 1, to.x > from.x ? -1 : 1];
  const [startX, endX] = [from.x + (leaves > 0 ? NODE.width : 0), to.x + (enters > 0 ? NODE.width : 0)];
  const gap = NODE.column - NODE.width;
  const curve = (x1, y1, x2, y2) => `C${x1 + (gap / 2) * leaves} ${y1} ${x2 + (gap / 2) * enters} ${y2} ${x2} ${y2}`;
  let d = `M${startX} ${startY}${curve(startX, startY, endX, endY)}`;
  if (Math.abs(to.x - from.x) > NODE.column) {
    // Past a column in between, it keeps to the lane between two rows.
    const [laneY, laneStart, laneEnd] = [to.y - (NODE.row - NODE.height) / 2, startX + gap * leaves, endX + gap * enters];
    d = `M${startX} ${startY}${curve(startX, startY, laneStart, laneY)}H${laneEnd}${curve(laneEnd, laneY, endX, endY)}`;
  }
  return { ends: [from, to], path: shape("path", { class: `edge ${relation}`, d, "marker-end": "url(#head)" }) };
}

function ruleNode({ rule, x, y }, choose) {
  const label = rule.id.length > NODE.characters ? `${rule.id.slice(0, NODE.characters - 1)}…` : rule.id;
  const classes = `node ${rule.level} ${rule.status === "active" ? "" : "ended"}`;
  const node = shape(
    "g",
    { class: classes, transform: `translate(${x} ${y})`, tabindex: 0, role: "button" },
    shape("title", {}, rule.title),
    shape("rect", { width: NODE.width, height: NODE.height, rx: 6 }),
    shape("text", { x: 10, y: 19 }, label),
  );
  node.addEventListener("click", choose);
  node.addEventListener("focus", choose);
  return node;
}

function describeRule(rule) {
  const fields = [
    ["Id", `\`${rule.id}\`, ${rule.level}, ${rule.status}`],
    ["Why", rule.rationale],
    ["Triggers", rule.triggers],
    ["Needs", rule.depends_on.join(", ")],
    ["Replaces", rule.supersedes.join(", ")],
  ];
  byId("rule").replaceChildren(element("h3", prose(rule.title)), fieldList(fields));
}

function drawLibrary(rules, levels) {
  const places = placeRules(rules, levels);
  if (!places.size) return showRows("graph", [], "The library is empty. `git evolve promote` adds to it.");
  const edges = [...places.values()].flatMap((from) =>
    ["depends_on", "supersedes"].flatMap((relation) =>
      from.rule[relation].filter((key) => places.has(key)).map((key) => arrow(from, places.get(key), relation)),
    ),
  );
  const choose = (chosen) => {
    for (const [place, node] of nodes) node.classList.toggle("chosen", place === chosen);
    for (const { ends, path } of edges) path.classList.toggle("chosen", ends.includes(chosen));
    describeRule(chosen.rule);
  };
  const nodes = new Map([...places.values()].map((place) => [place, ruleNode(place, () => choose(place))]));
  const headings = Object.entries(levels).map(([level, name], column) =>
    shape("text", { class: "level", x: column * NODE.column, y: 16 }, `${level} ${name}`),
  );
  const tip = { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const width = headings.length * NODE.column - 24;
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + NODE.row;
  const head = shape("marker", tip, shape("path", { d: "M0 0L8 4L0 8z" }));
  const frame = { width, height, viewBox: `-2 0 ${width} ${height}` };
  byId("graph").append(shape("svg", frame, head, headings, edges.map(({ path }) => path), [...nodes.values()]));
  return choose(places.values().next().value);
}
