from pathlib import Path
from typing import Annotated

import typer

from enose.errors import EnoseError


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The log to write, as CSV.")],
    number: Annotated[int, typer.Option(min=0, help="Another number is another crop and other weather.")] = 0,
    barn: Annotated[int, typer.Option(min=0, help="Another number is another site and other sensors.")] = 0,
    fault: Annotated[
        str | None, typer.Option(help="Let the crop go wrong: rot, mould, souring or scorching.")
    ] = None,
    stages: Annotated[bool, typer.Option("--stages", help="Write the true stage in a label column.")] = False,
) -> None:
    """Write a simulated week of the barn-pi board's log, to try the recipes for a cure on."""
    from enose_host.durations import format_ms
    from enose_host.simulation.cure import BARN_PI, simulate

    if output.exists():
        raise EnoseError(f"{output} exists, so it was left alone: choose another name")
    cure = simulate(barn, number, fault=fault, **BARN_PI)
    cure.write(output, labelled=stages)
    print(f"Wrote {output}: a simulated cure, with smoke about every {format_ms(cure.interference_ms)}")
    if cure.fault_s is not None and cure.log.time_s is not None:
        print(f"The {fault} begins after {(cure.fault_s - cure.log.time_s[0]) / 3600:.1f} hours")
