// The list of lessons. What it shows is in the page's address, as #q=…&file=…&lesson=…

const FIRST_ROWS = 15;

// The search, the chosen file and the open lesson.
let view = { q: "", file: "", lesson: "" };
let terms = [];
let found = [];
// One run of typing is one step of the browser's history.
let isTyping = false;

function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const read = (name) => parameters.get(name) ?? "";
  return { q: read("q"), file: read("file"), lesson: read("lesson") };
}

function writeAddress({ replace = false } = {}) {
  const parameters = new URLSearchParams(Object.entries(view).filter(([, value]) => value));
  const address = `#${parameters.toString().replaceAll("%2F", "/")}`;
  if (replace) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
}

/** Show what the address names: on loading, after Back or Forward, or when it is edited. */
function followAddress() {
  const before = view;
  view = readAddress();
  isTyping = false;
  const lesson = findLesson(view.lesson);
  if (view.lesson && !lesson) {
    // A search for its id says what became of it.
    view = { q: view.lesson, file: "", lesson: "" };
  }
  const isOtherList = view.q !== before.q || view.file !== before.file;
  if (isOtherList) drawList();
  else findRow(findLesson(before.lesson))?.removeAttribute("open");
  if (lesson) revealLesson(lesson);
  else if (isOtherList && (view.q || view.file)) goToSection("lessons");
}

/** Return the lesson that an id names, or else the one that replaced it. */
function findLesson(id) {
  if (!id) return undefined;
  const term = { id: id.toLowerCase() };
  return (
    report.lessons.find((lesson) => lesson.address === id) ??
    report.lessons.find((lesson) => hasId(lesson.aliases, term)) ??
    report.lessons.find((lesson) => lesson.earlier.some((fix) => hasId(fix.aliases, term)))
  );
}

function findRow(lesson) {
  return byId("lesson-rows").children[found.indexOf(lesson)];
}

function revealLesson(lesson) {
  if (!found.includes(lesson)) {
    view = { ...view, q: "", file: "" };
    drawList();
  }
  drawRowsUpTo(found.indexOf(lesson) + 1);
  const row = findRow(lesson);
  row.fill();
  row.open = true;
  row.scrollIntoView();
  row.querySelector("summary").focus({ preventScroll: true });
}

function drawList() {
  terms = parseQuery(view.q);
  const inFile = report.lessons.filter((lesson) => !view.file || lesson.files.includes(view.file));
  found = searchLessons(inFile, terms);
  if (byId("search").value !== view.q) byId("search").value = view.q;
  byId("found").textContent = countNoun(found.length, "lesson");
  byId("in-file").hidden = !view.file;
  byId("in-file").replaceChildren(...makePath(`${view.file} ✕`));
  byId("in-file").setAttribute("aria-label", `${view.file}: show all files again`);
  byId("lesson-rows").replaceChildren();
  drawRowsUpTo(FIRST_ROWS);
  const notes = [!found.length && explainEmptyList(inFile.length), listLapsedMatches()];
  byId("lesson-notes").replaceChildren();
  appendChildren(byId("lesson-notes"), notes);
}

function drawRowsUpTo(count) {
  const rows = byId("lesson-rows");
  for (const lesson of found.slice(rows.children.length, count)) {
    const row = makeLessonRow(lesson, terms);
    // A click comes before the row opens, and only from the reader; `toggle` also fires for the script.
    row.querySelector("summary").addEventListener("click", () => noteToggle(lesson, !row.open));
    rows.append(row);
  }
  byId("more").hidden = rows.children.length >= found.length;
}

function noteToggle(lesson, isOpening) {
  isTyping = false;
  if (isOpening) {
    view = { ...view, lesson: lesson.address };
    writeAddress();
  } else if (findLesson(view.lesson) === lesson) {
    view = { ...view, lesson: "" };
    writeAddress({ replace: true });
  }
}

function explainEmptyList(countWithoutSearch) {
  if (view.file && !countWithoutSearch) return explainFileWithoutLessons();
  if (!report.lessons.length) return makeNotice("No lessons yet. They come from fixes and reverts.");
  if (view.file) {
    const widen = button("button", () => changeFile("", view.q), "Search all files");
    return makeNotice(`This file has ${countNoun(countWithoutSearch, "lesson")}, but none matches the search. `, widen);
  }
  const named = terms.find((term) => term.id?.length >= 7);
  if (named) {
    const command = element("code", `git evolve show ${named.id}`);
    return makeNotice("No lesson that applies has this id. Most commits give none; ", command, " tells of any commit.");
  }
  return makeNotice("No lesson that applies has all of these words.");
}

function explainFileWithoutLessons() {
  const file = report.files.find(({ path }) => path === view.file);
  if (!file) return makeNotice("No lesson names this file.");
  const reason =
    `This file was fixed ${countNoun(file.fixes, "time")}, but has no lesson that applies today. A fix gives one ` +
    "only if its message or a small diff explains it, and a lesson retires when its code is gone.";
  return [makeNotice(reason), makeChangeList("Its latest fixes", file.latest)];
}

function listLapsedMatches() {
  if (!terms.length || view.file) return null;
  const lapsed = searchLessons(report.lapsed, terms);
  if (!lapsed.length) return null;
  let heading = countNoun(lapsed.length, "lesson that no longer applies", "lessons that no longer apply");
  if (lapsed.length > FIRST_ROWS) heading += `; the newest ${FIRST_ROWS}`;
  return [element("h3", heading), makeLapsedList(lapsed.slice(0, FIRST_ROWS), terms)];
}

function changeFile(file, q) {
  view = { q, file, lesson: "" };
  isTyping = false;
  // First, so that Back returns to where the page is scrolled now.
  writeAddress();
  drawList();
  goToSection("lessons");
}

/** Show all of a file's lessons. An earlier search would hide some. */
function chooseFile(file) {
  changeFile(file, "");
}

function followSearch() {
  view = { ...view, q: byId("search").value, lesson: "" };
  drawList();
  writeAddress({ replace: isTyping });
  isTyping = true;
}

function showMore() {
  const rows = byId("lesson-rows").children;
  const shown = rows.length;
  drawRowsUpTo(shown * 2);
  rows[shown].querySelector("summary").focus();
}

function drawLessons() {
  byId("search").addEventListener("input", followSearch);
  byId("search").addEventListener("change", () => (isTyping = false));
  byId("more").addEventListener("click", showMore);
  byId("in-file").addEventListener("click", () => changeFile("", view.q));
  addEventListener("hashchange", followAddress);
  drawList();
}
