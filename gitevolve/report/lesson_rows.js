// One lesson, or one proposal, as a row that opens.

const MAX_INDENT = 6;
const QUOTE_CLASSES = { "+": "span.added", "-": "span.removed" };
// The lines of a row that a search reads, and so marks.
const SEARCHED_LINES = ".title, .id, .excerpt, dd, .quote > span, .changes > li";

function markLines(node, terms) {
  for (const line of node.querySelectorAll(SEARCHED_LINES)) markMatches(line, terms);
  return node;
}

function makeLessonRow(lesson, terms) {
  const summary = [
    element(chooseTag(lesson), lesson.origin),
    element("span.title", makeProse(lesson.title)),
    element("span.quiet.aside", element("code.id", lesson.id), ` ${lesson.date}`),
    makeExcerpt(lesson, terms),
  ];
  const row = makeDisclosure(summary, () => [...markLines(makeLessonBody(lesson), terms).children]);
  return markLines(row, terms);
}

function chooseTag(lesson) {
  if (lesson.is_failure) return "span.tag.revert";
  return lesson.commit ? "span.tag.fix" : "span.tag";
}

/** Show why a lesson was found, where its closed row would not. */
function makeExcerpt(lesson, terms) {
  for (const term of terms) {
    const { label, text, ids } = findMatch(lesson, term);
    if (label === undefined) continue;
    const [commit] = ids;
    return element("span.excerpt.quiet", `${label}: `, commit && `${commit.slice(0, COMMIT_DIGITS)} `, text);
  }
  return null;
}

function makeLessonBody(lesson) {
  let identity = ["Id", makeCopyable(lesson.id)];
  if (lesson.commit) identity = ["Commit", [makeCommit(lesson.commit), " ", makeProse(lesson.subject)]];
  return element(
    "div",
    makeFieldList(lesson.fields, identity),
    lesson.quote.length && makeQuote(lesson),
    makeChangeList("Cause and fix", lesson.chain, lesson.commit),
    makeChangeList("Fixed here before", lesson.earlier),
  );
}

function makeQuote(lesson) {
  const lines = lesson.quote.map((line) => element(QUOTE_CLASSES[line[0]] ?? "span", line));
  const code = element("pre.quote", lines);
  if (lesson.is_failure) {
    return element("figure.failed", element("figcaption", "Not a fix: this was tried, and taken back"), code);
  }
  return element("figure", element("figcaption", "The fix"), code);
}

/** List related changes under a heading, with `ownCommit` in bold. Gives nothing if there are none. */
function makeChangeList(heading, changes, ownCommit) {
  if (!changes.length) return null;
  const items = changes.map((change) => {
    const item = element(
      change.commit === ownCommit ? "li.own" : "li",
      change.relation && element("span.quiet", `↳ ${change.relation} `),
      change.commit ? makeCommit(change.commit) : "uncommitted",
      element("span.quiet", ` ${change.date} `),
      makeProse(change.subject),
      change.failure && element("span.tag.revert", change.failure),
    );
    item.style.paddingLeft = `${Math.min(change.depth, MAX_INDENT) * 0.9}rem`;
    return item;
  });
  return [element("h3", heading), element("ol.changes", items)];
}

/** List lessons that no longer apply, each with the reason. */
function makeLapsedList(lessons, terms) {
  const items = lessons.map((lesson) =>
    element(
      "li",
      lesson.commit ? makeCommit(lesson.commit) : element("code", lesson.id),
      element("span.quiet", ` ${lesson.date} `),
      makeProse(lesson.subject),
      element("span.quiet", ` (${lesson.lapse})`),
    ),
  );
  return markLines(element("ol.changes", items), terms);
}

function makeProposalRow(proposal) {
  const summary = [
    element("span.tag", proposal.type),
    element("span.title", makeProse(proposal.title)),
    element("code.quiet.aside", proposal.id),
  ];
  const where = proposal.is_local
    ? "It rests on something unshared, so this works only in the clone that made this page."
    : "This works in any clone that has learned or synced the same history.";
  const accept = ["Accept", [makeCopyable(proposal.command), element("div.quiet", where)]];
  return makeDisclosure(summary, () => [
    makeFieldList(proposal.fields, accept),
    proposal.draft && element("pre", proposal.draft),
  ]);
}

function drawProposals() {
  const rows = report.proposals.map(makeProposalRow);
  if (!rows.length) {
    rows.push(makeNotice("None are pending. ", element("code", "git evolve analyze"), " looks for more."));
  }
  byId("proposal-rows").append(...rows);
}
