"""Reports as one offline HTML file. Text is escaped here, so callers pass it plain."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from matplotlib.figure import Figure
from rich.cells import cell_len

from enose_host.files import write_atomic
from enose_host.tasks import plots

PHONE = "(max-width:50rem)"
PHONE_LETTERS = 42  # of a table's row
LONGEST_WORD = 12  # a cell with a longer one, such as a path, may break anywhere
STYLE = f"""
:root{{color-scheme:light dark;--paper:#fff;--ink:#1c2126;--line:#d9dee3;--warning:#fff4e0}}
body{{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 .75rem;
color:var(--ink);background:var(--paper);overflow-wrap:break-word}}
h2{{margin-top:2.2rem;border-bottom:1px solid var(--line)}}img{{display:block;max-width:100%}}
.scroll{{overflow:auto;margin:1rem 0}}table{{border-collapse:collapse;font-variant-numeric:tabular-nums}}
th,td{{padding:.2rem .6rem;border-bottom:1px solid var(--line);text-align:left;vertical-align:top}}
th{{position:sticky;top:0;background:var(--paper)}}.long{{overflow-wrap:anywhere;min-width:6rem}}
.warning{{background:var(--warning);border-left:4px solid #c77700;padding:.6rem 1rem}}
@media not all and {PHONE}{{.scroll{{max-height:32rem}}}}
@media {PHONE}{{h1{{font-size:1.6rem}}table{{font-size:.875rem}}th,td{{padding:.2rem .35rem}}}}
@media (max-width:40rem){{.wide,.wide tbody{{display:block}}.wide thead,.wide td:empty{{display:none}}
.wide tr{{display:flex;flex-wrap:wrap;gap:0 1rem;padding:.4rem 0;border-bottom:1px solid var(--line)}}
.wide td{{border:0;padding:0}}.wide td:first-child{{width:100%;font-weight:600}}
.wide td::before{{content:attr(data-title) " ";font-weight:400;opacity:.7}}}}
@media screen and (prefers-color-scheme:dark){{img{{filter:invert(.92) hue-rotate(180deg)}}
:root{{--paper:#14171a;--ink:#e4e7ea;--line:#363c42;--warning:#3a2c12}}}}
"""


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
    with plots.style():
        return sections()


def text(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def warning(words: str) -> str:
    return f'<p class="warning">{escape(words)}</p>'


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a table. If it is too wide for a phone, each row there is a block of titled values."""
    titles, *body = ([str(cell) for cell in row] for row in (header, *rows))
    widths = [max(map(_longest_word, column)) for column in zip(titles, *body, strict=True)]
    is_wide = sum(min(width, LONGEST_WORD) + 2 for width in widths) > PHONE_LETTERS

    def cell(tag: str, words: str, title: str) -> str:
        marks = f' data-title="{escape(title)}"' if is_wide else ""
        marks += ' class="long"' if _longest_word(words) > LONGEST_WORD else ""
        return f"<{tag}{marks}>{escape(words)}</{tag}>"

    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(cell(tag, *pair) for pair in zip(cells, titles, strict=True)) + "</tr>"

    return (
        f'<div class="scroll" tabindex="0"><table class="{"wide" if is_wide else "narrow"}">'
        f"<thead>{line('th', titles)}</thead>{''.join(line('td', row) for row in body)}</table></div>"
    )


def _longest_word(words: str) -> int:
    return max(map(cell_len, words.split()), default=0)


def picture(plot: plots.Plot, description: str) -> str:
    """Return the plot in both of its layouts. The browser shows the one that fits."""
    phone, desktop = (
        "data:image/svg+xml;base64," + base64.b64encode(plot.svg(for_phone)).decode()
        for for_phone in (True, False)
    )
    html = Picture(
        f'<picture><source media="{PHONE}" srcset="{phone}">'
        f'<img alt="{escape(description)}" src="{desktop}"></picture>'
    )
    html.figure, html.description = plot.figure, description
    return html


def write(path: Path, title: str, sections: Iterable[Section]) -> None:
    body = "".join(f"<h2>{escape(section.title)}</h2>{''.join(section.parts)}" for section in sections)
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>{body}</html>"
    )
    write_atomic(path, page.encode())
