"""The rules that every library starts with. Once it exists they are ordinary files, the user's to change."""

from gitevolve.library.rules import Rule

BUILT_IN = [
    Rule(
        id="safety",
        level="G0",
        title="Do nothing irreversible unasked",
        rationale="Lost work and leaked secrets cannot be taken back.",
        body=(
            "- Ask before discarding uncommitted work, rewriting shared history or deleting data.\n"
            "- Keep secrets out of commits, logs and prompts.\n"
            "- Never bypass a failing check to get a change through."
        ),
        file="safety.md",
    ),
    Rule(
        id="verify-api",
        level="G1",
        title="Verify an unfamiliar API against its source",
        rationale="Names, defaults and errors change between versions, and a plausible guess often runs.",
        body=(
            "Before relying on a function, flag or endpoint that you have not used, read its source or the reference "
            "for the installed version, and try one small call."
        ),
        file="verify-api.md",
        triggers=[
            *("api", "sdk", "library", "dependency", "framework", "endpoint", "upgrade", "integrate", "unfamiliar"),
            # To touch one of these is to take on, or to upgrade, someone else's API.
            *("package.json", "requirements.txt", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "pom.xml"),
        ],
    ),
    Rule(
        id="license-and-docs",
        level="G1",
        title="Keep LICENSE and the docs in agreement",
        rationale="People decide whether they may use a project from whichever of these they read first.",
        body=(
            "When LICENSE, the README or the package metadata changes, check that all of them name the same licence "
            "and holder, and that code taken from elsewhere keeps its notice."
        ),
        file="license-and-docs.md",
        triggers=[
            *("license", "licence", "licensing", "relicense", "copying", "copyright", "readme", "release", "publish"),
            *("spdx", "mit", "gpl"),
        ],
    ),
]
