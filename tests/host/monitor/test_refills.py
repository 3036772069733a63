"""Real nodes and the monitor in one process, with a broker between them that may lose anything."""

import json

import pytest

from support.monitors import DAY, HOUR, MINUTE, T0, record
from support.nodes import Bench

SMALL = {"max_bytes": 65_536}


def start(folder, origin="", **changes):
    return Bench(folder, node="n", origin=origin, **changes)


def connect(desk, *benches, seconds=5, answers=True):
    """Pass messages both ways. What the nodes sent before is lost, except the retained status and health."""
    for bench in benches:
        for kind in ("status", "health"):
            desk.send(kind, bench.heard(kind)[-1], retained=True)
        bench.wire.messages.clear()
    for _ in range(seconds * 10):
        desk.now += 100
        for _, request in desk.intake.refills.requests(desk.now):
            for bench in benches if answers else ():
                bench.wire.events.append(("message", "command", request.encode(), False))
        for bench in benches:
            at = len(bench.wire.messages)
            for kind, body in bench.run(0.1).wire.messages[at:]:
                desk.send(kind, body)
        if desk.now % 1000 == 0:
            desk.intake.tick(desk.now)
    for bench in benches:
        bench.node.health_at_ms = bench.node.check_at_ms = 0
        bench.node.announced = None
        for kind, body in bench.run(0.1).wire.messages[-3:]:
            desk.send(kind, body)


def exported(desk, node="n"):
    """The boot's number and the `seq` of each reading."""
    lines = desk.get("export/readings.csv", node=node).splitlines()[1:]
    return [tuple(map(int, line.split(",")[1:3])) for line in lines]


def made(*benches):
    return [(at, seq) for at, bench in enumerate(benches, 1) for seq in range(bench.node.journal.seq)]


def alerts(desk, node="n"):
    return {alert["kind"]: alert["text"] for alert in desk.get("node", node=node)["alerts"]}


def test_a_lost_tail_and_a_whole_lost_boot_are_fetched(desk, tmp_path):
    first = start(tmp_path / "state").run(1)
    connect(desk, first)
    first.run(300)
    second, third = start(tmp_path / "state").run(200), start(tmp_path / "state").run(50)
    connect(desk, third, seconds=20)
    node = desk.get("node")
    assert exported(desk) == made(first, second, third)
    assert (node["missing"], node["alerts"], node["reading"]["boot"]) == (0, [], third.node.journal.boot)


def test_a_first_monitor_gets_all_that_is_held_and_misses_nothing_older(desk, tmp_path):
    start(tmp_path / "state", outbox=SMALL).run(50)
    bench = start(tmp_path / "state", outbox=SMALL).run(1000)
    connect(desk, bench, seconds=25)
    seqs = [seq for _, seq in exported(desk)]
    assert 0 < seqs[0] < 600 and seqs == list(range(seqs[0], bench.node.journal.seq))
    assert (desk.get("node")["missing"], alerts(desk)) == (0, {})


def test_what_is_gone_is_counted_raises_one_alert_and_is_not_asked_for_again(desk, tmp_path):
    first = start(tmp_path / "state", outbox=SMALL).run(1)
    connect(desk, first)
    first.run(100)
    bench = start(tmp_path / "state", outbox=SMALL).run(1000)
    connect(desk, bench, seconds=25)
    lost = len(made(first, bench)) - len(exported(desk))
    assert desk.get("node")["missing"] == lost > 100
    assert alerts(desk) == {"missing": f"{lost} records missing: the node no longer has them"}
    desk.restart()
    connect(desk, bench)
    assert not [answer for answer in bench.heard("refill") if "records" in answer]
    desk.wait(HOUR + MINUTE)
    assert "missing" not in alerts(desk) and desk.get("node")["missing"] == lost


def test_requests_that_the_broker_discards_are_reported_and_tried_again(desk, tmp_path):
    bench = start(tmp_path / "state").run(1)
    connect(desk, bench)
    connect(desk, bench.run(100), seconds=55, answers=False)
    assert "write to enose/+/command" in alerts(desk)["missing"]
    connect(desk, bench, seconds=60)
    assert exported(desk) == made(bench) and not alerts(desk)


def test_a_released_node_is_never_asked_but_its_loss_is_reported(desk):
    desk.send("health", {"boot": "a", "time": T0, "uptime_ms": 0})
    desk.send("reading", record(0), record(5))
    desk.wait(30_000)
    assert not desk.intake.refills.requests(desk.now) and "4 records missing" in alerts(desk)["missing"]


