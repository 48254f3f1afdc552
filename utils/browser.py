"""Drives headless Chromium over its debugging pipe, to test the plan's page.

usage: browser.py PAGE.html PICTURE.png [WIDTH HEIGHT]
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    # The browser's own services stay off the network too.
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
)
# Chromium reads commands from descriptor 3, and answers on 4.
LAUNCH = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


class Tab:
    def __init__(self, commands: IO[bytes], answers: IO[bytes]) -> None:
        self.commands, self.answers = commands, answers
        self.unread = b""
        self.count = 0
        self.events: list[dict[str, Any]] = []
        self.address: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.address = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            chunk = os.read(self.answers.fileno(), 1 << 20)
            if not chunk:
                raise RuntimeError("Chromium has stopped")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.count += 1
        command = {"id": self.count, "method": method, "params": params}
        self.commands.write(json.dumps(command | self.address).encode() + b"\0")
        self.commands.flush()
        while (message := self.receive()).get("id") != self.count:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def seen(self, method: str) -> list[Any]:
        """The events of one kind since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, script: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def open(self, page: Path, width: int = 1200, height: int = 900) -> None:
        """Returns once the page is drawn."""
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        # The first frame gives the charts their size.
        self.evaluate(NEXT_FRAME)
        self.evaluate(NEXT_FRAME)

    def mouse(self, action: str, x: float, y: float, **params: Any) -> None:
        """`action` is Moved, Pressed, Released or Wheel."""
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, **params)
        self.evaluate(NEXT_FRAME)

    def type(self, selector: str, text: str) -> None:
        """Replaces the text of a field."""
        field = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{field}.focus(); {field}.select()")
        self.call("Input.insertText", text=text)
        self.evaluate(NEXT_FRAME)

    def get_cpu_seconds(self) -> float:
        """Of all the browser's processes so far."""
        address, self.address = self.address, {}
        processes = self.call("SystemInfo.getProcessInfo")["processInfo"]
        self.address = address
        return float(sum(process["cpuTime"] for process in processes))

    def take_picture(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


@contextmanager
def open_tab() -> Iterator[Tab]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        # Chromium has no sandbox for root, which a container often is.
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # It exits when its pipe closes.
        with subprocess.Popen(
            ["sh", "-c", LAUNCH, "chromium", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as browser:
            assert browser.stdin and browser.stdout
            yield Tab(browser.stdin, browser.stdout)


if __name__ == "__main__":
    with open_tab() as tab:
        tab.open(Path(sys.argv[1]), *map(int, sys.argv[3:]))
        tab.take_picture(Path(sys.argv[2]))
