"""What release 0.1.0 wrote, from simulated data, still opens. Never write these files again."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import typer

from enose.model.file import load
from enose_host import boards
from enose_host.cli import build_app
from enose_host.data.reader import read
from enose_host.running.replay import Replay
from enose_host.simulation.clock import SteppedClock
from enose_host.training import recipes
from support import enose
from support.flashed import ASSEMBLE, flash_to, on_ulab
from support.micropython import last_json, ulab_command
from support.monitors import T0, Desk
from support.nodes import Bench

HERE = Path(__file__).with_name("0.1.0")
ANSWERS = json.loads((HERE / "answers.json").read_text())
REPLAY = """
import json
from enose.model import file
found = {}
for name, logs in json.load(open("rows.json")).items():
    model = file.load("models/" + name + ".enose")
    model.runner().check(model.vectors)
    runner, found[name] = model.runner(), []
    for rows in logs:
        results = [runner.push(*row) for row in rows] + [runner.end()]
        if model.labels:
            found[name].append([result["best"] for result in results if result][-1])
        else:
            found[name] = [result and result["odour"] for result in results[:-1]]
print(json.dumps(found))
"""


def stored(name):
    return json.loads((HERE / name).read_text())


def model_path(name):
    return HERE / "models" / f"{name}.enose"


def node_rows(file, channels):
    with open(HERE / file, newline="") as text:
        return [
            ([float(row[n]) if row[n] else None for n in channels], row.get("phase", "sample"), 1000 * at_s)
            for row in csv.DictReader(text)
            for at_s in [int(row.get("time", 0))]
        ]


def assert_same(name, found):
    if "best" in ANSWERS[name]:
        assert found == ANSWERS[name]["best"]
    else:
        wanted = np.array(ANSWERS[name]["odour"], float)
        assert np.isfinite(wanted).sum() > 20
        np.testing.assert_allclose(np.array(found, float), wanted, atol=2e-3)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_keeps_its_answers_and_fields(name):
    done = enose("predict", model_path(name), *ANSWERS[name]["files"], "--json", cwd=HERE)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert set(ANSWERS[name]["fields"]) <= set(lines[0])
    assert_same(name, [line["best" if "best" in ANSWERS[name] else "odour"] for line in lines])


def test_the_models_keep_their_answers_on_micropython(tmp_path):
    shutil.copytree(HERE / "models", tmp_path / "models")
    channels = {name: load(str(model_path(name))).channels for name in ANSWERS}
    rows = {name: [node_rows(file, channels[name]) for file in ANSWERS[name]["files"]] for name in ANSWERS}
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    found = last_json(ulab_command(REPLAY, tmp_path))
    for name in ANSWERS:
        assert_same(name, found[name])


@pytest.mark.parametrize("name", [name for name in ANSWERS if name.startswith("auto")])
def test_a_model_can_still_be_calibrated(name, tmp_path):
    enose("calibrate", model_path(name), HERE / "recordings/sniffs", "-o", tmp_path / "new.enose")
    done = enose("predict", tmp_path / "new.enose", *ANSWERS[name]["files"], "--json", cwd=HERE)
    assert_same(name, [json.loads(line)["best"] for line in done.stdout.splitlines()])


@pytest.mark.parametrize("path", sorted(HERE.glob("recipes/*.toml")), ids=lambda path: path.stem)
def test_a_recipe_file_loads(path):
    assert recipes.load(path).name == path.stem


@pytest.mark.parametrize(("name", "channel"), [("barn", "tgs826"), ("pico", "tgs822"), ("quick", "tgs822")])
def test_a_board_file_loads(name, channel):
    assert channel in boards.channels(boards.load(str(HERE / f"{name}.toml")))


def test_every_command_has_its_options():
    commands = typer.main.get_command(build_app()).commands
    for name, options in stored("options.json").items():
        assert set(options) <= {
            word for one in commands[name].params for word in one.opts + one.secondary_opts
        }


def test_a_state_folder_gives_its_backlog_its_sent_model_and_its_cycle(tmp_path):
    folder = shutil.copytree(HERE / "state", tmp_path / "state")
    bench = Bench(folder, str(HERE / "quick.toml"), model_path("auto-pico")).run(70)
    backlog = [json.loads(line) for line in (HERE / "backlog.jsonl").read_text().splitlines()]
    first, boot = backlog[0][1]["seq"], backlog[0][1]["boot"]
    heard = [[kind, body] for kind, body in bench.wire.messages if kind in ("reading", "result")]
    assert [one for one in heard if one[1]["boot"] == boot and one[1]["seq"] >= first] == backlog
    assert bench.heard("status")[-1]["model"] == load(str(model_path("paper-knn"))).id
    assert bench.ask("status")["cycle"]["rest_ms"] == 5000
    assert bench.ask("rollback")["model"] == load(str(model_path("auto-pico"))).id
    for kind, fields in stored("messages.json").items():
        assert set(fields) <= {field for body in bench.heard(kind) if body["boot"] != boot for field in body}


def test_a_curve_goes_on_from_its_stored_state(tmp_path):
    folder = shutil.copytree(HERE / "curve-state", tmp_path / "state")
    resumed = stored("curve-resumed.json")
    header, *rows = (HERE / "recordings/cure.csv").read_text().splitlines(keepends=True)
    (tmp_path / "rest.csv").write_text(header + "".join(rows[resumed["from_row"] :]))
    clock = SteppedClock(start_unix_ms=T0 + resumed["from_row"] * 120_000)
    source = Replay(read(tmp_path / "rest.csv"), clock, 120_000)
    bench = Bench(folder, "barn-pi", model_path("barn"), clock=clock, source=source).run(len(rows) * 20 + 60)
    assert [result["odour"] for result in bench.heard("result")] == pytest.approx(resumed["odour"], abs=2e-3)


def test_a_flashed_config_runs_on_micropython(tmp_path):
    tree = flash_to(tmp_path / "tree", HERE / "quick.toml")
    config = stored("flashed-config.json")
    config["mqtt"]["broker"] = None  # the test has none at that port
    (tree / "config.json").write_text(json.dumps(config))
    shutil.copy(model_path("auto-pico"), tree / config["model"])
    script = """
shown = []
node.port.show = shown.append
while not any('"best"' in line for line in shown):
    node.step()
    time.sleep_ms(node.source.wait_ms())
    yield
print(shown[-1])
"""
    result = last_json(on_ulab(tree, script, "time.speed = 10**6\n" + ASSEMBLE))
    assert result["model"] == load(str(model_path("auto-pico"))).id


def test_a_monitor_database_keeps_its_records_notes_and_rules(tmp_path):
    desk = Desk(Path(shutil.copy(HERE / "monitor.db", tmp_path)))
    for name, wanted in stored("monitor.json").items():
        node = desk.get("node", node=name)
        assert wanted["rules"].items() <= node["rules"].items()
        assert all(
            old.items() <= new.items() for old, new in zip(wanted["marks"], node["marks"], strict=True)
        )
        assert all(node[count] == wanted[count] for count in ("readings", "results", "missing"))
    for path in HERE.glob("exports/*.csv"):
        name, table = path.stem.split("-")
        texts = path.read_text(), desk.get(f"export/{table}.csv", node=name)
        old, new = (list(csv.DictReader(io.StringIO(text.lstrip("\ufeff")))) for text in texts)
        assert all(before.items() <= after.items() for before, after in zip(old, new, strict=True))
    with closing(desk.db), closing(sqlite3.connect(desk.path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
