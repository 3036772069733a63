import hmac
import json
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enose.control import ACTIONS
from enose.link.commands import Commands, seal
from enose.model.file import load
from support.nodes import KEY, Bench, break_model, send_model

BOARD_MEMORY = {"heap_bytes": 150_000, "flash_bytes": 848_000, "model_bytes": 24_000}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=14) | st.just("0123456789ab"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["mode", "rest_ms"]), inner),
    max_leaves=3,
)


class PowerCut(BaseException):
    pass


def model_of(bench):
    return bench.run(2).heard("status")[-1]["model"]


def ids(paths):
    return [load(str(path)).id for path in paths]


@given(st.text(min_size=1, max_size=100))
def test_the_envelope_is_json_signed_with_standard_hmac(key):
    envelope = json.loads(seal(key, "barn", b"a" * 16, b'{"do":"sniff"}'))
    signed = hmac.new(key.encode(), b"barn\n" + b"a" * 16 + b'{"do":"sniff"}', sha256).hexdigest()
    assert envelope == {"id": "a" * 16, "signature": signed, "command": {"do": "sniff"}}


def test_pause_and_a_new_cycle_last_across_a_restart(tmp_path):
    first = Bench(tmp_path).run(20)
    assert first.ask("cycle", settings={"baseline_ms": 5000})["cycle"]["baseline_ms"] == 5000
    assert first.ask("pause")["ok"] and "paused" in first.ask("sniff")["error"]
    second = Bench(tmp_path).run(60)
    assert second.heard("reading")[-1]["phase"] == "rest" and second.ask("status")["health"]["paused"]
    assert second.ask("resume")["ok"]
    assert [reading["phase"] for reading in second.run(60).heard("reading")[-60:]].count("baseline") == 5


def test_a_cycle_that_cannot_work_is_refused(tmp_path, models):
    bench = Bench(tmp_path, model=models[0])
    assert "needs a baseline" in bench.ask("cycle", settings={"baseline_ms": 0})["error"]
    assert "last only 0 s" in bench.ask("cycle", settings={"sample_ms": 0})["error"]
    assert bench.ask("status")["cycle"] == bench.node.config["cycle"]
    bare = Bench(tmp_path / "other", cycle=bench.node.config["cycle"] | {"baseline_ms": 0})
    assert "cycle.sample must last" in bare.ask("cycle", settings={"sample_ms": 0})["error"]
    assert "needs a baseline" in send_model(bare, models[1])["error"]


