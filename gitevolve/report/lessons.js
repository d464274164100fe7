// Lessons with their chains, and proposals.

const PAGE = 15;
const SEQUELS = {
  fixes: "fixed by",
  "probably fixes": "probably fixed by",
  reverts: "reverted by",
  relands: "landed again in",
};

function chainOf(lesson) {
  const steps = lesson.chain.map(([depth, relation, commit, date, note, verdict]) => {
    const step = element(
      commit === lesson.commit ? "li.own" : "li",
      element("span.quiet", depth ? `↳ ${SEQUELS[relation] ?? relation} ` : ""),
      element("code", commit || "uncommitted"),
      element("span.quiet", ` ${date} `),
      prose(note || "a commit that was not learned"),
      FAILED.includes(verdict) && element("span.tag.revert", verdict),
    );
    step.style.paddingLeft = `${Math.min(depth, 6) * 0.9}rem`;
    return step;
  });
  return steps.length ? [element("h3", "Cause and fix"), element("ol.chain", steps)] : [];
}

function lessonBody(lesson) {
  const signs = { "+": ".added", "-": ".removed" };
  const quote = lesson.quote.map((line) => element(`span${signs[line[0]] ?? ""}`, line));
  const ids = `lesson \`${lesson.id}\`${lesson.commit && `, commit \`${lesson.commit}\``}`;
  return [
    fieldList([...lesson.fields, ["Id", ids]]),
    quote.length && element("pre.quote", quote),
    ...chainOf(lesson),
  ];
}

function lessonRow(lesson) {
  const colour = { fix: ".fix", revert: ".revert", rollback: ".revert" };
  const summary = [
    element(`span.tag${Object.hasOwn(colour, lesson.origin) ? colour[lesson.origin] : ""}`, lesson.origin),
    element("span.title", prose(lesson.title)),
    element("span.quiet.aside", lesson.chain.length > 2 && `chain of ${lesson.chain.length} · `, lesson.date),
  ];
  return disclosure(summary, () => lessonBody(lesson));
}

function mentions(lesson, words) {
  const { id, commit, title, fields, paths, quote, chain } = lesson;
  lesson.text ??= [id, commit, title, fields.map(([, value]) => value), paths, quote, chain.map((step) => step[2])]
    .flat()
    .join("\n")
    .toLowerCase();
  return words.every((word) => lesson.text.includes(word));
}

/** Gives a function that narrows the list to one file's lessons. */
function drawLessons(lessons) {
  let [found, file] = [[], null];
  const showMore = () => {
    const rows = byId("lesson-rows");
    const shown = rows.querySelectorAll("details").length;
    rows.append(...found.slice(shown, shown ? shown * 2 : PAGE).map(lessonRow));
    byId("more").hidden = rows.children.length >= found.length;
  };
  const search = () => {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    found = lessons
      .filter((lesson) => !file || lesson.paths.some((path) => path === file.path || file.names.includes(path)))
      .filter((lesson) => !words.length || mentions(lesson, words));
    byId("found").textContent = counted(found.length, "lesson");
    byId("in-file").hidden = !file;
    byId("in-file").textContent = file ? `${file.path} ✕` : "";
    byId("lesson-rows").replaceChildren();
    showMore();
    if (!found.length) showRows("lesson-rows", [], lessons.length ? "No lesson matches." : "No lessons yet.");
  };
  const narrow = (chosen) => {
    file = chosen;
    search();
    byId("lessons").scrollIntoView();
  };
  byId("search").addEventListener("input", search);
  byId("more").addEventListener("click", showMore);
  byId("in-file").addEventListener("click", () => narrow(null));
  search();
  return narrow;
}

function drawProposals(proposals) {
  const rows = proposals.map(({ id, type, title, fields, draft }) => {
    const summary = [element("span.tag", type), element("span.title", prose(title)), element("code.quiet.aside", id)];
    const decide = ["Decide", `\`git evolve accept ${id}\` or \`git evolve reject ${id}\``];
    return disclosure(summary, () => [fieldList([...fields, decide]), draft && element("pre", draft)]);
  });
  showRows("proposal-rows", rows, "None are pending. `git evolve analyze` looks for more.");
}
