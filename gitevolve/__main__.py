"""The `git-evolve` executable. Hooks branch off before the command line's imports are paid for."""

import gc
import sys

from gitevolve.core.encoding import restart_in_utf8_mode, set_stream_encodings


def main() -> None:
    restart_in_utf8_mode()
    set_stream_encodings()
    # Collecting cycles among fresh imports, and once more at exit, would be a fifth of a hook's time.
    gc.set_threshold(100_000)
    try:
        sys.exit(_run(sys.argv[1:]))
    finally:
        gc.freeze()


def _run(words: list[str]) -> int:
    match words:
        case ["hook", *arguments]:
            from gitevolve.hooks.git_hook import run_git_hook

            return run_git_hook(arguments)
        case ["agent-hook", *arguments]:
            from gitevolve.agents.agent_hook import run_agent_hook

            return run_agent_hook(arguments)
        case arguments:
            from gitevolve.cli.main import run_command

            return run_command(arguments)


if __name__ == "__main__":
    main()
