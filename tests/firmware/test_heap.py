"""What a flashed tree takes of a 32-bit heap, and whether `flash` foresees it."""

import pytest

from enose.model.file import load
from enose_host import boards
from enose_host.deployment import memory
from support import heap
from support.flashed import ASSEMBLE, QUICK, board_file, flash_to, on_unix
from support.micropython import last_json, ulab_command


def test_the_node_with_a_model_is_flat_and_within_its_estimate(tmp_path, model, broker, time_server):
    board = board_file(tmp_path, time_server.port, QUICK)
    found = heap.of_node(
        flash_to(tmp_path / "tree", board, "--model", model, "--broker", broker.url), 3, 60_000
    )
    assert found["health"]["model"] and not found["health"]["problems"]
    assert found["laps"][-1] < found["laps"][0] + 1000
    assert max(found["laps"]) < 105_000
    assert found["loads"][-1] < 60  # so no function that runs for each of the 60 rows is an overlay
    assert 1 < memory.node_bytes(boards.load(board), [load(str(model))]) / found["laps"][-1] < 1.3


def test_loading_a_model_leaves_a_picos_stack_room_for_interrupts(tmp_path, model):
    """A call takes about 200 bytes here, as on a Pico. Its 8 kB also hold the main loop and littlefs."""
    assert max(heap.stack_depths(flash_to(tmp_path, "pico-w", "--model", model))) < 3800


def test_garbage_is_collected_more_often_in_a_heap_that_has_little_to_spare(tmp_path):
    script = f"""{ASSEMBLE}
node.port.tidy()
import enose.control
roomy, ballast = gc.threshold(), None
while node.port.free_memory() > 40_000:
    ballast = ballast, bytes(200)
node.port.tidy()
print([roomy, gc.threshold(), node.port.free_memory()])
"""
    roomy, tight, free = last_json(on_unix(flash_to(tmp_path, "pico-w"), script, "400k"))
    assert roomy == 32_768 and tight < free / 2


def test_two_models_and_tls_fit_a_pico_w(model):
    config = boards.load("pico-w", {"mqtt.broker": "mqtts://127.0.0.1"})
    assert "185 kB" in memory.check_fit(config, [load(str(model))] * 2)
    config["memory"]["heap_bytes"] = memory.node_bytes(config, [])
    assert "no room to send a model" in memory.check_fit(config, [])


def test_the_recorded_sizes_of_modules_are_up_to_date(tmp_path):
    """If this fails, measure them again: `benchmarks/heap.py modules`."""
    assert memory.module_bytes() == pytest.approx(heap.of_modules(tmp_path), rel=0.1, abs=200)


def test_the_self_test_is_timed_without_a_stopped_nodes_early_collections(tmp_path, model):
    script = """
import gc, enose.selftest
measure, seen = enose.selftest._measure, []
enose.selftest._measure = lambda paths: seen.append(gc.threshold()) or measure(paths)
gc.threshold(8192)
enose.selftest.run()
print(seen + [gc.threshold()])
"""
    flashed = flash_to(tmp_path, "pico-w", "--model", model)
    assert last_json(ulab_command(script, flashed, firmware=False)) == [-1, 8192]
