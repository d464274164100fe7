// Reading a search, finding the lessons that answer it, and marking what matched.
// A term is { pattern, id }: a regular expression for text, and the start of an id if the term could be one.

const MAX_QUERY_LENGTH = 500;
const ID = /^[0-9a-f]{4,64}$/;
const PHRASE_OR_WORD = /["“”]([^"“”]*)["“”]?|\S+/g;
const COMMIT_URL = /^https?:\S*\/commits?\/([0-9a-f]{7,64})/;
const PULL_REQUEST_URL = /^https?:\S*\/(?:pulls?|merge_requests|pull-requests|issues)\/(\d+)/;
// As people write it: #12, !12, (#12), PR 12, pull request #12.
const PULL_REQUEST = /^\(?[#!](\d+)\)?$/;
const SPELLED_PULL_REQUEST = /(?<=^|\s)(?:pr|mr|pull request) ?[#!]?(\d+)(?=\s|$)/g;

function parseQuery(query) {
  const folded = query.slice(0, MAX_QUERY_LENGTH).toLowerCase();
  const words = [];
  const phrases = [];
  for (const [word, phrase] of folded.matchAll(PHRASE_OR_WORD)) {
    if (phrase === undefined) words.push(word);
    else phrases.push(phrase);
  }
  const numbered = words.join(" ").replace(SPELLED_PULL_REQUEST, "#$1").split(" ");
  return [...phrases.map(makeTextTerm), ...numbered.map(makeWordTerm)].filter(Boolean);
}

function makeWordTerm(word) {
  const pullRequest = word.match(PULL_REQUEST) ?? word.match(PULL_REQUEST_URL);
  if (pullRequest) return { pattern: new RegExp(`(?:[#!]|/pull/|/issues/)${pullRequest[1]}(?!\\d)`, "gi") };
  const text = word.match(COMMIT_URL)?.[1] ?? word;
  if (ID.test(text)) return { ...makeTextTerm(text), id: text };
  return makeTextTerm(text);
}

/** Return a term for literal text, or null if there is none. Backticks do not count, typed or in the lesson. */
function makeTextTerm(text) {
  const characters = [...text.replaceAll("`", "").replace(/\s+/g, " ").trim()];
  if (!characters.length) return null;
  const escaped = characters.map((character) => character.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&"));
  return { pattern: new RegExp(escaped.join("`*"), "gi") };
}

/** List what a search reads in a lesson, as { label, text, ids, isRelated }. Its closed row has no label. */
function listSearchable(lesson) {
  if (lesson.searchable) return lesson.searchable;
  const describe = (label, { commit, subject, aliases }) => ({
    label,
    text: joinSpans(subject),
    ids: [commit, ...aliases],
    isRelated: true,
  });
  lesson.searchable = [
    { text: joinSpans(lesson.title), ids: lesson.aliases },
    ...lesson.fields.map(({ label, spans }) => ({ label, text: joinSpans(spans), ids: [] })),
    { label: "Commit", text: joinSpans(lesson.subject), ids: [] },
    ...lesson.quote.map((text) => ({ label: "Code", text, ids: [] })),
    ...lesson.files.map((text) => ({ label: "File", text, ids: [] })),
    ...lesson.earlier.map((fix) => describe("Replaces the lesson of", fix)),
    ...lesson.chain.map((step) => describe("In its chain", step)),
  ];
  return lesson.searchable;
}

function hasId(ids, term) {
  return Boolean(term.id) && ids.some((id) => id.startsWith(term.id));
}

/** Return the first part of a lesson that a term matches, if any. */
function findMatch(lesson, term) {
  return listSearchable(lesson).find(({ text, ids }) => hasId(ids, term) || text.search(term.pattern) >= 0);
}

/** Return the lessons that match every term. Those that match only through a related change come last. */
function searchLessons(lessons, terms) {
  const found = lessons.filter((lesson) => terms.every((term) => findMatch(lesson, term)));
  const isIndirect = (lesson) => terms.some((term) => findMatch(lesson, term).isRelated);
  return [...found.filter((lesson) => !isIndirect(lesson)), ...found.filter(isIndirect)];
}

/** Return where terms match in a text, as a flag for each of its characters. */
function flagMatches(text, terms) {
  const flags = new Array(text.length).fill(false);
  for (const term of terms) {
    const patterns = [term.pattern];
    // The page shows only the start of a full id.
    if (term.id?.length > COMMIT_DIGITS) patterns.push(new RegExp(term.id.slice(0, COMMIT_DIGITS), "g"));
    for (const match of patterns.flatMap((pattern) => [...text.matchAll(pattern)])) {
      flags.fill(true, match.index, match.index + match[0].length);
    }
  }
  return flags;
}

/** Mark the matches in one line of the page. A phrase may run through several of its text nodes. */
function markMatches(line, terms) {
  const flags = flagMatches(line.textContent, terms);
  if (!flags.includes(true)) return;
  const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
  const textNodes = [];
  while (walker.nextNode()) textNodes.push(walker.currentNode);
  let offset = 0;
  for (const node of textNodes) {
    node.replaceWith(...splitAtMarks(node.data, flags.slice(offset, offset + node.length)));
    offset += node.length;
  }
}

function splitAtMarks(text, flags) {
  const parts = [];
  let start = 0;
  for (let end = 1; end <= text.length; end += 1) {
    if (flags[end] === flags[start]) continue;
    const part = text.slice(start, end);
    parts.push(flags[start] ? element("mark", part) : part);
    start = end;
  }
  return parts;
}
