"""The real node against the JSON Schemas, and Telegraf's configuration."""

import json
import tomllib
from importlib.resources import files
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator, ValidationError

from enose.link.uplink import REQUEST
from enose_host import boards
from enose_host.monitor.service import Monitor
from enose_host.payloads import SCHEMAS
from enose_host.simulation import cure
from enose_host.simulation.recordings import simulate
from support import enose, wait_for
from support.monitors import T0, record
from support.nodes import KEY, Bench, running

PACKAGE = files("enose_host.monitor")


def check(kind, payload):
    """A receiver should allow new fields. Our own senders may have none that the schema lacks."""
    Draft202012Validator(SCHEMAS[kind] | {"unevaluatedProperties": False}).validate(payload)


def test_the_schemas_are_valid_and_can_fail():
    for kind, schema in SCHEMAS.items():
        Draft202012Validator.check_schema(schema)
        with pytest.raises(ValidationError):
            check(kind, {"boot": "a"})


def test_all_that_passes_through_the_broker_keeps_to_the_schemas(broker, publisher, tmp_path, monkeypatch):
    config, model, listener = boards.load("ims-serial"), tmp_path / "model.enose", broker.listen("enose/#")
    simulate(config, tmp_path / "data", count=2)
    enose("train", tmp_path / "data", "-o", model)
    monkeypatch.setenv("ENOSE_COMMAND_KEY", KEY)
    with Monitor(broker.url, tmp_path / "monitor.db") as monitor:
        assert monitor.wait_subscribed(60)
        monitor.set_rules(
            "ims-serial", smells=[path.name.split("-")[0] for path in (tmp_path / "data").rglob("*")]
        )
        with running(tmp_path, "ims-serial", "--simulate", "--speed", 100, "--broker", broker.url):
            wait_for(lambda: listener.payloads("health"))
            enose("send", "ims-serial", "update", model, "--broker", broker.url)
            enose("send", "ims-serial", "update", "demo-ims", "--add", "--broker", broker.url)
            wait_for(lambda: len(listener.payloads("status")[-1]["models"]) == 2)
            added = listener.payloads("status")[-1]["models"][1]["id"]
            enose("send", "ims-serial", "remove", added, "--broker", broker.url)
            publisher.send("command", b"unsigned", node="ims-serial")
            wait_for(lambda: listener.payloads("alert"))
        wait_for(lambda: listener.payloads("status")[-1]["state"] == "offline")
    sent = [
        ("request" if m.payload.startswith(REQUEST) else m.topic.rpartition("/")[2], json.loads(m.payload))
        for m in listener.messages
        if m.payload != b"unsigned"
    ]
    assert {kind for kind, _ in sent} == set(SCHEMAS)
    for kind, payload in sent:
        check(kind, payload)


def test_an_odour_curve_and_the_replies_keep_to_the_schemas(tmp_path):
    log = cure.simulate(days=3, **cure.BARN_PI).write(tmp_path / "log.csv")
    enose("train", log, "--recipe", "barn", "-o", tmp_path / "barn.enose")
    bench = Bench(tmp_path / "state", "barn-pi", tmp_path / "barn.enose", warmup_ms=0).run(1020)
    for action in ("status", "pause", "rollback"):
        bench.ask(action)
    assert "odour" in bench.heard("result")[0]
    for kind, payload in bench.wire.messages:
        check(kind, payload)


@pytest.mark.parametrize(("start_ms", "time_ns"), [(T0, (T0 + 1000) * 10**6), (None, 7)])
def test_telegrafs_script_gives_a_message_its_own_time(start_ms, time_ns):
    """Starlark is a subset of Python here. Telegraf makes every number a float, and leaves nulls out."""
    config, script = tomllib.loads((PACKAGE / "telegraf.conf").read_text()), {}
    exec(config["processors"]["starlark"][0]["source"], script)
    fields = {
        key: float(value) for key, value in record(1, boot=1, start_ms=start_ms).items() if value is not None
    }
    metric = script["apply"](SimpleNamespace(fields=fields, time=7))
    assert (metric.time, "time" in fields, "dated_on_arrival" in fields) == (time_ns, False, start_ms is None)
