"""Finding a browser, and starting it without any network of its own."""

import importlib.util
import os
import shutil

from scrapy.settings import Settings

from webcrawl.core.errors import UserError
from webcrawl.options.tuning import Tuning

MOST_UNDER_WAY = 64  # Each page that waits for a tab is held in memory, so few are fetched.

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# All that a page gets is handed to it. What slips past, such as a WebSocket, reaches no address.
ISOLATION = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def prepare_browser(settings: Settings, tuning: Tuning) -> None:
    if importlib.util.find_spec("scrapy_playwright") is None:
        raise UserError(
            "render needs scrapy-playwright, which is an extra. In webcrawl's source folder, run: "
            'pip install ".[render]"'
        )
    options = {
        "executable_path": _find(tuning.browser),
        "args": ISOLATION,
        "chromium_sandbox": tuning.browser_sandbox and os.geteuid() != 0,  # root cannot have one
        "handle_sigint": False,
    }
    settings.set("PLAYWRIGHT_LAUNCH_OPTIONS", options, priority="cmdline")
    # Pages that wait count as downloads to Scrapy, and must leave room for what they wait for.
    settings.set("CONCURRENT_REQUESTS", 100 * MOST_UNDER_WAY, priority="cmdline")


def _find(chosen: str | None) -> str:
    if program := next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None):
        return program
    if chosen:
        raise UserError(
            f"WEBCRAWL_BROWSER={chosen} cannot be used: it is no program that can be run."
        )
    raise UserError(
        "render needs Chromium, and there is none on PATH. Install it, as with `apt install "
        "chromium`, or name the program in WEBCRAWL_BROWSER."
    )
