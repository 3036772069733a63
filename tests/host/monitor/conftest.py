from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from enose_host.monitor import senders, sentinel, subscriber
from enose_host.monitor.alerts.kinds import KINDS
from enose_host.monitor.service import Monitor
from support import program
from support.monitors import Desk, Publisher, hooked

expect.set_options(timeout=60_000)

# A browser changes the view a moment after the click. A test that reads the old view then fails in every run.
LATE_VIEWS = """addEventListener("hashchange", (event) => {
  if (!event.isTrusted) return;
  event.stopImmediatePropagation();
  setTimeout(() => dispatchEvent(new Event("hashchange")), 200);
});"""


@pytest.fixture
def desk(tmp_path):
    made = Desk(tmp_path / "monitor.db")
    yield made
    made.db.close()


@pytest.fixture
def hook():
    with hooked() as made:
        yield made


@pytest.fixture
def hurried(monkeypatch):
    """The monitor's own waits, cut from seconds to tenths."""
    for kind in ("monitor", "unwatched"):
        monkeypatch.setitem(KINDS, kind, KINDS[kind]._replace(holds=(300, 300)))
    for module, name in ((senders, "POLL_S"), (sentinel, "TICK_S"), (subscriber, "TICK_S")):
        monkeypatch.setattr(module, name, 0.1)


@pytest.fixture
def publisher(broker):
    with closing(Publisher(broker.port)) as made:
        yield made


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def monitor(broker, tmp_path, request):
    with Monitor(broker.url, tmp_path / "monitor.db", **getattr(request, "param", {})) as running:
        assert running.wait_subscribed(60)
        yield running


@pytest.fixture
def page(browser, monitor):
    """A phone's. No test may cause a script error, a request elsewhere, or a page wider than the screen."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}, timezone_id="Asia/Kolkata"), []
    page.set_default_timeout(60_000)
    page.add_init_script(LATE_VIEWS)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(monitor.url) or faults.append(request.url))
    yield page
    assert faults == [] and page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
