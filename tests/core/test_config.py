import pytest

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import matches

CLEAN = '[guard]\nblock = true\n\n[rollback]\nmode = "revert"\n\n[paths]\ndocs = ["handbook/"]\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", "\n\n").rstrip(),
        CLEAN.replace("[guard]", "[Guard]").replace("mode", "MODE").replace("revert", "Revert"),
        CLEAN.replace('["handbook/"]', '"handbook/"'),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(repo, text):
    repo.write({".gitevolve.toml": text})
    config = repo.open().config
    assert (config["guard.block"], config["rollback.mode"]) == (True, "revert")
    assert matches(config.patterns("paths.docs"), "handbook/intro.py")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[guard]\nblok = true", "guard.blok; did you mean guard.block"),
        ('[guard]\nblock = "sure"', "guard.block must be true or false"),
        ('[rollback]\nmode = "stahs"', "rollback.mode must be one of"),
        ("[validate]\ntimeout = 0", "validate.timeout"),
        ("[validate]\ncommands = [1]", "validate.commands"),
        ("[validate]\non_commit = true", "validate.on_commit runs a program"),
        ('[distill]\ncommand = "llm"', "distill.command runs a program"),
        ('[signals.audit]\nwords = ["x"]', "signals.audit.words"),
        ('[paths]\ndocs = ["*a*a*a*a*a*b"]', "paths.docs"),
        ("[guard", "not valid TOML"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 300_000, "256 KiB"),
        ("# caf\xe9".encode("latin-1"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named_with_its_key(repo, text, named):
    repo.write({".gitevolve.toml": text})
    with pytest.raises(EvolveError) as raised:
        _ = repo.open().config
    assert ".gitevolve.toml" in str(raised.value) and named in str(raised.value)


def test_local_beats_project_beats_user(repo):
    for number, scope in enumerate(("--user", "--project", "--local"), 1):
        repo.evolve("config", scope, "validate.timeout", number)
        assert repo.json("config", "validate.timeout") == [
            {"key": "validate.timeout", "value": number, "scope": scope[2:]}
        ]
    repo.evolve("config", "--unset", "validate.timeout")
    assert repo.evolve("config", "validate.timeout").stdout == "2\n"


def test_an_edit_of_the_same_length_is_seen_through_the_cache(repo):
    for seconds in (11, 22):
        repo.write({".git/evolve/config.toml": f"validate.timeout = {seconds}"})
        assert [repo.open().config["validate.timeout"] for _ in range(2)] == [seconds, seconds]


def test_setting_a_key_keeps_comments_and_spelling(repo):
    repo.write({".gitevolve.toml": "# Ours.\n[Guard]\nBlock = false # for now\n"})
    repo.evolve("config", "--project", "guard.block", "yes")
    repo.evolve("config", "--project", "validate.commands", '["pytest -q", "ruff check"]')
    assert repo.read(".gitevolve.toml").startswith("# Ours.\n[Guard]\nBlock = true # for now\n")
    assert repo.open().config["validate.commands"] == ["pytest -q", "ruff check"]
    assert repo.open().config.without_project()["validate.commands"] == []


def test_a_bad_value_is_refused_and_a_bad_key_can_be_removed(repo):
    assert "guard.block must be true or false" in repo.refusal("config", "guard.block", "perhaps")
    repo.write({".gitevolve.toml": "[guard]\nblok = true\n"})
    repo.evolve("config", "--project", "--unset", "guard.blok")
    assert repo.evolve("config", "guard.block").stdout == "false\n"
