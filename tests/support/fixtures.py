"""Fixtures that tests in several folders share."""

import pytest

from enose_host import boards
from enose_host.simulation.recordings import simulate
from support import enose
from support.board import TimeServer
from support.flashed import QUICK, SMELLS, board_file


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Three different small models for `ims-serial`."""
    folder = tmp_path_factory.mktemp("models")
    config = boards.load("ims-serial")
    config["cycle"] |= {"sample_ms": 60_000, "purge_ms": 30_000}
    simulate(config, folder / "data", count=1)
    enose("train", folder / "data", "--recipe", "paper-knn", "-o", folder / "0.enose")
    return [folder / "0.enose", *(_renumbered(folder / "0.enose", folder / f"{n}.enose", n) for n in (1, 2))]


def _renumbered(path, copy, seed):
    from hashlib import sha256

    body = path.read_bytes()[:-32]
    assert body.count(b'"seed":0') == 1
    body = body.replace(b'"seed":0', b'"seed":%d' % seed)
    copy.write_bytes(body + sha256(body).digest())
    return copy


@pytest.fixture(autouse=True)
def own_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Of the simulator's smells, on a Pico W's sensors."""
    folder = tmp_path_factory.mktemp("model")
    simulate(boards.load(board_file(folder, 0, QUICK)), folder / "data", SMELLS, 4, 1)
    enose("train", folder / "data", "--board", "pico-w", "-o", folder / "smells.enose")
    return folder / "smells.enose"


@pytest.fixture
def time_server():
    with TimeServer() as server:
        yield server
