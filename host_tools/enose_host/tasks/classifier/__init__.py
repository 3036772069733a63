"""Classifiers: models that name the smell of an exposure."""

from enose_host.training.kind import Kind

KIND = Kind(
    "classifier",
    title="a classifier",
    follows="exposures",
    outputs=[
        {"name": "smell", "type": "verdict", "unit": "", "path": ["label"]},
        {"name": "confidence", "type": "share", "unit": ""},
    ],
    tested=("best", "status", "confidence"),
    tolerance=0.03,
)
