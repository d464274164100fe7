import pytest

GUARDED = """\
def read_header(stream):
    header = stream.read(HEADER_SIZE)
    if len(header) < HEADER_SIZE:
        raise TruncatedUpload(stream.name)
    return decode_header(header)
"""
UNGUARDED = """\
def read_header(stream):
    header = stream.read(HEADER_SIZE)
    return decode_header(header)
"""
FIX = "Fix crash on a truncated upload\n\nread_header raised struct.error because a short header was decoded."


@pytest.fixture
def taught(repo):
    """A repository with one fix in its memory, whose hooks work in the foreground. `undo_fix()` takes it out again."""
    repo.commit("Add the upload reader", {"upload.py": UNGUARDED})
    repo.fix = repo.commit(FIX, {"upload.py": GUARDED})
    repo.write({".git/evolve/config.toml": "[hooks]\nbackground = false\n"})
    repo.evolve("learn")
    repo.unguarded = UNGUARDED
    repo.undo_fix = lambda: repo.write({"upload.py": UNGUARDED})
    return repo
