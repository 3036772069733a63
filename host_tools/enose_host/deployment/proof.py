"""`python -m enose_host.deployment.proof [BOARD]` proves that numpy works here, and the board's pins too."""

import sys

from enose.errors import EnoseError
from enose.ports.linux.hardware import Hardware
from enose_host import boards


def prove_numpy() -> None:
    """A node without a model never imports numpy, so it would start and seem well."""
    try:
        import numpy as np

        product = np.dot(np.ones((8, 8)), np.ones((8, 8))).sum()
    except ImportError as error:
        cause = str(error).strip().splitlines()[-1]
        raise EnoseError(f"numpy does not load ({cause}). Run: sudo apt install libopenblas0") from None
    if product != 512:
        raise EnoseError("numpy multiplies wrongly on this computer, so no model could run")


def prove_pins(board: str) -> None:
    """Claim each output, and leave it off."""
    try:
        Hardware(boards.load(board)).close()
    except (EnoseError, ImportError) as error:
        raise EnoseError(
            f"the pins do not work: {error}. On a Pi, run: sudo apt install python3-lgpio"
        ) from None


if __name__ == "__main__":
    try:
        prove_numpy()
        for path in sys.argv[1:]:
            prove_pins(path)
    except EnoseError as error:
        sys.exit(f"error: {error}")
