import os
import shutil
from contextlib import suppress

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.helpers import BROWSER, Shopper, forget

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")
# Playwright runs an event loop in the test's own thread, where Django would refuse to query.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("ENDCAP_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def fresh_process():
    """Each test starts as a new web process would, with nothing in memory."""
    forget()


@pytest.fixture
def shopper():
    return Shopper()


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = [
            # Nothing leaves loopback. Intercepting requests instead would turn the browser's cache off.
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
            "--no-proxy-server",
            # Headless Chromium names itself a robot, and a context's own name does not reach a closing page's beacon.
            f"--user-agent={BROWSER}",
        ]
        browser = playwright.chromium.launch(
            executable_path=path, args=flags, ignore_default_args=["--disable-back-forward-cache"]
        )
        yield browser
        browser.close()


@pytest.fixture
def new_tab(chromium):
    """Opens a tab for a new visitor."""
    contexts = []

    def open_tab(**options):
        context = chromium.new_context(**{"viewport": {"width": 1280, "height": 900}} | options)
        contexts.append(context)
        return context.new_page()

    yield open_tab
    for context in contexts:
        for page in context.pages:
            # A closing page's last beacon would land in the next test's database.
            with suppress(Exception):
                page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
        context.close()


@pytest.fixture
def tab(new_tab):
    return new_tab()
