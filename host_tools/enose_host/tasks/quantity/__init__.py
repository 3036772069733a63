"""Quantities: models that give numbers with intervals, such as a concentration or days of storage."""

from enose_host.training.kind import Kind, Option

# A model's own targets are its outputs, and its data decides whether it follows a log or exposures.
KIND = Kind(
    "quantity",
    title="a quantity model",
    follows="log",
    outputs=[],
    tested=("quantities",),
    tolerance=0.02,
    options={
        "target": Option(
            "A,B", "Estimate these columns of numbers, such as ppm.", recipe="quantity", setting="targets"
        ),
        "units": Option("A,B", "The unit of each target. [default: from its name]", ("train",)),
    },
)
