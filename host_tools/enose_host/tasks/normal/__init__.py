"""Models that learn what is usual, from good runs without labels, and say when the air is unlike that."""

from enose_host.tasks.curve import KIND as CURVE
from enose_host.training.kind import Kind

KIND = Kind(
    "normal",
    title="a model of usual air",
    follows="log",
    outputs=[
        {"name": "unusual", "type": "flag", "unit": "", "title": "Unusual air"},
        {"name": "score", "type": "number", "unit": ""},
    ],
    tested=("score",),
    tolerance=0.02,
    options={"climate": CURVE.options["climate"]},
)
