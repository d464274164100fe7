"""Each rule and threshold of recall's ranker, on a small index that has no repository."""

import pytest

from gitevolve.memory.index import search
from gitevolve.memory.index.database import blank_index
from gitevolve.memory.index.ingest import _Indexer
from gitevolve.recall.query import read_query
from gitevolve.recall.ranking import rank_candidates

YEAR = 365 * 86400
NOW = 20 * YEAR
CHATTER = "Good morning, our nightly staging rollout behaved oddly yesterday"


class Library:
    def __init__(self, fillers):
        self.index = blank_index()
        for number in range(fillers):
            self.add(f"filler{number}", f"Tidy widget{number}", body=f"Routine chore{number % 7} with gadget{number}")

    def add(self, key, title, *, age=0, kind="feat", paths=(), size=0, **texts):
        facts = {"is_commit": True, "time": NOW - age, "diff_hash": None, "kind": kind, "significant": True}
        _Indexer(self.index).add_change(key, paths=list(paths), **facts)
        self.index.execute("UPDATE changes SET size = ? WHERE key = ?", (size, key))
        search.insert_document(self.index, key, search.Document(title, "", "", "")._replace(**texts))

    def rank(self, text, *paths):
        return rank_candidates(self.index, read_query(self.index, text), paths)

    def find(self, text, *paths):
        return list(self.rank(text, *paths))

    def prefers(self, one, other, text, *paths):
        ranked = self.rank(text, *paths)
        return ranked[one].score > ranked[other].score


@pytest.fixture
def young():
    return Library(fillers=4)


@pytest.fixture
def grown():
    return Library(fillers=400)


def list_words(library, text):
    query = read_query(library.index, text)
    return [term.word for term in query.title + query.rest]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Please fix the sockets", ["sockets"]),
        ("leak leaks leaking", ["leak"]),
        ("x at 42 gives 404", ["gives", "404"]),
        ("remove", ["remove"]),
        ("please remove this", []),
        ("我的连接问题", ["连接", "接问"]),
        ("readAll", ["readall", "read"]),
        ('Traceback (most recent call last):\n  File "/srv/venv/pool.py", line 120, in <module>', ["pool", "py"]),
        ("first" + " " * 9000 + "middle" + " " * 9000 + "last", ["first", "last"]),
    ],
    ids=range(9),
)
def test_the_terms_of_a_text(young, text, words):
    assert list_words(young, text) == words


def test_the_title_is_the_first_line_that_has_words(young):
    query = read_query(young.index, "\r\n---\r\nSocket leak\r\nThe socket hangs")
    assert [[term.word for term in terms] for terms in (query.title, query.rest)] == [["socket", "leak"], ["hangs"]]


def test_a_named_file_is_known_by_a_longer_or_shorter_path_unless_many_share_its_name(young):
    young.add("one", "Start", paths=["net/client.py", "a/util.py", "b/util.py", "c/util.py"])
    for name in ("/srv/app/net/client.py", "C:\\app\\net\\client.py", "client.py"):
        assert young.find(f"crash in {name}:3") == ["one"]
    assert young.find("crash in util.py") == []


def test_fields_weigh_in_the_order_that_reporters_use_them(grown):
    fields = ["changelog", "title", "body", "tests", "code"]
    for field in reversed(fields):
        texts = {"title": "plain", "changelog": "plain", "body": "plain", "tests": "plain", "code": "plain"}
        grown.add(field, **(texts | {field: "zeppelin"}))
    assert grown.find("zeppelin") == fields


def test_the_documents_of_one_change_are_pooled(grown):
    grown.add("half", "Moor the zeppelin")
    grown.add("both", "Moor the zeppelin")
    search.add_document(grown.index, "both", "Hangar", "", [], [])
    assert grown.rank("zeppelin hangar")["both"].match.words == ["hangar", "zeppelin"]


@pytest.mark.parametrize("paths", [[], ["a"]])
def test_words_that_stand_together_win(grown, paths):
    grown.add("apart", "Hangar for zeppelin")
    grown.add("together", "For zeppelin hangar")
    assert grown.prefers("together", "apart", "zeppelin hangar", *paths)


