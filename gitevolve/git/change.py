"""A diff as plain data, and the limits within which one is read."""

from typing import NamedTuple

from gitevolve.core.text import counted, one_line

SUBMODULE_MODE = "160000"
KIB = 1024
MIB = 1024 * KIB
# The bounded part: patch lines, context included, that are read of one file and of one change.
MAX_FILE_LINES = 2_000
MAX_CHANGE_LINES = 20_000
# Files past this point of a patch are known by their blob ids, so stored diff hashes depend on it.
MAX_PATCH_BYTES = 8 * MIB
MAX_LINE_LENGTH = 1_000
OPPOSITE_STATUS = {"A": "D", "D": "A"}


class Limits(NamedTuple):
    """How much of a change is read for the guard."""

    # Files that are named in the change, and those of them that git is asked to diff.
    listed_files: int
    files: int
    # The size of one version of a file, and of all versions of all files.
    file_bytes: int
    total_bytes: int
    # Lines of patch, context included: of one file, and of all.
    file_lines: int
    lines: int
    cpu_seconds: float | None


# For a hook that only advises, and that someone is waiting for.
ADVISORY = Limits(
    listed_files=600,
    files=300,
    file_bytes=MIB,
    total_bytes=8 * MIB,
    file_lines=MAX_FILE_LINES,
    lines=4_000,
    cpu_seconds=0.5,
)
# For a check whose answer counts: all that memory can hold. With no deadline, it is the same on every machine.
BINDING = Limits(
    listed_files=1_000_000,
    files=1_000_000,
    file_bytes=512 * MIB,
    total_bytes=1024 * MIB,
    file_lines=5_000_000,
    lines=5_000_000,
    cpu_seconds=None,
)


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

    def inverse(self) -> "Edit":
        return Edit(self.new_line, self.old_line, self.added, self.removed, self.before, self.after, self.heading)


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
    # Whether some edits are left out. Each one that is there is whole; an added or deleted file may give its start.
    truncated: bool = False
    # All its hunks as git wrote them; None for a binary file, or one whose patch was not read to its end.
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

    def inverse(self) -> "FileChange":
        status = OPPOSITE_STATUS.get(self.status, self.status)
        edits = [edit.inverse() for edit in self.edits]
        return FileChange(self.old_path, self.path, status, edits, binary=self.binary, truncated=self.truncated)


class Change(NamedTuple):
    files: list[FileChange]
    # How many more files changed, unread and not even named in `files`.
    unlisted: int = 0

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    @property
    def truncated(self) -> bool:
        """Whether any of it was left unread."""
        return self.unlisted > 0 or any(file.truncated for file in self.files)

    @property
    def unread_note(self) -> str:
        """What was left unread, as in "data.csv and 3 more files were not read in full". Empty if nothing was."""
        names = [one_line(file.path) for file in self.files if file.truncated]
        count = len(names) + self.unlisted
        if not count:
            return ""
        if not names and count == 1:
            subject = "a part of the change"
        elif not names:
            subject = counted(count, "file")
        elif count == 1:
            subject = names[0]
        else:
            subject = f"{names[0]} and {counted(count - 1, 'more file')}"
        verb = "was" if count == 1 else "were"
        return f"{subject} {verb} not read in full"

    def inverse(self) -> "Change":
        """Return the lines that would undo this change."""
        return Change([file.inverse() for file in self.files], self.unlisted)
