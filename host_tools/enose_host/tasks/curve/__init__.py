"""Odour curves: models that follow the strength of a smell through a long log."""

from enose_host.training.kind import Kind, Option

KIND = Kind(
    "curve",
    title="an odour curve",
    follows="log",
    outputs=[
        {"name": "odour", "type": "number", "unit": ""},
        {"name": "climate", "type": "number", "unit": "", "title": "Weather's part"},
        {"name": "smoke", "type": "flag", "unit": "", "title": "Furnace smoke"},
        {"name": "changed", "type": "flag", "unit": "", "title": "Changed smell"},
    ],
    tested=("odour",),
    tolerance=0.01,
    options={
        "climate": Option("T,H,P", "The climate columns. [default: found by their names]"),
        "interference_every": Option("5h", "For barn: how often the furnace gets new fuel."),
        "notes": Option("FILE", "A table of notes and stages, if they are not in the log.", ("evaluate",)),
    },
)
