"""Talking to a remote. Nothing here is forced, and nothing but the notes ref is ever pushed."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.memory.events.legacy import content_id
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


class Remote(NamedTuple):
    name: str
    # What git is given: the name, unless that would read from one place and write to another.
    address: str
    # By URL, since what one place was sent says nothing of what another may have.
    tracking_ref: str


class Listing(NamedTuple):
    journal: str | None
    # Branches and tags.
    refs: dict[str, str]


class LostRace(EvolveError):
    pass


def find_remote(repo: Repo, name: str | None, writing: bool) -> Remote:
    """A remote's name or a URL; by default origin, the branch's own remote, or the only one."""
    names = repo.text("remote").split()
    name = name or _default(repo, names)
    if name not in names:
        if name.startswith("-") or not (re.search(r"[:/\\]", name) or (repo.root / name).exists()):
            cure = f"name one of {', '.join(names)}" if names else "add it with `git remote add`"
            raise EvolveError(f"there is no remote called {name}", cure)
        return Remote(re.sub(r"//[^/]*@", "//", name), name, TRACKING + content_id(name))
    url = repo.text("remote", "get-url", "--", name)
    push_urls = repo.text("remote", "get-url", "--push", "--all", "--", name).split("\n") if writing else [url]
    return Remote(name, name if push_urls == [url] else push_urls[0], TRACKING + content_id(push_urls[0]))


def synced_remotes(repo: Repo) -> list[Remote]:
    tracked = read_refs(repo, TRACKING)
    names = repo.text("remote").split() if tracked else []
    found = (find_remote(repo, name, writing) for name in names for writing in (False, True))
    return list({remote.tracking_ref: remote for remote in found if remote.tracking_ref in tracked}.values())


def ask(repo: Repo, remote: Remote) -> Listing:
    patterns = ("refs/heads/*", "refs/tags/*", NOTES_REF)
    listed = _transfer(repo, f"cannot reach {remote.name}", "ls-remote", "--", remote.address, *patterns)
    refs = {name: sha for sha, name in re.findall(r"(?m)^([0-9a-f]{40,64})\t(\S+?)(?:\^\{\})?$", listed)}
    own = {name: sha for name, sha in refs.items() if name.startswith(("refs/heads/", "refs/tags/"))}
    return Listing(refs.get(NOTES_REF), own)


def fetch_journal(repo: Repo, remote: Remote, tip: str, seen: str | None, again: bool = False) -> None:
    """`again` brings all of it, for a partial clone that holds its commits without their files."""
    # By default git would offer the id of every local commit, one by one.
    settings = ("-c", f"fetch.negotiationAlgorithm={'consecutive' if seen else 'noop'}")
    options = ["--refetch"] if again else [f"--negotiation-tip={seen}"] if seen else []
    arguments = (*settings, *FETCH, "--no-filter", *options, "--", remote.address, NOTES_REF)
    _transfer(repo, f"cannot fetch from {remote.name}", *arguments)
    if tip not in present(repo, [tip]):
        raise LostRace(f"{NOTES_REF} on {remote.name} is not a commit, or keeps being replaced", KEPT)


def branch_tips(repo: Repo, remote: Remote, listing: Listing, fetching: bool) -> set[str]:
    """Those of the remote's tips that are here. Branches that this clone follows are fetched if they have moved."""
    tips = present(repo, listing.refs.values())
    absent = [name for name, sha in listing.refs.items() if sha not in tips]
    if not (fetching and absent):
        return tips
    prefix = f"refs/remotes/{remote.name}/"
    known = read_refs(repo, "refs/heads", prefix)
    followed = {name.replace(prefix, "refs/heads/", 1) for name in known}
    if wanted := [name for name in absent if name in followed]:
        offers = ("--negotiation-tip=refs/heads/*", "--negotiation-tip=refs/remotes/*")
        # If this fails, events wait for a later sync.
        arguments = (*FETCH, *offers, "--stdin", "--", remote.address)
        repo.run(*arguments, stdin=_lines(wanted), online=True, check=False)
        tips |= present(repo, (listing.refs[name] for name in wanted))
    return tips


def push_journal(repo: Repo, remote: Remote, commit: str) -> None:
    settings = ("-c", "push.pushOption=", "-c", "push.negotiate=false", *_unmirrored(repo, remote))
    # Someone who signs every push may still keep memory on a remote that takes no signed push.
    signs = repo.ask("config", "--type=bool-or-str", "push.gpgSign") not in (None, "false")
    signing = "--signed=if-asked" if signs else "--no-signed"
    arguments = (*settings, *PUSH, signing, "--", remote.address, f"{commit}:{NOTES_REF}")
    _transfer(repo, f"{remote.name} did not take the push", *arguments)


