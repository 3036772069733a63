"""Rigs with fewer climate columns, and what a log or a board states about its rig."""

from dataclasses import replace

import numpy as np
import pytest

import enose_host
from enose.errors import EnoseError
from enose_host.simulation.cure import simulate
from support.cures import cure, follows

SMOKY = {"recipe": "barn", "interference_every": "6h"}
QUICK = {"period_s": 300, "layout": "continuous", "sensors": 4}


def stage(model, kind):
    return next((one for one in model.stages if one["kind"] == kind), None)


@pytest.mark.parametrize(("columns", "least"), [(2, 0.96), (1, 0.65), (0, 0.65)])
def test_any_number_of_climate_columns(columns, least):
    first, later = (cure("samples", number) for number in (0, 1))
    names = first.log.channels[: 5 + columns]
    model = enose_host.train([first.log.select(names)], **SMOKY)
    assert follows(model, later, later.log.select(names)) > least
    assert any("no climate column" in note for note in model.notes) == (columns == 0)


def test_the_paper_needs_one_climate_column():
    log = simulate(**QUICK).log
    scores = enose_host.evaluate([log.select(log.channels[:-1])], **SMOKY)
    assert [row["name"] for row in scores.methods] == ["barn", "paper-barn"]
    scores = enose_host.evaluate([log.select(log.channels[:-3])], **SMOKY)
    assert "paper-barn needs a climate column" in str(scores) and scores.methods[0]["cmc"] is None
    with pytest.raises(EnoseError, match="names a column twice"):
        enose_host.train([log], climate="humidity,Humidity", **SMOKY)


def test_units_in_the_names_set_the_direction_and_a_column_sets_the_supply():
    log = simulate(**QUICK, unit="volts", supply_v=3.3).log

    def scales(unit, supply=()):
        names = (
            *(f"{name} ({unit})" for name in log.channels[:4]),
            *log.channels[4:],
            *["supply"] * len(supply),
        )
        values = np.column_stack([log.values, *(np.full(len(log.values), one) for one in supply)])
        return stage(enose_host.train([replace(log, channels=names, values=values)], **SMOKY), "conductance")[
            "scales"
        ]

    assert scales("V", [3.3]) == pytest.approx(np.tile([1, 0, 1 / 3.3], (4, 1)))
    assert scales("kΩ") == pytest.approx(np.tile([-1, 0, 0], (4, 1)))
    assert scales("ppm") == pytest.approx(np.tile([1, 0, 0], (4, 1)))


def test_a_board_or_a_phase_column_states_the_valve(tmp_path):
    log = simulate(
        period_s=120, days=3, layout="cycle", cycle_min=(15, 10, 15, 20), unit="kohm", sensors=4
    ).log
    unmarked, open_valve = replace(log, phase=None), tmp_path / "open.toml"
    open_valve.write_text('extends = "barn-pi"\ncycle.mode = "continuous"')
    on_board = enose_host.train([unmarked], board="barn-pi", **SMOKY)
    assert stage(on_board, "unmarked_cycle")["cycle_ms"] == 3_600_000 and "repeat" not in str(on_board.notes)
    assert not stage(enose_host.train([unmarked], board=open_valve, **SMOKY), "unmarked_cycle")
    all_sample = replace(log, phase=np.full(len(log.values), "sample"))
    assert not stage(enose_host.train([all_sample], **SMOKY), "unmarked_cycle")


def test_a_log_that_clearly_moves_against_its_board_is_reported():
    first, later = (
        simulate(0, number, period_s=120, layout="cycle", unit="volts", sensors=4) for number in (0, 1)
    )
    model = enose_host.train([first.log], board="barn-pi", **SMOKY)
    assert "against the board's units" in str(model.notes) and follows(model, later) > 0.9


@pytest.mark.parametrize(
    ("site", "key"), [({"odour_swing": 0.25}, "wander"), ({"smoke_tail": 0.3}, "decay_h")]
)
def test_the_filter_adapts_to_a_quick_odour_and_to_lingering_smoke(site, key):
    plain, other = (enose_host.train([simulate(1, **QUICK, **one).log], **SMOKY) for one in ({}, site))
    assert stage(other, "smoke_filter")[key] > 1.5 * stage(plain, "smoke_filter")[key]
