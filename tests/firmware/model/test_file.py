import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from enose.errors import EnoseError
from enose.model.file import Model, load
from enose_host.tasks.classifier import KIND
from enose_host.training.job import Draft
from enose_host.training.packing import pack

SHAPES = array_shapes(max_dims=2, max_side=7)
ARRAYS = arrays(st.sampled_from(["i1", "u1", "<i2", ">i2", "u2"]), SHAPES) | arrays(
    "f4", SHAPES, elements=st.floats(width=32, allow_nan=False, allow_infinity=False)
)
NAMES = st.lists(st.text(), min_size=1, max_size=4)


def small(**stage):
    return bytes(
        pack(Draft(KIND, [{"kind": "affine", "matrix": np.eye(2)} | stage], ["a", "b"]), ["x", "y"]).data
    )


@given(st.lists(ARRAYS, max_size=4), NAMES, NAMES, st.none() | st.integers(1, 10**8), st.text())
def test_round_trip(tables, labels, channels, period_ms, remark):
    draft = Draft(KIND, [{"kind": "any", "tables": tables}], labels, about={"remark": remark})
    model = Model(bytearray(pack(draft, channels, period_ms).data))
    assert (model.labels, model.channels, model.period_ms) == (labels, channels, period_ms)
    assert model.about() == {"remark": remark}
    for loaded, table in zip(model.stages[0]["tables"], tables, strict=True):
        assert np.array_equal(loaded, table) and loaded.flags.aligned


def test_every_truncation_is_named():
    data = small()
    for size in range(len(data)):
        with pytest.raises(EnoseError, match="m.enose is truncated"):
            Model(data[:size], "m.enose")


def test_every_changed_byte_is_refused():
    for place in range(len(small())):
        data = bytearray(small())
        data[place] ^= 0x10
        with pytest.raises(EnoseError, match="m.enose"):
            Model(data, "m.enose")


def test_newer_and_foreign_files_are_named(tmp_path):
    path = tmp_path / "m.enose"
    path.write_bytes(small()[:8] + struct.pack("<I", 3) + small()[12:])
    with pytest.raises(EnoseError, match="newer format 3"):
        load(str(path))
    path.write_text("time,a,b\n" * 20)
    with pytest.raises(EnoseError, match="not an enose model"):
        load(str(path))


def test_a_stage_from_a_later_release_is_named():
    with pytest.raises(EnoseError, match="stage 'teleport'"):
        Model(small(kind="teleport")).runner()


def test_loading_holds_one_copy(tmp_path):
    path = tmp_path / "m.enose"
    path.write_bytes(small(table=np.zeros((100_000, 5), np.int16)))
    tracemalloc.start()
    load(str(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1_000_000 < peak < 1_100_000
