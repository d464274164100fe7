"""`backports`, and the warning for a pick that leaves its follow-up behind."""

import itertools
import shlex

import pytest

from gitevolve.git.commits import read_commits
from gitevolve.guard.backports.follow_ups import check_commits
from gitevolve.guard.backports.missing import list_backports
from gitevolve.guard.backports.needs import MANY_PICKS

NAMES = ("load", "save", "send", "sort")


def function(name):
    return (
        f"def {name}_records(source):\n"
        f"    handle = open_for_{name}(source)\n"
        f"    records = {name}_all(handle)\n"
        f"    count_{name}_calls(records)\n"
        f"    return finish_{name}(records)\n\n\n"
    )


class Project:
    """A main line and a `release` branch, whose commits each have a time of their own."""

    def __init__(self, repo):
        self.repo = repo
        self._clock = itertools.count(1_700_000_000, 100)
        self.start = self.commit("Start the store", {"store.py": "".join(map(function, NAMES))})
        repo.git("branch", "release")

    def commit(self, message, files=None, *options):
        date = f"{next(self._clock)} +0000"
        return self.repo.commit(message, files, *options, env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})

    def edit(self, message, old, new, path="store.py"):
        text = self.repo.read(path)
        assert old in text
        return self.commit(message, {path: text.replace(old, new, 1)})

    def fix(self, name, message=None):
        message = message or f"Fix the crash when there is nothing to {name}"
        return self.edit(message, f"{name}_all(handle)", f"{name}_all(handle) or empty_{name}()")

    def fix_again(self, name, message):
        return self.edit(message, f"empty_{name}()", f"empty_{name}(source)")

    def on(self, branch):
        self.repo.git("switch", "-q", branch)

    def pick(self, *arguments):
        self.on("release")
        self.repo.git("cherry-pick", *arguments, env={"GIT_COMMITTER_DATE": f"{next(self._clock)} +0000"})
        picked = self.repo.head()
        self.on("main")
        return picked

    def revert(self, sha):
        self.repo.git("revert", "--no-edit", sha)
        return self.repo.head()

    def listing(self, **options):
        return list_backports(self.repo.open(), *self.repo.git("rev-parse", "main", "release").split(), **options)

    def listed(self, **options):
        return [backport.commit.sha for backport in self.listing(**options).backports]

    def left_behind(self):
        """The follow-ups that the commits of `release` are warned of."""
        repo = self.repo.open()
        commits = read_commits(repo, self.repo.git("rev-list", "--reverse", "main..release").split())
        return [warning.commit for warning in check_commits(repo, None, commits, commits[-1].sha)]


@pytest.fixture
def project(repo):
    return Project(repo)


def test_a_fresh_clone_gets_a_command_that_runs_and_is_left_untouched(project, tmp_path):
    plain = project.fix("load")
    on_plain = project.fix_again("load", "Fix the lost source when loading")
    picked = project.fix("save")
    follow_up = project.fix_again("save", f"Pass the source on\n\nFixes: {picked[:12]}")
    project.pick("-x", picked)
    clone = project.repo.clone(tmp_path / "clone")
    before = {path: path.read_bytes() for path in clone.path.rglob("*") if path.is_file()}

    rows = clone.json("backports", "release")
    command = clone.evolve("backports", "origin/release").stdout.splitlines()[-1]

    assert [row["commit"] for row in rows] == [follow_up, plain, on_plain]
    assert rows[0]["title"] == "Pass the source on" and picked[:10] in rows[0]["why"]
    assert before == {path: path.read_bytes() for path in clone.path.rglob("*") if path.is_file()}
    clone.git("switch", "-q", "release")
    clone.run(*shlex.split(command))
    assert clone.git("diff", "main") == ""
    assert "Found no fix" in clone.evolve("backports", "release").stdout


