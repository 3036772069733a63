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
        "climate": Option("T,H,P", "The climate columns, where their names do not show them."),
        "interference_every": Option("5h", "How often the furnace is fed."),
        "notes": Option("FILE", "The curer's notes, for an odour curve's report.", ("evaluate",)),
    },
)
