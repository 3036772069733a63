"""The page in Chromium, over the real monitor and broker."""

import re
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from enose_host.monitor import database
from enose_host.monitor.service import Monitor
from support import program, wait_for
from support.declarations import classifier, curve, ripeness, ripeness_result, verdict
from support.monitors import DAY, MINUTE, record

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)> & #%?"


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
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(monitor.url) or faults.append(request.url))
    yield page
    assert faults == [] and page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()


def barn(monitor, publisher, start_ms, boot="a", odour=1.0, node="barn"):
    """Two hours of a cycle of ten minutes. The odour has one spike."""
    rows = range(120)
    publisher.send(
        "status", {"state": "online", "period_ms": MINUTE, "units": {"temperature": "°C"}}, node=node
    )
    for kind, fields in (
        (
            "reading",
            lambda n: {
                "phase": "sample" if n % 10 > 4 else "baseline",
                "values": {"tgs": n, "temperature": 30},
            },
        ),
        ("result", lambda n: {"odour": 9 if n == 60 else odour, "smoke": n == 60}),
    ):
        seqs = [2 * n + (kind == "result") for n in rows]
        publisher.send(
            kind, *(record(seqs[n], n * MINUTE, boot, start_ms, **fields(n)) for n in rows), node=node
        )
    with closing(database.connect(monitor.path)) as db:
        wait_for(lambda: database.one(db, "SELECT results FROM nodes WHERE name = ?", node) == len(rows))


def hours_ago(hours):
    return int(time.time() - hours * 3600) * 1000


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_fleet_fills_by_itself_with_trouble_first_and_names_stay_text(page, monitor, publisher):
    page.goto(monitor.url)
    expect(page.locator("pre")).to_contain_text(f"--broker {monitor.broker.url}")
    barn(monitor, publisher, hours_ago(2))
    publisher.send("result", record(0, status="unknown", best=MARKUP, confidence=0.2), node="z")
    publisher.send("health", {"faults": {MARKUP: MARKUP}, "backlog": 1200}, node=MARKUP.replace("#", ""))
    expect(page.locator(".card h2")).to_have_text(["z", MARKUP.replace("#", ""), "barn"])
    expect(page.locator("h1")).to_have_text("2 nodes need attention")
    expect(page.locator(".card").last).to_contain_text(re.compile("1.00.*Online.*Sampling.*30 °C"))
    page.locator(".card").nth(1).click()
    expect(page.locator("dd.error")).to_have_text(MARKUP)
    expect(page.get_by_text("No readings yet.")).to_be_visible()
    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".rows li").last).to_contain_text("Smelled something unknown")
    page.get_by_role("link", name="z", exact=True).click()
    expect(page.locator(".rows li").first).to_contain_text(f"Unknown smell nearest: {MARKUP}")
    assert page.locator("main img").count() == 0


def test_a_stretch_is_dragged_labelled_downloaded_and_deleted(page, monitor, publisher):
    barn(monitor, publisher, hours_ago(2))
    page.goto(f"{monitor.url}/#/node/barn")
    expect(page.locator("dl")).to_contain_text("120 readings, 120 results")
    chart = page.get_by_label("Odour chart")
    chart.drag_to(chart, source_position={"x": 100, "y": 80}, target_position={"x": 200, "y": 80})
    click(page, "Label")
    page.keyboard.type("=wrong\n")
    expect(page.locator("dialog .error")).to_contain_text("must start with a letter")
    page.get_by_label("The smell that was sampled").fill("ripe leaf")
    click(page, "Save")
    page.get_by_role("link", name="Labelled recordings").focus()
    publisher.send("reading", record(0, boot="b", start_ms=hours_ago(0)), node="barn")
    expect(page.locator("dl")).to_contain_text("121 readings")
    with page.expect_download() as download:
        page.keyboard.press("Enter")  # the focus has outlasted the refresh
    header, *rows = download.value.path().read_text().splitlines()
    assert header == "time,id,label,phase,tgs,temperature" and 40 < len(rows) < 56
    assert ",ripe leaf,baseline,20.0," in rows[0]
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Delete ripe leaf")
    expect(page.get_by_role("link", name="Labelled recordings")).to_have_count(0)


