"""Finding exposures that were cut short, as by Ctrl-C. Their few rows are still mostly clean air."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from enose_host.data.recording import Recording

CUT_SHARE = 0.5  # of the usual length, where the file ends in the middle of its sample phase
STUB_SHARE = 0.1  # where there are no phases to show that
LEAST_USUAL_ROWS = 10


def cut_exposures(exposures: Sequence[Recording]) -> list[Recording]:
    """Each is compared with the others of its class, in its own sitting where there are any."""
    lengths = defaultdict(list)
    for one in exposures:
        for key in _groups(one):
            lengths[key].append(_rows(one))
    # The upper median, so that of two exposures the whole one sets the length.
    usual = {key: sorted(own)[len(own) // 2] for key, own in lengths.items() if len(own) > 1}
    found = []
    for one in exposures:
        rows = next((usual[key] for key in _groups(one) if key in usual), 0)
        share = CUT_SHARE if _is_unfinished(one) else STUB_SHARE
        if rows >= LEAST_USUAL_ROWS and _rows(one) < share * rows:
            found.append(one)
    return found


def _groups(exposure: Recording) -> list[tuple[object, ...]]:
    """From the nearest group to the widest. Only an unfinished exposure is compared with other classes."""
    own: list[tuple[object, ...]] = [(exposure.label, exposure.sitting), (exposure.label,)]
    return [*own, ()] if exposure.phase is not None else own


def _rows(exposure: Recording) -> int:
    return len(exposure.values) if exposure.phase is None else int(np.sum(exposure.phase == "sample"))


def _is_unfinished(exposure: Recording) -> bool:
    return exposure.phase is not None and not exposure.is_followed