def replacing_command(repo: Repo, remote: Remote, tip: str, root: str) -> str:
    """For the user to run. Git refuses it if anyone has pushed since `tip`."""
    options = (f"--force-with-lease={NOTES_REF}:{tip}", "--no-follow-tags", "--no-verify")
    return shlex.join(["git", *_unmirrored(repo, remote), "push", *options, remote.address, f"{root}:{NOTES_REF}"])


def refspec_problems(repo: Repo) -> Iterator[EvolveError]:
    """Configured refspecs with which a plain fetch or push would replace the notes."""
    for line in (repo.ask("config", "--get-regexp", r"^remote\..*\.(fetch|push)$", r"^\+") or "").splitlines():
        key, _, refspec = line.partition(" ")
        before, star, after = refspec.rpartition(":")[2].lstrip("+").partition("*")
        if (NOTES_REF.startswith(before) and NOTES_REF.endswith(after)) if star else before == NOTES_REF:
            cure = f"remove it with `git config --fixed-value --unset {key} '{refspec}'`, and use `git evolve sync`"
            yield EvolveError(f"{key} has the forced refspec {refspec}, which overwrites {NOTES_REF}", cure)


def present(repo: Repo, shas: Iterable[str]) -> set[str]:
    """Those that are commits here."""
    request = _lines(shas)
    return set(repo.text(*REV_LIST, "--no-walk", "--stdin", stdin=request).split()) if request else set()


def between(repo: Repo, known: Iterable[str], tips: Iterable[str]) -> set[str]:
    """The commits that `tips` reach and `known` do not."""
    if not (request := _lines(tips)):
        return set()
    return set(repo.text(*REV_LIST, "--stdin", stdin=request + _lines(f"^{sha}" for sha in known)).split())


def _default(repo: Repo, names: list[str]) -> str:
    if "origin" in names or len(names) == 1:
        return "origin" if "origin" in names else names[0]
    if not names:
        raise EvolveError("this repository has no remote", "add one with `git remote add origin URL`")
    branch = repo.ask("symbolic-ref", "-q", "--short", "HEAD")
    if (own := repo.ask("config", f"branch.{branch}.remote")) in names:
        return str(own)
    raise EvolveError("there are several remotes", f"name one of {', '.join(names)}")


def _unmirrored(repo: Repo, remote: Remote) -> tuple[str, ...]:
    key = f"remote.{remote.address}.mirror"
    return ("-c", f"{key}=false") if repo.ask("config", "--type=bool", key) == "true" else ()


def _transfer(repo: Repo, failure: str, *arguments: str) -> str:
    done = repo.run(*arguments, env=PLAIN, online=True, check=False)
    output, errors = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    if not done.returncode:
        return output
    rejection = re.findall(r"(?m)^!\t.*\t(.*)", output)
    reason = _reason(errors, rejection)
    cause = f"{failure}: {reason}"
    if not rejection:
        if "find remote ref" in errors:
            raise LostRace(cause, KEPT)
        raise EvolveError(cause, SIGN_IN if re.search(NO_ACCESS, reason) else KEPT)
    if re.search(LOST_RACE, errors + output) and not re.search(DECLINED, errors + output):
        raise LostRace(cause, KEPT)
    raise EvolveError(cause, REFUSED)


def _reason(errors: str, rejection: list[str]) -> str:
    """Return in one line all that the host said, whose first line is often a banner, and then git's verdict."""
    lines = [line.strip() for line in errors.splitlines()]
    lines = [line for line in lines if not line.startswith(FILLER) and not re.match(PROGRESS, line)]
    host_lines = [line for line in lines if line.startswith("remote:")]
    git_lines = [line for line in lines if line and not line.startswith("remote:")]
    said = _sentences(host_lines)[:MAX_REASON_LENGTH]
    verdict = " ".join(rejection) or _sentences(git_lines[:2])
    return f"{said} {verdict[:MAX_REASON_LENGTH]}".strip().rstrip(".") or "no message"


def _sentences(lines: list[str]) -> str:
    """Join the lines that have words, without git's labels and a host's frames."""
    bare = [re.sub(r"^(?:remote:\s*)?(?:(?:fatal|error): )?", "", line).strip("=-*# ") for line in lines]
    worded = dict.fromkeys(line for line in bare if re.search(r"\w", line))
    return " ".join(line if line.endswith((".", ":", "!")) else f"{line}." for line in worded)


def _lines(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)
