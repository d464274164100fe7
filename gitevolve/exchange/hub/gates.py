"""What the Hub is known to refuse, found before anything is sent."""

import re
from collections.abc import Sequence

from gitevolve.exchange.gep import GUARD_COMMAND, Bundle
from gitevolve.exchange.imported_events import SUCCESS
from gitevolve.exchange.records import keep_distinct

PROGRAMS = ("node", "npm", "npx")
UNSAFE = r"[|;&<>`\n]|\$\(|\b(?:eval|curl|rm)\b|process\.env"
# Inline code passes when publishing, and is then flagged by the Hub's audit.
INLINE_CODE = r"^node +(?:-e|-p|--eval|--print)\b"
TRIVIAL = r"\S+(?: +(?:--version|-v|--help|-h))?"
LOWEST_SCORE = 0.7
FEWEST_STEPS = 2
# In characters.
SHORTEST_COMMAND = 10
SHORTEST_GENE_SUMMARY = 10
SHORTEST_CAPSULE_SUMMARY = 20
SHORTEST_STEP = 15
SHORTEST_STRATEGY = 50


def find_command_faults(commands: Sequence[str]) -> list[str]:
    """Return what the Hub would hold against these validation commands."""
    return keep_distinct(_find_command_fault(command.strip()) for command in commands)


def find_bundle_faults(bundle: Bundle) -> list[str]:
    """Return every reason for which the Hub would refuse a bundle."""
    gene = bundle.gene
    capsule = bundle.capsule
    faults = find_command_faults(gene.validation)
    if not capsule.blast_radius.files or not capsule.blast_radius.lines:
        faults.append("it comes from no commit that is here, and the Hub wants changed lines")
    score = capsule.outcome.score
    if capsule.outcome.status != SUCCESS or score < LOWEST_SCORE:
        faults.append(f"its score is {score:g}, and the Hub wants {LOWEST_SCORE}, as a merged or validated change has")
    if len(gene.summary) < SHORTEST_GENE_SUMMARY or len(capsule.summary) < SHORTEST_CAPSULE_SUMMARY:
        faults.append("its title is too short for a summary")
    if _is_too_thin(gene.strategy):
        faults.append("its lesson is too thin for a strategy of two steps")
    return faults


def _find_command_fault(command: str) -> str:
    program, _, _ = command.partition(" ")
    if program not in PROGRAMS:
        lack = "this gene has none" if command == GUARD_COMMAND else f"`{command}` is not one"
        return f"the Hub takes only node, npm and npx commands as validation, and {lack}"
    unsafe = re.search(f"{INLINE_CODE}|{UNSAFE}", command)
    if unsafe:
        return f"the Hub takes no `{unsafe[0]}` in a validation command"
    if re.fullmatch(TRIVIAL, command):
        return f"`{command}` checks nothing"
    if len(command) < SHORTEST_COMMAND:
        rule = f"the Hub wants {SHORTEST_COMMAND} characters in a command"
        return f"{rule}, and `{command}` is shorter (`npm run test` would do)"
    return ""


def _is_too_thin(steps: list[str]) -> bool:
    if len(steps) < FEWEST_STEPS:
        return True
    lengths = [len(step) for step in steps]
    return min(lengths) < SHORTEST_STEP or sum(lengths) < SHORTEST_STRATEGY
