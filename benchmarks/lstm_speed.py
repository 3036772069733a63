"""The small LSTM presets against PyTorch with the same weights: a streamed row, and a first decision.

Weights and rows are random. Both sides get prepared rows, since preparing them is the same work.
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import torch

from enose.model.stages import build
from enose_host.data.recording import Recording
from enose_host.methods.lstm import networks
from enose_host.methods.lstm.sequences import bounds
from enose_host.tasks.classifier import KIND
from enose_host.training import recipes
from enose_host.training.job import Draft, Job
from enose_host.training.packing import pack
from enose_host.training.train import train
from measure import command, microseconds

CLASSES = 5
# The recipe, its inputs, and the rows of a window.
CASES = (("lstm", 12, 100), ("lstm", 120, 1000), ("dms-lstm-small", 180, 30))
OURS = """
import sys, numpy
from enose.model.file import load
assert load(sys.argv[1]).runner().judge(numpy.load(sys.argv[2]))["best"] == sys.argv[3]
"""
THEIRS = """
import sys, warnings, numpy, torch
warnings.simplefilter("ignore")
rows = torch.from_numpy(numpy.load(sys.argv[2])).float()[None]
with torch.inference_mode():
    assert str(int(torch.jit.load(sys.argv[1])(rows).argmax())) == sys.argv[3]
"""


def streamed(module):
    """A call that takes one row, and carries the state on."""
    state = None

    def step(row):
        nonlocal state
        state = module(row, state)
        state = state[1] if isinstance(state[1], tuple) else state

    return step


def row_us(network, spec, rows):
    """Ours, and each way that PyTorch has of streaming. They take turns, so that load hits all alike."""
    layer = network.layers[0]
    cell = torch.nn.LSTMCell(layer.input_size, layer.hidden_size)
    cell.load_state_dict({name.removesuffix("_l0"): value for name, value in layer.state_dict().items()})
    stage, tensors = build(spec), list(torch.from_numpy(rows).float()[:, None])
    stage.start()
    calls = {
        "enose": (stage.step, list(rows[:, None])),
        "nn.LSTM": (streamed(layer), tensors),
        "nn.LSTMCell": (streamed(cell), tensors),
        "scripted LSTMCell": (streamed(torch.jit.script(cell)), tensors),
    }
    with torch.inference_mode():
        rounds = [[microseconds(*call) for call in calls.values()] for _ in range(10)]
    return dict(zip(calls, np.min(rounds, axis=0), strict=True))


def pushed_us():
    """All that a node does with a row of six channels. PyTorch stands in for the LSTM stage alone."""
    rng, channels = np.random.default_rng(0), tuple("abcdef")
    recordings = [Recording("", channels, rng.normal(10 + n, 1, (100, 6)), str(n)) for n in range(CLASSES)]
    recipe = recipes.load("lstm")
    model = train(recordings, recipe.changed(max_steps=1), Job())
    ours, theirs = model.runner(), model.runner()
    step = streamed(torch.jit.script(torch.nn.LSTMCell(12, recipe.settings.lstm_units[0])))
    theirs.stages[1].step = lambda row: step(torch.from_numpy(row).float())
    calls = [partial(runner.push, phase="sample", uptime_ms=0) for runner in (ours, theirs)]
    rows = recordings[0].values.tolist()
    with torch.inference_mode():
        return np.min([[microseconds(call, rows) for call in calls] for _ in range(10)], axis=0)


def first_decision(network, model, rows, folder):
    """Seconds and MB of a new process that loads the model and names one window."""
    (folder / "m.enose").write_bytes(model.data)
    torch.jit.trace(network, torch.from_numpy(rows).float()[None]).save(folder / "m.pt")
    np.save(folder / "rows.npy", rows)
    best = networks.predict(network, rows[None]).argmax()
    sides = ((OURS, "m.enose"), (THEIRS, "m.pt"))
    return [
        command([sys.executable, "-c", code, folder / name, folder / "rows.npy", best])
        for code, name in sides
    ]


def main():
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for name, inputs, window in CASES:
        torch.manual_seed(0)
        settings = recipes.load(name).settings
        network = networks.LstmNetwork(inputs, CLASSES, settings).eval()
        rows = np.random.default_rng(0).normal(size=(window, inputs))
        *layers, head = networks.stages(network, window)
        summaries = np.random.default_rng(0).normal(size=(CLASSES, len(head["layers"][0]["weights"]) - 1))
        head |= bounds(summaries, np.arange(CLASSES), settings)
        model = pack(
            Draft(KIND, [*layers, head], list(map(str, range(CLASSES)))), list(map(str, range(inputs)))
        )
        times = row_us(network, model.stages[0], rows[:100])
        print(f"{name}, {inputs} inputs, {window} rows")
        print("  a row:", ", ".join(f"{way} {us:.1f} us" for way, us in times.items()), end="")
        print(f": {min(list(times.values())[1:]) / times['enose']:.1f}x")
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = first_decision(network, model, rows, Path(folder))
        for what, unit, a, b in zip(("start-up", "peak memory"), ("s", "MB"), ours, theirs, strict=True):
            print(f"  {what}: enose {a:.3g} {unit}, PyTorch {b:.3g} {unit}: {b / a:.1f}x", flush=True)
    ours, theirs = pushed_us()
    print(f"lstm, a raw row through push: {ours:.1f} us, with PyTorch {theirs:.1f} us: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
