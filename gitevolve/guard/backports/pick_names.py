"""What a message says of where its commit was picked from, and the names by which a commit and its pick are alike."""

import re
from collections import defaultdict
from collections.abc import Iterable

from gitevolve.git.commits import Commit
from gitevolve.git.messages import parse_message

ID = r"([0-9a-f]{7,64})\b"
# Git's words, those of the Linux stable trees, and the usual ones of people who pick by hand.
PICKED_FROM = (
    rf"(?im)(?:cherry[- ]?picked|back-?ported) from:? (?:commit )?{ID}"
    rf"|^\W*(?:upstream[- ]commit|back-?port of(?: commit)?):? {ID}"
    rf"|^commit {ID} upstream"
)
OWN_REQUEST = r"^Merge pull request #(\d+)|\(#(\d+)\)$"
# A squashed pick keeps its original's "(#12)" and gains one of its own.
NAMED_REQUEST = r"(?i)^Merge pull request #(\d+)|\((?:#|GH-)(\d+)\)|\bback-?port(?: of)?:? (?:PR )?#(\d+)|\[PR #(\d+)"
TITLE_LABELS = r"(?i)^(?:\[[^\]]*\]:? *|back-?port(?: of)?(?: #\d+)?[:,] *)+"
TITLE_REMARKS = r"(?i)(?: *\((?:#|GH-|backport )[^()]*\))+$"
# A shorter body, such as "See the issue.", may be anyone's.
MIN_BODY_LENGTH = 60
ID_PREFIX_LENGTH = 7


class Catalogue:
    """Commits by their ids, pull requests, words and authorship."""

    def __init__(self, commits: Iterable[Commit]) -> None:
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        self._by_request: dict[str, list[str]] = defaultdict(list)
        self._by_title: dict[str, list[str]] = defaultdict(list)
        self._by_authorship: dict[tuple[str, int], list[str]] = defaultdict(list)
        for commit in commits:
            self._by_prefix[commit.sha[:ID_PREFIX_LENGTH]].append(commit.sha)
            self._by_title[find_title(commit.message)].append(commit.sha)
            self._by_authorship[commit.author, commit.author_time].append(commit.sha)
            for number in _find_groups(OWN_REQUEST, commit.subject):
                self._by_request[number].append(commit.sha)

    def find_ids(self, names: Iterable[str]) -> list[str]:
        """Return the commits that these abbreviated ids stand for."""
        found = []
        for name in names:
            found += [sha for sha in self._by_prefix.get(name[:ID_PREFIX_LENGTH], ()) if sha.startswith(name)]
        return found

    def find_titled(self, message: str) -> list[str]:
        title = find_title(message)
        return self._by_title.get(title, []) if title else []

    def find_requested(self, commit: Commit) -> list[str]:
        """Return the commits that landed the pull requests which a pick's subject names."""
        found = []
        for number in _find_groups(NAMED_REQUEST, commit.subject):
            holders = self._by_request.get(number, [])
            # A number that several commits end in is an issue's.
            if len(holders) == 1:
                found += holders
        return found

    def find_alike(self, commit: Commit) -> list[str]:
        """Return the commits with the same title, or the same author and date."""
        return self.find_titled(commit.message) + self._by_authorship.get((commit.author, commit.author_time), [])


def find_picked_ids(message: str) -> list[str]:
    """Return the ids, as written, of the commits that a message says it was picked from."""
    return [name.lower() for name in _find_groups(PICKED_FROM, message)]


def find_title(message: str) -> str:
    """Return a subject, or a merged pull request's title, without what picking adds, such as "[7.4.x]" or "(#123)"."""
    subject, _, body = message.partition("\n")
    if subject.startswith("Merge pull request ") and body.strip():
        subject = body.strip().partition("\n")[0]
    subject = re.sub(TITLE_REMARKS, "", subject.strip())
    subject = re.sub(TITLE_LABELS, "", subject)
    return " ".join(subject.lower().split()).rstrip(".")


def have_same_body(one: Commit, other: Commit) -> bool:
    """Tell whether two commits open with the same long paragraph."""
    paragraph = _read_first_paragraph(one)
    return len(paragraph) >= MIN_BODY_LENGTH and paragraph == _read_first_paragraph(other)


def _read_first_paragraph(commit: Commit) -> str:
    return parse_message(commit.message).body.strip().partition("\n\n")[0]


def _find_groups(pattern: str, text: str) -> list[str]:
    """Return, for each match of a pattern with one group in each alternative, the group that matched."""
    return ["".join(groups) for groups in re.findall(pattern, text)]
