"""Changes sketched in one line, and a memory of them that needs no repository.

In `"p -a +b q | lib.py: +c*3"`, the first edit replaces line a with line b between lines p and q, and the second adds
three lines to another file.

| Word | Stands for |
|---|---|
| `a`, `lock.take` | A distinctive line. Its parts of three characters or more are names |
| `s;`, `import~json` | With any other character, that very text; `~` is a space. `s;` is a short, common line |
| `a*3` | `a.1 a.2 a.3` |
| `lib.py:`, `old.py>new.py:`, `lib.py>:` | The edit's file, if not app.py; a renamed file; a deleted one |
| `@140` | Its line. Otherwise the edits are at 100, 200 and so on |
| `@@def~fetch():` | Its heading |
"""

import re

from gitevolve.core.config import Config
from gitevolve.git.ancestry import Ancestry
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.git.commits import Commit
from gitevolve.guard.repeats import Inspection
from gitevolve.learn.analysed import analyse_commit
from gitevolve.learn.candidates import find_candidates
from gitevolve.learn.causes import find_suspects
from gitevolve.learn.indexing import index_commit
from gitevolve.memory.events.stored_edits import limit_edits
from gitevolve.memory.index.database import blank_index
from gitevolve.memory.index.ingest import ingest_event
from gitevolve.memory.index.precedents import REPEATS_FAILURE, UNDOES_FIX, add_precedent

CONFIG = Config()
DAY = 86400


def change_of(sketch):
    edits = {}
    for number, part in enumerate(sketch.split("|"), 1):
        words = part.split()
        name = words.pop(0).removesuffix(":") if words[0].endswith(":") and "@" not in words[0] else "app.py"
        edits.setdefault(name, []).append(_edit_of(words, line=100 * number))
    files = []
    for name, its_edits in edits.items():
        old_path, _, new_path = name.partition(">")
        files.append(FileChange(new_path or old_path, old_path, "D" if name.endswith(">") else "M", its_edits))
    return Change(files)


def _edit_of(words, line):
    removed, added, before, after, heading = [], [], [], [], ""
    for word in words:
        if word.startswith("@@"):
            heading = word[2:].replace("~", " ")
        elif word.startswith("@"):
            line = int(word[1:])
        elif word.startswith("-"):
            removed += _lines_of(word[1:])
        elif word.startswith("+"):
            added += _lines_of(word[1:])
        elif removed or added:
            after += _lines_of(word)
        else:
            before += _lines_of(word)
    return Edit(line, line, removed, added, before, after, heading)


def _lines_of(word):
    name, _, count = word.partition("*")
    names = [f"{name}.{number}" for number in range(1, int(count) + 1)] if count else [name]
    return [f"    {name} += 1000000000" if re.fullmatch(r"[\w.]+", name) else name.replace("~", " ") for name in names]


def find_repeats(change, failures=(), fixes=()):
    """Returns what the guard's matching finds in `change`. Precedents are named "0", "1" and so on."""
    index = blank_index()
    known = [(REPEATS_FAILURE, change_of(sketch)) for sketch in failures]
    known += [(UNDOES_FIX, change_of(sketch).inverse()) for sketch in fixes]
    for number, (kind, going_back) in enumerate(known):
        edits = []
        for in_file in Inspection(index, going_back, CONFIG).by_path.values():
            edits += [edit.hashed for edit in in_file]
        add_precedent(index, kind, str(number), limit_edits(edits))
    return Inspection(index, change_of(change), CONFIG).find_repeats()


def repeats(failure, change):
    return bool(find_repeats(change, failures=[failure]))


def undoes(fix, change):
    return bool(find_repeats(change, fixes=[fix]))


class History:
    """Commits on one branch, each known by its number from 0."""

    def __init__(self, *sketches, kind="feat"):
        self.index = blank_index()
        self.graph = {}
        self.tip = None
        self.day = 0
        for sketch in sketches:
            self.commit(sketch, kind)

    def commit(self, sketch, kind="feat", days_later=0, on_branch=True, message="Add it"):
        self.day += days_later
        analysed = self._analyse(sketch, message, kind, significant=True)
        sha = analysed.commit.sha
        ingest_event(self.index, analysed.make_outcome(sha[-16:]), sha.encode())
        index_commit(self.index, analysed)
        self.graph[sha] = [self.tip] if self.tip else []
        if on_branch:
            self.tip = sha
        return analysed

    def evidence(self, fix, message="Fix it"):
        """Returns each candidate's features, for a fix that is sketched, or that `commit` returned."""
        analysed = self._analyse(fix, message, "fix", significant=True) if isinstance(fix, str) else fix
        return {int(one.commit.key): one.features for one in find_candidates(self.index, analysed)}

    def suspects(self, fix, message="Fix it", kind="fix", significant=True, days_later=0):
        self.day += days_later
        found = find_suspects(self.index, Ancestry(None, self.graph), self._analyse(fix, message, kind, significant))
        fixed_before = found.fixed_before and int(found.fixed_before)
        return found._replace(causes=[int(sha) for sha in found.causes], fixed_before=fixed_before)

    def _analyse(self, sketch, message, kind, significant):
        time = 1_700_000_000 + self.day * DAY
        commit = Commit(f"{len(self.graph):040}", (self.tip,) if self.tip else (), time, time, message)
        analysed = analyse_commit(commit, change_of(sketch), CONFIG)
        return analysed._replace(classification=analysed.classification._replace(kind=kind, significant=significant))
