"""Headless Chromium: the one on PATH, or else Debian's."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.engines.processes import install_debian_package


@contextmanager
def chromium():
    if not (shutil.which("chromium") or shutil.which("chromium-browser")):
        install_debian_package("chromium")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        # Playwright itself turns off the browser's background networking.
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()
