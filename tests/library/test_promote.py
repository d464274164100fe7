import pytest

from gitevolve.library.details import Details
from gitevolve.library.generalising import choose_keywords
from gitevolve.memory.usage import log_shown
from sandbox import Sandbox

LOADER = "import yaml\n\n\ndef read_{0}(path):\n    with open(path) as {0}:\n        return yaml.{1}({0})\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    box = Sandbox.create(tmp_path / "acme-billing")
    box.git("remote", "add", "origin", "git@example.com:widgetco/invoicer.git")
    files = {
        "ops/Dockerfile": "",
        "src/pay/client.py": "def send_invoice():\n    pass\n",
        "package.json": '{"name": "tollgate"}',
    }
    box.commit("Start", files, "--author", "Alpha Tester <atester@example.com>")
    monkeypatch.chdir(box.path)
    return box


@pytest.fixture
def promoted(project, evolve):
    def promote(text, *remember_options, options=(), code=0):
        lesson = evolve("remember", text, "--json", *remember_options).json[0]
        done = evolve("promote", lesson["id"][:8], "--json", *options, code=code)
        return done.err if code else done.json[0]

    return promote


@pytest.mark.parametrize(
    ("text", "general"),
    [
        ("Retry in src/pay/client.py:42 and `client.py`.", "Retry in a file."),
        ("Look under src/pay and C:\\work\\x.ini", "Look under a folder and a file"),
        ("client: call send_invoice() once", "call a function once"),
        ("Broken since commit 1a2b3c4d5e (#12), see PAY-341.", "Broken since an earlier commit, see a ticket."),
        ("Acme Billing and the invoicer use AcmeBillingError", "the project and the project use ProjectError"),
        ("Set TOLLGATE_KEY for WidgetCo", "Set PROJECT_KEY for the project"),
        ("Alpha Tester told Alpha; ask @atester or ops@example.com", "someone told someone; ask someone or someone"),
        ("Explained at https://wiki.example.com/a?b=1.", "Explained (link removed)."),
        ("Use UTF-8, read/write /dev/null, HTTP/1.x, Node.js, @property and package.json; 1000000 is added", None),
    ],
)
def test_details_are_stripped_and_general_words_stay(project, text, general):
    assert Details(project.open(), [], ["send_invoice"]).stripped(text) == (general or text)


def test_a_promoted_fix_holds_nothing_of_its_project(project, shelf, evolve):
    message = "Fix socket leak in send_invoice\n\nThe invoicer hung because src/pay/client.py kept its socket (#7)."
    fix = project.commit(message, {"src/pay/client.py": "def send_invoice():\n    connection.close()\n"})
    evolve("learn")
    assert "Would be added" in evolve("promote", fix, "--dry-run").out and not shelf.path.exists()
    rule = evolve("promote", fix, "--json").json[0]
    assert (rule["action"], rule["level"], set(rule["triggers"])) == ("added", "G2", {"socket", "leak"})
    history = shelf.git("log", "-p").lower()
    assert "kept its socket" in history
    assert not [word for word in ("invoice", "client", "acme", "#7", fix[:7], "tester") if word in history]
    assert evolve("promote", fix, "--json").json[0]["action"] == "unchanged"


@pytest.mark.parametrize(
    ("path", "scope"),
    [
        ("src/pay/client.py", ["*.py"]),
        ("src", ["*.py"]),
        ("web/**/*.ts", ["*.ts"]),
        (".", []),
        ("Dockerfile", ["Dockerfile"]),
    ],
)
def test_a_guard_rule_is_scoped_by_file_type(promoted, path, scope):
    rule = promoted("Never evaluate input", "--avoid", "eval(", "--path", path)
    assert (rule["id"], rule["avoid"], rule["paths"]) == ("avoid-eval", ["eval("], scope)


def test_code_that_names_the_project_is_promoted_only_if_kept(promoted):
    lesson = ("It blocks", "--avoid", "invoicer.send(")
    assert "--keep invoicer" in promoted(*lesson, code=1)
    assert promoted(*lesson, options=["--keep", "invoicer"])["avoid"] == ["invoicer.send("]


def test_a_similar_rule_is_refined_and_a_different_one_added(promoted, rules):
    first = promoted("Always set a timeout on HTTP requests")
    second = promoted("Set a timeout on outgoing HTTP requests")
    assert (second["action"], second["id"], second["title"]) == ("refined", first["id"], first["title"])
    assert "outgoing" in second["body"] and set(first["triggers"]) < set(second["triggers"])
    assert promoted("Set a timeout on database locks")["action"] == "added"
    assert promoted("Always set a timeout on HTTP requests", options=["--new"])["id"] == f"{first['id']}-2"
    assert promoted("Retry with jitter", options=["--into", first["id"]])["action"] == "refined"
    assert len(rules()) == 6


