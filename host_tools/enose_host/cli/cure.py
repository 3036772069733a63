from pathlib import Path
from typing import Annotated

import typer

from enose.errors import EnoseError


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The log to write, as CSV.")],
    number: Annotated[
        int, typer.Option(min=0, metavar="N", help="Change this for another crop and other weather.")
    ] = 0,
    barn: Annotated[
        int, typer.Option(min=0, metavar="N", help="Change this for another site and other sensors.")
    ] = 0,
    fault: Annotated[
        str | None, typer.Option(metavar="NAME", help="Add a fault: rot, mould, souring or scorching.")
    ] = None,
    stages: Annotated[bool, typer.Option("--stages", help="Write the true stage in a label column.")] = False,
) -> None:
    """Simulate one week in a curing barn, and write its log.

    Use it to try the recipes barn, normal and stages without a barn.
    """
    from enose_host.durations import format_ms
    from enose_host.simulation.cure import BARN_PI, simulate

    if output.exists():
        raise EnoseError(f"{output} exists, so it was left alone: choose another name")
    cure = simulate(barn, number, fault=fault, **BARN_PI)
    cure.write(output, labelled=stages)
    print(f"Wrote {output}: a simulated cure, with smoke about every {format_ms(cure.interference_ms)}")
    if cure.fault_s is not None and cure.log.time_s is not None:
        print(f"The {fault} begins after {(cure.fault_s - cure.log.time_s[0]) / 3600:.1f} hours")
