"""Finding a browser, and starting it without any network of its own."""

import importlib.util
import os
import shutil
from typing import Any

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
# Each window would start a process for its address bar, which costs more than most pages do. This
# list replaces Playwright's own, so it repeats those of its features that matter here.
_FEATURES_OFF = """WebUIOmniboxPopup WebUIOmniboxAimPopup PreloadTopChromeWebUI AimEnabled
    SpareRendererForSitePerProcess HttpsUpgrades HttpsFirstBalancedModeAutoEnable PaintHolding
    AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose LensOverlay MediaRouter
    OptimizationHints RenderDocument Translate ThirdPartyStoragePartitioning"""
_FLAGS = [
    "--disable-gpu",
    "--js-flags=--max-old-space-size=1024",  # A page that takes more crashes its own tab.
    f"--disable-features={','.join(_FEATURES_OFF.split())}",
]


def check_browser(tuning: Tuning) -> None:
    if missing := [name for name in ("playwright", "psutil") if not importlib.util.find_spec(name)]:
        raise UserError(
            f"render needs {missing[0]}, which is in an extra. In webcrawl's source folder, run: "
            'pip install ".[render]"'
        )
    _find(tuning.browser)


def launch_options(tuning: Tuning) -> dict[str, Any]:
    return {
        "executable_path": _find(tuning.browser),
        "args": [*ISOLATION, *_FLAGS],
        "chromium_sandbox": tuning.browser_sandbox and os.geteuid() != 0,  # root cannot have one
        "handle_sigint": False,
        "timeout": 0,
    }


def cannot_start(error: Exception) -> str:
    is_sandbox = "sandboxing failed" in str(error).lower() or "usable sandbox" in str(error)
    cure = (
        "set WEBCRAWL_BROWSER_SANDBOX=false" if is_sandbox else "name another in WEBCRAWL_BROWSER"
    )
    said = str(error).partition("\n")[0] or "it did not answer"
    cause = "its sandbox is not allowed here" if is_sandbox else said
    return f"The browser could not be started: {cause}. Nothing is lost: {cure}, and resume."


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
