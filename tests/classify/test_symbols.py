import pytest

from gitevolve.git.change import Edit, FileChange
from gitevolve.git.diffs import commit_changes
from gitevolve.syntax.symbols import changed_symbols, defined_name, edit_symbol


def edit(added, before=(), heading="", after=()):
    return Edit(1, 1, [], list(added), list(before), list(after), heading)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("    async def größe(self):", "größe"),
        ("class Client(Base):", "Client"),
        ("TIMEOUT: int = 3", "TIMEOUT"),
        ("func (s *Server) Serve(l net.Listener) error {", "Serve"),
        ("pub(crate) async fn read<T>(x: T) {", "read"),
        ("export default async function load(id) {", "load"),
        ("  const close = async () => {", "close"),
        ("  resolveId(id: string): string {", "resolveId"),
        ("static struct conn *find_conn(struct pool *p,", "find_conn"),
        ("ovs_assert_failure(const char *where)", "ovs_assert_failure"),
        ("void Socket::close() {", "close"),
        ("#define MAX_SIZE 10", "MAX_SIZE"),
        ("  public static List<String> names(int n) throws IOException {", "names"),
        ("  def self.parse(text)", "parse"),
        ("    if (ready) {", ""),
        ("    } else if (ready) {", ""),
        ("    close(sock);", ""),
        ("    total = 1", ""),
        ("    struct conn *c;", ""),
        ("class is a word", ""),
    ],
)
def test_defined_name(line, name):
    assert defined_name(line) == name


@pytest.mark.parametrize(
    ("found", "name"),
    [
        (edit(["def new():", "    pass"], heading="def old():"), "new"),
        (edit(["    x = 1"], ["def near():", "    y = 2"], "def far():"), "near"),
        (edit(["    x = 1"], ["    def inner():", "        pass"], "def outer():"), "outer"),
        (edit(["import os"], heading="def above():"), ""),
        (edit(["    x()"], ["if DEBUG:"], "def above():"), ""),
        (edit(["@cache"], heading="def above():", after=["def below():"]), "below"),
        (edit(["  free(p);"], ["fail:"], "int run(void)"), "run"),
        (edit(["  free(p);"], ["int run(void)", "{"], "int other(void)"), "run"),
        (edit([""], heading="def above():"), ""),
    ],
)
def test_edit_symbol(found, name):
    assert edit_symbol(found) == name


def test_names_are_distinct_bounded_and_never_from_prose():
    edits = [edit([f"def f{n // 2}():"]) for n in range(10)]
    files = [
        FileChange("README.md", "README.md", "M", [edit(["def shown():"])]),
        FileChange("a.py", "a.py", "M", edits),
    ]
    assert changed_symbols(files, limit=3) == ["f0", "f1", "f2"]


def test_a_method_far_above_the_edit_is_found_through_git(repo):
    source = "class Pool:\n    def take(self):\n" + "        step()\n" * 9
    repo.commit("Add", {"pool.py": source})
    sha = repo.commit("Change", {"pool.py": source + "        done()\n"})
    (change,) = commit_changes(repo.open(), [sha])
    assert changed_symbols(change.files) == ["take"]
