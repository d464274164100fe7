// Every string reaches the page through these, as a text node or an attribute's value.

const COMMIT_DIGITS = 10;
const COPIED_MILLISECONDS = 1500;

const report = JSON.parse(document.getElementById("data").textContent);
const unpushed = new Set(report.links.unpushed);

const byId = (id) => document.getElementById(id);
const formatCount = (count) => count.toLocaleString("en-US");
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const joinSpans = (spans) => spans.map(([text]) => text).join("");

function countNoun(count, noun, plural = `${noun}s`) {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** Append children, which may be in lists. Empty ones are left out, so `condition && child` works. */
function appendChildren(node, children) {
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Make an element. `name` is a tag, with any classes after dots. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return appendChildren(node, children);
}

/** Make an SVG element. */
function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(node, attributes);
  return appendChildren(node, children);
}

function button(name, onClick, ...children) {
  const node = element(name, children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

/** Set a line that is given as runs of words and of code. */
function makeProse(spans) {
  return spans.map(([text, isCode]) => (isCode ? element("code", text) : text));
}

/** Set text that wraps only at a space or after a slash, unless one name is wider than the whole line. */
function makePath(text) {
  const parts = text.split(/(?<=\/|::)|( )/).filter(Boolean);
  return parts.map((part) => (part === " " ? part : element("span.name", part)));
}

/** Make a button that copies the text of a node, or `text` in its place. */
function makeCopyButton(node, text = node.textContent) {
  const copy = button("button.copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.dataset.label = "Copied";
      byId("announcement").textContent = `Copied ${text}`;
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(node);
      copy.dataset.label = "Selected";
    }
    setTimeout(() => (copy.dataset.label = "Copy"), COPIED_MILLISECONDS);
  });
  // The style draws the label, so that it is neither searched nor copied with the text around it.
  return setAttributes(copy, { "data-label": "Copy", "aria-label": `Copy ${node.textContent}` });
}

function makeCopyable(text) {
  const code = element("code", text);
  return [code, makeCopyButton(code)];
}

/** Show a commit's short id, linked to its host if that has it, with a button that copies the full id. */
function makeCommit(commit) {
  const code = element("code", commit.slice(0, COMMIT_DIGITS));
  let shown = code;
  if (report.links.commit_url && !unpushed.has(commit)) {
    const href = report.links.commit_url + encodeURIComponent(commit);
    shown = setAttributes(element("a", code), { href, rel: "noreferrer" });
  }
  return element("span.commit", shown, makeCopyButton(code, commit));
}

function makeFieldValue({ spans, style, commit }) {
  if (style === "paths") return makePath(joinSpans(spans));
  if (commit) return [makeCommit(commit), " ", makeProse(spans)];
  return makeProse(spans);
}

/** Make a labelled list from a record's fields, and from further pairs of a label and its content. */
function makeFieldList(fields, ...pairs) {
  const list = element("dl.fields");
  const rows = fields.map((field) => [field.label, makeFieldValue(field)]);
  for (const [label, content] of [...rows, ...pairs]) {
    appendChildren(list, [label && element("dt", label), element("dd", content)]);
  }
  return list;
}

/** Make a row that opens. Its body is built when it is first needed, by the row's `fill`. */
function makeDisclosure(summary, makeBody) {
  const row = element("details", element("summary", summary));
  row.fill = () => {
    if (row.children.length === 1) row.append(element("div.body", makeBody()));
  };
  row.addEventListener("toggle", row.fill);
  return row;
}

function makeNotice(...children) {
  return element("p.empty", children);
}

/** Scroll to a section and give its heading the focus, so that the keyboard goes on from there. */
function goToSection(id) {
  byId(id).scrollIntoView();
  byId(id).querySelector("h2").focus({ preventScroll: true });
}
