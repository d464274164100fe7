"""Talking to a remote. Nothing here is forced, and nothing but the notes ref is ever pushed."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import commit_graph, read_commits
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import OWN_IDENTITY, GitError, Repo
from gitevolve.memory.events.base import content_id
from gitevolve.memory.journal import NOTES_REF
from gitevolve.memory.tracking import TRACKING

# With no destination and an empty refmap, a fetch brings objects and moves no ref, whatever the user configured.
FETCH = (
    *("fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head"),
    *("--recurse-submodules=no", "--no-auto-maintenance", "--no-write-commit-graph"),
)
PUSH = ("push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
# Failures are told apart by git's words.
PLAIN = {"LC_ALL": "C"}
LOST_RACE = r"fetch first|non-fast-forward|cannot lock ref|failed to (?:update|lock)|incorrect old value|already exists"
# Presence and ancestry as they really are: nothing is fetched on demand, or replaced.
REV_LIST = ("--no-replace-objects", "rev-list", "--ignore-missing", "--missing=allow-any")
KEPT = "nothing was lost; run `git evolve sync` again later"
# A host's own words may look like a lost race, but trying again will not change its mind.
DECLINED = r"declined|[Pp]ermission denied|prohibited|not permitted|hidden ref"
NO_ACCESS = r"(?i)denied|authentication|could not read (?:username|password)|error: 40[13]|not allowed|unauthorized"
REFUSED = f"nothing was lost; meet that rule, or have the host allow {NOTES_REF}. `git evolve sync --pull` still reads"
SIGN_IN = "nothing was lost; check your credentials and your access to that repository"
# What git says around a failure, which tells nothing of its cause.
FILLER = ("hint:", "warning:", "Warning:", "error: failed to push", "To ", "Please make sure", "and the repository")
PROGRESS = r"remote: (?:Resolving deltas|Counting objects|Compressing objects|Processing changes|Total \d)"
MAX_REASON_LENGTH = 600
# A line of `ls-remote`. The later line for an annotated tag, which ends in ^{}, names its commit.
LISTED_REF = r"(?m)^([0-9a-f]{40,64})\t(\S+?)(?:\^\{\})?$"


class Remote(NamedTuple):
    name: str
    # What git is given: the name, unless that would read from one place and write to another.
    address: str
    # By URL, since what one place was sent says nothing of what another may have.
    tracking_ref: str


class Listing(NamedTuple):
    """Where a remote's refs stand."""

    journal: str | None
    # Branches and tags.
    refs: dict[str, str]


class LostRace(EvolveError):
    """The remote's journal moved while we were at it, so another attempt may succeed."""


def find_remote(repo: Repo, name: str | None, writing: bool) -> Remote:
    """Return the remote with this name or URL; by default origin, the only one, or the branch's own."""
    names = repo.text("remote").split()
    name = name or _pick_default_remote(repo, names)
    if name in names:
        return _find_configured_remote(repo, name, writing)
    if _is_address(repo, name):
        without_credentials = re.sub(r"//[^/]*@", "//", name)
        return Remote(without_credentials, name, TRACKING + content_id(name))
    cure = f"name one of {', '.join(names)}" if names else "add it with `git remote add`"
    raise EvolveError(f"there is no remote called {name}", cure)


def list_synced_remotes(repo: Repo) -> list[Remote]:
    """Return the configured remotes that this clone has synced with."""
    tracked = read_refs(repo, TRACKING)
    if not tracked:
        return []
    synced = {}
    for name in repo.text("remote").split():
        for writing in (False, True):
            remote = find_remote(repo, name, writing)
            if remote.tracking_ref in tracked:
                synced[remote.tracking_ref] = remote
    return list(synced.values())


def list_refs(repo: Repo, remote: Remote) -> Listing:
    """Ask a remote where its journal, branches and tags stand."""
    patterns = ("refs/heads/*", "refs/tags/*", NOTES_REF)
    listed = _run_online(repo, f"cannot reach {remote.name}", "ls-remote", "--", remote.address, *patterns)
    journal_tip = None
    refs = {}
    for sha, name in re.findall(LISTED_REF, listed):
        # A pattern also matches the end of a longer name.
        if name == NOTES_REF:
            journal_tip = sha
        elif name.startswith(("refs/heads/", "refs/tags/")):
            refs[name] = sha
    return Listing(journal_tip, refs)


def fetch_journal(repo: Repo, remote: Remote, tip: str, seen: str | None, again: bool = False) -> None:
    """Fetch the journal's objects. `again` brings them all, for a partial clone that has commits without files."""
    # By default git would offer the id of every local commit, one by one.
    algorithm = "consecutive" if seen else "noop"
    arguments = ["-c", f"fetch.negotiationAlgorithm={algorithm}", *FETCH, "--no-filter"]
    if again:
        arguments.append("--refetch")
    elif seen:
        arguments.append(f"--negotiation-tip={seen}")
    _run_online(repo, f"cannot fetch from {remote.name}", *arguments, "--", remote.address, NOTES_REF)
    if tip not in find_present_commits(repo, [tip]):
        raise LostRace(f"{NOTES_REF} on {remote.name} is not a commit, or keeps being replaced", KEPT)


