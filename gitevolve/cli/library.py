"""`promote`, `weave` and `library`. pygit2 is slow to import, so each command imports what it needs."""

import sys
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

import click

from gitevolve.cli.output import (
    emit,
    json_option,
    paged,
    progress_bar,
    say,
    say_heading,
    say_patch,
    say_verbatim,
    table,
    warn,
)
from gitevolve.cli.values import COUNT, TEXT, PlainChoice
from gitevolve.core.errors import EvolveError
from gitevolve.core.plain_words import short_id
from gitevolve.core.text import counted
from gitevolve.library import weaver
from gitevolve.library.folder import library_dir
from gitevolve.library.loading import read_library
from gitevolve.library.rules import ACTIVE, LEVELS, RULE_NAMES, Contents, Problem, Rule, find_rule, mark_superseded

if TYPE_CHECKING:
    from gitevolve.library.remote_sync import Synced

yes_option = click.option("-y", "--yes", is_flag=True, help="Confirm this one change to safety rules or standards.")
level_type = PlainChoice(LEVELS, RULE_NAMES)
LEVELS_HELP = ", ".join(f"{level} or '{name}'" for level, name in RULE_NAMES.items())
CANDIDATES_SHOWN = 20


@click.command()
@click.argument("lesson_id", metavar="[ID]", required=False)
@click.option("--level", type=level_type, metavar="G0..G3", help=f"The rule's level, by default G2: {LEVELS_HELP}.")
@click.option(
    "--trigger", "triggers", multiple=True, type=TEXT, metavar="WORD", help="Use these instead of derived triggers."
)
@click.option(
    "--keep", "kept", multiple=True, type=TEXT, metavar="WORD", help="Leave this in: it is no detail of the project."
)
@click.option("--into", metavar="RULE", help="Refine this rule, similar or not.")
@click.option("--new", is_flag=True, help="Add a rule even if a similar one exists.")
@click.option("--dry-run", is_flag=True, help="Print the rule and change nothing.")
@yes_option
@json_option
def promote(
    lesson_id: str | None,
    level: str | None,
    triggers: tuple[str, ...],
    kept: tuple[str, ...],
    into: str | None,
    new: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Lift a lesson into your library, for all your projects; with no ID, list the candidates.

    ID names a lesson, its commit, or an accepted proposal.
    """
    if into and new:
        raise click.UsageError("Give --into or --new, not both.")
    if lesson_id is None:
        if level or triggers or kept or into or new:
            raise click.UsageError("These options need an ID.")
        _list_candidates(as_json)
        return

    from gitevolve.cli.opening import memory_to_read
    from gitevolve.library import promotion
    from gitevolve.proposals.maturity import find_lesson_to_promote

    with memory_to_read(hint=False) as memory:
        lesson = find_lesson_to_promote(memory, lesson_id)
    choices = promotion.Choices(level, triggers, kept, into, new)
    done = promotion.promote(memory.repo, lesson, choices, _confirmation(yes), dry_run)
    if as_json:
        emit(done.rule.as_json() | {"action": done.action, "lesson": lesson.id, "dry_run": dry_run})
    elif done.action == promotion.UNCHANGED:
        say(f"Rule {done.rule.id} already says this: {done.rule.path}")
    else:
        action = f"Would be {done.action}" if dry_run else done.action.title()
        say(f"{action}: {done.rule.path}", bold=True)
        say_verbatim(f"\n{done.text.rstrip()}")


@click.command()
@click.option("--mermaid", is_flag=True, help="Also print the graph as a Mermaid flowchart.")
@json_option
def weave(mermaid: bool, as_json: bool) -> None:
    """Check the library's rules, and rebuild graph.json and index.json from them."""
    from gitevolve.library.repository import weave_library

    rules, problems = weave_library()
    if problems:
        if as_json:
            emit(*(problem._asdict() for problem in problems))
        else:
            _report(problems)
        raise EvolveError(f"{counted(len(problems), 'problem')} in {library_dir()}", "nothing was written")
    for rule in weaver.find_unreachable(rules):
        warn(f"{rule.file}: nothing brings this rule up; give it triggers or paths", dim=True)
    if as_json:
        files = {name.removesuffix(".json"): str(library_dir() / name) for name in weaver.WOVEN_FILES}
        emit({"rules": len(rules), **files} | ({"mermaid": weaver.draw_mermaid(rules)} if mermaid else {}))
    elif mermaid:
        say_verbatim(weaver.draw_mermaid(rules))
    else:
        say(f"Wove {counted(len(rules), 'rule')} into {' and '.join(weaver.WOVEN_FILES)} in {library_dir()}")


@click.group()
def library() -> None:
    """List, review, undo and share the rules that you carry between projects."""


@library.command("list")
@click.option("--level", type=level_type, metavar="G0..G3", help=f"Only rules of this level: {LEVELS_HELP}.")
@json_option
def list_rules(level: str | None, as_json: bool) -> None:
    """List the rules."""
    contents = _open_and_read()
    rules = [rule for rule in weaver.sort_rules(mark_superseded(contents.rules)) if level in (None, rule.level)]
    if as_json:
        emit(*(rule.as_json() for rule in rules))
    elif rules:
        rows = [(RULE_NAMES[rule.level], rule.id, _format_title(rule)) for rule in rules]
        table(("Level", "Id", "Title"), rows)
    _report(weaver.find_problems(contents))


@library.command("show")
@click.argument("name", metavar="RULE")
@json_option
def show_rule(name: str, as_json: bool) -> None:
    """Print a rule's file."""
    from gitevolve.core.files import read_text

    contents = _open_and_read()
    _report(contents.problems)
    rule = find_rule(mark_superseded(contents.rules), name)
    if as_json:
        emit(rule.as_json())
    else:
        say_verbatim(read_text(library_dir() / rule.file).rstrip())


@library.command("path")
@json_option
def show_path(as_json: bool) -> None:
    """Print the library's folder, where you can edit its files."""
    _open_and_read()
    if as_json:
        emit({"path": str(library_dir())})
    else:
        say_verbatim(str(library_dir()))


@library.command("log")
@click.argument("rule", required=False)
@click.option("-n", "--limit", type=COUNT, help="At most this many.")
@json_option
def show_log(rule: str | None, limit: int | None, as_json: bool) -> None:
    """List the changes to the library or to one rule, newest first."""
    from gitevolve.library.history import list_revisions
    from gitevolve.library.repository import open_library

    with open_library() as opened:
        found = list(islice(list_revisions(opened, rule), limit))
    if as_json:
        emit(*(revision._asdict() for revision in found))
        return
    with paged():
        for revision in found:
            say(f"{revision.commit[:10]}  {revision.timestamp[:10]}  {revision.subject}")


@library.command("diff")
@click.argument("name", metavar="[CHANGE|RULE]", required=False)
@json_option
def show_diff(name: str | None, as_json: bool) -> None:
    """Show a change, or a rule's last one; by default the latest."""
    from gitevolve.library.history import read_diff
    from gitevolve.library.repository import open_library

    with open_library() as opened:
        revision, patch = read_diff(opened, name)
    if as_json:
        emit(revision._asdict() | {"patch": patch})
        return
    with paged():
        say(f"{revision.commit[:10]}  {revision.timestamp[:10]}  {revision.subject}", bold=True)
        say_patch(patch)


@library.command("revert")
@click.argument("name", metavar="[CHANGE|RULE]", required=False)
@yes_option
@json_option
def revert_change(name: str | None, yes: bool, as_json: bool) -> None:
    """Undo a change, or a rule's last one; by default the latest."""
    from gitevolve.library.history import revert
    from gitevolve.library.repository import open_library

    with open_library() as opened:
        revision = revert(opened, name, _confirmation(yes))
    if as_json:
        emit(revision._asdict())
    else:
        say(f"{revision.commit[:10]}  {revision.subject}")
    _report(weaver.find_problems(read_library()))


@library.command("sync")
@click.argument("url", required=False)
@click.option(
    "--prefer", type=click.Choice(("local", "remote")), help="Whose file wins where both changed the same lines."
)
@click.option("--no-push", is_flag=True, help="Take the remote's changes and send none.")
@click.option("--dry-run", is_flag=True, help="Say what would be taken and sent.")
@yes_option
@json_option
def sync_library(url: str | None, prefer: str | None, no_push: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Merge the library with a git remote. The first URL is remembered."""
    from gitevolve.library.remote_sync import sync
    from gitevolve.library.repository import open_library

    with open_library() as opened:
        done = sync(opened, url, _confirmation(yes), prefer, not no_push, dry_run)
    if as_json:
        emit(done._asdict() | {"dry_run": dry_run})
    else:
        _print_sync(done, dry_run)
    _report(weaver.find_problems(read_library()))


def _list_candidates(as_json: bool) -> None:
    from gitevolve.cli.opening import memory_to_read
    from gitevolve.proposals.maturity import find_candidates

    with progress_bar("Reading lessons"), memory_to_read() as memory:
        found = find_candidates(memory)
    if as_json:
        emit(*(one.as_json() for one in found))
    elif found:
        for one in found[:CANDIDATES_SHOWN]:
            say_heading(short_id(one.lesson.id, one.lesson.commit), one.lesson.title)
            say(f"  {'; '.join(one.why)}")
        if len(found) > CANDIDATES_SHOWN:
            warn(f"{counted(len(found) - CANDIDATES_SHOWN, 'more candidate')}: add --json.", dim=True)
        warn("See the rule that one would give with `git evolve promote --dry-run ID`.", dim=True)
    else:
        say("No lesson has yet been fixed twice, cited, used often or accepted. You can promote any by its id.")


def _open_and_read() -> Contents:
    """Start the library if there is none, commit any edits made by hand, and return what it holds."""
    from gitevolve.library.repository import open_library

    with open_library():
        return read_library()


def _format_title(rule: Rule) -> str:
    if rule.status == ACTIVE:
        return rule.title
    return f"({rule.status}) {rule.title}"


def _print_sync(done: "Synced", dry_run: bool) -> None:
    if dry_run:
        lines = [f"Would receive {file}" for file in done.received]
        lines += [f"Would send {file}" for file in done.sent]
        lines += [f"Would {change}, on confirmation" for change in done.protected]
    else:
        lines = [f"Received {file}" for file in done.received]
        lines += [f"Sent {file}" for file in done.sent]
    say("\n".join(lines) or f"Up to date with {done.remote}")


def _report(problems: list[Problem]) -> None:
    for problem in problems:
        warn(f"{problem.file}: {problem.message}")


def _confirmation(yes: bool) -> Callable[[list[str]], None]:
    def confirm(changes: list[str]) -> None:
        from gitevolve.library.repository import refuse

        if yes:
            return
        if not (sys.stdin and sys.stdin.isatty()):
            refuse(changes)
        if not click.confirm(f"This will {', '.join(changes)}. Go on?", err=True):
            raise EvolveError("not confirmed", "the library is as it was")

    return confirm
