"""What a flashed tree takes of a 32-bit heap, and whether `flash` foresees it."""

from enose.model.file import load
from enose_host import boards
from enose_host.deployment import memory
from support import heap
from support.flashed import QUICK, board_file, flash_to


def test_the_node_with_a_model_is_flat_and_within_its_estimate(tmp_path, model, broker, time_server):
    board = board_file(tmp_path, time_server.port, QUICK)
    found = heap.of_node(
        flash_to(tmp_path / "tree", board, "--model", model, "--broker", broker.url), 3, 60_000
    )
    assert found["health"]["model"] and not found["health"]["problems"]
    assert found["laps"][-1] < found["laps"][0] + 1000
    assert found["retained"] < 140_000  # 9 kB of this is one pool of interned names, past about 1,260
    assert 1 < memory.node_bytes(boards.load(board), [load(str(model))]) / found["retained"] < 1.3
