"""The `git-evolve` executable. Hooks branch off before the command line's imports are paid for."""

import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A Windows console may be cp1252, and commit text may be anything.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    match sys.argv[1:]:
        case ["hook", *arguments]:
            from gitevolve.hooks.main import run_git_hook

            sys.exit(run_git_hook(arguments))
        case ["agent-hook", *arguments]:
            from gitevolve.agents.main import run_agent_hook

            sys.exit(run_agent_hook(arguments))
        case arguments:
            from gitevolve.cli.main import run_command

            sys.exit(run_command(arguments))


if __name__ == "__main__":
    main()
