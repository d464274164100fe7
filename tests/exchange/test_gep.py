import json
import os
import shutil
import subprocess

import jsonschema
import pytest

from gitevolve.exchange.gep import compute_asset_id

SDK = "@evomap/gep-sdk@1.13.0"
# Taken before HOME is sealed, since npm's registry settings and its cache live there.
OUTER_ENVIRONMENT = dict(os.environ)
SCHEMAS = {"Gene": "gene", "Capsule": "capsule", "EvolutionEvent": "evolution-event"}
HASH_EACH = """
import { readFileSync } from "node:fs";
import { computeAssetId } from "@evomap/gep-sdk";
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map((asset) => computeAssetId(asset))));
"""


def gene(name, **fields):
    steps = ["Find the slow consumer", "Drain the queue"]
    return {
        "type": "Gene",
        "id": name,
        "category": "repair",
        "signals_match": ["queue_full"],
        "strategy": steps,
    } | fields


def use(kind, name, used, status, **fields):
    link = {"gene": used} if kind == "Capsule" else {"genes_used": [used]}
    return {"type": kind, "id": name, "outcome": {"status": status, "score": 0.5}} | link | fields


@pytest.fixture
def sdk(tmp_path):
    if not shutil.which("node"):
        pytest.skip("needs node")
    options = ["--prefix", str(tmp_path / "sdk"), "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run([shutil.which("npm"), "install", *options, SDK], env=OUTER_ENVIRONMENT, check=True, timeout=300)
    return tmp_path / "sdk"


def test_bundles_fit_the_sdks_schemas_and_hash(repo, cli, fix, store, sdk):
    feature = repo.commit("Add 中文 😀 support", {"net/text.js": "export const greeting = '你好';\n"})
    repo.git("revert", "--no-edit", feature)
    empty = repo.commit("")
    cli("remember", "Never log tokens", "--avoid", "log(token")
    cli("import", store("genes.jsonl", [gene("gene_a", category="odd"), use("Capsule", "c", "gene_a", "failed")]))
    names = [
        fix,
        feature,
        empty,
        *(one["id"] for one in cli.json("lessons")),
        cli.json("log", "--status", "failed")[0]["id"],
    ]

    assets = [asset for name in names for asset in cli.json("export", "--gep", name)[0]["assets"]]

    assert [asset["type"] for asset in assets] == [*SCHEMAS] * len(names)
    for asset in assets:
        schema = sdk / f"node_modules/@evomap/gep-sdk/schemas/{SCHEMAS[asset['type']]}.schema.json"
        jsonschema.validate(asset, json.loads(schema.read_bytes()))
    awkward = {"numbers": [1.0, -0.0, 1e16, 1e-7], "\uff5e": 1, "😀": "\x01"}
    command = ["node", "--input-type=module", "-e", HASH_EACH]
    theirs = subprocess.check_output(command, cwd=sdk, input=json.dumps([*assets, awkward]), text=True)
    assert json.loads(theirs) == [*(asset["asset_id"] for asset in assets), compute_asset_id(awkward)]


def test_a_bundle_tells_what_memory_knows_and_no_more(cli, fix):
    (bundle,) = cli.json("export", "--gep", fix)
    made, capsule, event = bundle["assets"]

    assert (made["category"], made["summary"]) == ("repair", "Fix a socket leak on timeout")
    assert made["validation"] == ["git evolve check --strict"]
    assert capsule["outcome"] == event["outcome"] == {"status": "success", "score": 0.7}
    assert capsule["blast_radius"] == {"files": 1, "lines": 1}
    assert (capsule["gene"], event["genes_used"], event["capsule_id"]) == (made["id"], [made["id"]], capsule["id"])
    assert cli.json("export", "--gep", cli.json("lessons")[0]["id"]) == [bundle]
    cli("config", "validate.commands", '["pytest -q"]')
    assert cli.json("export", "--gep", fix)[0]["assets"][0]["validation"] == ["pytest -q"]


def test_a_forgotten_lesson_is_not_exported(cli):
    (lesson,) = cli.json("remember", "An old rule")
    cli("forget", lesson["id"])
    assert "no longer holds" in cli.refusal("export", "--gep", lesson["id"])


def test_a_bundle_imports_as_one_gene_with_one_use(cli, fix, store):
    cli("import", store("bundle.json", cli("export", "--gep", fix).out))
    (lesson,) = [one for one in cli.json("lessons") if one["origin"] == "import"]
    assert (lesson["gene"]["successes"], lesson["gene"]["failures"], lesson["weight"]) == (1, 0, 0.6667)


@pytest.mark.parametrize(("good", "bad"), [("gene_a", "gene_b"), ("gene_b", "gene_a")])
def test_genes_are_recalled_by_signal_and_ranked_by_uses_that_arrive_later(cli, store, good, bad):
    cli("import", store("genes.json", {"genes": [gene("gene_a"), gene("gene_b")]}))
    capsules = [use("Capsule", "capsule_1772359200000", good, "success")]
    capsules += [use("Capsule", "failed_capsule_1772359300000", bad, "failed")]
    events = [use("EvolutionEvent", "evt_1772359300000", bad, "failed")]
    events += [use("EvolutionEvent", f"evt_{n}", good, "success", capsule_id=capsules[0]["id"]) for n in (1, 2)]
    for path in (store("events.jsonl", events), store("capsules.jsonl", capsules)) * 2:
        cli("import", path)

    lessons = {one["id"]: one for one in cli.json("lessons")}
    ranked = [lessons[hit["id"]] for hit in cli.json("recall", "queue_full")]
    assert [(one["gene"]["id"], one["weight"]) for one in ranked] == [(good, 0.75), (bad, 0.3333)]


def test_validation_is_shown_and_never_run_and_patterns_are_only_words(repo, cli, store):
    signals = ["/\\b(a+)+$|deadlock/i", "starvation|饥饿"]
    cli("import", store("genes.jsonl", [gene("gene_a", signals_match=signals, validation=["touch ran"])]))

    for word in ("deadlock", "starvation", "饥饿"):
        assert "touch ran (not run)" in cli("recall", word).out
    assert not (repo.path / "ran").exists()
