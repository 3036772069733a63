"""Reports in Chromium, with long and Chinese names."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright
from rich.cells import cell_len

import enose_host
from enose.errors import EnoseError
from enose_host.api import data_plot
from enose_host.data import dataset
from enose_host.tasks.plots import MOST_LINES, wrapped
from enose_host.wording import aligned
from support import program, reports, smells

NAMES = {
    "lemon": "Virginia flue-cured tobacco, upper leaf, grade B2F",
    "mint": "云南烤烟上部叶橘黄色二级（烘烤后期样品）",
    "smoke": "a_long_name_" * 8,
}
MISPLACED_TEXT = """() => {
    const frame = document.querySelector("svg").getBoundingClientRect();
    const all = [...document.querySelectorAll("text")].map(one => [one, one.getBoundingClientRect()]);
    const before = (a, b) => a.left < b.right && a.top + 3 < b.bottom;
    const meet = (a, b) => a !== b && before(a, b) && before(b, a);
    const isOut = a => a.left < frame.left || a.right > frame.right || a.bottom > frame.bottom;
    return all.filter(([, a]) => isOut(a) || all.some(([, b]) => meet(a, b))).map(([one]) => one.textContent);
}"""
CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter(one => one.scrollWidth > one.clientWidth).length"""


def recordings(seed=0):
    channels = ("传感器一号（氨气）", "TGS2602 divider voltage, left chamber (V)", "s3", "s4")
    made = smells.exposures(2, seed, rows=20)
    return [replace(one, label=NAMES[one.label], channels=channels) for one in made]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_report_can_be_read_on_a_phone_and_a_desktop_in_any_language(tmp_path):
    enose_host.evaluate(recordings(), test=recordings(1)).save_report(tmp_path / "report.html")
    data_plot.save(dataset.load([recordings()]), tmp_path / "plot.html")
    html = (tmp_path / "report.html").read_text() + (tmp_path / "plot.html").read_text()
    assert reports.readable_plots(html) >= 5 and "云南烤烟" in reports.plots(html)[0]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        for svg in reports.plots(html) + reports.plots(html, "src"):
            page.set_content(svg)
            assert page.evaluate(MISPLACED_TEXT) == []
        for width, scheme, paper in ((1000, "light", "rgb(255, 255, 255)"), (390, "dark", "rgb(20, 23, 26)")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            page.goto((tmp_path / "report.html").as_uri())
            assert page.evaluate(CUT_OFF) == 0
            assert page.evaluate("[...document.images].every(one => one.width == one.naturalWidth)")
            assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper


def test_a_picture_whose_font_lacks_the_letters_is_refused(tmp_path):
    with pytest.raises(EnoseError, match="end its name in .html"):
        data_plot.save(dataset.load([recordings()]), tmp_path / "plot.png")
    assert not (tmp_path / "plot.png").exists()


def test_a_table_in_the_terminal_lines_up_chinese_names():
    assert aligned([["烟叶", "1"], ["hay", "2"]]) == "烟叶  1\nhay   2"


@given(st.text("ab 烟\n\x01", max_size=120), st.integers(8, 40))
def test_a_wrapped_name_fits_and_keeps_its_end(name, letters):
    lines = wrapped(name + "z", letters).split("\n")
    assert len(lines) <= MOST_LINES and lines[-1].endswith("z")
    assert all(line.isprintable() and cell_len(line) <= letters for line in lines)
