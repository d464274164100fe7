"""What the Hub is known to refuse, found before anything is sent."""

import re
from collections.abc import Iterator, Sequence

from gitevolve.exchange.gep import GUARD_COMMAND, Asset

PROGRAMS = ("node", "npm", "npx")
UNSAFE = r"[|;&<>`\n]|\$\(|\b(?:eval|curl|rm)\b|process\.env"
# Inline code passes when publishing, and is then flagged by the Hub's audit.
INLINE_CODE = r"^node +(?:-e|-p|--eval|--print)\b"
TRIVIAL = r"\S+(?: +(?:--version|-v|--help|-h))?"
LOWEST_SCORE = 0.7


def command_faults(commands: Sequence[str]) -> Iterator[str]:
    for command in map(str.strip, commands):
        if command.partition(" ")[0] not in PROGRAMS:
            has = "this gene has none" if command == GUARD_COMMAND else f"`{command}` is not one"
            yield f"the Hub takes only node, npm and npx commands as validation, and {has}"
        elif unsafe := re.search(f"{INLINE_CODE}|{UNSAFE}", command):
            yield f"the Hub takes no `{unsafe[0]}` in a validation command"
        elif re.fullmatch(TRIVIAL, command):
            yield f"`{command}` checks nothing"
        elif len(command) < 10:
            yield f"the Hub wants 10 characters in a command, and `{command}` is shorter (`npm run test` would do)"


def bundle_faults(gene: Asset, capsule: Asset) -> list[str]:
    verdict, steps = capsule["outcome"], gene["strategy"]
    gates = {
        "it comes from no commit that is here, and the Hub wants changed lines": all(capsule["blast_radius"].values()),
        f"its score is {verdict['score']:g}, and the Hub wants {LOWEST_SCORE}, as a merged or validated change has": (
            verdict["status"] == "success" and verdict["score"] >= LOWEST_SCORE
        ),
        "its title is too short for a summary": len(gene["summary"]) >= 10 and len(capsule["summary"]) >= 20,
        "its lesson is too thin for a strategy of two steps": (
            len(steps) >= 2 and min(map(len, steps)) >= 15 and len("".join(steps)) >= 50
        ),
    }
    return [*dict.fromkeys(command_faults(gene["validation"])), *(fault for fault, met in gates.items() if not met)]
