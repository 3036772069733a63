"""A node that runs more than one model."""

import pytest

from enose.model.file import load
from enose_host import shipped
from enose_host.simulation.clock import SteppedClock
from support import enose
from support.flashed import QUICK, board_file, flash_to
from support.micropython import last_json, ulab_command
from support.monitors import DAY, T0
from support.nodes import Bench, break_model, send_model

CURVE = shipped.find("model", "demo-barn")


@pytest.fixture
def ids(models):
    return [load(str(path)).id for path in models]


def finals(bench):
    return {result["model"] for result in bench.heard("result") if result["final"]}


def test_each_model_gives_the_results_that_it_would_alone(tmp_path, models, ids):
    both = Bench(tmp_path / "both", model=models[:2]).run(400)
    for path, model_id in zip(models, ids[:2], strict=False):
        alone = Bench(tmp_path / model_id, model=path).run(400).heard("result")
        together = [result for result in both.heard("result") if result["model"] == model_id]
        assert len(alone) > 2
        assert [(r["uptime_ms"], r["best"], r["confidence"]) for r in together] == [
            (r["uptime_ms"], r["best"], r["confidence"]) for r in alone
        ]
    status, records = both.heard("status")[-1], both.heard("reading", "result")
    assert status["model"] == ids[0] and [one["id"] for one in status["models"]] == ids[:2]
    assert [output["name"] for output in status["models"][1]["outputs"]] == ["smell", "confidence"]
    assert [record["seq"] for record in records] == list(range(len(records)))


def test_one_model_that_fails_is_set_aside_and_the_other_goes_on(tmp_path, models, ids, monkeypatch):
    break_model(monkeypatch, ids[0])
    bench = Bench(tmp_path, model=models[:2]).run(200)
    health = bench.heard("health")[-1]
    assert finals(bench) == {ids[1]} and health["models"] == [ids[1]]
    assert health["problems"] == [f"the model {ids[0]} is set aside: ZeroDivisionError: division by zero"]


def test_a_model_that_cannot_start_does_not_stop_the_next(tmp_path, models, ids):
    bench = Bench(tmp_path, model=[CURVE, tmp_path / "absent.enose", models[0]]).run(200)
    problems = " ".join(bench.heard("health")[-1]["problems"])
    assert finals(bench) == {ids[0]} and "lacks the channels" in problems and "cannot read" in problems


def test_updates_add_replace_remove_and_roll_back_across_restarts(tmp_path, models, ids):
    def running():
        return Bench(tmp_path, model=models[0]).node.inference.ids()

    bench = Bench(tmp_path, model=models[0])
    assert send_model(bench, models[1], add=True)["ok"] and running() == ids[:2]
    assert "--replace ID or --add" in send_model(bench, models[2])["error"]
    assert "has no model 0123" in send_model(bench, models[2], replace="0123")["error"]
    assert send_model(bench, models[2], replace=ids[0])["ok"] and running() == [ids[2], ids[1]]
    assert bench.ask("remove", model=ids[1])["models"] == [ids[2]] == running()
    assert bench.ask("rollback")["models"] == [ids[2], ids[1]]
    assert bench.ask("rollback")["models"] == [ids[0]] and not list(tmp_path.glob("model-*"))


def test_an_added_model_that_fails_is_rolled_back_alone(tmp_path, models, ids, monkeypatch):
    bench = Bench(tmp_path, model=models[0]).run(30)
    first = bench.node.inference.running[ids[0]]
    send_model(bench, models[1], add=True)
    break_model(monkeypatch, ids[1])
    assert bench.run(200).node.inference.running == {ids[0]: first}
    assert finals(bench) == {ids[0]} and f"{ids[1]} was rolled back" in bench.said[-1]


def test_a_crash_during_the_trial_of_a_model_that_was_sent_again_spares_the_others(tmp_path, models, ids):
    Bench(tmp_path, model=models[:2]).node.inference.choose([ids[:2]], on_trial=ids[0])
    assert Bench(tmp_path, model=models[:2], cause="watchdog").node.inference.ids() == [ids[1]]


@pytest.mark.parametrize(("off_ms", "resumes"), [(0, True), (10 * DAY, False)])
def test_a_curve_resumes_only_from_a_recent_state(tmp_path, off_ms, resumes):
    def boot(start_ms, seconds):
        bench = Bench(tmp_path, "barn-pi", CURVE, clock=SteppedClock(start_unix_ms=start_ms), warmup_ms=0)
        bench.run(seconds).node.close()
        [running] = bench.node.inference.running.values()
        return running.runner.head.odour

    assert boot(T0, 3600) is not None
    assert (boot(T0 + 3_600_000 + off_ms, 40) is not None) == resumes


def test_a_flashed_tree_holds_and_tests_every_model(tmp_path, model):
    board = board_file(tmp_path, 0, QUICK, extends="pico2-w")
    tree = flash_to(tmp_path / "tree", board, "--model", model, "--model", "demo-pico")
    script = "import enose.selftest\nenose.selftest.run()"
    report = last_json(ulab_command(script, tree, firmware=False))
    assert report["ok"] and report["model"] == load(str(model)).id
    (tree / "model-2.enose").write_bytes((tree / "model-2.enose").read_bytes()[:-1])
    assert "model-2.enose is truncated" in last_json(ulab_command(script, tree, firmware=False))["error"]
    flash_to(tree, board, "--model", model)
    assert not (tree / "model-2.enose").exists()


def test_deploy_passes_every_model_and_refuses_one_given_twice(models):
    options = ["deploy", "ims-serial", "--dry-run", "--model", models[0], "--model"]
    assert (
        "--model /etc/enose/model.enose --model /etc/enose/model-2.enose" in enose(*options, models[1]).stdout
    )
    assert "given twice" in enose(*options, models[0], ok=False).stderr
