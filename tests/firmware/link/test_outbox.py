import errno
import json
import random
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose.link import frames, packing, records
from enose.link.journal import Journal
from enose.link.outbox import Outbox
from enose.ports.store import Store
from enose_host.simulation.clock import SteppedClock

CHANNELS = ["a", 'b "%s" °', "c"]
BITS = (16, 7, 23)


class PowerCut(BaseException):
    pass


class Flash(Store):
    """A board's store that can be full, or lose power at its `life`th change."""

    commit_ms, full, life = 0, False, -1

    def _change(self):
        self.life -= 1
        if not self.life:
            raise PowerCut

    def append(self, name, parts, flush=True):
        self._change()
        if self.full:
            super().append(name, [b"".join(parts)[:11]])
            raise OSError(errno.ENOSPC, "No space left on device")
        super().append(name, parts)

    def rename(self, old, new):
        self._change()
        super().rename(old, new)

    def remove(self, name):
        self._change()
        super().remove(name)


class Boot:
    def __init__(self, folder, max_bytes=10**7, life=-1, bits=()):
        self.store, self.clock = Flash(str(folder)), SteppedClock()
        self.outbox = Outbox(self.store, max_bytes, bits)
        self.journal = Journal(CHANNELS, self.clock, self.outbox)
        self.store.life = life

    def sample(self, count, result_every=0):
        for number in range(1, count + 1):
            self.clock.sleep_ms(1000)
            self.journal.reading([number, None, 0.25], "sample", self.clock.uptime_ms())
            if result_every and number % result_every == 0:
                self.journal.result({"best": "mint", "final": True}, "model", self.clock.uptime_ms())
            self.outbox.poll(self.clock.uptime_ms())
        return self

    def drain(self, most=10**9):
        sent = []
        while len(sent) < most and (batch := self.outbox.take()):
            for item in batch:
                sent.append(json.loads(records.message(item)[1]))
                self.deliver(item)
        return sent

    def deliver(self, item):
        self.outbox.acknowledge(records.position(item))
        self.outbox.confirm(records.position(item), 1)


def seqs(sent, boot=None):
    return [record["seq"] for record in sent if boot is None or record["boot"] == boot.journal.boot]


def test_a_record_comes_out_as_it_went_in(tmp_path):
    boot = Boot(tmp_path)
    boot.journal.reading([1013.25, float("inf"), -1e39], "purge", 2**33)
    boot.journal.result({"odour": float("nan"), "failed": ["°"]}, "abc", 5)
    boot.outbox.poll(0)
    reading, result = Boot(tmp_path).drain()
    common = {"boot": boot.journal.boot, "time": None}
    values = dict(zip(CHANNELS, [1013.25, None, None], strict=True))
    assert reading == common | {"seq": 0, "uptime_ms": 2**33, "phase": "purge", "values": values}
    assert result == common | {"seq": 1, "uptime_ms": 5, "model": "abc", "odour": None, "failed": ["°"]}


def test_only_a_delivered_record_leaves_the_backlog(tmp_path):
    boot = Boot(tmp_path).sample(20)
    first = boot.outbox.take()
    boot.deliver(first[0])
    boot.outbox.rewind()
    assert (boot.outbox.backlog, seqs(boot.drain())) == (19, list(range(1, 20)))


def test_a_restart_goes_on_where_delivery_stopped(tmp_path):
    first = Boot(tmp_path, 200_000).sample(1000)
    sent = first.drain(400)
    first.outbox.close()
    second = Boot(tmp_path, 200_000)
    assert second.outbox.backlog == 1000 - len(sent)
    assert seqs(sent + second.drain()) == list(range(1000))
    second.outbox.close()
    assert not list(tmp_path.glob("outbox-*"))
    assert seqs(Boot(tmp_path).sample(3).drain()) == [0, 1, 2]


