import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.syntax.definitions import Outline, find_enclosing, list_definitions
from gitevolve.syntax.tests import name_test_around

# In each, the line that matters holds HERE.
PLACES = [
    ("a.py", "class Reader:\n    def close(\n        self,\n    ) -> None:\n        HERE()\n", "Reader.close"),
    ("a.py", 'def run():\n    text = """\ndef other():\n    pass\n"""\n    HERE()\n', "run"),
    ("a.py", "def first():\n    pass\n\nif HERE:\n    pass\n", ""),
    (
        "a.ts",
        "function first() {\n  a()\n}\nexport async function next(\n  a: A,\n): Promise<B> {\n  HERE()\n}\n",
        "next",
    ),
    ("a.ts", "function plugin() {\n  return {\n    async load(id) {\n      HERE()\n    },\n  }\n}\n", "plugin.load"),
    ("a.js", "const open = async (\n  path,\n) => {\n  items.forEach((item) => {\n    HERE()\n  })\n}\n", "open"),
    ("a.js", "function first() {\n}\nsetup(\n  HERE,\n)\n", ""),
    ("a.go", "func (p *Pipe) Run() error {\n\ttext := `\nname: x\n`\n\tHERE()\n}\n", "Pipe.Run"),
    ("a.c", "static enum error\nparse(int a,\n      int b)\n{\n#define X 1\nout:\n    HERE();\n}\n", "parse"),
    ("a.c", "int first(void)\n{\n}\n#define TWICE(x) \\\n    HERE(x)\n", "TWICE"),
    ("a.cpp", "void Reader::close()\n{\n    if (open) {\n        HERE();\n    }\n}\n", "Reader.close"),
    ("a.rs", "impl Drop for Reader {\n    fn drop(&mut self) {\n        HERE();\n    }\n}\n", "Reader.drop"),
    ("A.java", "public class A {\n  void close(int a,\n      int b) {\n    HERE();\n  }\n}\n", "A.close"),
    ("A.cs", "class A\n{\n    public void Close()\n    {\n        HERE();\n    }\n}\n", "A.Close"),
    ("a.rb", "class Reader\n  def close\n    HERE\n  end\nend\n", "Reader.close"),
]


def find_mark(text):
    lines = text.split("\n")
    return lines, next(index for index, line in enumerate(lines) if "HERE" in line)


@pytest.mark.parametrize(("path", "text", "name"), PLACES)
def test_a_line_is_named_by_the_definitions_around_it(path, text, name):
    lines, index = find_mark(text)
    enclosing = find_enclosing(lines, index + 1, path)
    assert Outline(lines, path).name_place(index) == name
    assert (enclosing.name if enclosing else "") == name


def test_definitions_have_their_lines():
    lines = ["class A {", "  open() {", "    a()", "  }", "", "  // Next.", "  close() {", "  }", "}", "run()"]
    assert list_definitions(lines, "a.js") == [("A", 1, 9), ("A.open", 2, 4), ("A.close", 7, 8)]


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("t.ts", 'test("doesn\'t read [a] or `b`", () => {\n  HERE()\n})', "doesn't read [a] or `b`"),
        ("t.ts", "test.runIf(isBuild())(\n  'it\\'s built',\n  async () => {\n    HERE()\n  },\n)", "it's built"),
        ("t.ts", "test.describe('a group', () => {\n  HERE()\n})", ""),
        ("t.py", "class TestA:\n    def test_b(self):\n        def test_c():\n            HERE()", "TestA::test_b"),
        ("t.py", 'def test_a():\n    write("""\n        def test_b():\n            HERE\n    """)', "test_a"),
        ("t.rs", "mod tests {\n    #[test]\n    fn closes() {\n        HERE();\n    }\n}", "tests::closes"),
        ("t.at", "AT_SETUP([ports - remove [[all]]])\nHERE\nAT_CLEANUP", "ports - remove [[all]]"),
        ("t.at", "AT_SETUP([ports])\nAT_CLEANUP\nHERE", ""),
    ],
)
def test_a_test_has_its_whole_name(path, text, name):
    lines, index = find_mark(text)
    assert name_test_around(Outline(lines, path), index) == name


LINES = [line for _, text, _ in PLACES for line in text.split("\n")]


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=12), st.sampled_from([path for path, _, _ in PLACES]))
def test_any_text_gives_definitions_inside_it(lines, path):
    assert all(1 <= first <= last <= len(lines) for _, first, last in list_definitions(lines, path))
    outline = Outline(lines, path)
    assert all("\n" not in outline.name_place(index) for index in range(len(lines)))
