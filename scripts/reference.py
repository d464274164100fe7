"""Write docs/commands.md and the man page from the command line itself. With --check, only compare."""

import argparse
import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from gitevolve.cli.main import MODULES, SECTIONS, evolve
from gitevolve.core.settings import SETTINGS

ROOT = Path(__file__).resolve().parents[1]
GENERATED = "Written by scripts/reference.py from the commands' own help."
CONVENTIONS = (
    "`--json` prints one JSON object a line on stdout, and nothing else there. Ids may be abbreviated. "
    "The exit code is 0 for success, 1 for a failure or refusal, 2 for a usage error and 130 after an interrupt."
)
ENVIRONMENT = [
    ("GITEVOLVE_SKIP", "1 turns the hooks off."),
    ("GITEVOLVE_SESSION", "Names the caller's working session, for reuse counts. The default is the day."),
    ("GITEVOLVE_DEBUG", "1 shows the traceback of an error."),
    ("EVOLVER_ROLLBACK_MODE", "The rollback mode."),
    ("NO_COLOR", "Any value turns colour off. Otherwise git's color.evolve or color.ui decides, and color.diff.*."),
    ("GIT_PAGER", "The pager, before git's pager.evolve, core.pager and PAGER. `git --no-pager evolve` uses none."),
    ("COLUMNS", "The width to wrap to on a terminal. Output to a pipe or a file is never wrapped."),
]
# Click's mark for a paragraph whose lines are to stay as they are.
VERBATIM = "\b\n"

Rows = list[tuple[str, str]]


def sections(root: click.Context) -> Iterator[tuple[str, list[click.Context]]]:
    listed = {name for names in SECTIONS.values() for name in names}
    for title, names in {**SECTIONS, "Help": [name for name in MODULES if name not in listed]}.items():
        yield title, [context for name in names for context in with_subcommands(root, name)]


def with_subcommands(parent: click.Context, name: str) -> Iterator[click.Context]:
    command = parent.command.get_command(parent, name)
    if not command.hidden:
        yield (context := click.Context(command, parent, name))
        for child in command.list_commands(context) if isinstance(command, click.Group) else ():
            yield from with_subcommands(context, child)


def usage(context: click.Context) -> str:
    return " ".join([context.command_path, *context.command.collect_usage_pieces(context)])


def paragraphs(context: click.Context) -> list[str]:
    texts = (inspect.cleandoc(text or "").partition("\f")[0] for text in (context.command.help, context.command.epilog))
    return [paragraph for text in texts for paragraph in text.split("\n\n") if paragraph]


def options(context: click.Context) -> Rows:
    own = (parameter for parameter in context.command.params if isinstance(parameter, click.Option))
    return [record for parameter in own if (record := parameter.get_help_record(context))]


def settings() -> Rows:
    rows = []
    for key, setting in SETTINGS.items():
        choices = f" One of {', '.join(setting.choices)}." if setting.choices else ""
        rows.append((key, f"{setting.meaning}.{choices} Default: `{json.dumps(setting.default)}`."))
    return [*rows, ("signals.NAME.message, .added, .paths", "A signal of your own: words, literal code or paths.")]


def markdown(root: click.Context) -> Iterator[str]:
    yield f"<!-- {GENERATED} -->\n# Commands"
    yield from paragraphs(root)
    yield f"{CONVENTIONS} `git evolve help COMMAND` and `git evolve COMMAND -h` print a command's part of this page."
    for title, contexts in sections(root):
        yield f"## {title}"
        for context in contexts:
            yield f"### {context.command_path.removeprefix('git evolve ')}\n\n```\n{usage(context)}\n```"
            for text in paragraphs(context):
                yield f"```\n{text.removeprefix(VERBATIM)}\n```" if text.startswith(VERBATIM) else plain(text)
            if rows := options(context):
                yield table("Option", rows)
    yield f"## Settings\n\n{table('Key', settings())}"
    yield f"## Environment\n\n{table('Variable', ENVIRONMENT)}"


def plain(text: str) -> str:
    """Outside a code span, these would be read as markup."""
    return re.sub(r"`[^`]*`|([<*])", lambda found: f"\\{found[1]}" if found[1] else found[0], text)


def table(heading: str, rows: Rows) -> str:
    cells = [(f"`{name}`", plain(" ".join(meaning.split()))) for name, meaning in rows]
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])


def man_page(root: click.Context) -> Iterator[str]:
    yield f'.\\" {GENERATED}\n.TH GIT\\-EVOLVE 1 "" gitevolve "Git Manual"\n.nh\n.ad l'
    yield f".SH NAME\ngit\\-evolve \\- give a git repository a memory\n.SH SYNOPSIS\n{roff(usage(root))}"
    yield ".SH DESCRIPTION"
    yield from map(man_paragraph, [*paragraphs(root), CONVENTIONS])
    for title, contexts in sections(root):
        yield f".SH {title.upper()}"
        for context in contexts:
            yield f".SS {roff(usage(context))}"
            yield from map(man_paragraph, paragraphs(context))
            yield from man_list(options(context))
    yield ".SH SETTINGS"
    yield from man_list(settings())
    yield ".SH ENVIRONMENT"
    yield from man_list(ENVIRONMENT)
    yield ".SH SEE ALSO\n.BR git (1),\n.BR git\\-notes (1),\n.BR githooks (5)"


def man_paragraph(text: str) -> str:
    if text.startswith(VERBATIM):
        return f".PP\n.nf\n{roff(text.removeprefix(VERBATIM))}\n.fi"
    return f".PP\n{roff(' '.join(text.split()))}"


def man_list(rows: Rows) -> list[str]:
    return [f".TP\n\\fB{roff(name)}\\fR\n{roff(' '.join(meaning.split()))}" for name, meaning in rows]


def roff(text: str) -> str:
    text = text.translate(str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "~": r"\(ti"}))
    text = re.sub(r"[^\0-\x7f]", lambda found: f"\\[u{ord(found[0]):04X}]", text)
    return re.sub(r"(?m)^\.", r"\\&.", re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    check = parser.parse_args().check
    root = click.Context(evolve, info_name="git evolve", **evolve.context_settings)
    pages = {"docs/commands.md": "\n\n".join(markdown(root)), "man/git-evolve.1": "\n".join(man_page(root))}
    stale = []
    for name, text in pages.items():
        path, content = ROOT / name, f"{text}\n".encode()
        if not check:
            path.write_bytes(content)
        elif not path.exists() or path.read_bytes() != content:
            stale.append(name)
            print(f"{name} is out of date; run scripts/reference.py", file=sys.stderr)
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main())