def test_a_tail_torn_at_any_byte_loses_only_the_torn_record(tmp_path):
    Boot(tmp_path / "whole").sample(3)
    data = (tmp_path / "whole/outbox-1.v1").read_bytes()
    for size in range(len(data) + 1):
        (folder := tmp_path / str(size)).mkdir()
        (folder / "outbox-1.v1").write_bytes(data[:size])
        whole = max(3 - -(-(len(data) - size) // 33), 0)
        assert seqs(Boot(folder).sample(1).drain()) == [*range(whole), 0]


def test_damage_in_the_middle_costs_one_record_and_is_counted(tmp_path):
    Boot(tmp_path).sample(50).outbox.close()
    (path,) = tmp_path.glob("outbox-*")
    data = bytearray(path.read_bytes())
    data[-33 * 10 - 5] ^= 1
    path.write_bytes(data)
    boot = Boot(tmp_path)
    assert seqs(boot.drain()) == [*range(39), *range(40, 50)]
    assert (boot.outbox.dropped, boot.outbox.backlog) == (1, 0)


def test_a_file_that_has_gone_is_counted_and_the_rest_delivered(tmp_path):
    boot = Boot(tmp_path, 200_000).sample(500)
    next(tmp_path.glob("outbox-1-*")).unlink()
    sent = seqs(boot.drain())
    assert 0 < sent[0] == boot.outbox.dropped and sent == list(range(sent[0], 500))


@pytest.mark.parametrize(("code", "lost"), [(errno.EIO, True), (errno.ENOMEM, False)])
def test_a_read_that_fails_in_mid_batch_neither_stalls_nor_hides_a_loss(tmp_path, monkeypatch, code, lost):
    boot, read, calls = Boot(tmp_path, 200_000).sample(500), frames.Cursor._next, iter(range(10**6))

    def failing(*arguments):
        if next(calls) == 12:
            raise OSError(code, "failed")
        return read(*arguments)

    monkeypatch.setattr(frames.Cursor, "_next", failing)
    sent = seqs(boot.drain() + boot.drain())
    assert len(sent) + boot.outbox.dropped == 500 and bool(boot.outbox.dropped) == lost and sent[-1] == 499


@pytest.mark.parametrize("calls", [3, 40, 130, 200])
def test_ctrl_c_while_packing_or_unpacking_spoils_no_record(tmp_path, monkeypatch, calls):
    boot, adapt, left = Boot(tmp_path, bits=BITS), packing.Track.adapt, iter(range(calls, -(10**6), -1))

    def interrupted(*arguments):
        if not next(left):
            raise KeyboardInterrupt
        adapt(*arguments)

    monkeypatch.setattr(packing.Track, "adapt", interrupted)
    sent = []
    with pytest.raises(KeyboardInterrupt):
        boot.sample(20)
        while batch := boot.outbox.take():
            sent += [json.loads(records.message(item)[1]) for item in batch]
    boot.outbox.poll(10**6, True)
    assert [record["values"]["a"] for record in sent + boot.drain()] == list(range(1, boot.journal.seq + 1))


def test_removing_the_open_file_loses_nothing_that_follows(tmp_path):
    boot = Boot(tmp_path).sample(10)
    (tmp_path / "outbox-1.v1").unlink()
    assert seqs(boot.sample(10).drain()) == list(range(10, 20)) and boot.outbox.dropped == 10


@given(
    st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=12), st.integers(0, 40)), max_size=6),
    st.sampled_from([(), BITS]),
)
def test_whatever_is_read_from_a_mangled_file_was_written_to_it(edits, bits):
    one, other = (records.context(1, boot, None, None, CHANNELS, bits) for boot in ("one", "other"))
    items = [(one if n < 4 else other).reading(0, n, n, "rest", [n, n, n]) for n in range(8)]
    writer = frames.Writer()
    data = b"".join(writer.encode(items[at : at + 2]) for at in range(0, 8, 2))
    for at, inserted, cut in edits:
        data = data[:at] + inserted + data[at + cut :]
    found = {records.message(item) for item in frames.Cursor().items(BytesIO(data), len(data))}
    assert found <= {records.message(item) for item in items}
    assert edits or len(found) == 8


