import json
import struct
from hashlib import sha256

import pytest

from enose.errors import EnoseError
from enose.model.file import DIGEST_BYTES, MAGIC, PREFIX, PREFIX_BYTES, VERSION
from enose_host import model_files

EMPTY = {"kind": "classifier", "channels": ["a"], "labels": ["x"], "period_ms": None, "needs_baseline": False}
EMPTY |= {"follows": "exposures", "outputs": []}
EMPTY |= {"stages": [], "vectors": [], "about": {"@": ["u1", 0, 0]}}


@pytest.mark.parametrize(
    "header",
    ["[" * 100_000, *(json.dumps(EMPTY | odd) for odd in ({}, {"about": {"@": ["u1"]}}, {"stages": [7]}))],
    ids=["nested", "no stages", "half an array", "a number for a stage"],
)
def test_a_senseless_header_under_a_good_checksum_is_refused(tmp_path, header):
    size = PREFIX_BYTES + len(header) + DIGEST_BYTES
    body = struct.pack(PREFIX, MAGIC, VERSION, size, len(header)) + header.encode()
    (tmp_path / "m.enose").write_bytes(body + sha256(body).digest())
    with pytest.raises(EnoseError, match="cannot run the stages of .*m.enose"):
        model_files.tested(tmp_path / "m.enose")


@pytest.mark.parametrize("version", [1, VERSION])
def test_a_model_of_an_unknown_kind_is_refused_by_name(tmp_path, version):
    header = json.dumps(EMPTY | {"kind": "oracle"})
    body = struct.pack(PREFIX, MAGIC, version, PREFIX_BYTES + len(header) + DIGEST_BYTES, len(header))
    body += header.encode()
    (tmp_path / "m.enose").write_bytes(body + sha256(body).digest())
    with pytest.raises(EnoseError, match="unknown kind 'oracle'"):
        model_files.tested(tmp_path / "m.enose")