def test_a_follow_up_waits_for_the_fix_that_it_builds_on(project):
    unrelated = project.fix("sort")
    picked = project.fix("save")
    between = project.edit("Fix the wrong count of saves", "count_save_calls(records)", "count_save_calls(handle)")
    follow_up = project.fix_again("save", "Fix the lost source when saving")
    project.pick(picked)

    backports = project.listing().backports

    assert [backport.commit.sha for backport in backports] == [between, follow_up, unrelated]
    assert not any(backport.conflicts for backport in backports)


@pytest.mark.parametrize("way", ["plain", "reworded", "conflict", "reworded conflict", "squashed", "by number"])
def test_a_fix_that_was_picked_is_left_out(project, way):
    lacking = project.fix("sort")
    fix = project.fix("load", "fix: load nothing without a crash (#12)")
    other = project.fix("send")
    project.on("release")
    if way in ("plain", "reworded"):
        project.repo.git("cherry-pick", fix)
        if way == "reworded":
            project.repo.git("commit", "--amend", "--reset-author", "-m", "Tidy")
    elif way == "squashed":
        project.repo.git("cherry-pick", "-n", fix, other)
        project.commit("Take two changes")
    elif way == "by number":
        project.edit("fix: backport #12, guard the loader (#15)", "load_all(handle)", "try_loading(handle)")
    else:
        project.edit("Rename the loader", "records = load_all", "rows = load_all")
        project.repo.run("git", "cherry-pick", fix, code=1)
        project.repo.git("checkout", "--ours", "store.py")
        resolved = project.repo.read("store.py").replace("load_all(handle)", "load_all(handle) or empty_load()")
        subject = "Old loader" if "reworded" in way else "[1.x] fix: load nothing without a crash"
        project.repo.commit(subject, {"store.py": resolved})

    assert project.listed() == ([lacking] if way == "squashed" else [lacking, other])


def test_the_same_subject_or_line_in_another_place_is_another_fix(project):
    first = project.edit("Fix a leak", "    return finish_load", "    close_quietly(handle)\n    return finish_load")
    second = project.edit("Fix a leak", "    return finish_send", "    close_quietly(handle)\n    return finish_send")
    project.pick(second)

    assert project.listed() == [first]


def test_fixes_of_code_that_the_branch_never_had_are_left_out(project):
    feature = project.commit("feat: add exports", {"export.py": function("export")})
    project.edit("Fix the crash in exports", "export_all(handle)", "export_all(handle, safe=True)", "export.py")
    project.edit("feat: sort in reverse", "sort_all(handle)", "sort_in_reverse(handle)")
    project.edit("Fix the reversed sort", "sort_in_reverse(handle)", "sort_in_reverse(handle, stable=True)")
    doubtful = project.fix("load", f"Fix loading of exports\n\nFixes: {feature[:12]}")

    assert project.listed() == []
    assert project.listed(include_held_back=True) == [doubtful]


def test_code_is_followed_through_renames_and_refactoring(project):
    project.repo.git("mv", "store.py", "records.py")
    project.commit("refactor: rename the store")
    moved = project.edit("Fix the crash on save", "save_all(handle)", "save_all(handle) or []", "records.py")
    project.edit("refactor: rename the sorter", "sort_all(handle)", "order_all(handle)", "records.py")
    respelled = project.edit("Fix the unstable order", "order_all(handle)", "order_all(handle, True)", "records.py")

    found = [(backport.commit.sha, bool(backport.conflicts)) for backport in project.listing().backports]

    assert found == [(moved, False), (respelled, True)]


def test_reverts_count_on_both_sides(project):
    project.revert(project.fix("load"))
    relanded = project.fix("save")
    project.revert(project.revert(relanded))
    picked = project.fix("send")
    project.pick(picked)
    revert_of_picked = project.revert(picked)
    refused = project.fix("sort")
    copy = project.pick(refused)
    project.on("release")
    project.revert(copy)

    listing = project.listing()

    assert [backport.commit.sha for backport in listing.backports] == [revert_of_picked, relanded]
    assert [backport.commit.sha for backport in listing.held_back] == [refused]


