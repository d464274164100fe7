"""`report`."""

import os
import sys
from pathlib import Path

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, progress_bar, say, warn
from gitevolve.git.repo import open_repo
from gitevolve.report.contents import gather_report
from gitevolve.report.page import check_destination, write_page


@click.command()
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="By default .git/evolve/report.html."
)
@click.option("--open", "show", is_flag=True, help="Open it in your browser.")
@json_option
def report(output: Path | None, show: bool, as_json: bool) -> None:
    """Write the memory as one HTML page that works offline."""
    repo = open_repo()
    path = (output or repo.state_dir / "report.html").absolute()
    check_destination(path)
    with progress_bar("Writing the report"), memory_to_read(repo) as memory:
        write_page(path, gather_report(repo, memory.index))
    if as_json:
        emit({"path": str(path), "bytes": path.stat().st_size})
    else:
        say(f"Wrote {path}")
    if show and not _open_in_browser(path):
        warn("No browser could be started; open the file yourself.")


def _open_in_browser(path: Path) -> bool:
    """Show a page, and return whether that worked."""
    if sys.platform == "win32":
        # `webbrowser` would go on to look for other browsers, in the current folder first.
        try:
            os.startfile(path)
        except OSError:
            return False
        return True
    import webbrowser

    return webbrowser.open(path.as_uri())
