"""A code host in small: a bare remote, merge refs, squash merges, and the fresh clone of a CI job."""

from stories import CLIENT, FIX_MESSAGE, FIXED
from team import Member

PATH = "net/client.py"
# Work on the line that the fix stands next to, so that the two conflict.
STALE = CLIENT.replace("        return None\n", '        return b""\n')
COMBINED = FIXED.replace("        return None\n", '        return b""\n')


class Host:
    """Two people's clones of one remote. The second has a branch `topic`, from before the first one's fix."""

    def __init__(self, folder):
        self.folder = folder
        self.remote = Member.create(folder / "remote.git", "--bare")
        self.remote.git("config", "uploadpack.allowFilter", "true")
        self.maintainer = Member.create(folder / "maintainer")
        self.maintainer.git("remote", "add", "origin", self.remote.path.as_uri())
        self.maintainer.commit("Add a network client", {PATH: CLIENT})
        self.maintainer.push("-u", "main")
        self.author = self.clone("author")
        self.author.git("switch", "-qc", "topic")
        self.jobs = 0

    def clone(self, name, *options):
        return Member(self.remote.clone(self.folder / name, *options).path)

    def land_fix(self):
        """Squash the fix into main from a pull request of its own, and return the id that it gets there."""
        self.maintainer.git("switch", "-qc", "leak")
        self.maintainer.commit("Close the connection", {PATH: FIXED})
        self.maintainer.push("leak")
        return self.squash("leak", FIX_MESSAGE)

    def squash(self, branch, message=None):
        self.maintainer.git("fetch", "-q")
        self.maintainer.git("switch", "-q", "main")
        self.maintainer.git("merge", "-q", "--squash", f"origin/{branch}")
        bodies = self.maintainer.git("log", "--reverse", "--format=* %B", f"main..origin/{branch}")
        sha = self.maintainer.commit(message or f"Work on {branch} (#2)\n\n{bodies}")
        self.maintainer.push("main")
        self.author.git("fetch", "-q")
        return sha

    def check_out(self, *options):
        """Push the author's branch, and return a clone with no memory at the host's trial merge of it."""
        self.author.push("-f", "topic")
        tree = self.remote.git("merge-tree", "--write-tree", "main", "topic")
        merge = self.remote.git("commit-tree", tree, "-p", "main", "-p", "topic", "-m", "Merge topic into main")
        self.remote.git("update-ref", "refs/pull/2/merge", merge)
        self.jobs += 1
        job = self.clone(f"job{self.jobs}", *options)
        job.git("fetch", "-q", "origin", "refs/pull/2/merge")
        job.git("switch", "-q", "--detach", merge)
        return job

    def judge(self):
        """Return what the pull request is warned of. The merge ref and the branch itself must agree."""
        job = self.check_out()
        on_merge_ref = warned(job, "--base", "origin/main")
        assert warned(job, "--base", "origin/main", "origin/topic") == on_merge_ref
        return on_merge_ref

    def merge_with_stale_side(self):
        self.author.git("merge", "origin/main", code=1)
        self.author.git("checkout", "--ours", PATH)
        return self.author.run("git", "commit", "-a", "--no-edit")


def warned(clone, *arguments):
    """Return the commits that the one line of `check` warns of."""
    (row,) = clone.rows("check", *arguments)
    assert row["unread"] is None and "reminders" in row
    return [warning["commit"] for warning in row["warnings"]]