def test_a_picked_merge_stands_for_its_commits(project):
    repo = project.repo
    merges, fixes = [], []
    for number, name in enumerate(("load", "send")):
        repo.git("switch", "-qc", name)
        fixes.append([project.fix(name), project.fix_again(name, f"Fix the lost source of a {name}")])
        project.on("main")
        repo.git("merge", "--no-ff", name, "-m", f"Merge pull request #{number} from fork/{name}\n\nMend {name}")
        merges.append(repo.head())
    project.on("release")
    repo.git("cherry-pick", "-n", "-m1", merges[0])
    project.commit("[1.x] Mend load (#7)")

    assert project.listed() == fixes[1]


def test_a_branch_that_was_merged_back_keeps_its_picks(project):
    picked = project.fix("load")
    lacking = project.fix("send")
    project.pick("-x", picked)
    project.on("release")
    project.edit("Tune the old loader", "empty_load()", "old_empty_load()")
    project.on("main")
    project.repo.git("merge", "-s", "ours", "--no-edit", "release")

    assert project.listed() == [lacking]


def test_what_maintainers_passed_over_is_counted_but_a_follow_up_is_listed(project):
    passed_over = project.fix("load")
    picked = project.fix("save")
    follow_up = project.fix_again("save", "Fix the lost source when saving")
    later = [project.commit(f"fix: add part {n}", {f"part{n}.py": function(f"part{n}")}) for n in range(MANY_PICKS)]
    project.pick(picked, *later)

    done = project.repo.evolve("backports", "release")

    assert follow_up[:12] in done.stdout and passed_over[:12] not in done.stdout
    assert "1 passed over" in done.stderr
    assert [row["commit"] for row in project.repo.json("backports", "--all", "release")] == [follow_up, passed_over]

    # The same picks, made just now.
    project.repo.git("rebase", "--force-rebase", project.start, "release")
    assert project.listed() == [follow_up, passed_over]


def test_a_wrong_name_and_a_shallow_clone_are_refused(project, tmp_path):
    project.pick(project.fix("load"), "-x")
    project.fix("save")
    shallow = project.repo.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")

    assert "nope names no branch" in project.repo.refusal("backports", "nope")
    assert "git fetch --unshallow" in shallow.refusal("backports", "release")


@pytest.mark.parametrize("way", ["cited", "traced", "reverted"])
def test_a_branch_that_holds_a_pick_is_warned_until_it_has_the_follow_up(project, way):
    fix = project.fix("load")
    if way == "cited":
        follow_up = project.fix("sort", f"Sort nothing\n\nFixes: {fix[:12]}")
    elif way == "traced":
        follow_up = project.fix_again("load", "Fix the lost source")
    else:
        follow_up = project.revert(fix)
    project.fix("send")
    project.on("release")
    project.repo.git("cherry-pick", "-n", fix)
    project.commit("Take a change")

    assert project.left_behind() == [follow_up]
    project.pick(follow_up)
    assert project.left_behind() == []


def test_a_follow_up_that_was_reverted_is_not_missed(project):
    fix = project.fix("load")
    project.revert(project.fix_again("load", f"Pass the source\n\nFixes: {fix[:12]}"))
    project.revert(project.revert(fix))
    project.pick("-x", fix)

    assert project.left_behind() == []


def test_a_pick_from_another_release_branch_finds_the_main_lines_follow_up(project):
    fix = project.fix("load")
    follow_up = project.fix("sort", f"Sort nothing\n\nFixes: {fix[:12]}")
    project.repo.git("switch", "-qc", "newer", project.start)
    project.repo.git("cherry-pick", fix)
    project.pick("-x", "newer")

    assert project.left_behind() == [follow_up]


def test_a_pull_request_that_holds_a_pick_is_warned_in_a_fresh_clone(project, tmp_path):
    fix = project.fix("load")
    follow_up = project.fix_again("load", f"Pass the source\n\nFixes: {fix[:12]}")
    project.pick(fix)
    clone = project.repo.clone(tmp_path / "clone")

    (answer,) = clone.json("check", "--base", project.start, "origin/release")

    assert [(warning["type"], warning["commit"]) for warning in answer["warnings"]] == [("lacks_follow_up", follow_up)]