@pytest.mark.parametrize("paths", [[], ["a"]])
def test_later_lines_decide_between_equals_and_weigh_less_than_the_first(grown, paths):
    grown.add("plain", "Zeppelin hangar", body="Nothing special")
    grown.add("detailed", "Zeppelin hangar", body="Helium special")
    grown.add("aside", "Helium mooring", body="Nothing special")
    report = f"Zeppelin hangar\nhelium\nmooring\n{CHATTER}"
    assert grown.find(report, *paths)[:2] == ["detailed", "plain"]
    assert grown.prefers("detailed", "plain", report, *paths)


def test_the_commonest_terms_are_left_unread_when_there_are_too_many_rows(grown, monkeypatch):
    grown.add("one", "Tidy zeppelin")
    monkeypatch.setattr("gitevolve.recall.word_matches.MAX_ROWS", 100)
    assert grown.rank("tidy zeppelin")["one"].match.words == ["zeppelin"]
    assert grown.find("tidy")


@pytest.mark.parametrize(
    ("better", "worse", "paths"),
    [
        ({}, {"age": YEAR}, []),
        ({"kind": "fix"}, {}, []),
        ({"tests": "other"}, {"code": "other"}, []),
        ({"size": 20}, {"size": 500}, []),
        ({"size": 500, "paths": ["a"]}, {"size": 20, "paths": ["a"]}, ["a"]),
        ({"paths": ["a"]}, {"paths": ["a", *"bcdefghijklmnop"]}, ["a"]),
        ({"paths": ["a", "b"]}, {"paths": ["a", "c"]}, ["a", "b"]),
        ({"paths": ["a"]}, {"paths": ["b"], "age": YEAR}, ["a", "b"]),
    ],
)
def test_between_equal_words_the_facts_decide(young, better, worse, paths):
    young.add("better", "Zeppelin", **better)
    young.add("worse", "Zeppelin", **worse)
    assert young.prefers("better", "worse", "zeppelin", *paths)


def test_two_of_the_paths_beat_one(grown):
    grown.add("both", "Work", paths=["d", "e"])
    grown.add("single", "Work", paths=["f", "x"])
    assert grown.prefers("both", "single", "", "d", "e", "f")


def test_one_quiet_file_beats_two_busy_ones(grown):
    for number in range(20):
        grown.add(f"busy{number}", "Work", paths=["a", "b"])
    grown.add("quiet", "Work", paths=["c", "x"])
    assert grown.prefers("quiet", "busy19", "", "a", "b", "c")


def test_the_matches_and_the_phrases_are_limited(grown):
    assert len(grown.find("tidy")) == 150
    assert len(read_query(grown.index, " ".join(f"word{number}" for number in range(30))).phrases) == 12


def test_a_handful_of_documents_asks_for_less_evidence_than_a_hundred():
    for fillers, found in ((8, ["one"]), (200, [])):
        library = Library(fillers)
        library.add("one", "Zeppelin", body="plain old work here")
        assert library.find("zeppelin hangar helium mooring") == found


def test_small_changes_are_all_of_one_size(young):
    young.add("tiny", "Zeppelin", size=1)
    young.add("short", "Zeppelin", size=19)
    assert len({candidate.score for candidate in young.rank("zeppelin").values()}) == 1


def test_a_path_gives_its_latest_change_first_and_a_quiet_file_before_a_busy_one(young):
    for key in ("earlier", "latest"):
        young.add(key, "Work", paths=["src/busy.py"])
    young.add("quiet", "Work", paths=["src/quiet.py"])
    assert young.prefers("latest", "earlier", "", "src/busy.py")
    assert young.prefers("quiet", "latest", "", "src/busy.py", "src/quiet.py")
    assert len(young.find("", "src")) == 3


def test_a_named_file_lifts_its_changes_and_gives_only_the_newest(young):
    for number in range(45):
        young.add(f"change{number}", "Work", paths=["app.py"])
    young.add("inside", "Zeppelin", paths=["ship.py"])
    young.add("outside", "Zeppelin", paths=["dock.py"])
    assert len(young.find("app.py")) == 40 and len(young.find("", "app.py")) == 45
    assert young.prefers("inside", "outside", "zeppelin\nship.py")


