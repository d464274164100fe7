"""The report: its file, its numbers, and the page in a real browser."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.advise.proposals.records import propose
from gitevolve.learn.catch_up import current_memory, start
from gitevolve.learn.lessons import remember
from gitevolve.library.folder import library_dir
from gitevolve.memory.usage import log_miss
from gitevolve.report.contents import contents
from gitevolve.report.page import write_page
from gitevolve.report.timeline import MAX_PERIODS, Change, timeline

MARKUP = "</script><img src=x onerror=alert(1)><!--<script> &amp; $data"


def client(limit):
    return f"def connect(host):\n    connection = open_socket(host, timeout={limit})\n    return connection\n"


@pytest.fixture
def history(repo):
    start(repo.open())
    repo.commit("Add the client", {"net.py": client(1)})
    repo.commit("Fix the crash when a slow host times out", {"net.py": client(5)})
    repo.commit("Move the client", {"net.py": None, "client.py": client(5)})
    repo.commit(f"Fix the hang on {MARKUP}", {"client.py": client(30)})
    repo.commit("Describe it", {"README.md": "A client\n"})
    return repo


def gathered(repo):
    with current_memory(repo.open()) as memory:
        return contents(memory.repo, memory.index)


def opened(browser, repo, **options):
    write_page(path := repo.path.parent / "report.html", gathered(repo))
    browser.open(path, **options)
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
    (file,) = gathered(history)["files"]
    assert [file[key] for key in ("path", "names", "fixes", "again")] == ["client.py", ["client.py", "net.py"], 2, 1]


@given(st.lists(st.integers(0, 400) | st.integers(0, 370_000), min_size=1, max_size=20))
def test_every_change_falls_in_its_period(offsets):
    days = [date(1970, 1, 1) + timedelta(offset) for offset in offsets]
    drawn = timeline([Change(day, "fix", "merged", [], []) for day in days])
    spans = zip(drawn["periods"], [*drawn["periods"][1:], "9999"], strict=True)
    assert drawn["kinds"]["fix"] == [sum(first <= str(day) < end for day in days) for first, end in spans]
    assert len(drawn["periods"]) <= MAX_PERIODS


def test_commit_text_stays_text_and_nothing_is_loaded(browser, history):
    with current_memory(history.open()) as memory:
        propose(memory, "asset", "x", MARKUP, MARKUP, MARKUP, {MARKUP: MARKUP})
        remember(memory, f"`{MARKUP}`", origin="constructor")
    page = opened(browser, history)
    page.run("for (const node of document.querySelectorAll('details')) node.open = true")
    assert f"Fix the hang on {MARKUP}" in page.texts(".title")
    assert MARKUP in page.texts("#proposals pre") and MARKUP in page.texts(".title code")
    assert page.texts("img") == [] and len(page.texts("script")) == 2
    requests = [request["request"]["url"] for request in page.seen("Network.requestWillBeSent")]
    assert [url.rpartition("/")[2] for url in requests if not url.startswith("data:")] == ["report.html"]
    assert page.problems() == []


def test_the_policy_stops_any_other_script(browser, history):
    page = opened(browser, history)
    page.run("const s = document.createElement('script'); s.append('window.ran = true'); document.body.append(s)")
    assert page.run("window.ran") is None and page.problems()


def test_charts_count_and_answer(browser, history):
    page = opened(browser, history)
    totals = dict(zip(page.texts("#totals dt"), page.texts("#totals dd"), strict=True))
    assert (totals["Changes"], totals["Fixes"]) == ("5", "2")
    box = page.run("document.querySelector('.plot').getBoundingClientRect().toJSON()")
    page.call("Input.dispatchMouseEvent", type="mouseMoved", x=box["x"] + 5, y=box["y"] + 50)
    assert "Fixes2" in page.texts(".tip div")
    drawn = len(page.texts("#chart rect"))
    page.click("#legend button")
    assert len(page.texts("#chart rect")) == drawn - 1
    page.click("#views [value=verdicts]")
    assert page.texts("#legend button") == ["Unverified5"]


def test_lessons_are_drawn_lazily_and_found_by_word_or_file(browser, history):
    with current_memory(history.open()) as memory, memory.writing():
        for number in range(40):
            remember(memory, f"Keep rule{number}x in mind")
    page = opened(browser, history)
    assert len(page.texts("#lessons details")) == 15 and page.texts("#lessons .body") == []
    page.click("#more")
    assert len(set(page.texts("#lessons details"))) == 30
    page.type("#search", "MIND rule7x")
    assert page.texts("#lessons .title") == ["Keep rule7x in mind"]
    page.type("#search", " ")
    page.click("#files .row")
    assert page.texts("#lessons .title") == [f"Fix the hang on {MARKUP}"]
    page.click("#lessons summary")
    steps = page.texts(".chain li")
    assert "Add the client" in steps[0] and "fixed by" in steps[-1] and MARKUP in steps[-1]


def test_the_library_is_a_graph(browser, repo):
    library_dir().mkdir(parents=True)
    front = "id: retries\nlevel: G2\nrationale: Networks fail\ndepends_on: [safety, absent]"
    (library_dir() / "retries.md").write_text(f"---\n{front}\n---\n# Retry <b>twice</b>\n")
    page = opened(browser, repo)
    assert "retries" in page.texts(".node text") and len(page.texts(".edge")) == 1
    page.click(".node.G2")
    assert page.texts("#rule h3") == ["Retry <b>twice</b>"] and len(page.texts(".edge.chosen")) == 1
    assert "No changes yet" in page.texts("#outcomes")[0] and page.problems() == []


def test_both_themes_and_a_phone(browser, history):
    background = "getComputedStyle(document.body).backgroundColor"
    light = opened(browser, history).run(background)
    page = opened(browser, history, theme="dark", width=360)
    page.click("#lessons summary")
    assert page.run(background) != light and page.run("document.documentElement.scrollWidth") <= 360
    page.click("#theme")
    assert page.run(background) == light
