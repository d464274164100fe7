// Every string reaches the page through these, as a text node or an attribute's value.

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en-US");
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** `name` is a tag, with any classes after dots. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return filled(document.createElement(tag), classes.length ? { class: classes.join(" ") } : {}, children);
}

function shape(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(name, onClick, ...children) {
  const node = filled(element(name), { type: "button" }, children);
  node.addEventListener("click", onClick);
  return node;
}

/** Text in backticks is set as code. */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", part) : part));
}

function fieldList(fields) {
  const rows = fields.filter(([, value]) => value);
  return element("dl.fields", ...rows.map(([label, value]) => [element("dt", label), element("dd", prose(value))]));
}

/** The body is built when it is first opened. */
function disclosure(summary, body) {
  const node = element("details", element("summary", summary));
  node.addEventListener("toggle", () => node.append(element("div.body", body())), { once: true });
  return node;
}

function showRows(id, rows, otherwise) {
  byId(id).replaceChildren(...(rows.length ? rows : [element("p.empty", prose(otherwise))]));
}
