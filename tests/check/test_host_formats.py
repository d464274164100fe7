"""`check --format`, and the CI jobs of the manual."""

import json
import lzma
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from markdown_it import MarkdownIt

from hosting import COMBINED, PATH
from stories import CLIENT, FIXED

SCHEMA = json.loads(lzma.decompress(Path(__file__).with_name("sarif-schema-2.1.0.json.xz").read_bytes()))
PAGE = Path(__file__).parents[2] / "docs/pull-requests.md"
ODD_PATH = "net/a,b: 100%é.py"
SUBJECT = "Fix leak <img src=x> [a](http://example.com) @someone **b** {0} 5%0A::error::x\x1b[31m"


@pytest.fixture
def undone(repo):
    repo.commit("Add a network client", {ODD_PATH: CLIENT})
    fix = repo.commit(SUBJECT, {ODD_PATH: FIXED})
    repo.commit("Simplify the client", {ODD_PATH: CLIENT})
    return fix


def check(repo, host_format, *options, code=0):
    return repo.do("check", "--base", "HEAD^", "--format", host_format, *options, code=code).out


def read_sarif(text):
    log = json.loads(text)
    jsonschema.validate(log, SCHEMA, format_checker=jsonschema.FormatChecker())
    return log["runs"][0]


def test_an_annotation_is_one_command(repo, undone):
    (line,) = check(repo, "github").splitlines()
    assert line.startswith("::warning file=net/a%2Cb%3A 100%25é.py,line=16,title=Undoes a fix::this undoes the fix")
    assert "5%250A::error::x" in line and "\x1b" not in line and f"Evolve-Ack: {undone[:10]}" in line
    assert check(repo, "github", "--strict", code=1).startswith("::error file=")


def test_a_summary_renders_commit_text_as_text(repo, undone):
    html = MarkdownIt("commonmark").render(check(repo, "markdown"))
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "p", "strong", "code", "ul", "li"}
    assert "1 warning" in html and "&lt;img src=x&gt;" in html and "**b**" in html
    assert "@someone" not in html and "http://" not in html


def test_sarif_is_valid(repo, undone):
    (result,) = read_sarif(check(repo, "sarif"))["results"]
    location = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], result["level"], location["region"]) == ("undoes_fix", "warning", {"startLine": 16})
    assert location["artifactLocation"]["uri"] == "net/a%2Cb%3A%20100%25%C3%A9.py"
    assert r"\[a\](" in result["message"]["text"] and "{{0}}" in result["message"]["text"]
    assert read_sarif(repo.do("check", "--format", "sarif").out)["results"] == []


def test_no_format_passes_off_a_gap_as_clean(repo, fix):
    repo.write({"change.patch": "--- a/other.py\n+++ b/other.py\n@@ -1,2 +1,2 @@\n x\n-a\n+b\n"})
    github, markdown, sarif = (
        repo.do("check", "--patch", "change.patch", "--format", name).out for name in ("github", "markdown", "sarif")
    )
    assert github.startswith("::warning title=Not fully checked::") and "no warnings" not in markdown
    assert read_sarif(sarif)["invocations"][0]["executionSuccessful"] is False


def run_job(job, commands, variables):
    """Run a job's commands as its host would, but for the one that installs gitevolve."""
    script = "\n".join(command for command in commands if "install" not in command)
    return job.run("sh", "-ec", script, env=variables, code=None)


def test_the_documented_jobs_fail_and_then_pass(host, conflicting_fix, tmp_path):
    github, upload, gitlab = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", PAGE.read_text(encoding="utf-8")))
    checkout, *steps = github["jobs"]["check"]["steps"]
    assert checkout["with"]["fetch-depth"] == 0 and gitlab["memory"]["variables"]["GIT_DEPTH"] == "0"
    on_github = [step["run"] for step in steps]
    summary = tmp_path / "summary.md"
    variables = {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(summary)}
    variables["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] = "main"

    host.merge_with_stale_side()
    job = host.check_out()
    failed = run_job(job, [upload[0]["run"], *on_github], variables)
    assert failed.returncode == 1 and f"::error file={PATH},line=16," in failed.stdout
    assert conflicting_fix[:10] in summary.read_text(encoding="utf-8")
    assert read_sarif(job.read(upload[1]["with"]["sarif_file"]))["results"]
    # GitLab fetches the pipeline's own ref alone.
    job.git("update-ref", "-d", "refs/remotes/origin/main")
    failed = run_job(job, gitlab["memory"]["script"], variables)
    assert failed.returncode == 1 and conflicting_fix[:10] in failed.stdout
    assert conflicting_fix[:10] in job.read(gitlab["memory"]["artifacts"]["paths"][0])

    host.author.commit("Close the connection again", {PATH: COMBINED})
    job = host.check_out()
    assert run_job(job, [on_github[-1], *gitlab["memory"]["script"]], variables).returncode == 0