def test_most_of_a_question_is_enough_however_faint(grown):
    grown.add("one", "Work", code="zeppelin hangar " + " ".join(f"name{number}" for number in range(80)))
    assert grown.find("zeppelin hangar helium") == ["one"]
    assert grown.find("zeppelin hangar helium mooring") == []


def test_strong_words_are_enough_and_each_missing_word_counts_against_them(grown):
    grown.add("one", "Plain old work", body="Hangar for zeppelin")
    known = [f"widget{number}" for number in range(7)]
    assert grown.find(" ".join(["zeppelin", "hangar", *known[:2]]))[0] == "one"
    assert grown.find(" ".join(["hangar", *known, "zeppelin"])) == []


def test_a_word_that_memory_has_never_seen_counts_more_against_a_match(grown):
    grown.add("one", "Hangar for zeppelin")
    assert grown.find("zeppelin hangar widget1 widget2 widget3 widget4")[0] == "one"
    assert grown.find("zeppelin hangar helium mooring ballast rudder") == []


def test_the_charge_for_missing_words_has_a_limit(grown):
    grown.add("one", "Zeppelin hangar door jams")
    assert grown.find(f"{CHATTER} zeppelin hangar door jams {CHATTER[::-1]}".replace(",", "")) == ["one"]


def test_one_word_is_evidence_only_while_memory_is_young(young, grown):
    for library in (young, grown):
        library.add("one", "Zeppelin page", changelog="Zeppelin zeppelin")
    assert young.find("zeppelin hangar helium mooring") == ["one"]
    assert grown.find("zeppelin hangar") == grown.find("zeppelin hangar helium page") == []


def test_one_word_of_the_code_is_no_evidence_even_in_a_young_memory(young):
    young.add("one", "Work", code="import zeppelin")
    assert young.find("zeppelin hangar") == []


def test_an_everyday_word_is_no_evidence_even_in_a_young_memory(young):
    young.add("one", "Sort the list")
    assert young.find("shopping list") == []


def test_a_young_memory_answers_in_other_words(young):
    young.add("one", "Fix socket leak", body="The server ran out of file descriptors under load.")
    assert young.find("file descriptors run out") == ["one"]
    assert young.find("the uploaded file loses its thumbnail") == []


def test_near_matches_come_with_a_good_one_in_a_grown_memory_and_far_ones_do_not(young, grown):
    for library in (young, grown):
        library.add("good", "Hangar for zeppelin")
        library.add("near", "Zeppelin")
        library.add("far", "Work", code="hangar")
    assert young.find("zeppelin hangar helium mooring ballast") == ["good"]
    assert grown.find("zeppelin hangar helium") == ["good", "near"]


def test_a_rare_identifier_is_found_among_any_words_and_a_common_one_is_not(grown):
    question = f"{CHATTER} since isFileLoadingAllowed has too many branches"
    grown.add("one", "Work", code="isFileLoadingAllowed")
    assert grown.rank(question)["one"].match.words[0] == "isFileLoadingAllowed"
    for number in range(20):
        grown.add(f"use{number}", "Work", code="isFileLoadingAllowed")
    assert grown.find(question) == []


@pytest.mark.parametrize("layout", ["{0}\n{1}\n{2}", "{0}. {1}. {2}", "{0} with `{1}` {2}"])
def test_a_known_error_is_found_anywhere_in_a_long_text(grown, layout):
    grown.add("one", "Work", body="It said that the zeppelin hangar jammed.")
    assert grown.find(layout.format(CHATTER, "zeppelin hangar jammed", CHATTER[::-1])) == ["one"]


@pytest.mark.parametrize("paths", [[], ["a"]])
def test_a_whole_line_beats_the_same_words_scattered(grown, paths):
    grown.add("line", "Zeppelin hangar", body="helium")
    grown.add("scattered", "Helium mooring", body="zeppelin")
    grown.add("title", "Ballast rudder", body="plain")
    ranked = grown.rank("ballast rudder\nzeppelin hangar\nhelium\nmooring", *paths)
    assert ranked["line"].score > ranked["scattered"].score + 1


def test_a_clause_of_two_words_is_no_evidence(grown):
    grown.add("one", "Hangar for zeppelin")
    assert grown.find(f"{CHATTER}. Zeppelin hangar. {CHATTER[::-1]}") == []
