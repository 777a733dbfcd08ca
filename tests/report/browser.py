"""Headless Chromium and Firefox: those on PATH, or else Debian's."""

import shutil
from contextlib import ExitStack, contextmanager
from functools import cache

from playwright.sync_api import sync_playwright

from tests.engines.processes import install_debian_package

# By browser: the names that its program may have. The first is Debian's package.
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# Playwright itself turns off Chromium's background networking. A stock Firefox needs more.
OPTIONS = {
    "chromium": {"args": ["--disable-gpu", "--disable-quic"]},
    "firefox": {
        # This drives it by WebDriver BiDi, which needs no patched build.
        "channel": "moz-firefox",
        "firefox_user_prefs": {
            "network.dns.disabled": True,
            "network.proxy.type": 0,
            "network.captive-portal-service.enabled": False,
            "network.trr.mode": 5,
            "dom.push.connection.enabled": False,
            "media.gmp-manager.updateEnabled": False,
            "services.settings.server": "data:,#remote-settings-dummy/v1",
        },
    },
}


@contextmanager
def windows():
    """Gives a function from a browser's name to its offline window. Each browser starts when it is first asked for."""
    with sync_playwright() as playwright, ExitStack() as started:

        @cache
        def window_of(name):
            if not _program(name):
                install_debian_package(PROGRAMS[name][0])
            browser = started.enter_context(playwright[name].launch(executable_path=_program(name), **OPTIONS[name]))
            return browser.new_context(offline=True, viewport={"width": 1200, "height": 800})

        yield window_of


def _program(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)