def find_branch_tips(repo: Repo, remote: Remote, listing: Listing, fetching: bool) -> set[str]:
    """Return the remote's tips that are here. If `fetching`, the branches that this clone follows are brought first."""
    tips = find_present_commits(repo, listing.refs.values())
    absent = [name for name, sha in listing.refs.items() if sha not in tips]
    if not fetching or not absent:
        return tips
    followed = _list_followed_branches(repo, remote)
    wanted = [name for name in absent if name in followed]
    if not wanted:
        return tips
    offers = ("--negotiation-tip=refs/heads/*", "--negotiation-tip=refs/remotes/*")
    # If this fails, events wait for a later sync.
    repo.run(*FETCH, *offers, "--stdin", "--", remote.address, stdin=_join_lines(wanted), online=True, check=False)
    wanted_tips = [listing.refs[name] for name in wanted]
    return tips | find_present_commits(repo, wanted_tips)


def rewrite_as_user(repo: Repo, tip: str, base: str | None = None) -> str:
    """Write the commits after `base` again as the user, signed if the user signs commits. Return the new tip.

    A host may take only known committers, or only signed commits.
    """
    identity = _read_identity(repo)
    # Unlike `git commit`, `commit-tree` does not read this setting.
    signs = repo.ask("config", "--type=bool", "commit.gpgSign") == "true"
    signing = "--gpg-sign" if signs else "--no-gpg-sign"
    new_commits = commit_graph(repo, [tip], [base] if base else [])
    parent = base
    for commit in read_commits(repo, list(new_commits)):
        parent_option = ("-p", parent) if parent else ()
        tree = f"{commit.sha}^{{tree}}"
        try:
            parent = repo.text("commit-tree", signing, *parent_option, "-m", commit.message, tree, env=identity)
        except GitError as error:
            if not signs:
                raise
            cause = f"cannot sign the journal's commit, as commit.gpgSign asks ({error.cause})"
            raise EvolveError(cause, "nothing was lost; get `git commit` to sign, then sync again") from None
    return parent or tip


def push_journal(repo: Repo, remote: Remote, commit: str) -> None:
    settings = ("-c", "push.pushOption=", "-c", "push.negotiate=false", *_switch_off_mirror(repo, remote))
    # Someone who signs every push may still keep memory on a remote that takes no signed push.
    signs = repo.ask("config", "--type=bool-or-str", "push.gpgSign") not in (None, "false")
    signing = "--signed=if-asked" if signs else "--no-signed"
    arguments = (*settings, *PUSH, signing, "--", remote.address, f"{commit}:{NOTES_REF}")
    _run_online(repo, f"{remote.name} did not take the push", *arguments)


def format_forced_push(repo: Repo, remote: Remote, tip: str, root: str) -> str:
    """Return the command with which the user replaces a journal. Git refuses it if anyone has pushed since `tip`."""
    settings = _switch_off_mirror(repo, remote)
    options = (f"--force-with-lease={NOTES_REF}:{tip}", "--no-follow-tags", "--no-verify")
    return shlex.join(["git", *settings, "push", *options, remote.address, f"{root}:{NOTES_REF}"])


def find_refspec_problems(repo: Repo) -> Iterator[EvolveError]:
    """Yield a problem for each configured refspec with which a plain fetch or push would replace the notes."""
    forced = repo.ask("config", "--get-regexp", r"^remote\..*\.(fetch|push)$", r"^\+") or ""
    for line in forced.splitlines():
        key, _, refspec = line.partition(" ")
        if _writes_notes(refspec):
            cure = f"remove it with `git config --fixed-value --unset {key} '{refspec}'`, and use `git evolve sync`"
            yield EvolveError(f"{key} has the forced refspec {refspec}, which overwrites {NOTES_REF}", cure)


def find_present_commits(repo: Repo, shas: Iterable[str]) -> set[str]:
    """Return those of these ids that are commits here."""
    request = _join_lines(shas)
    if not request:
        return set()
    listed = repo.text(*REV_LIST, "--no-walk", "--stdin", stdin=request)
    return set(listed.split())


def list_commits_between(repo: Repo, known: Iterable[str], tips: Iterable[str]) -> set[str]:
    """Return the commits that `tips` reach and `known` do not."""
    request = _join_lines(tips)
    if not request:
        return set()
    request += _join_lines(f"^{sha}" for sha in known)
    listed = repo.text(*REV_LIST, "--stdin", stdin=request)
    return set(listed.split())