@pytest.mark.parametrize(
    ("forge", "why"),
    [
        (lambda bench: b'{"do": "pause"}', "signature"),
        (lambda bench: bench.signed("sniff").replace(b"sniff", b"pause"), "signature"),
        (lambda bench: bench.signed("pause", key="the key of somebody else"), "signature"),
        (lambda bench: bench.signed("pause", node="another-barn"), "signature"),
        (lambda bench: bench.signed("pause", padding="x" * 70_000), "the limit is 66048"),
        (lambda bench: bench.signed("_switch"), "no such command"),
        (lambda bench: seal(KEY, "ims-serial", b"a" * 16, b"[" * 50_000), "a JSON object"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(tmp_path, forge, why):
    bench = Bench(tmp_path)
    reply = bench.deliver(forge(bench))
    assert not reply["ok"] and why in reply["error"] and not bench.node.steering["paused"]


def test_a_command_cannot_be_replayed_even_after_a_restart(tmp_path):
    bench = Bench(tmp_path)
    pause = bench.signed("pause")
    assert bench.deliver(pause)["ok"]
    again = bench.deliver(pause)
    assert not again["ok"] and again["earlier"]["ok"]
    assert bench.ask("resume")["ok"]
    for node in (bench, Bench(tmp_path)):
        assert not node.deliver(pause)["ok"] and not node.node.steering["paused"]


def test_a_command_that_was_held_back_expires(tmp_path):
    bench = Bench(tmp_path)
    pause = bench.signed("pause")
    assert bench.run(61).deliver(pause)["stale"]


def test_retained_commands_are_ignored_and_all_are_off_without_a_key(tmp_path):
    bench = Bench(tmp_path / "a")
    assert bench.deliver(bench.signed("pause"), retained=True) is None and not bench.node.steering["paused"]
    keyless = Bench(tmp_path / "b", key="")
    assert "commands are off" in keyless.deliver(seal("", "ims-serial", b"a" * 16, b"{}"))["error"]


def test_the_rate_is_bounded():
    commands = Commands("barn", KEY, 1000, print)
    assert sum(bool(commands.receive(b"x", False, now_ms)) for now_ms in range(3000)) == 60


@given(st.lists(st.tuples(st.integers(0, 170), st.binary(max_size=4), st.integers(0, 4)), max_size=3))
def test_no_mangled_command_is_carried_out(edits):
    acted = []
    commands = Commands("barn", KEY, 1000, acted.append)
    nonce = commands.receive(seal(KEY, "barn", b"0" * 16, b"{}"), False, 0)["nonce"]
    data = good = seal(KEY, "barn", b"1" * 16, json.dumps({"do": "pause", "nonce": nonce}).encode())
    for at, inserted, cut in edits:
        data = data[:at] + inserted + data[at + cut :]
    json.dumps(commands.receive(data, False, 0))
    assert bool(acted) == (data == good)


@settings(max_examples=60)
@given(
    st.sampled_from(ACTIONS),
    st.dictionaries(st.sampled_from(["settings", "model", "size", "offset", "data", "add", "replace"]), JSON),
)
def test_no_signed_command_crashes_the_node(tmp_path_factory, action, fields):
    plausible = {"model": "0123456789ab", "size": 2, "offset": 0}
    reply = Bench(tmp_path_factory.mktemp("node")).ask(action, **plausible | fields)
    assert reply["ok"] or reply["error"]


def test_updates_switch_models_and_roll_back_in_turn(tmp_path, models):
    bench = Bench(tmp_path, model=models[0])
    assert [send_model(bench, path)["model"] for path in models[1:]] == ids(models[1:])
    assert model_of(bench) == ids(models)[2]
    bench = Bench(tmp_path, model=models[0])
    assert bench.run(150).heard("result")[-1]["model"] == ids(models)[2]
    assert [bench.ask("rollback")["model"] for _ in range(2)] == ids(models)[1::-1]
    assert "nothing to roll back" in bench.ask("rollback")["error"] and not list(tmp_path.glob("model-*"))


def test_a_newly_installed_model_replaces_one_that_was_sent(tmp_path, models):
    send_model(Bench(tmp_path, model=models[0]), models[1])
    assert model_of(Bench(tmp_path, model=models[2])) == ids(models)[2]


def test_a_board_takes_small_chunks_and_resumes_after_a_restart(tmp_path, models):
    assert send_model(Bench(tmp_path, memory=BOARD_MEMORY), models[1], chunks=2)["have"] == 2048
    bench = Bench(tmp_path, memory=BOARD_MEMORY)
    assert send_model(bench, models[1], chunks=0)["have"] == 2048
    assert send_model(bench, models[1])["model"] == ids(models)[1]
    assert "room for 24000" in bench.ask("update", model="0" * 12, size=24_001)["error"]


def test_an_update_cut_at_any_write_leaves_a_working_model(tmp_path, models):
    outcomes = []
    for life in range(1, 100):
        bench = Bench(tmp_path / str(life), model=models[0], memory=BOARD_MEMORY)
        send_model(bench, models[1])
        cut_power(bench.port.store, life)
        try:
            send_model(bench, models[2])
            break
        except PowerCut:
            after = Bench(tmp_path / str(life), model=models[0], memory=BOARD_MEMORY)
            outcomes.append(model_of(after))
            assert not after.said and send_model(after, models[2])["model"] == ids(models)[2]
    assert life < 99 and set(outcomes) == set(ids(models[1:]))


def cut_power(store, life):
    changes = []

    def mortal(change):
        def changed(name, *rest):
            change(name, *rest)
            changes.extend([] if name.startswith("outbox") else [name])
            if len(changes) == life:
                raise PowerCut

        return changed

    store.append, store.rename, store.remove = map(mortal, (store.append, store.rename, store.remove))


def test_a_corrupt_or_other_model_is_refused_and_the_old_one_goes_on(tmp_path, models):
    bench, data = Bench(tmp_path, model=models[0]), models[1].read_bytes()
    assert "checksum" in send_model(bench, models[1], data[:999] + b"??" + data[1001:])["error"]
    assert "not the model that was announced" in send_model(bench, models[1], models[2].read_bytes())["error"]
    assert bench.run(150).heard("result")[-1]["model"] == ids(models)[0]


def test_a_new_model_that_fails_or_crashes_the_node_is_rolled_back(tmp_path, models, monkeypatch):
    send_model(Bench(tmp_path, model=models[0]), models[1])
    bench = Bench(tmp_path, model=models[0], cause="watchdog")
    assert model_of(bench) == ids(models)[0] and "rolled back: the node crashed" in bench.said[0]
    send_model(bench, models[2])
    break_model(monkeypatch, ids(models)[2])
    assert model_of(bench.run(3)) == ids(models)[0] and "ZeroDivisionError" in bench.said[-1]


def test_a_model_that_has_proved_itself_survives_a_crash(tmp_path, models):
    bench = Bench(tmp_path, model=models[0])
    send_model(bench, models[1])
    bench.run(170)
    assert model_of(Bench(tmp_path, model=models[0], cause="watchdog")) == ids(models)[1]


def test_a_model_sent_in_mid_exposure_waits_for_the_next(tmp_path, models):
    bench = Bench(tmp_path).run(60)
    send_model(bench, models[1])
    assert [result["label"] for result in bench.run(340).heard("result") if result["final"]] == ["lemon"]