@pytest.mark.parametrize(
    "body", [{"records": [1, ["status", {}], ["reading", {"seq": -1}]]}, {"boots": [1, {}]}, {}]
)
def test_a_malformed_answer_stores_nothing(desk, body):
    desk.send("health", {"boot": "a", "device": "d", "sent": 3})
    for _ in range(2):
        ((_, request),) = desk.intake.refills.requests(desk.now)
        desk.send("refill", {"boot": "a", "id": json.loads(request)["id"], "through": "x"} | body)
    assert desk.get("node")["readings"] == 0


def test_two_nodes_with_one_name_are_named_and_kept_apart(desk, tmp_path):
    earlier = start(tmp_path / "two").run(30)
    one, two = start(tmp_path / "one").run(20), start(tmp_path / "two").run(10)
    connect(desk, one)
    connect(desk, two)
    for bench, other in ((one, two), (two, one)):
        echo = b'{"boot":"%s","count":1}' % other.node.journal.boot.encode()
        bench.wire.events.append(("message", "enose/n/echo", echo, False))
    connect(desk, one, two)
    assert (exported(desk), exported(desk, "n (2)")) == (made(one), made(earlier, two))
    assert "clash" in alerts(desk) and "clash" in alerts(desk, "n (2)")
    desk.restart()
    later = start(tmp_path / "two").run(10)
    desk.send("reading", *later.heard("reading"))  # before anything says whose boot it is
    connect(desk, one, later)
    assert (exported(desk), exported(desk, "n (2)")) == (made(one), made(earlier, two, later))
    assert [node["readings"] for node in desk.get("nodes")] == [
        len(made(one)),
        len(made(earlier, two, later)),
    ]


def test_released_twins_show_by_taking_turns_and_a_late_health_is_no_twin(desk):
    for at, boot in enumerate("ababab"):
        assert len(desk.get("nodes")) == (1 if 0 < at <= 4 else 0 if at == 0 else 2)
        desk.send("reading", record(at // 2, boot=boot))
        desk.send("health", {"boot": boot, "time": T0 + at, "uptime_ms": at})
    assert exported(desk) == exported(desk, "n (2)") == [(1, 0), (1, 1), (1, 2)]


def test_a_replaced_device_goes_on_in_the_same_history(desk, tmp_path):
    benches = [start(tmp_path / name).run(10) for name in ("old", "new")]
    for bench in benches:
        connect(desk, bench)
    assert exported(desk) == made(*benches) and len(desk.get("nodes")) == 1


@pytest.mark.parametrize("origin", ["simulated", "replayed"])
@pytest.mark.parametrize("real_first", [True, False])
def test_a_trial_keeps_its_name_until_a_real_node_has_it(desk, tmp_path, origin, real_first):
    real, trial = start(tmp_path / "real").run(10), start(tmp_path / "trial", origin).run(20)
    connect(desk, real if real_first else trial)
    assert [node["node"] for node in desk.get("nodes")] == ["n"]
    desk.web.put("/api/rules?node=n", json={"odour_high": 2.0})
    connect(desk, trial if real_first else real)
    nodes = {node["node"]: (node["origin"], node["rules"]["odour_high"]) for node in desk.get("nodes")}
    assert nodes == {"n": ("sensors", 2), f"n ({origin})": (origin, 2)}
    assert (exported(desk), exported(desk, f"n ({origin})")) == (made(real), made(trial))


def test_a_trial_in_a_real_nodes_folder_gives_those_records_to_the_real_history(desk, tmp_path):
    real = start(tmp_path / "state").run(30)
    trial = start(tmp_path / "state", "simulated").run(5)
    connect(desk, trial)
    assert (exported(desk), exported(desk, "n (simulated)")) == (made(real), made(trial))


def test_a_deleted_boot_is_not_fetched_again_and_a_running_one_cannot_be_deleted(desk, tmp_path, monkeypatch):
    monkeypatch.setattr("enose_host.monitor.api.now_ms", lambda: desk.now)
    start(tmp_path / "state").run(30)
    bench = start(tmp_path / "state").run(5)
    connect(desk, bench)
    headers = {"Content-Type": "application/json"}
    names = [boot["boot"] for boot in desk.get("node")["boots"]]
    answers = [desk.web.delete(f"/api/boots?node=n&boot={name}", headers=headers) for name in [*names, "x"]]
    assert [answer.status_code for answer in answers] == [400, 200, 400]
    for _ in range(2):
        connect(desk, bench)
        assert exported(desk) == [(2, seq) for _, seq in made(bench)]
        assert (desk.get("node")["readings"], len(desk.get("node")["boots"])) == (bench.node.journal.seq, 1)
        desk.restart()


def test_an_export_keeps_the_order_of_recording_after_the_clock_steps_back(desk):
    desk.send("reading", record(0), record(1, start_ms=T0 - HOUR), record(0, boot="b", start_ms=T0 - DAY))
    assert exported(desk) == [(1, 0), (1, 1), (2, 0)]
