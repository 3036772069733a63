"""A node on a made-up link: its echo, its answers to requests, and a slow line."""

import io
import json
import random
from types import SimpleNamespace

import pytest

from enose.link import uplink
from support.nodes import Bench

SMALL = {"max_bytes": 65_536}


def seqs(records):
    return [record["seq"] for record in records]


def request(bench, **fields):
    body = {"refill": bench.node.journal.boot, "id": 7, **fields}
    return ("message", "command", json.dumps(body, separators=(",", ":")).encode(), False)


def ask(bench, **fields):
    before = len(bench.heard("refill"))
    bench.wire.events.append(request(bench, **fields))
    (answer,) = bench.run(0.2).heard("refill")[before:]
    return answer


def fetch(bench, boot, ranges):
    """Ask as a monitor does, until the ranges are covered."""
    found = []
    while ranges:
        answer = ask(bench, boot=boot, ranges=ranges[:30])
        found += [record for _, record in answer["records"]]
        through = answer["through"]
        ranges = [[max(first, through + 1), last] for first, last in ranges if last > through]
    return found


def test_a_broker_that_discards_is_named_and_the_records_wait(tmp_path):
    bench = Bench(tmp_path).run(30)
    bench.wire.discards = True
    bench.run(36)
    assert "does not pass them on" in bench.said[-1]
    assert bench.run(600).node.health()["backlog"] >= 620 and len(bench.said) == 1
    bench.wire.discards, bench.wire.messages = False, bench.wire.messages[2:]  # without the first status
    bench.run(20)
    assert set(seqs(bench.heard("reading"))) == set(range(bench.node.journal.seq))
    assert bench.heard("status") and not bench.heard("health")[-1]["problems"]
    assert bench.node.health()["backlog"] <= 1


def test_discarded_records_outlast_a_restart_and_then_go_in_order(tmp_path):
    first = Bench(tmp_path, outbox=SMALL)
    first.wire.discards = True
    first.run(300).node.close()
    second = Bench(tmp_path, outbox=SMALL).run(10)
    assert seqs(second.heard("reading")) == [*range(first.node.journal.seq), *range(second.node.journal.seq)]


def test_a_node_that_may_not_read_its_echo_still_sends_each_record_once(tmp_path):
    bench = Bench(tmp_path, outbox=SMALL)
    poll = bench.wire.poll
    bench.wire.poll = lambda: [event for event in poll() if event[0] != "message"]
    bench.run(1500).wire.online = False
    bench.run(10).wire.online = True
    heard = seqs(bench.run(25).heard("reading"))
    assert heard == list(range(len(heard))) and len(heard) >= bench.node.journal.seq - 3


def test_a_link_that_lasts_only_seconds_still_makes_progress(tmp_path):
    bench = Bench(tmp_path)
    for _ in range(30):
        bench.wire.online = True
        bench.run(3).wire.online = False
        bench.run(1)
    assert bench.node.outbox.backlog < 10 and len(bench.heard("reading")) < 2 * bench.node.journal.seq


@pytest.mark.parametrize("seed", range(2))
def test_with_outages_discards_restarts_and_thinning_every_record_is_heard_or_counted(tmp_path, seed):
    chance, benches = random.Random(seed), []
    for _ in range(4):
        benches.append(bench := Bench(tmp_path, outbox={"max_bytes": 32_768}))
        for _ in range(4):
            bench.wire.online, bench.wire.discards = chance.random() < 0.7, chance.random() < 0.6
            bench.run(chance.choice([15, 40, 250]))
        bench.node.close()
    last = Bench(tmp_path, outbox={"max_bytes": 32_768}).run(5)
    heard = {(r["boot"], r["seq"]) for bench in [*benches, last] for r in bench.heard("reading")}
    lost = sum(bench.node.journal.seq for bench in [*benches, last]) - len(heard)
    assert 0 < lost <= last.node.outbox.dropped < 2 * lost and not last.node.health()["backlog"]


@pytest.mark.parametrize("lag_ms", [3000, 20_000])
def test_a_broker_that_passes_messages_on_late_is_not_taken_for_one_that_discards(tmp_path, lag_ms):
    bench = Bench(tmp_path).run(1)
    poll, queue = bench.wire.poll, []

    def late_poll():
        events, now_ms = poll(), bench.clock.uptime_ms()
        queue.extend((now_ms + lag_ms, event) for event in events if event[0] == "message")
        due = [queue.pop(0)[1]] if queue and queue[0][0] <= now_ms else []
        return [event for event in events if event[0] != "message"] + due

    bench.wire.poll = late_poll
    heard = bench.run(150).heard("reading")
    assert not bench.said and len(heard) < 180 and bench.node.outbox.backlog < 60


def test_a_clean_stop_repeats_nothing(tmp_path):
    Bench(tmp_path).run(25).node.close()
    second = Bench(tmp_path).run(5)
    assert {record["boot"] for record in second.heard("reading")} == {second.node.journal.boot}


