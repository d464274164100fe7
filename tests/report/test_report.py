"""The report: its file, its numbers, and the page in a real browser."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.learn.catch_up import current_memory, start
from gitevolve.learn.lesson_writing import forget, remember
from gitevolve.library.folder import library_dir
from gitevolve.memory.lookup import find_lesson
from gitevolve.memory.usage import log_miss
from gitevolve.proposals.decisions import propose
from gitevolve.report.contents import gather_report
from gitevolve.report.page import write_page
from gitevolve.report.timeline import MAX_PERIODS, Tally, build_timeline

MARKUP = "</script><img src=x onerror=alert(1)><!--<script> &amp; $data"
LONG_PATH = "packages/plugin-legacy/src/some-long-folder/connection-pool.js"

# One worker runs them all, with one browser.
pytestmark = pytest.mark.xdist_group("report")


def client(limit):
    return f"def connect(host):\n    connection = open_socket(host, timeout={limit})\n    return connection\n"


@pytest.fixture
def history(repo):
    start(repo.open())
    repo.commit("Add the client", {"net.py": client(1)})
    repo.commit("Fix the crash when a slow host times out (#1234)", {"net.py": client(5)})
    repo.commit("Move the client", {"net.py": None, "client.py": client(5)})
    repo.commit(f"Fix the hang on {MARKUP}", {"client.py": client(30)})
    repo.commit("Describe it", {"README.md": "A client\n"})
    return repo


@pytest.fixture
def reverted(history):
    """The same history, then a revert and a fix in a file that is renamed afterwards."""

    def pool(key, more=""):
        return f"export function lookUp(host) {{\n  return pool.get({key})\n}}\n{more}"

    history.commit("Add the pool", {"pool.js": pool("`${host}*`")})
    history.commit("Drain the pool early", {"pool.js": pool("`${host}*`", "pool.drain({ force: true })\n")})
    history.git("revert", "--no-edit", "HEAD")
    why = "It crashed because ``return pool.get(`${host}*`)`` took the name for a pattern."
    history.commit(f"Fix the crash when a name has a star (#123)\n\n{why}", {"pool.js": pool("{ host }")})
    history.commit("Move the pool", {"pool.js": None, LONG_PATH: pool("{ host }")})
    return history


def commit_of(repo, words):
    return repo.git("log", "-1", "--format=%H", "-F", f"--grep={words}").strip()


def add_notes(repo, count):
    with current_memory(repo.open()) as memory, memory.writing():
        return [remember(memory, f"Keep rule{number}x in mind") for number in range(count)]


def gathered(repo):
    with current_memory(repo.open()) as memory:
        return gather_report(memory.repo, memory.index)


def opened(browser, repo, address="", **options):
    write_page(path := repo.path.parent / "report.html", gathered(repo))
    browser.open(path, address, **options)
    return browser


def test_by_default_it_stays_out_of_the_work_tree_and_holds_nothing_private(history, tmp_path):
    for word in ("alpha", "beta", "gamma"):
        log_miss(history.path / ".git" / "evolve", f"feature flags of customer-{word}")
    history.evolve("analyze")
    (written,) = history.json("report")
    page = history.read(".git/evolve/report.html")
    assert written["path"].endswith("report.html") and history.git("status", "-s") == ""
    assert "Route requests about feature flags" in page and "alpha" not in page and str(tmp_path) not in page


def test_it_replaces_only_a_report(history):
    assert "not a report" in history.refusal("report", "--output", "README.md")
    assert "not a file" in history.refusal("report", "--output", ".")
    assert history.read("README.md") == "A client\n"
    for _ in range(2):
        assert "page.html" in history.evolve("report", "--output", "out/page.html").stdout


def test_fixes_follow_a_file_through_renames(history):
    (file,) = gathered(history).files
    assert (file.path, file.fixes, file.again) == ("client.py", 2, 1)


@given(st.lists(st.integers(0, 400) | st.integers(0, 370_000), min_size=1, max_size=20))
def test_every_change_falls_in_its_period(offsets):
    days = [date(1970, 1, 1) + timedelta(offset) for offset in offsets]
    drawn = build_timeline([Tally(day, "fix", "merged", []) for day in days])
    spans = zip(drawn.periods, [*drawn.periods[1:], "9999"], strict=True)
    assert drawn.kinds["fix"] == [sum(first <= str(day) < end for day in days) for first, end in spans]
    assert len(drawn.periods) <= MAX_PERIODS


def test_commit_text_stays_text_and_nothing_is_loaded(browser, history):
    with current_memory(history.open()) as memory:
        propose(memory, "asset", "x", MARKUP, MARKUP, MARKUP, {MARKUP: MARKUP})
        remember(memory, f"`{MARKUP}`", origin="constructor")
    page = opened(browser, history)
    page.run("for (const node of document.querySelectorAll('details')) node.open = true")
    assert f"Fix the hang on {MARKUP}" in page.texts(".title")
    assert MARKUP in page.texts("#proposals pre") and MARKUP in page.texts(".title code")
    assert "only in the clone that made this page" in page.texts("#proposals")[0]
    page.type("#search", "<img onerror=alert(1)>")
    assert "<img" in page.texts("mark")
    assert page.texts("img") == [] and len(page.texts("script")) == 2
    requests = [request["request"]["url"] for request in page.seen("Network.requestWillBeSent")]
    assert [url.rpartition("/")[2] for url in requests if not url.startswith("data:")] == ["report.html"]
    assert page.problems() == []

    page.run("const s = document.createElement('script'); s.append('window.ran = true'); document.body.append(s)")
    assert page.run("window.ran") is None and page.problems()


def test_the_page_speaks_plainly_and_counts_as_the_terminal_does(browser, reverted):
    (note,) = add_notes(reverted, 1)
    (stats,) = reverted.json("stats")
    page = opened(browser, reverted)
    totals = dict(zip(page.texts("#totals dt"), page.texts("#totals dd"), strict=True))
    shown = [int(totals[label]) for label in ("Changes", "Fixes", "Lessons")]
    assert shown == [10, stats["kinds"]["fix"], stats["lessons"]]
    assert {"bug fix", "fixed here before", "no signal"} <= set(page.texts(".signal span"))
    assert page.run("document.body.innerText.match(/log_error|_plateau|G0/)") is None
    assert {note.id[:8], commit_of(reverted, "(#123)")[:10]} <= set(page.texts(".id"))


def test_every_number_of_a_chart_answers_to_pointer_keys_and_finger(browser, history):
    page = opened(browser, history, width=320)
    page.click("#views [value=kinds]")
    page.press("Tab", *["Tab"] * len(page.texts("#legend button")), "Tab", "Home")
    assert page.has_focus("#chart .plot") and "Fixes2" in page.texts(".reading .tip div")
    assert "Fixes 2" in page.run("document.activeElement.ariaValueText")
    page.press("Escape")
    assert page.texts(".reading") == []
    for chart in ("#chart", "#signals"):
        page.tap(f"{chart} .plot", across=0.05)
        tip = page.measure(f"{chart} .reading .tip")
        assert 0 <= tip["left"] < tip["right"] <= 320
    assert page.texts("#signals .scale span")[:2] == ["2", "0"] and page.texts("#signals .axis span")
    page.click("#outcome-numbers summary")
    assert sum(map(int, page.texts("#outcome-numbers td"))) == 5

    drawn = len(page.texts("#chart rect"))
    page.click("#legend button")
    assert len(page.texts("#chart rect")) == drawn - 1
    page.click("#views [value=verdicts]")
    assert page.texts("#legend button") == ["Unverified5"]


def test_search_finds_ids_replaced_fixes_pull_requests_and_phrases(browser, reverted):
    hang, star = f"Fix the hang on {MARKUP}", "Fix the crash when a name has a star"
    commit = commit_of(reverted, "(#123)")
    (lesson_id,) = [lesson["id"] for lesson in reverted.json("lessons") if lesson["commit"] == commit]
    page = opened(browser, reverted)
    searches = {
        commit: ([star], [commit[:10]]),
        commit[:7].upper(): ([star], [commit[:7]]),
        lesson_id[:8]: ([star], []),
        commit_of(reverted, "(#1234)"): ([hang], [commit_of(reverted, "(#1234)")[:10]]),
        "#123": ([star], ["#123"]),
        "PR 1234": ([hang], ["#1234"]),
        '"has a STAR" crash': ([star], ["crash", "has a star"]),
        '"star a has"': ([], []),
    }
    for query, expected in searches.items():
        page.type("#search", query)
        assert (page.texts("#lessons .title"), page.texts("mark")) == expected, query
    page.type("#search", commit_of(reverted, "Describe it"))
    assert "git evolve show" in page.texts("#lesson-notes")[0]


def test_a_lesson_a_search_and_a_file_survive_reload_and_back(browser, history):
    add_notes(history, 40)
    page = opened(browser, history)
    assert len(page.texts("#lessons details")) == 15 and page.texts("#lessons .body") == []
    page.click("#more")
    assert len(set(page.texts("#lessons details"))) == 30 and page.has_focus("details:nth-child(16) summary")
    page.type("#search", "MIND")
    page.type("#search", "MIND rule7x")
    page.click("#files .file")
    assert page.has_focus("#lessons h2")
    page.click("#lessons summary")
    page.click("nav a")
    page.reload()
    assert page.texts("#lessons [open] .title") == [f"Fix the hang on {MARKUP}"] and page.has_focus("[open] summary")
    steps = page.texts("#lessons .changes:first-of-type li")
    assert "Add the client" in steps[0] and "fixed by" in steps[-1] and MARKUP in steps[-1]
    page.go_back()
    assert page.texts("#lessons [open]") == [] and page.texts("#in-file") == ["client.py ✕"]
    page.go_back()
    assert page.texts("#lessons .title") == ["Keep rule7x in mind"]
    page.go_back()
    assert page.texts("#found") == ["41 lessons"] and page.run("document.querySelector('#search').value") == ""

    page = opened(browser, history, f"#lesson={commit_of(history, '(#1234)')}")
    assert page.texts("#lessons [open] .title") == [f"Fix the hang on {MARKUP}"] and page.problems() == []


def test_commits_can_be_copied_and_link_to_a_host_that_has_them(browser, reverted):
    pushed, unpushed = commit_of(reverted, "Fix the hang"), commit_of(reverted, "(#123)")
    assert gathered(reverted).links.commit_url == ""
    reverted.git("remote", "add", "origin", "https://me:hunter2@github.com/some/project.git")
    reverted.git("update-ref", "refs/remotes/origin/main", pushed)
    page = opened(browser, reverted, f"#lesson={pushed}")
    assert page.run("document.querySelector('dd a').href") == f"https://github.com/some/project/commit/{pushed}"
    assert "hunter2" not in page.run("document.documentElement.outerHTML")
    page.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
    page.click("dd .copy")
    assert page.run("navigator.clipboard.readText()") == pushed
    page = opened(browser, reverted, f"#lesson={unpushed}")
    assert page.texts("dd .commit") == [unpushed[:10]] and page.texts("dd a") == []


def test_a_renamed_file_keeps_its_revert_and_code_keeps_its_backticks(browser, reverted):
    page = opened(browser, reverted, f"#file={LONG_PATH}", width=320)
    assert page.texts("#lessons summary .tag") == ["bug fix", "revert"]
    page.click("#lessons details:first-child summary")
    page.click("#lessons details:last-child summary")
    assert "return pool.get(`${host}*`)" in page.texts("dd code")
    assert page.texts("figcaption") == ["The fix", "Not a fix: this was tried, and taken back"]
    colours = page.run("[...document.querySelectorAll('.added')].map((line) => getComputedStyle(line).background)")
    assert len(set(colours)) == 2
    heights = page.run("[...document.querySelectorAll('#lessons dd .name')].map((name) => name.offsetHeight)")
    assert len(set(heights)) == 1 and page.run("document.documentElement.scrollWidth") <= 320


def test_a_hot_file_without_lessons_says_why_and_a_forgotten_lesson_stays_out(browser, history):
    with current_memory(history.open()) as memory:
        forget(memory, find_lesson(memory, commit_of(history, "Fix the hang")))
    page = opened(browser, history)
    assert page.texts(".file .quiet") == ["2 fixes · 1 fixed here before · 0 lessons"]
    page.click(".file")
    assert "fixed 2 times, but has no lesson" in page.texts("#lesson-notes")[0]
    assert len(page.texts("#lesson-notes li")) == 2
    page.click("#in-file")
    page.type("#search", "hang")
    assert page.texts("#lessons li") == []
    page.type("#search", "#1234")
    assert "replaces it" in page.texts("#lesson-notes li")[0]


def test_the_library_is_a_graph(browser, repo):
    library_dir().mkdir(parents=True)
    front = "id: retries\nlevel: G2\nrationale: Networks fail\ndepends_on: [safety, absent]"
    (library_dir() / "retries.md").write_text(f"---\n{front}\n---\n# Retry <b>twice</b>\n")
    page = opened(browser, repo)
    assert "retries" in page.texts(".node text") and len(page.texts(".edge")) == 1
    page.click(".node.blue")
    assert page.texts("#rule h3") == ["Retry <b>twice</b>"] and len(page.texts(".edge.chosen")) == 1
    assert "No changes yet" in page.texts("#outcomes")[0] and page.problems() == []


def test_both_themes_are_accessible_on_a_desktop_and_a_phone(browser, axe, reverted):
    reverted.git("remote", "add", "origin", "git@github.com:some/project.git")
    with current_memory(reverted.open()) as memory:
        propose(memory, "asset", "x", "Drain the queue", "queue.md", "A draft", {"uses": 2})
    backgrounds = {}
    for theme, width in (("light", 1280), ("dark", 320)):
        page = opened(browser, reverted, "#q=the", width=width, theme=theme)
        page.run("for (const node of document.querySelectorAll('details')) node.open = true")
        page.click("#legend button")
        page.run(axe + "; undefined")
        violations = page.run("axe.run({rules: {'target-size': {enabled: true}}}).then((found) => found.violations)")
        assert [(one["id"], one["nodes"][0]["html"], one["nodes"][0]["failureSummary"]) for one in violations] == []
        assert page.run("document.documentElement.scrollWidth") <= width
        backgrounds[theme] = page.run("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    assert page.run("getComputedStyle(document.body).backgroundColor") == backgrounds["light"] != backgrounds["dark"]
