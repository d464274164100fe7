"""Every configuration key, with its default and meaning."""

from typing import Any, NamedTuple

PATH_CLASSES = ("code", "test", "docs", "ci", "build", "lock", "generated")
SIGNAL_FIELDS = ("message", "added", "paths")


class Setting(NamedTuple):
    default: Any
    meaning: str
    choices: tuple[str, ...] = ()
    # A project's file arrives with every clone and pull, so it may not choose what runs unasked.
    personal: bool = False


SETTINGS = {
    "hooks.background": Setting(True, "Learn in a detached worker; false learns inside the hook"),
    "guard.enabled": Setting(True, "Warn at commit time"),
    "guard.block": Setting(False, "Refuse a commit that has an unacknowledged warning"),
    "guard.reminders": Setting(True, "Say when a change takes out or weakens a part of a fix"),
    "guard.comments": Setting(True, "Put signals and lessons in the editor's commit template, as comments"),
    "rollback.mode": Setting(
        "stash", "How to roll back; hard is treated as stash", ("stash", "revert", "none", "hard")
    ),
    "validate.commands": Setting([], "Commands that solidify runs, without a shell; a hook ignores the project's"),
    "validate.on_commit": Setting(False, "Validate each new commit, and roll it back if that is safe", personal=True),
    "validate.timeout": Setting(600, "Seconds that each validation command may take"),
    "validate.max_files": Setting(60, "Most files in a change that solidify accepts"),
    "validate.max_lines": Setting(20000, "Most changed lines that solidify accepts"),
    "validate.forbidden_paths": Setting([], "Path patterns that solidify refuses to see changed"),
    "distill.command": Setting("", "Program that rewords lessons: prompt on stdin, JSON on stdout", personal=True),
    "distill.timeout": Setting(120, "Seconds that distill.command may take for one lesson"),
    "context.budget": Setting(2000, "Most tokens that context prints"),
    "proposals.skills_dir": Setting(".agents/skills", "Where an accepted skill is drafted"),
    "proposals.routing_file": Setting(".agents/routing.md", "Where an accepted routing entry is added"),
    **{f"paths.{name}": Setting([], f"Path patterns to count as {name}") for name in PATH_CLASSES},
}
