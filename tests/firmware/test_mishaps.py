"""A state folder, a model or a sender that goes wrong."""

import errno
import json
import os
import shutil
from base64 import b64decode
from types import SimpleNamespace

import pytest

from enose.errors import EnoseError
from enose.link import outbox, segment
from enose.link.commands import Commands
from enose.model.file import load
from enose.ports.linux import store
from enose_host import boards
from enose_host.remote import client
from support.nodes import KEY, Bench, break_model, send_model


def offline(folder, **changes):
    bench = Bench(folder, **changes)
    bench.wire.online = False
    return bench


def test_an_outbox_file_that_cannot_be_read_is_named_and_kept(tmp_path, monkeypatch):
    first = offline(tmp_path).run(50)

    def denied(path, *_):  # as after a run under sudo
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        for module in (outbox, segment):
            patch.setattr(module, "open", denied, raising=False)
        Bench(tmp_path).node.close()
        second = Bench(tmp_path).run(5)
        assert "cannot read" in second.heard("health")[-1]["problems"][-1]
    heard = second.run(5).heard("reading")
    assert [r["seq"] for r in heard] == [*range(first.node.journal.seq), *range(second.node.journal.seq)]
    assert not second.heard("health")[-1]["problems"]


def test_a_file_that_has_gone_does_not_stop_the_thinning(tmp_path):
    bench = offline(tmp_path, outbox={"max_bytes": 32_768}).run(200)
    next(tmp_path.glob("outbox-2-*")).unlink()
    bench.run(1000)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 32_768
    bench.wire.online = True
    assert len(bench.run(5).heard("reading")) + bench.node.outbox.dropped == bench.node.journal.seq


def test_a_state_folder_that_is_removed_is_made_again_and_a_lost_model_is_named(tmp_path, models):
    bench = Bench(tmp_path / "state", model=models[0]).run(5)
    send_model(bench, models[1])
    assert bench.ask("pause")["ok"]
    shutil.rmtree(tmp_path / "state")
    assert [r["seq"] for r in bench.run(30).heard("reading")] == list(range(bench.node.journal.seq))
    assert not bench.heard("health")[-1]["problems"]
    after = Bench(tmp_path / "state", model=models[0]).node
    assert after.source.cycle.paused and "was rolled back" in after.health()["problems"][0]


@pytest.mark.parametrize(("action", "fields"), [("pause", {}), ("cycle", {"settings": {"rest_ms": 5000}})])
def test_a_command_that_cannot_be_saved_is_refused_and_changes_nothing(tmp_path, action, fields):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bench = Bench(tmp_path).run(5)
    before, bench.port.store.append = dict(bench.node.steering), full
    assert "the disk is full" in bench.ask(action, **fields)["error"]
    assert bench.node.steering == before and not bench.node.source.cycle.paused


def test_the_last_row_is_synced_in_time_though_no_other_follows(tmp_path, monkeypatch):
    synced, bench = [], Bench(tmp_path, "barn-pi")
    monkeypatch.setattr(store.time, "monotonic", lambda: bench.clock.uptime_ms() / 1000)
    monkeypatch.setattr(store.os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    bench.port.store.synced_s = 0
    bench.run(3 + store.SYNC_EVERY_S)
    assert bench.node.journal.seq == 1 and synced[-1] == (tmp_path / "outbox-1.v1").stat().st_ino


def test_what_an_install_has_replaced_does_not_come_back(tmp_path, models):
    bench = Bench(tmp_path, model=models[0])
    send_model(bench, models[1])
    assert bench.ask("cycle", settings={"rest_ms": 5000})["ok"]
    Bench(tmp_path, model=models[2], cycle=bench.node.config["cycle"] | {"purge_ms": 9000})
    node = Bench(tmp_path, model=models[0]).node
    assert node.inference.ids() == [load(str(models[0])).id] and not list(tmp_path.glob("model-*"))
    assert node.steering["cycle"] == node.config["cycle"]


def test_a_start_without_the_installed_model_keeps_those_that_were_sent(tmp_path, models):
    send_model(Bench(tmp_path, model=models[0]), models[1])
    Bench(tmp_path)
    assert Bench(tmp_path, model=models[0]).node.inference.ids() == [load(str(models[1])).id]


def test_a_pause_outlasts_a_cycle_that_no_longer_fits(tmp_path):
    bench = Bench(tmp_path)
    assert bench.ask("cycle", settings={"rest_ms": 1000})["ok"] and bench.ask("pause")["ok"]
    after = Bench(tmp_path, period_ms=2000)
    assert after.node.source.cycle.paused and "set aside" in after.said[0]


def test_a_sent_model_that_starts_to_fail_later_is_rolled_back(tmp_path, models, monkeypatch):
    bench = Bench(tmp_path, model=models[0])
    send_model(bench, models[1])
    [sent] = bench.run(170).node.inference.ids()
    assert not bench.node.inference.on_trial
    break_model(monkeypatch, sent)
    assert bench.run(600).heard("result")[-1]["model"] == load(str(models[0])).id


class Line:
    """Stands in for a sender's transport and clock. The node loses power after command `cut`."""

    broker, close, connected = "the broker", None, True

    def __init__(self, monkeypatch, cut=0):
        self.now_s, self.cut, self.done, self.events, self.ignored = 0.0, cut, [], [], 0
        self.commands = Commands("barn", KEY, 1000, self.done.append)
        monkeypatch.setattr(client, "time", self)
        monkeypatch.setattr(client, "Transport", lambda _: self)
        config = boards.load("ims-serial", {"node": "barn", "mqtt.broker": "mqtt://127.0.0.1:1"})
        self.remote = client.Remote(config, KEY, 20)

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds

    def publish(self, _topic, data):
        reply = self.commands.receive(data, False, int(self.now_s * 1000))
        self.ignored += reply is None
        if reply and reply["ok"] and len(self.done) == self.cut:
            self.commands = Commands("barn", KEY, 1000, self.done.append)
        elif reply:
            self.events.append(("message", "enose/barn/reply", json.dumps(reply)))

    def poll(self):
        events, self.events = self.events, []
        return events


def test_a_rollback_whose_reply_is_lost_is_not_done_twice(monkeypatch):
    line = Line(monkeypatch, cut=1)
    with pytest.raises(EnoseError, match="may have rolled back"):
        line.remote.ask("rollback")
    assert len(line.done) == 1


def test_a_sender_keeps_under_the_nodes_rate(monkeypatch):
    line = Line(monkeypatch)
    assert all(line.remote.ask("update")["ok"] for _ in range(100)) and not line.ignored


@pytest.mark.parametrize(("bytes_per_s", "most_chunks"), [(2000, 250), (10**7, 20)])
def test_a_model_is_sent_in_chunks_that_the_link_has_time_for(monkeypatch, bytes_per_s, most_chunks):
    line, model, chunks = Line(monkeypatch), SimpleNamespace(id="a" * 12, data=bytes(200_000)), []

    def take(command):
        chunks.append(len(b64decode(command.get("data", ""))))
        line.now_s += len(command.get("data", "")) / bytes_per_s
        return {"have": sum(chunks), "chunk_bytes": 49_152} if sum(chunks) < 200_000 else {}

    line.commands = Commands("barn", KEY, 10**5, take)
    line.cut = -1
    assert line.remote.update(model, lambda *_: None)["ok"]
    assert max(chunks) / bytes_per_s < 2 and len(chunks) <= most_chunks