def test_a_twin_is_named_until_it_has_gone(tmp_path):
    bench = Bench(tmp_path).run(5)
    bench.wire.events.append(("message", "enose/ims-serial/echo", b'{"boot":"other","count":1}', False))
    assert bench.run(2).heard("health")[-1]["twin"] == "other" and "name clash" in bench.said[-1]
    statuses = len(bench.heard("status"))
    assert bench.run(200).heard("health")[-1]["twin"] is None and len(bench.heard("status")) > statuses


def test_any_ranges_of_any_boot_come_back_as_they_were_sent(tmp_path):
    chance, sent = random.Random(0), {}
    for seconds in (700, 3, 200):
        bench = Bench(tmp_path, outbox={"max_bytes": 200_000}).run(seconds)
        boot = bench.node.journal.boot
        sent[boot] = [record for record in bench.heard("reading") if record["boot"] == boot]
    ends = ask(bench, skip=0)["boots"]
    assert ends == [{key: records[-1][key] for key in ends[0]} for records in list(sent.values())[:2]]
    for boot, records in sent.items():
        edges = sorted(chance.sample(range(len(records)), min(len(records) // 2 * 2, 80)))
        ranges = list(zip(edges[::2], edges[1::2], strict=True))
        assert fetch(bench, boot, ranges) == [r for first, last in ranges for r in records[first : last + 1]]
        assert fetch(bench, boot, [[0, len(records) - 1]]) == records
    assert fetch(bench, "unknown", [[0, 9]]) == []


def test_delivered_records_go_first_and_their_boot_is_still_listed(tmp_path):
    first = Bench(tmp_path, outbox=SMALL).run(100)
    bench = Bench(tmp_path, outbox=SMALL).run(1000)
    boot, delivered = bench.node.journal.boot, bench.node.journal.seq
    bench.wire.online = False
    bench.run(300).wire.online = True
    assert not bench.run(10).node.outbox.dropped
    assert sum(-(-path.stat().st_size // 4096) for path in tmp_path.glob("[ko]*")) <= 16
    held = seqs(fetch(bench, boot, [[0, 1300]]))
    assert 0 < held[0] < delivered and held == list(range(held[0], 1301))
    assert [end["seq"] for end in ask(bench, skip=0)["boots"]] == [first.node.journal.seq - 1]
    assert fetch(bench, first.node.journal.boot, [[0, 99]]) == []


def test_requests_are_bounded_in_rate_and_change_nothing(tmp_path):
    bench = Bench(tmp_path, key=None).run(100)
    for _ in range(100):
        bench.wire.events += [request(bench, boot=bench.node.journal.boot, ranges=[[0, 0]])] * 50
        bench.run(0.02)
    assert 0 < len(bench.heard("refill")) <= 2000 / uplink.REFILL_EVERY_MS + 1
    assert seqs(bench.heard("reading")) == list(range(bench.node.journal.seq)) and not bench.heard("reply")


def test_a_refill_comes_in_smaller_answers_if_the_heap_has_no_room_for_a_whole_one(tmp_path, monkeypatch):
    class Cramped(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > 800:
                raise MemoryError
            return super().write(data)

    bench = Bench(tmp_path).run(30)
    monkeypatch.setattr("enose.link.refill.io", SimpleNamespace(BytesIO=Cramped))
    assert seqs(fetch(bench, bench.node.journal.boot, [[0, 19]])) == list(range(20))


@pytest.mark.parametrize(
    "value", [None, [], [[]], [[5]], [["a", "b"]], [[9, 1], [0, 3]], [[0, 1e999]], {}, "a"]
)
def test_a_malformed_request_does_no_harm(tmp_path, value):
    bench = Bench(tmp_path).run(12)
    boot = bench.node.journal.boot
    for fields in ({"boot": boot, "ranges": value}, {"boot": value, "ranges": [[0, 1]]}, {"skip": value}):
        bench.wire.events.append(request(bench, **fields))
        bench.run(1)
    assert seqs(fetch(bench, boot, [[0, 2]])) == [0, 1, 2]


def test_on_a_slow_line_little_waits_ahead_of_a_reply(tmp_path):
    bench = Bench(tmp_path)
    bench.wire.online = False
    bench.run(2000).wire.online = True
    publish, poll, line, waits_ms = bench.wire.publish, bench.wire.poll, [], []

    def slow_publish(topic, payload, retain=False):
        now_ms, token = bench.clock.uptime_ms(), publish(topic, payload, retain)
        line.append((max(now_ms, line[-1][0] if line else 0) + len(payload) // 2, poll()))  # 2 kB/s
        waits_ms.append(line[-1][0] - now_ms)
        return token

    bench.wire.publish = slow_publish
    bench.wire.poll = lambda: line.pop(0)[1] if line and line[0][0] <= bench.clock.uptime_ms() else poll()
    assert len(bench.run(60).heard("reading")) > 250 and max(waits_ms) < 3000
