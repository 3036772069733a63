"""Steering and teaching a real node from the page."""

import re

import pytest
from playwright.sync_api import expect

from support import wait_for
from support.monitors import click
from support.teaching import node, train


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("taught"))


def test_a_node_is_sniffed_corrected_sent_the_model_rolled_back_and_paused(
    page, monitor, broker, tmp_path, monkeypatch, model
):
    with node(tmp_path, broker, model, monkeypatch) as heard:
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


def test_a_new_sniff_is_guided_learned_and_sent_and_a_wrong_name_says_what_to_press(
    page, monitor, broker, tmp_path, monkeypatch, model
):
    def teach(label):
        click(page, "Teach a smell")
        page.get_by_label("The smell. A new name").fill(label)
        click(page, "Teach")

    with node(tmp_path, broker, model, monkeypatch) as heard:
        page.goto(f"{monitor.url}/#/node/shed")
        steer = page.locator(".panel", has_text="Steer and teach")
        teach("咖啡")
        expect(steer).to_contain_text("take the 咖啡 away. The new model is ready to send")
        expect(steer).to_contain_text("Before: coffee. After: ")
        teach("coffee")
        expect(steer.locator(".error")).to_contain_text(re.compile("smells like lemon.*This was really…"))
        click(page, "Send to the node")
        wait_for(lambda: heard.payloads("status")[-1]["labels"] == ["coffee", "lemon", "咖啡"])