def test_the_keyboard_reads_selects_zooms_and_notes(page, monitor, publisher):
    start_ms = hours_ago(2)
    barn(monitor, publisher, start_ms)
    page.goto(f"{monitor.url}/#/node/barn")
    expect(page.locator("dl")).to_contain_text("120 readings, 120 results")
    click(page, "Day")
    legend = page.locator(".legend button", has_text="tgs")
    expect(page.get_by_role("button", name="Day")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Odour chart").press("Home")
    expect(legend).to_have_text("tgs–")
    for key in ("End", "ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".selection")).to_contain_text("(48 min)")
    page.get_by_role("button", name="Zoom", exact=True).press("Enter")
    expect(legend).to_have_text("tgs95")
    page.get_by_role("button", name="Add a note").press("Enter")
    page.keyboard.type(MARKUP)
    page.get_by_label("At", exact=True).fill("2026-07-01T12:00")
    page.keyboard.press("Enter")
    expect(page.locator(".rows li").first).to_contain_text(MARKUP)
    assert "2026-07-01T06:30:00" in page.request.get(f"{monitor.url}/api/export/notes.csv?node=barn").text()


INKED_TOP = """canvas => {
  const {width, height} = canvas, pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const first = pixels.findIndex((red, i) => i % 4 === 0 && pixels[i + 3] > 20 && pixels[i + 1] > red + 20);
  return first < 0 ? 1 : first / 4 / width / height;
}"""


def test_a_peak_shows_at_a_week_and_an_earlier_cure_lies_under_this_one(page, monitor, publisher):
    start_ms = hours_ago(2)
    barn(monitor, publisher, start_ms - 30 * DAY, "old", 2.5, "other")
    barn(monitor, publisher, start_ms)
    monitor.add_mark("other", "cure", start_ms - 30 * DAY, "June")
    monitor.add_mark("barn", "cure", start_ms, "July")
    page.goto(f"{monitor.url}/#/node/barn")
    expect(page.locator("dl")).to_contain_text("120 readings, 120 results")
    click(page, "Week")
    expect(page.get_by_role("button", name="Week")).to_have_attribute("aria-pressed", "true")
    assert page.get_by_label("Odour chart").evaluate(INKED_TOP) < 0.25
    page.get_by_label("Compare with").select_option(index=1)
    expect(page.locator(".legend button", has_text="June")).to_have_text("June2.5")


def test_a_limit_set_on_the_page_raises_an_alert_there(page, monitor, publisher):
    barn(monitor, publisher, hours_ago(2))
    page.goto(f"{monitor.url}/#/node/barn")
    page.get_by_label("Odour is above").fill("1.5")
    click(page, "Save alerts")
    expect(page.get_by_role("status")).to_have_text("Saved")
    publisher.send(
        "result", *(record(seq, boot="b", start_ms=hours_ago(0), odour=2) for seq in range(3)), node="barn"
    )
    expect(page.locator(".troubles")).to_have_text("Odour rose above 1.5")
    expect(page).to_have_title("(1) barn · enose")


def test_each_model_shows_by_what_it_declares(page, monitor, publisher):
    alarm = ripeness("f") | {"outputs": [{"name": "unusual", "type": "flag", "unit": ""}]}
    publisher.send("status", {"models": [curve("a"), classifier("b"), classifier("c"), ripeness("r"), alarm]})
    results = [{"model": "a", "odour": 1.5}, verdict("b", "mint"), verdict("c", "café")]
    results += [ripeness_result("r", 12.5, "green", True), {"model": "f", "unusual": True}]
    publisher.send("result", *(record(n, start_ms=hours_ago(0), **one) for n, one in enumerate(results)))
    page.goto(monitor.url)
    shown = ["1.50", "mint", "café", "12.50 °Bx", "Yes"]
    expect(page.locator(".card .value strong")).to_have_text(shown)
    expect(page.locator(".card")).to_contain_text("sugar · 11 to 14 · bruised · stage green · ripe share 25%")
    page.locator(".card").click()
    expect(page.locator(".hero .value strong")).to_have_text(shown)
    titles = ["Odour", "Smell", "Smell 2", "Sugar, °Bx", "Stage", "Unusual", "Ripe share, %"]
    expect(page.locator(".chart h2")).to_have_text(titles)
    expect(page.locator(".chart", has_text="Sugar")).to_contain_text("Bruised")
    expect(page.locator(".rows li").first).to_contain_text("Smell 2: café")
    for rule in ("Odour is above", "café"):
        expect(page.get_by_label(rule)).to_be_visible()


def test_a_node_is_removed_found_again_and_put_back(page, monitor, publisher):
    barn(monitor, publisher, hours_ago(2))
    page.goto(f"{monitor.url}/#/node/barn")
    click(page, "Remove from the fleet")
    expect(page.locator(".hero .pill")).to_have_text("Removed")
    page.get_by_role("link", name="Nodes", exact=True).click()
    expect(page.locator("h1")).to_have_text("No node is in the fleet")
    page.get_by_role("link", name="1 removed node").click()
    page.locator(".card").click()
    expect(page.locator("dl")).to_contain_text("120 readings, 120 results")
    click(page, "Put back in the fleet")
    expect(page.locator(".hero .pill")).to_have_text("Fine")


@pytest.mark.parametrize("monitor", [{"password": "open sesame"}], indirect=True)
def test_the_login_and_the_errors_say_what_to_do(page, monitor, broker):
    page.goto(f"{monitor.url}/#/node/absent")
    for password, said in (("wrong", "That is not the password"), ("open sesame", "No node named 'absent'")):
        page.get_by_label("Password").fill(password)
        click(page, "Log in")
        expect(page.locator("main")).to_contain_text(said)
    page.get_by_role("link", name="Nodes", exact=True).click()
    broker.stop()
    expect(page.locator("#banner")).to_contain_text("No connection to the broker")
    monitor.stop()
    expect(page.locator("#banner")).to_contain_text("The monitor does not answer")


def test_a_simulated_node_says_so_and_an_earlier_boot_can_be_deleted(page, monitor, publisher):
    for hours, boot in ((5, "simulated-a"), (1, "simulated-b")):
        publisher.send(
            "reading", *(record(n, boot=boot, start_ms=hours_ago(hours), values={"a": n}) for n in range(3))
        )
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{monitor.url}/#/node/n")
    expect(page.locator(".facts")).to_contain_text("Simulated")
    expect(page.get_by_text("6 readings")).to_be_visible()
    click(page, "Delete boot 1")
    expect(page.get_by_text("3 readings")).to_be_visible()
    expect(page.get_by_role("button", name="Delete boot")).to_have_count(1)


def test_a_verdict_with_no_name_shows_its_shortlist_and_reason(page, monitor, publisher):
    reason = "The rig cannot keep these classes apart."
    unsure = {"status": "undecided", "best": "gin", "candidates": ["gin", "rum", MARKUP], "reason": reason}
    publisher.send("result", record(0, status="unknown", best="gin", clean=True, final=True), node="bar")
    publisher.send("result", record(1, MINUTE, confidence=0.4, final=True, **unsure), node="bar")
    page.goto(monitor.url)
    expect(page.locator(".card")).to_contain_text(f"gin, rum or {MARKUP}")
    expect(page.locator("h1")).not_to_contain_text("attention")
    page.locator(".card").click()
    expect(page.locator(".rows li").first).to_contain_text(f"gin, rum or {MARKUP} {reason}")
    expect(page.locator(".rows li").nth(1)).to_contain_text("Clean air")
