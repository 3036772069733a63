"""The page in Chromium, over the real monitor and broker."""

import re
import time
from contextlib import closing
from datetime import datetime

import pytest
from playwright.sync_api import expect

from enose_host.monitor import database
from enose_host.monitor.senders import Phone, Webhook
from support import wait_for
from support.declarations import classifier, curve, ripeness, ripeness_result, verdict
from support.monitors import DAY, HOUR, MINUTE, click, record

MARKUP = "<img src=x onerror=alert(1)> & #%?"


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
    """A whole hour, so that a chart's points begin at the same rows in each run."""
    return (int(time.time()) // 3600 - hours) * HOUR


def test_the_fleet_fills_by_itself_with_trouble_first_and_names_stay_text(page, monitor, publisher):
    page.goto(monitor.url)
    expect(page.locator("pre")).to_contain_text(f"--broker {monitor.broker.url}")
    assert page.locator("pre").evaluate("pre => pre.scrollWidth <= pre.clientWidth")
    barn(monitor, publisher, hours_ago(2))
    publisher.send("result", record(0, status="unknown", best=MARKUP, confidence=0.2), node="z")
    publisher.send("health", {"faults": {MARKUP: MARKUP}, "backlog": 1200}, node=MARKUP.replace("#", ""))
    expect(page.locator(".card h2")).to_have_text([MARKUP.replace("#", ""), "z", "barn"])
    expect(page.locator("h1")).to_have_text("2 nodes need attention")
    expect(page.locator(".card").last).to_contain_text(re.compile("1.00.*Online.*Sampling.*30 °C"))
    page.locator(".card").first.click()
    expect(page.locator("dd.error")).to_have_text(MARKUP)
    expect(page.get_by_text("No readings yet.")).to_be_visible()
    page.get_by_role("link", name="Alerts").click()
    smelled = page.locator(".rows li", has_text="Smelled something unknown")
    smelled.get_by_role("button", name="Acknowledge").click()
    expect(smelled).to_contain_text("Acknowledged")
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
    expect(legend).to_have_text("tgs4.5, peak 9")  # the nearest value, which is from 22 hours later
    first = page.evaluate("ms => import('./words.js').then(words => words.moment(ms))", start_ms)
    expect(page.locator(".chart .head .hint").first).to_contain_text(first.rpartition(" ")[0])
    for key in ("End", "ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".selection")).to_contain_text("(48 min)")
    page.get_by_role("button", name="Zoom", exact=True).press("Enter")
    expect(legend).to_have_text("tgs95")
    page.reload()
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
    earlier = page.locator(".chart", has_text="Odour").locator(".legend button", has_text="June")
    expect(earlier).to_have_text("June2.5 at hour 2")
    page.reload()
    expect(earlier).to_have_text("June2.5 at hour 2")


@pytest.mark.parametrize(("hours", "value"), [(0, "2.5 at hour 0"), (1, "9 at hour 1")])
def test_an_earlier_cure_shows_what_is_ahead_and_is_read_at_the_same_hour(
    page, monitor, publisher, hours, value
):
    start_ms = hours_ago(1)
    barn(monitor, publisher, start_ms - 30 * DAY, "old", 2.5, "other")
    publisher.send("reading", record(0, start_ms=start_ms, values={"tgs": 1}), node="barn")
    if hours:
        publisher.send("result", record(1, hours * HOUR, start_ms=start_ms, odour=1), node="barn")
    monitor.add_mark("other", "cure", start_ms - 30 * DAY, "June")
    monitor.add_mark("barn", "cure", start_ms, "July")
    page.goto(f"{monitor.url}/#/node/barn")
    page.get_by_label("Compare with").select_option(index=1)
    expect(page.locator(".chart", has_text="Odour")).to_contain_text(f"June{value}")


def test_the_barns_own_thermometer_leads_its_card_and_is_compared(page, monitor, publisher):
    start_ms, names = hours_ago(1), ("temperature", "barn_temperature")
    publisher.send("status", {"state": "online", "models": [], "units": dict.fromkeys(names, "°C")})
    for boot, at_ms, values in (("June", start_ms - 30 * DAY, (15, 41)), ("July", start_ms, (19, 38))):
        values = dict(zip(names, values, strict=True))
        publisher.send("reading", *(record(n, n * MINUTE, boot, at_ms, values=values) for n in range(3)))
        monitor.add_mark("n", "cure", at_ms, boot)
    monitor.set_rules("n", limits={"Barn_Temperature": {"high": 45}})
    page.goto(monitor.url)
    expect(page.locator(".card .value")).to_have_text("38 °Cbarn_temperature · no model")
    page.locator(".card").click()
    page.get_by_label("Compare with").select_option(index=1)
    expect(page.locator(".legend button").last).to_have_text("June: barn_temperature41 at hour 0")


def test_a_cure_is_started_noted_renamed_ended_and_downloaded(page, monitor, publisher):
    barn(monitor, publisher, hours_ago(3))
    monitor.add_mark("barn", "cure", hours_ago(4), "Jully")
    page.goto(f"{monitor.url}/#/node/barn")
    page.get_by_label("Odour chart").click(position={"x": 60, "y": 60})
    click(page, "Add a note")
    click(page, "Save")
    expect(page.locator("dialog .error")).to_have_text("The note is blank: type some words.")
    for label, text in (("What happened", "Sweet"), ("A stage that begins", "drying"), ("strength", "3")):
        page.get_by_label(label).fill(text)
    click(page, "Save")
    expect(page.locator(".rows li").first).to_contain_text("Sweet (strength 3)")
    with page.expect_download() as download:
        page.get_by_role("link", name="Notes", exact=True).click()
    *_, stage, note = (line.partition(",") for line in download.value.path().read_text().splitlines())
    assert (stage[2], note[2]) == (",drying,", "Sweet,,3.0")
    assert time.time() - datetime.fromisoformat(note[0]).timestamp() < 600  # now, and not where it was tapped
    page.get_by_role("link", name="Cures").click()
    expect(page.locator(".rows li")).to_have_text([re.compile("Jully Running.*barn · drying · 1 note")])
    page.get_by_role("link", name="Jully").click()
    click(page, "Edit")
    page.get_by_label("The cure's name").fill("July")
    click(page, "Save")
    click(page, "End it now")
    expect(page.locator(".head.titled")).to_have_text("JulyEnded")
    expect(page.get_by_label("Odour chart")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the cure").click()
    assert download.value.suggested_filename == "barn-July-cure.csv"
    assert download.value.path().read_text().splitlines()[-1].endswith(",119.0,30.0,,Sweet,3.0")


def test_limits_from_an_old_page_add_to_the_others_and_are_judged_at_once(page, monitor, publisher):
    barn(monitor, publisher, hours_ago(2))
    page.goto(f"{monitor.url}/#/node/barn")
    page.get_by_label("Odour is above").fill("0.5")
    page.get_by_label("Add a limit").select_option("tgs")
    page.get_by_label("tgs is below").fill("-1")
    page.get_by_label("tgs for minutes").fill("5")
    monitor.set_rules("barn", limits={"temperature": {"high": 60}}, odour_low=0.1)  # from another phone
    click(page, "Save alerts")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    expect(page.locator(".troubles span")).to_have_text("Odour rose above 0.5. The last value is 1")
    expect(page).to_have_title("(1) barn · enose")
    rules = page.request.get(f"{monitor.url}/api/node?node=barn").json()["rules"]
    assert rules["limits"] == {"temperature": {"high": 60}, "tgs": {"low": -1, "duration_s": 300}}
    assert (rules["odour_low"], rules["odour_high"]) == (0.1, 0.5)
    monitor.set_rules("barn", limits={"odour": {"high": 2}})  # a script will look for it there
    page.get_by_label("Odour is below").fill("0.2")
    click(page, "Save alerts")
    expect(page.get_by_label("Odour is above")).to_have_value("2")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    rules = page.request.get(f"{monitor.url}/api/node?node=barn").json()["rules"]
    assert rules["limits"] == {"odour": {"low": 0.2, "high": 2}}


def test_all_is_well_only_while_every_node_is_checked_and_back_keeps_the_search(
    page, monitor, publisher, broker
):
    for number in range(1, 11):
        monitor.set_rules(f"barn-{number}", limits={"t": {"high": 60}})
        publisher.send("reading", record(0, start_ms=None, values={"t": 30}), node=f"barn-{number}")
    page.goto(monitor.url)
    expect(page.locator("h1")).to_have_text("All is well")
    page.get_by_label("Find a node").fill("-1")
    page.locator(".card").last.click()
    page.get_by_label("Mute this node").check()
    click(page, "Save alerts")
    expect(page.locator(".hero .pill")).to_have_text("Muted")
    page.go_back()
    expect(page.locator(".card .head")).to_have_text(["barn-1Fine", "barn-10Muted"])
    expect(page.locator(".summary")).to_have_text("No alerts10 of 10 nodes online · 1 muted")
    page.route("**/api/**", lambda route: route.abort())
    expect(page.locator("h1")).to_have_text("The monitor does not answer")
    expect(page.locator(".pill").first).to_have_text("Not known")
    broker.stop()
    page.unroute("**/api/**")
    expect(page.locator("h1")).to_have_text("Nothing is watched")
    expect(page.locator(".card").first).to_contain_text(re.compile("Not watched.*Last seen"))


def test_the_test_button_says_who_took_it(page, monitor, hook):
    monitor.senders += [Phone(hook.ntfy, 1, monitor.path, print), Webhook(hook.url, monitor.path, print)]
    page.goto(f"{monitor.url}/#/alerts")
    for hook.status, said in ((200, "Ntfy took the test.The webhook took"), (404, "failed: it answered 404")):
        click(page, "Send a test")
        expect(page.get_by_role("status")).to_contain_text(said)
    assert hook.calls[0][1]["message"].startswith("This is a test")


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
    for rule in ("Odour is above", "Sugar, °Bx is below", "café", "The air is unusual", "The stage changes"):
        expect(page.get_by_label(rule)).to_be_visible()


def test_a_node_is_removed_found_again_and_put_back(page, monitor, publisher):
    barn(monitor, publisher, hours_ago(2))
    page.goto(f"{monitor.url}/#/node/barn")
    page.get_by_role("button", name="Remove from the fleet").dblclick(delay=150)
    expect(page.locator(".hero .pill")).to_have_text("Removed")
    page.get_by_role("link", name="Nodes", exact=True).click()
    expect(page.locator("h1")).to_have_text("No node is in the fleet")
    page.get_by_role("link", name="1 removed node").click()
    page.locator(".card").click()
    expect(page.locator("dl")).to_contain_text("120 readings, 120 results")
    click(page, "Put back in the fleet")
    expect(page.locator(".hero .pill")).to_have_text("No limits set")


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