def _pick_default_remote(repo: Repo, names: list[str]) -> str:
    if not names:
        raise EvolveError("this repository has no remote", "add one with `git remote add origin URL`")
    if "origin" in names:
        return "origin"
    if len(names) == 1:
        return names[0]
    branch = repo.ask("symbolic-ref", "-q", "--short", "HEAD")
    own_remote = repo.ask("config", f"branch.{branch}.remote")
    if own_remote and own_remote in names:
        return own_remote
    raise EvolveError("there are several remotes", f"name one of {', '.join(names)}")


def _find_configured_remote(repo: Repo, name: str, writing: bool) -> Remote:
    url = repo.text("remote", "get-url", "--", name)
    if writing:
        push_urls = repo.text("remote", "get-url", "--push", "--all", "--", name).split("\n")
        if push_urls != [url]:
            return Remote(name, push_urls[0], TRACKING + content_id(push_urls[0]))
    return Remote(name, name, TRACKING + content_id(url))


def _is_address(repo: Repo, name: str) -> bool:
    """Return whether a name is a URL or a path, and not an option."""
    if name.startswith("-"):
        return False
    return bool(re.search(r"[:/\\]", name)) or (repo.root / name).exists()


def _list_followed_branches(repo: Repo, remote: Remote) -> set[str]:
    """Return the remote's names for the branches that this clone has, or tracks there."""
    prefix = f"refs/remotes/{remote.name}/"
    refs = read_refs(repo, "refs/heads", prefix)
    return {name.replace(prefix, "refs/heads/", 1) for name in refs}


def _read_identity(repo: Repo) -> dict[str, str]:
    """Return the variables that make git's committer the author too; gitevolve's own if git knows of none."""
    committer = repo.ask("var", "GIT_COMMITTER_IDENT")
    if not committer:
        return OWN_IDENTITY
    name, _, rest = committer.partition(" <")
    email, _, _ = rest.partition(">")
    return {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email}


def _switch_off_mirror(repo: Repo, remote: Remote) -> tuple[str, ...]:
    """Return the options with which git lets one ref be pushed to a remote that is set up as a mirror."""
    key = f"remote.{remote.address}.mirror"
    if repo.ask("config", "--type=bool", key) == "true":
        return ("-c", f"{key}=false")
    return ()


def _writes_notes(refspec: str) -> bool:
    """Return whether a refspec's destination is the notes ref, or a pattern that matches it."""
    _, _, destination = refspec.rpartition(":")
    start, star, end = destination.lstrip("+").partition("*")
    if not star:
        return start == NOTES_REF
    return NOTES_REF.startswith(start) and NOTES_REF.endswith(end)


def _run_online(repo: Repo, failure: str, *arguments: str) -> str:
    """Run a git command that reaches a remote, and return its output. `failure` starts the message if it fails."""
    done = repo.run(*arguments, env=PLAIN, online=True, check=False)
    output = done.stdout.decode(errors="replace")
    if done.returncode:
        raise _explain_failure(failure, output, done.stderr.decode(errors="replace"))
    return output


def _explain_failure(failure: str, output: str, errors: str) -> EvolveError:
    """Return the error for what git printed: LostRace if trying again may help."""
    # In `push --porcelain`, a line that starts with ! is a ref that was rejected.
    rejections = re.findall(r"(?m)^!\t.*\t(.*)", output)
    reason = _summarise_errors(errors, rejections)
    cause = f"{failure}: {reason}"
    if rejections:
        printed = errors + output
        if re.search(LOST_RACE, printed) and not re.search(DECLINED, printed):
            return LostRace(cause, KEPT)
        return EvolveError(cause, REFUSED)
    if "find remote ref" in errors:
        return LostRace(cause, KEPT)
    if re.search(NO_ACCESS, reason):
        return EvolveError(cause, SIGN_IN)
    return EvolveError(cause, KEPT)


def _summarise_errors(errors: str, rejections: list[str]) -> str:
    """Return in one line all that the host said, whose first line is often a banner, and then git's verdict."""
    host_lines = []
    git_lines = []
    for line in map(str.strip, errors.splitlines()):
        if not line or line.startswith(FILLER) or re.match(PROGRESS, line):
            continue
        if line.startswith("remote:"):
            host_lines.append(line)
        else:
            git_lines.append(line)
    host_words = _join_sentences(host_lines)
    verdict = " ".join(rejections) or _join_sentences(git_lines[:2])
    summary = f"{host_words[:MAX_REASON_LENGTH]} {verdict[:MAX_REASON_LENGTH]}"
    return summary.strip().rstrip(".") or "no message"


def _join_sentences(lines: list[str]) -> str:
    """Join the lines that have words, each once, without git's labels and a host's frames."""
    sentences = {}
    for line in lines:
        unlabelled = re.sub(r"^(?:remote:\s*)?(?:(?:fatal|error): )?", "", line)
        words = unlabelled.strip("=-*# ")
        if re.search(r"\w", words):
            sentences[words] = words if words.endswith((".", ":", "!")) else f"{words}."
    return " ".join(sentences.values())


def _join_lines(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)
