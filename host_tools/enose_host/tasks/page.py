"""Reports as one offline HTML file. Text is escaped here, so callers pass it plain."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from enose_host.files import write_atomic

STYLE = """
body{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem;color:#1c2126}
h2{margin-top:2.2rem;border-bottom:1px solid #d9dee3}img{max-width:100%;height:auto}
.scroll{overflow:auto;max-height:32rem;margin:1rem 0}table{border-collapse:collapse}
th,td{padding:.2rem .8rem;border-bottom:1px solid #e6e9ec;text-align:left;font-variant-numeric:tabular-nums}
th{position:sticky;top:0;background:#fff}
.warning{background:#fff4e0;border-left:4px solid #c77700;padding:.6rem 1rem}
"""

# Labels and channel names are users' text: a `$` in one is not mathematics.
PLOT_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


class Picture(str):
    """An image as HTML, which also keeps the figure that it shows."""

    figure: Figure
    description: str


@dataclass
class Section:
    title: str
    parts: list[str]  # from `text`, `warning`, `table` and `picture`


def draw(sections: Callable[[], list[Section]]) -> list[Section]:
    """Make the sections in the reports' style, which does not outlast the call."""
    with matplotlib.rc_context(PLOT_STYLE):
        return sections()


def text(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def warning(words: str) -> str:
    return f'<p class="warning">{escape(words)}</p>'


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<div class="scroll" tabindex="0"><table>{line("th", header)}{body}</table></div>'


def figure(width: float = 9, height: float = 4) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def picture(drawn: Figure, description: str) -> str:
    buffer = io.BytesIO()
    drawn.savefig(buffer, format="png", dpi=105)
    data = base64.b64encode(buffer.getvalue()).decode()
    html = Picture(f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">')
    html.figure, html.description = drawn, description
    return html


def write(path: Path, title: str, sections: Iterable[Section]) -> None:
    body = "".join(f"<h2>{escape(section.title)}</h2>{''.join(section.parts)}" for section in sections)
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>{body}</html>"
    )
    write_atomic(path, page.encode())
