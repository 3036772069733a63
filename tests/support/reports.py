"""Looking at the plots of a report."""

import base64
import re


def plots(html, attribute="srcset"):
    """The SVG of each plot, for a phone or, with `src`, for a desktop."""
    found = re.findall(rf'{attribute}="data:image/svg\+xml;base64,([^"]*)"', html)
    return [base64.b64decode(one).decode() for one in found]


def readable_plots(html):
    """Count the plots. Each must fit a phone without being shrunk, and have text of 12 px or more."""
    for svg in plots(html):
        assert float(re.search(r'width="([\d.]+)pt"', svg)[1]) * 4 / 3 <= 390 - 24
        assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) * 4 / 3 >= 12
    assert len(plots(html)) == len(plots(html, "src")) == html.count("src=")
    return len(plots(html))
