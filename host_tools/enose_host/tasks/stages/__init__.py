"""Models that follow a process, such as a cure, through its ordered stages."""

from dataclasses import replace

from enose_host.tasks.curve import KIND as CURVE
from enose_host.training.kind import Kind

KIND = Kind(
    "stages",
    title="a model of stages",
    follows="log",
    outputs=[
        {"name": "stage", "type": "label", "unit": ""},
        {"name": "confidence", "type": "share", "unit": ""},
        {"name": "hours_left", "type": "number", "unit": "h", "title": "Until the last stage"},
    ],
    tested=("stage", "confidence", "hours_left"),
    tolerance=0.01,
    options={
        "climate": CURVE.options["climate"],
        "notes": replace(CURVE.options["notes"], commands=("train", "evaluate")),
    },
)