def test_a_likely_contradiction_is_left_to_the_user(promoted):
    first = promoted("Retry failed uploads 3 times")
    assert "--into" in promoted("Never retry failed uploads", code=1)
    assert "Retry failed uploads 5 times." in promoted("Retry failed uploads 5 times")["body"]
    assert promoted("Never retry failed uploads", options=["--new"])["id"] != first["id"]


def test_guard_rules_are_alike_by_what_they_forbid(promoted):
    promoted("Use the safe call instead", "--avoid", "eval(", "--path", "*.py")
    assert promoted("Use the safe call instead", "--avoid", "exec(", "--path", "*.py")["action"] == "added"
    wider = promoted("It runs its input", "--avoid", "eval(", "--path", "*.js")
    assert (wider["id"], wider["paths"]) == ("avoid-eval", ["*.py", "*.js"])


@pytest.mark.parametrize(
    ("title", "triggers"),
    [
        ("Stripe webhook: verify signatures against the raw request body", {"stripe", "webhook", "signature"}),
        ("Rotate expired certificates before restarting gRPC consumers", {"grpc", "certificate"}),
    ],
)
def test_triggers_are_the_names_and_subjects_of_a_title(title, triggers):
    found = set(choose_keywords(title, ""))
    assert triggers <= found and found.isdisjoint({"against", "raw", "request", "body"})


def test_a_lesson_in_another_script_gets_an_id_and_triggers(promoted, evolve, repo, monkeypatch):
    rule = promoted("连接数据库必须设置超时")
    monkeypatch.chdir(repo.path)
    assert f"[Rule: {rule['id']}]" in evolve("context", "数据库很慢").out


def test_g0_and_g1_change_only_on_confirmation(promoted, rules):
    before = rules()
    assert "add the standard" in promoted("Pin every version", options=["--level", "g1"], code=1)
    assert "change the standard verify-api" in promoted("Verify an unfamiliar API against its tests", code=1)
    assert "--yes" in promoted("Pin every version", options=["--into", "safety", "--level", "G3"], code=1)
    assert rules() == before
    assert promoted("Pin every version", options=["--level", "G1", "--yes"])["level"] == "G1"


def test_candidates_come_with_reasons_until_they_are_promoted(project, evolve):
    cited, shown, idle = (evolve("remember", text, "--json").json[0]["id"] for text in ("Pin it", "Log it", "Try it"))
    project.commit(f"Pin the parser [Rule: {cited[:8]}]", {"a.py": "VERSION = 1\n"})
    for session in "aab":
        log_shown(project.open().state_dir, [shown], "recall", session)
        log_shown(project.open().state_dir, [idle], "recall", "one session")

    def reasons():
        return {one["id"]: one["why"] for one in evolve("promote", "--json").json}

    assert reasons() == {cited: ["cited by 1 commit"], shown: ["shown 3 times in 2 sessions"]}
    evolve("promote", cited)
    assert list(reasons()) == [shown]
    evolve("library", "revert")
    assert cited in reasons()
    evolve("forget", idle)
    assert "no longer holds" in evolve("promote", idle, code=1).err


def test_a_mistake_fixed_twice_in_one_project_is_caught_in_the_next(installed, tmp_path):
    first = installed
    first.commit("Read the files", {f"app/{name}.py": LOADER.format(name, "load") for name in ("settings", "fixture")})
    for name in ("settings", "fixture"):
        first.commit(
            f"Fix code execution when reading the {name}", {f"app/{name}.py": LOADER.format(name, "safe_load")}
        )
    first.evolve("analyze")
    (proposal,) = (one for one in first.json("list") if one["type"] == "guard")
    assert "is pending" in first.refusal("promote", proposal["id"])
    first.evolve("accept", proposal["id"])
    assert "accepted guard proposal" in first.json("promote")[0]["why"]
    (rule,) = first.json("promote", proposal["id"][:8])
    assert (rule["avoid"], rule["instead"], rule["paths"][0]) == (["yaml.load("], "yaml.safe_load(", "*.py")

    second = Sandbox.create(tmp_path / "second")
    second.evolve("install")
    second.evolve("config", "hooks.background", "false")
    second.stage({"tool/main.py": "import yaml\n\nplan = yaml.safe_load(text)\n", "notes.js": "yaml.load(text)\n"})
    assert rule["id"] not in second.run("git", "commit", "-m", "Read the plan").stderr
    second.stage({"tool/other.py": "import yaml\n\nsteps = yaml.load(text)\n"})
    warned = second.run("git", "commit", "-m", "Read the steps").stderr
    assert "tool/other.py:3" in warned and "yaml.safe_load(" in warned and f"Evolve-Ack: {rule['id']}" in warned
    assert f"[Rule: {rule['id']}]" in second.evolve("context").stdout
