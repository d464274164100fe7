"""Fake secrets are joined from parts, so that no scanner takes them for real ones."""

import base64
import hashlib
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.memory.redact import redact

RANDOM = "q7Zk2Lx9Vb4N" + "m8Rt1Wc5Yh3Jd6Fp0Gs2Ku7E"
KEY_START, KEY_END = ("-----" + word + " RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
SECRETS = [
    ("use {} in CI", "gh" + "p_" + "a" * 36),
    ("{}", "github" + "_pat_" + "11AB_" * 8),
    ("id {}.", "AK" + "IA" + "IOSFODNN7EXAMPLE"),
    ("slack {}", "xo" + "xb-" + "1234567890-abcdefghij"),
    ("'{}'", "sk" + "-ant-" + "api03-" + "x" * 30),
    ("({})", "sk" + "_live_" + "b" * 24),
    ("jwt {}", "ey" + "JhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2ln"),
    ("before\n{}\nafter", f"{KEY_START}\nProc-Type: 4,ENCRYPTED\n\n{RANDOM}\nAb==\n{KEY_END}"),
    ("{}\n\nIt was cut short.", f"{KEY_START}\n{RANDOM}"),
    ("postgres://app:{}@db/main", "p@ss"),
    ("redis://:{}@cache", "swordfish"),
    ("https://{}@example.com/x.git", "0123456789abcdef" * 2),
    ("https://hooks.slack" + ".com/services/{}", "T0/B0/abc"),
    ("curl -u admin:{} localhost", "swordfish"),
    ("Authorization: Basic {}", "dXNlcjpwdw=="),
    ('-H "Authorization: Bearer {}"', "abc123def"),
    ("password={}", "swordfish"),
    ("password={}", "key123"),
    ("password={}", "super_secret"),
    ("password = {}", "monkey"),
    ("DB_PASS={} make run", "swordfish"),
    ("password: {}\nuser: app", "swordfish"),
    ("Server=db;Pwd={};", "swordfish"),
    ('SECRET_KEY = "{}"', "correct horse battery"),
    ('password = "{}"', "$ecret!"),
    ('api_key: str = "{}"', "abc"),
    ("{{'apiKey': '{}'}}", "abc"),
    ("aws_secret_access_key = {}", "0123456789abcdef" * 2),
    ("GET /x?access_token={}&page=2", "abcdef"),
    ("deploy --token {} --fast", "abcdef"),
    ("--db-password={}", "abcdef"),
    ("the password is {}.", "hunter2"),
    ("the password is\n{} now", "hunter2"),
    ("change the admin password to '{}'", "swordfish"),
    ("rotate API key {}", "9f8e7d6c5b4a"),
    ("it printed {} twice", RANDOM),
]


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_only_the_secret_is_replaced(text, secret):
    assert redact(text.format(secret)) == text.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "fix password reset",
        "password: fix the reset link",
        "the password is wrong, and the token was expired",
        "the token is base64 encoded; hash the password sha256",
        "send a bearer token in the Authorization header",
        "Authorization: header was dropped",
        "add a --token option",
        "token = next_token()",
        "token = tokens[0]",
        "password = new_password",
        "password = form.password",
        "connect(password=password, token=self.token, secret=None)",
        "def login(password: str) -> None:",
        'password = os.environ["DB_PASSWORD"]',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'PASSWORD="$DB_PASSWORD"',
        'if token == "(":',
        "max_tokens=4096",
        "Fixes: 0109e496f and " + hashlib.sha1().hexdigest() + " " + hashlib.sha256().hexdigest(),
        "Change-Id: I" + hashlib.sha1().hexdigest(),
        "550e8400-e29b-41d4-a716-446655440000",
        "https://github.com/pallets/flask/commit/" + hashlib.sha1().hexdigest(),
        "ssh://git@example.com:22/home/x and http://localhost:8080/users/a@b",
        "testBase64EncodeUtf8WithSHA256 IN6ADDR_V4MAPPED_ANY_INIT TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
        "packages/vite/src/node/server/middlewares/indexHtml.ts",
        "src/home/page.py and ${dir}/tmp/a/b",
        "修复空输入时的崩溃\n\tCafé",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('File "/home/ada/app/x.py", line 3', 'File "~/app/x.py", line 3'),
        ("cc -I/Users/ada/include /root/a.c", "cc -I~/include ~/a.c"),
        (r"C:\Users\Ada L\app\x.py", r"~\app\x.py"),
        ("file:///home/ada/x", "file://~/x"),
        ("/tmp/pytest-of-ada/pytest-1/x.py:3", "<tmp>/x.py:3"),
        ("/private/var/folders/ab/cd/T/out.log", "<tmp>/out.log"),
        ("/usr/lib/x.so", "/usr/lib/x.so"),
    ],
)
def test_private_paths_are_shortened(text, expected):
    assert redact(text) == expected


def test_an_escape_neither_survives_nor_hides_a_token():
    assert redact("gh" + "p_aaaa\x1b[0m" + "a" * 32 + "\x07 ok") == "[redacted] ok"


def test_nearly_all_random_keys_are_found():
    keys = [base64.b64encode(hashlib.sha256(b"%d" % n).digest()[:30]).decode() for n in range(1000)]
    assert sum(redact(key) == "[redacted]" for key in keys) >= 980


PARTS = ["password", "token", "--token", "=", ": ", " is ", " ", "\n", '"', "'", "hunter2", "Bearer ", "x", "://", "@"]
PARTS += [":", "/home/", "/tmp/", "/", "[redacted]", "\x1b[1m", RANDOM, KEY_START, KEY_END, "."]


@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join) | st.text())
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize("part", ["password=", "token is ", "a://b:@", "/tmp/a", "eyJa-", KEY_START, "secret='"])
def test_long_repetitive_text_is_read_to_its_end(part):
    assert redact(part * 5000 + "\n'\n. password=hunter2").endswith("password=[redacted]")


def test_an_ordinary_message_compiles_no_pattern():
    script = (
        "import re; from gitevolve.memory.redact import redact; re.purge(); re._compiler.compile = None;"
        "print(redact('Close the socket on timeout'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Close the socket on timeout\n"
