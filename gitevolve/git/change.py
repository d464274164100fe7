"""A diff as plain data."""

from typing import NamedTuple

SUBMODULE_MODE = "160000"
# The bounded part: patch lines, context included, that are read of one file and of one change.
MAX_FILE_LINES = 2_000
MAX_CHANGE_LINES = 20_000
MAX_PATCH_BYTES = 8 * 1024 * 1024
MAX_LINE_LENGTH = 1_000
BOUNDED_PART = f"only the first {MAX_FILE_LINES:,} lines of a file's patch and {MAX_CHANGE_LINES:,} in all were read"


class Edit(NamedTuple):
    """One run of changed lines, with up to three unchanged lines on each side. Lines have no line ends."""

    old_line: int
    new_line: int
    removed: list[str]
    added: list[str]
    before: list[str]
    after: list[str]
    # The nearest definition above the hunk, as git prints it after `@@`.
    heading: str = ""


class FileChange(NamedTuple):
    path: str
    old_path: str
    # Git's letter: Added, Deleted, Modified, Renamed or changed in Type.
    status: str
    edits: list[Edit]
    old_mode: str = "100644"
    new_mode: str = "100644"
    old_blob: str = ""
    new_blob: str = ""
    binary: bool = False
    # Whether `edits` holds only a part of the file's change.
    truncated: bool = False
    # All its hunks as git wrote them; None for a binary file, or past MAX_PATCH_BYTES.
    hunks: bytes | None = None

    @property
    def added(self) -> list[str]:
        return [line for edit in self.edits for line in edit.added]

    @property
    def removed(self) -> list[str]:
        return [line for edit in self.edits for line in edit.removed]

    @property
    def submodule(self) -> bool:
        return SUBMODULE_MODE in (self.old_mode, self.new_mode)


class Change(NamedTuple):
    files: list[FileChange]

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    @property
    def truncated(self) -> bool:
        return any(file.truncated for file in self.files)

    def inverse(self) -> "Change":
        """The lines that would undo this change."""
        return Change(
            [
                FileChange(
                    file.old_path,
                    file.path,
                    {"A": "D", "D": "A"}.get(file.status, file.status),
                    [
                        Edit(e.new_line, e.old_line, e.added, e.removed, e.before, e.after, e.heading)
                        for e in file.edits
                    ],
                    binary=file.binary,
                    truncated=file.truncated,
                )
                for file in self.files
            ]
        )
