"""Steering and teaching a real node from the page."""

from playwright.sync_api import expect

from support import wait_for
from support.monitors import click
from support.teaching import node, train


def test_a_node_is_sniffed_corrected_sent_the_model_rolled_back_and_paused(
    page, monitor, broker, tmp_path, monkeypatch
):
    with node(tmp_path, broker, train(tmp_path), monkeypatch) as heard:
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{monitor.url}/#/node/shed")
        steer = page.locator(".panel", has_text="Steer and teach")
        click(page, "Sniff")
        wait_for(lambda: "purge" in [one["phase"] for one in heard.payloads("reading")[:-3]])
        click(page, "This was really…")
        page.get_by_label("The smell. A new name").fill("mocha")
        click(page, "Teach")
        expect(steer).to_contain_text("Before: coffee. After: ")
        expect(page.locator(".panel", has_text="Notes and labels")).to_contain_text("Label mocha")
        assert heard.payloads("status")[-1]["labels"] == ["coffee", "lemon"]
        for button, labels in (
            ("Send to the node", ["coffee", "lemon", "mocha"]),
            ("Roll back", ["coffee", "lemon"]),
        ):
            click(page, button)
            wait_for(lambda: heard.payloads("status")[-1]["labels"] == labels)  # noqa: B023
        click(page, "Pause")
        expect(page.locator(".troubles")).to_have_text("Not watched: it is paused")
