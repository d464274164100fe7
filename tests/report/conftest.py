"""Headless Chromium, driven over its DevTools pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --remote-debugging-pipe"
)
# Chromium reads commands from descriptor 3 and answers on 4.
LAUNCHER = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}
AXE = "axe-core@4.14.1"
# Taken before HOME is sealed, since npm's registry settings and its cache live there.
OUTER_ENVIRONMENT = dict(os.environ)


class Browser:
    def __init__(self, process):
        self.process, self.unread, self.events, self.session = process, b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        os.write(
            self.process.stdin.fileno(),
            json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0",
        )
        while "id" not in (message := self._receive()):
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, address="", width=1280, height=900, theme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        # From the same file, a new address would not load it again.
        self._load("Page.navigate", url="about:blank")
        self._load("Page.navigate", url=path.as_uri() + address)

    def reload(self):
        self._load("Page.reload")

    def go_back(self):
        self.run("new Promise((done) => { addEventListener('hashchange', done, {once: true}); history.back() })")

    def _load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def run(self, script):
        """The value of the script's last expression, once the events that it set off are handled."""
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        self.call("Runtime.evaluate", expression="new Promise((done) => setTimeout(done, 20))", awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({selector!r})].map((node) => node.textContent)")

    def click(self, selector):
        x, y = self.locate(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.run("")

    def tap(self, selector, across):
        x, y = self.locate(selector, across)
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.run("")

    def locate(self, selector, across=0.5):
        """Scroll to an element, and return a point in it."""
        self.run(f"document.querySelector({selector!r}).scrollIntoView({{block: 'center'}})")
        box = self.measure(selector)
        return box["x"] + box["width"] * across, box["y"] + box["height"] / 2

    def measure(self, selector):
        return self.run(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def press(self, *keys):
        for key in keys:
            pressed = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" if key == "Enter" else "", **pressed)
            self.call("Input.dispatchKeyEvent", type="keyUp", **pressed)
        self.run("")

    def has_focus(self, selector):
        return self.run(f"document.activeElement.matches({selector!r})")

    def type(self, selector, text):
        self.run(f"document.querySelector({selector!r}).focus(); document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def problems(self):
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")

    def _receive(self):
        while b"\0" not in self.unread:
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]


@contextmanager
def chromium(program, profile):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = ["sh", "-c", LAUNCHER, "sh", program, *FLAGS.split(), *as_root, f"--user-data-dir={profile}"]
    # Closing its pipe ends it.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | {"HOME": str(profile)}
    ) as process:
        yield Browser(process)


def skip_or_fail(reason):
    """.ci/run sets REQUIRE_BROWSER, so that these tests cannot go missing there."""
    if OUTER_ENVIRONMENT.get("REQUIRE_BROWSER"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    """The source of axe-core, the accessibility checker."""
    npm = shutil.which("npm")
    if not npm:
        skip_or_fail("needs npm on PATH")
    folder = tmp_path_factory.mktemp("axe")
    options = ["--prefix", str(folder), "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run([npm, "install", *options, AXE], env=OUTER_ENVIRONMENT, check=True, timeout=300)
    return (folder / "node_modules" / "axe-core" / "axe.min.js").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program or os.name != "posix":
        skip_or_fail("needs Chromium on PATH")
    with chromium(program, tmp_path_factory.mktemp("chromium")) as driven:
        yield driven
