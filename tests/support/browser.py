"""Real Chromium, driven through ChromeDriver's WebDriver protocol on loopback."""

import base64
import contextlib
import json
import os
import re
import signal
import subprocess
import urllib.request

from support.homes import need, wait_for

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def call(url, body):
    request = urllib.request.Request(url, json.dumps(body).encode())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=120) as response:
        return json.load(response)["value"]


class Browser:
    def __init__(self, session):
        self.session = session

    def devtools(self, command, **params):
        return call(self.session + "/goog/cdp/execute", {"cmd": command, "params": params})

    def open(self, url, scheme="light", width=1280):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.devtools("Emulation.setEmulatedMedia", features=features)
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **screen)
        call(self.session + "/url", {"url": url})

    def value(self, expression, *args):
        script = {"script": f"return {expression}", "args": args}
        return call(self.session + "/execute/sync", script)

    def texts(self, selector):
        """What a reader sees of each element. It is empty for one that is folded away."""
        elements = "[...document.querySelectorAll(arguments[0])]"
        return self.value(f"{elements}.map(element => element.innerText)", selector)

    def complaints(self):
        """The console's lines since the last call. A breach of the page's policy is one."""
        return [line["message"] for line in call(self.session + "/se/log", {"type": "browser"})]

    def screenshot(self, path):
        size = self.devtools("Page.getLayoutMetrics")["cssContentSize"]
        whole = {"captureBeyondViewport": True, "clip": {**size, "scale": 1}}
        path.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot", **whole)["data"]))


@contextlib.contextmanager
def chromium(folder):
    flags = [*FLAGS, f"--user-data-dir={folder}/profile"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # It does not start as root otherwise.
    wishes = {
        "goog:chromeOptions": {"binary": need("chromium"), "args": flags},
        "goog:loggingPrefs": {"browser": "ALL"},
    }
    output = folder / "driver.txt"
    with open(output, "w") as file:
        driver = subprocess.Popen(
            [need("chromedriver"), "--port=0"],
            env={"HOME": str(folder), "PATH": os.defpath},
            stdout=file,
            start_new_session=True,
        )
    try:
        port = wait_for(lambda: re.search(r"successfully on port (\d+)", output.read_text()))[1]
        url = f"http://127.0.0.1:{port}/session"
        session = call(url, {"capabilities": {"alwaysMatch": wishes}})["sessionId"]
        yield Browser(f"{url}/{session}")
    finally:
        os.killpg(driver.pid, signal.SIGKILL)
        driver.wait()
