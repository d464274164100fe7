import json


def test_weave_writes_the_graph_and_the_index(shelf, write_rule, evolve):
    write_rule("old", "triggers: [go]")
    write_rule("end", "level: G2; triggers: [Go, sql]; depends_on: [SAFETY]; supersedes: [old]", file="sub/end.md")
    assert evolve("weave", "--json").json[0]["rules"] == 5
    graph, index = (json.loads(shelf.read(name)) for name in ("graph.json", "index.json"))
    assert (graph["rules"]["end"]["depends_on"], graph["rules"]["end"]["path"]) == (["safety"], "sub/end.md")
    assert graph["rules"]["old"]["status"] == "superseded"
    assert (index["always"], index["triggers"]["go"]) == (["safety"], ["end"])
    assert shelf.git("status", "--porcelain") == "" and "graph.json" not in shelf.git("ls-files")
    drawn = evolve("weave", "--mermaid").out
    for line in ('subgraph G0["G0 Safety"]', 'r3("end")', "r0 --> r3", "r3 -. supersedes .-> r4"):
        assert line in drawn


def test_every_problem_is_reported_by_file_and_nothing_is_written(shelf, write_rule, evolve):
    evolve("weave")
    before = shelf.read("graph.json"), shelf.read("index.json"), shelf.head()
    write_rule("twin", file="a.md")
    write_rule("TWIN", file="b.md")
    write_rule("c", "depends_on: [nowhere]")
    write_rule("d", "depends_on: [e]")
    write_rule("e", "depends_on: [d]")
    write_rule("f", "level: G9")
    write_rule("g", "supersedes: [g]")
    write_rule("i", "depends_on: [f]")
    shelf.write({"h.md": "---\nid: h\n"})
    found = [(problem["file"], problem["type"]) for problem in evolve("weave", "--json", code=1).json]
    types = ["id_collision", "broken_link", "cycle", "bad_level", "cycle", "unreadable"]
    assert found == [(f"{name}.md", kind) for name, kind in zip("bcdfgh", types, strict=True)]
    said = evolve("weave", "--mermaid", code=1)
    assert said.out == "" and "d.md: depends_on runs in a cycle: d -> e -> d" in said.err
    assert (shelf.read("graph.json"), shelf.read("index.json"), shelf.head()) == before


def test_a_rule_that_nothing_brings_up_gets_a_note(write_rule, evolve):
    write_rule("lonely")
    write_rule("base")
    write_rule("top", "triggers: go; depends_on: base")
    assert evolve("weave").err == "lonely.md: nothing brings this rule up; give it triggers or paths\n"