def test_a_full_outbox_thins_old_readings_evenly_and_keeps_every_result(tmp_path):
    boot = Boot(tmp_path, 128 * 1024).sample(20_000, result_every=50)
    assert sum(-(-path.stat().st_size // 4096) for path in tmp_path.glob("outbox-*")) <= 32
    backlog, full = boot.outbox.backlog, boot.outbox.full
    sent = boot.drain()
    rows = [record["values"]["a"] for record in sent if "values" in record]
    assert full and len(sent) - len(rows) == 400
    assert len(sent) == backlog == 20_400 - boot.outbox.dropped
    assert rows[0] == 1 and max(b - a for a, b in zip(rows, rows[1:], strict=False)) <= 32
    assert rows[-300:] == list(range(19_701, 20_001))
    assert not boot.outbox.full


def test_results_are_thinned_when_nothing_else_is_left(tmp_path):
    boot = Boot(tmp_path, 32 * 1024).sample(3000, result_every=1)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 32 * 1024
    sent = boot.drain()
    assert len(sent) + boot.outbox.dropped == 6000 and sent[0]["best"] == "mint"


@pytest.mark.parametrize("seed", range(6))
def test_power_cuts_while_thinning_and_sending_lose_no_result(tmp_path, seed):
    chance, sent, stored, bits = random.Random(seed), [], set(), BITS if seed % 2 else ()
    for _ in range(40):
        boot = Boot(tmp_path, 48 * 1024, life=chance.randint(1, 400), bits=bits)
        with pytest.raises(PowerCut):
            while True:
                boot.sample(40, result_every=40)
                stored.add((boot.journal.boot, boot.journal.seq - 1))
                for item in boot.outbox.take() if chance.random() < 0.5 else ():
                    sent.append(json.loads(records.message(item)[1]))
                    boot.deliver(item)
    last = Boot(tmp_path, 48 * 1024)
    sent += last.drain()
    assert last.outbox.dropped and stored <= {(record["boot"], record["seq"]) for record in sent}


def test_with_a_full_disk_records_are_sent_from_memory_and_the_cause_is_named(tmp_path):
    boot = Boot(tmp_path).sample(10)
    boot.store.full = True
    sent = boot.sample(20).drain()
    assert boot.store.fault == f"cannot write to {tmp_path}: the disk is full"
    boot.sample(5).store.full = False
    assert seqs(sent + boot.sample(10).drain()) == list(range(45))
    assert (boot.store.fault, boot.outbox.backlog, boot.outbox.dropped) == ("", 0, 0)


def test_with_a_full_disk_and_no_broker_memory_is_bounded(tmp_path):
    boot = Boot(tmp_path)
    boot.store.full = True
    sent = boot.sample(2000, result_every=100).drain()
    assert len(sent) == 2020 - boot.outbox.dropped <= Store.max_held
    assert sum("best" in record for record in sent) == 20


def test_thinning_gives_way_to_delivery(tmp_path):
    chance, boot, sent = random.Random(0), Boot(tmp_path, 24 * 1024, bits=BITS), []
    for _ in range(20):
        while not boot.outbox.thinning:
            boot.sample(1, result_every=chance.choice([0, 0, 1]))
        sent += boot.sample(chance.choice([0, 3, 60])).drain(chance.choice([1, 1, 300]))
    found = seqs(sent + boot.drain())
    assert found == sorted(set(found)) and 0 < boot.outbox.dropped == boot.journal.seq - len(found)


@pytest.mark.parametrize("damage", [lambda d: d[:-3], lambda d: d.replace(b"7", b"9"), lambda d: b""])
def test_damaged_state_reads_as_none(tmp_path, damage):
    store = Store(str(tmp_path))
    assert store.save("marks", {"acked": 7}) and store.load("marks") == {"acked": 7}
    (tmp_path / "marks.v1").write_bytes(damage((tmp_path / "marks.v1").read_bytes()))
    assert store.load("marks") == {}


def test_newer_state_is_refused(tmp_path):
    (tmp_path / "format.v3").touch()
    with pytest.raises(EnoseError, match="newer format 3"):
        Store(str(tmp_path))


def test_a_flipped_bit_anywhere_costs_at_most_one_record(tmp_path):
    Boot(tmp_path).sample(5).outbox.close()
    (path,) = tmp_path.glob("outbox-*")
    data = path.read_bytes()
    for bit in range(8 * len(data)):
        damaged = bytearray(data)
        damaged[bit // 8] ^= 1 << bit % 8
        found = list(frames.Cursor().items(BytesIO(damaged), len(data)))
        assert len(found) == (4 if bit // 8 >= len(data) - 5 * 33 else 5)


def test_a_lost_first_page_costs_only_the_records_before_the_next_context(tmp_path):
    Boot(tmp_path).sample(1000).outbox.close()
    (path,) = tmp_path.glob("outbox-*")
    path.write_bytes(bytes(4096) + path.read_bytes()[4096:])
    assert seqs(Boot(tmp_path).drain()) == list(range(256, 1000))


def test_a_full_disk_gets_the_space_of_delivered_records(tmp_path):
    boot = Boot(tmp_path, 200_000).sample(500)
    boot.drain()
    assert list(tmp_path.glob("kept-*"))
    boot.store.full = True
    boot.sample(30)
    assert not list(tmp_path.glob("kept-*"))
