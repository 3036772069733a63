"""What a check of `doctor` found, and what to do about it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from enose_host.recorder.display import by_reason
from enose_host.wording import listed

MOST_SHOWN = 3
# Advice for a fault whose reason has none. The key is the start of the reason.
ADVICE = {
    "no answer from /": "Check the cable, and that no node or terminal has the port open",
    "no answer from Modbus": "Check its power, address and baud rate, and try swapping A and B",
    "no answer": "Check its power, its bus wires and its address",
    "impossible": "Check its wires, and its divider and limits in the board file",
    "needs": "Repair that one first",
    "": "Check that the part is the one in the board file, and switch it off and on",
}


class Finding(NamedTuple):
    status: str  # ok, warn or FAIL
    subject: str
    found: str
    advice: str = ""
    lines: tuple[str, ...] = ()  # for the board file


def failure(subject: str, reason: str, advice: str = "") -> Finding:
    """Return a failed check. If the reason has several sentences, the last one is the advice."""
    parts = re.fullmatch(r"(.*)\. ([A-Z].*)", reason, re.DOTALL)
    found, advice = parts.groups() if parts else (reason, advice)
    return Finding("FAIL", subject, found, advice)


def bad_channels(faults: dict[str, str]) -> Iterator[Finding]:
    for reason, channels in by_reason(faults).items():
        advice = next(text for start, text in ADVICE.items() if reason.startswith(start))
        yield failure(channels, reason, advice)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"


def readings(values: dict[str, float], units: dict[str, str], name: str = "") -> str:
    texts = [
        f"{'' if channel == name else channel} {_number(value)} {units.get(channel, '')}".strip()
        for channel, value in values.items()
    ]
    return listed(texts, MOST_SHOWN)
