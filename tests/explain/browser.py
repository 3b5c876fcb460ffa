"""Drives headless Chromium over its DevTools pipe, with nothing but the standard library."""

import fcntl
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe""".split()
SKIPPED = 77  # The exit status that tells Meson so.
PATIENCE = 120  # Seconds to wait for one message.


def find_browser() -> str | None:
    """The program that $CHROMIUM names, or else the first Chromium on the PATH."""
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    """One tab. `requests` and `errors` collect what its pages fetch and complain of."""

    def __init__(self, program: str, profile: Path) -> None:
        their_input, self.commands = os.pipe()
        self.replies, their_output = os.pipe()
        self.unread, self.count, self.loaded = b"", 0, False
        self.session: dict[str, str] = {}
        self.requests: list[str] = []
        self.errors: list[Any] = []

        def connect() -> None:  # Chromium reads descriptor 3 and writes 4.
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (their_input, their_output)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            [program, *FLAGS, *as_root, f"--user-data-dir={profile}"],
            preexec_fn=connect,
            close_fds=False,
            stderr=subprocess.DEVNULL,
        )
        os.close(their_input)
        os.close(their_output)
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        os.close(self.commands)  # Chromium exits at the end of its input.
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            os.close(self.replies)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            ready = select.select([self.replies], [], [], PATIENCE)[0]
            chunk = os.read(self.replies, 1 << 20) if ready else b""
            if not chunk:
                raise RuntimeError("the browser does not answer")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.errors.append(message["params"])
        elif event == "Page.loadEventFired":
            self.loaded = True
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.count += 1
        command = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.count:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, url: str, width: int = 1600, height: int = 900) -> None:
        """Loads the page afresh, even if only its fragment differs from that of the last."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        for each in ("about:blank", url):
            self.loaded = False
            self.call("Page.navigate", url=each)
            while not self.loaded:
                self.receive()

    def wait(self, condition: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(condition):
            if time.monotonic() > deadline or self.errors:
                raise RuntimeError(f"{condition} does not come true; errors: {self.errors}")
            time.sleep(0.02)

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.evaluate(f"{found}.map((element) => element.textContent)"))

    def point(self, selector: str, text: str = "", click: bool = False) -> None:
        """Moves the mouse to the first match that holds `text`."""
        box = self.evaluate(f"""{{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
                .find((each) => each.textContent.includes({json.dumps(text)}));
            element.scrollIntoView({{ block: "nearest", inline: "nearest" }});
            element.getBoundingClientRect().toJSON();
        }}""")
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for event in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=event, button="left", clickCount=1, **place)

    def press(self, key: str, control: bool = False) -> None:
        """The browser's own handling, such as Tab's, goes by the key's code."""
        code = ord(key.upper()) if key.isalpha() and len(key) == 1 else {"Tab": 9}.get(key, 0)
        text = key if len(key) == 1 and not control else ""
        pressed = {"key": key, "windowsVirtualKeyCode": code, "modifiers": 2 if control else 0}
        self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **pressed)

    def fill(self, selector: str, text: str) -> None:
        """Types over all that a field holds."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        self.press("a", control=True)
        self.call("Input.insertText", text=text)


class BrowserTest(unittest.TestCase):
    """A test fails if a page logs anything, or asks for anything but the pages that were opened."""

    browser: Browser
    folder: Path

    def visit(self, url: str, width: int = 1600, height: int = 900) -> None:
        self.pages.add(url.partition("#")[0])
        self.browser.open(url, width, height)

    def setUp(self) -> None:
        self.pages: set[str] = set()
        self.browser.requests.clear()
        self.browser.errors.clear()

    def tearDown(self) -> None:
        self.assertEqual(self.browser.errors, [])
        fetched = {url for url in self.browser.requests if not url.startswith(("blob:", "data:"))}
        self.assertEqual(fetched, self.pages)


def run_tests() -> int:
    program = find_browser()
    if not program:
        print("skipped: no Chromium on the PATH; install it, or name it in $CHROMIUM", file=sys.stderr)
        return SKIPPED
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        BrowserTest.folder = Path(folder)
        BrowserTest.browser = Browser(program, BrowserTest.folder / "profile")
        try:
            return 0 if unittest.main(exit=False).result.wasSuccessful() else 1
        finally:
            BrowserTest.browser.close()
