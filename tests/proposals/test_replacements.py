"""Guard rules, mined from fixes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.learn.catch_up import current_memory, start
from gitevolve.proposals import mining
from gitevolve.proposals.mining import find_swaps
from gitevolve.proposals.replacements import find_replacements

OLD, NEW = "yaml.load", "yaml.safe_load"


def swaps(removed, added, path="a.py"):
    edit = Edit(1, 1, removed.split("\n"), added.split("\n"), [], [])
    return [(s.owner + s.old, s.owner + s.new) for s in find_swaps(Change([FileChange(path, path, "M", [edit])]))]


@pytest.mark.parametrize(
    ("removed", "added", "old", "new"),
    [
        ("x = yaml.load(f)", "x = yaml.safe_load(f)", "yaml.load(", "yaml.safe_load("),
        ("x = yaml.load(f, Loader=L)", "# Safer.\nx = yaml.safe_load(f)", "yaml.load(", "yaml.safe_load("),
        ("strcpy(to, from);", "strlcpy(to, from, sizeof(to));", "strcpy(", "strlcpy("),
        ("t = random.choice(abc)", "t = secrets.choice(abc)", "random.choice(", "secrets.choice("),
        ("now = datetime.utcnow()", "now = datetime.now(UTC)", "datetime.utcnow(", "datetime.now("),
        ("get(url, verify=False)", "get(url, verify=True)", "verify=False", "verify=True"),
        ("if x == None:", "if x is None:", "== None", "is None"),
        ("except:", "except Exception:", "except:", "except Exception:"),
        ("node.innerHTML = name;", "node.textContent = name;", "node.innerHTML", "node.textContent"),
        ("rows[0].iteritems()", "rows[0].items()", ".iteritems(", ".items("),
    ],
)
def test_a_swap_is_found(removed, added, old, new):
    assert swaps(removed, added) == [(old, new)]


@pytest.mark.parametrize(
    ("removed", "added"),
    [
        ("return size", "return length"),
        ("x = parse(text)", "x = checked(parse(text))"),
        ("# call load(f)", "# call safe_load(f)"),
        ('log("load(f)")', 'log("safe_load(f)")'),
        ("close(socket)", "flush(buffer)"),
        ("if(ready) {", "while(ready) {"),
        ("open(a)\nlock(a)", "lock(a)\nopen(a)"),
        ("f(a, strict=True)", "f(a, quiet=False)"),
    ],
)
def test_other_edits_are_no_swap(removed, added):
    assert swaps(removed, added) == []


@given(st.text("ab.(): ='\"\\#->\n", max_size=40), st.text("ab.(): ='\"\\#->\n", max_size=40))
def test_a_swap_quotes_its_lines(removed, added):
    assert all(old in removed and new in added and old != new for old, new in swaps(removed, added))


def module(name, call):
    return {f"app/{name}.py": f"def read_{name}(stream):\n    return {call}(stream)\n"}


def begin(repo, count=3, **options):
    start(repo.open())
    repo.commit("Add readers", {k: v for n in range(count) for k, v in module(f"m{n}", OLD).items()}, **options)


def fix(repo, number, call=NEW, **options):
    return repo.commit(f"Fix unsafe parsing in m{number}", module(f"m{number}", call), **options)


def rules(repo):
    with current_memory(repo.open()) as memory:
        return find_replacements(memory.repo, memory.index)


def test_two_tiny_fixes_make_a_rule(repo):
    begin(repo)
    repo.commit(
        "Add notes", {"app/notes.py": "# yaml.load(x) is unsafe\nmy_yaml.load(x)\n", "docs/a.py": "yaml.load(x)"}
    )
    first = fix(repo, 0)
    assert rules(repo) == []
    second = fix(repo, 1)
    (rule,) = rules(repo)
    assert (rule.old, rule.new, rule.scope[0]) == ("yaml.load(", "yaml.safe_load(", "*.py")
    assert [one.commit for one in rule.fixes] == [first, second]
    assert [(place.path, place.line) for place in rule.remaining] == [("app/m2.py", 2)]
    fix(repo, 2)
    assert [(len(rule.fixes), rule.remaining) for rule in rules(repo)] == [(3, [])]


def test_one_fix_is_one_however_it_travels(repo):
    begin(repo)
    repo.git("branch", "stable")
    fix(repo, 0)
    rules(repo)
    repo.git("commit", "--amend", "-m", "Fix unsafe parsing, reworded")
    repo.git("checkout", "stable")
    repo.git("cherry-pick", "-x", "main")
    assert rules(repo) == []


@pytest.mark.parametrize("undo", [("revert", "--no-edit", "HEAD"), ("reset", "--hard", "HEAD~")])
def test_a_fix_that_was_taken_back_does_not_count(repo, undo):
    begin(repo)
    fix(repo, 0), fix(repo, 1)
    assert rules(repo)
    repo.git(*undo)
    assert rules(repo) == []


@pytest.mark.parametrize("message", ["Fix the crash on custom tags", "feat: allow custom tags"])
def test_a_later_change_the_other_way_ends_the_rule(repo, message):
    begin(repo)
    repo.commit("Add another reader", module("tags", NEW))
    fix(repo, 0), fix(repo, 1)
    repo.commit(message, module("tags", OLD))
    assert rules(repo) == []


def test_the_change_that_brought_the_mistake_in_does_not(repo):
    begin(repo)
    repo.commit("Add another reader", module("m3", NEW))
    repo.commit("feat: allow custom tags", module("m3", OLD))
    fix(repo, 0), fix(repo, 3)
    assert len(rules(repo)) == 1


@pytest.mark.parametrize(("uses", "others"), [(12, module("other", NEW)), (30, {})])
def test_a_form_that_is_still_normal_is_no_rule(repo, uses, others):
    begin(repo, uses)
    repo.commit("Add more", others | {"app/more.py": "x = 1\n"})
    fix(repo, 0), fix(repo, 1)
    assert rules(repo) == []


def test_fixes_that_bring_a_new_call_in_show_what_remains(repo):
    begin(repo, 12)
    fix(repo, 0), fix(repo, 1)
    assert [len(rule.remaining) for rule in rules(repo)] == [10]


def test_one_old_burst_of_fixes_is_no_rule(repo):
    then = {"env": {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}}
    begin(repo, **then)
    fix(repo, 0, **then), fix(repo, 1, **then)
    assert len(rules(repo)) == 1
    repo.commit("Add a writer", {"app/write.py": "x = 1\n"})
    assert rules(repo) == []


def test_a_function_that_the_project_removed_needs_no_rule(repo):
    start(repo.open())
    repo.commit(
        "Add readers", module("m0", "slurp") | module("m1", "slurp") | {"app/io.py": "def slurp(f):\n    pass\n"}
    )
    fix(repo, 0, "json.load"), fix(repo, 1, "json.load")
    assert len(rules(repo)) == 1
    repo.commit("Remove slurp", {"app/io.py": None})
    assert rules(repo) == []


def test_a_method_of_different_objects_keeps_only_its_dot(repo):
    start(repo.open())
    repo.commit("Add readers", module("m0", "users.iteritems") | module("m1", "self.rows.iteritems"))
    fix(repo, 0, "users.items"), fix(repo, 1, "self.rows.items")
    assert [(rule.old, rule.new) for rule in rules(repo)] == [(".iteritems(", ".items(")]


def test_a_telling_member_is_not_tied_to_its_variable(repo):
    start(repo.open())
    code = "function show(el, text) {{\n  el.{} = text;\n}}\n"
    repo.commit("Add views", {f"{name}.js": code.format("innerHTML") for name in "ab"})
    for name in "ab":
        repo.commit(f"Fix XSS in {name}", {f"{name}.js": code.format("textContent")})
    assert [(rule.old, rule.new) for rule in rules(repo)] == [(".innerHTML", ".textContent")]


def test_history_is_read_once_and_a_damaged_cache_again(repo, monkeypatch):
    begin(repo)
    fix(repo, 0), fix(repo, 1)
    first = rules(repo)
    repo.write({f".git/evolve/{mining.CACHE_FILE}": "[1"})
    assert rules(repo) == first
    monkeypatch.delattr(mining, "commit_changes")
    assert rules(repo) == first
