"""Tables of samples, and long logs cut into windows."""

import numpy as np
import pytest

import enose_host
from enose.errors import EnoseError
from enose_host.data import dataset, folds
from enose_host.data.settings import from_options
from support.tables import LEVELS, csv, readings, write

SAMPLES = np.r_[readings("mint", 20), readings("clove", 20, 1)]
LABELS = np.repeat([*LEVELS], 20)
MIXED = np.random.default_rng(0).permutation(40)
RISE = np.outer(np.tile(np.arange(20), 2), [5, 4, 3])


@pytest.mark.parametrize(
    ("table", "options", "count"),
    [
        (csv("a,b,c,label", SAMPLES, LABELS), {}, 40),
        (csv("a,b,c,label", SAMPLES[MIXED], LABELS[MIXED]), {}, 40),
        (csv("time,a,b,c,label", range(40), SAMPLES[MIXED], LABELS[MIXED]), {}, 40),
        (csv("a,b,c,label", SAMPLES, LABELS), {"rows": "series"}, 2),
        (csv("a,b,c,label", SAMPLES + RISE, LABELS), {}, 2),
        (csv("a,b,c,label", SAMPLES + RISE, LABELS), {"rows": "samples"}, 40),
        (csv("time,a,b,c,label", range(40), SAMPLES, LABELS), {}, 2),
        (csv("a,b,c,label", SAMPLES, np.repeat([*LEVELS] * 2, 10)), {}, 4),
    ],
    ids=range(8),
)
def test_rows_are_samples_unless_they_form_a_log(parse, table, options, count):
    assert len(parse(table, **options).exposures()) == count


def test_a_model_of_single_rows_judges_each_row(tmp_path):
    write(
        tmp_path,
        {"known.csv": csv("a,b,c,label", SAMPLES, LABELS), "new.csv": csv("a,b,c", SAMPLES[MIXED] + 1)},
    )
    (result,) = enose_host.train(tmp_path / "known.csv", recipe="paper-knn").predict(tmp_path / "new.csv")
    assert [one["best"] for one in result.exposures] == LABELS[MIXED].tolist()


def spoiling(folder, count):
    for n in range(count):
        values = np.r_[readings("mint", 65, n), readings("clove", 60, 9 + n)]
        write(
            folder, {f"{n}.csv": csv("minute,label,a,b,c", range(125), ["fresh"] * 65 + ["off"] * 60, values)}
        )
    return folder


@pytest.mark.parametrize("window", ["30min", "30"])
def test_the_windows_of_one_log_stay_on_one_side(tmp_path, window):
    found = dataset.load([spoiling(tmp_path, 7)], settings=from_options(window=window)).selected()
    assert [(one.label, len(one.values)) for one in found[:4]] == [("fresh", 30)] * 2 + [("off", 30)] * 2
    split = folds.choose(found, seed=0)
    assert sorted(index for _, test in split.folds for index in test) == list(range(28))
    for training, test in [*split.folds, *folds.given(found, 6).folds]:
        assert not {found[i].log for i in training} & {found[i].log for i in test}
    with pytest.raises(EnoseError, match="needs a second log"):
        folds.choose(found[:4], seed=0)


def test_a_window_keeps_its_baseline(parse):
    log = parse(csv("phase,a,b,c", ["baseline"] * 2 + ["sample"] * 8 + ["purge"] * 2, readings()), window=4)
    found = dataset.load([enose_host.read(log, labels="mint")]).recordings
    assert [(len(one.baseline), len(one.exposure)) for one in found] == [(2, 4), (2, 4)]


def test_a_model_of_windows_gives_a_timeline(tmp_path):
    model = enose_host.train(spoiling(tmp_path, 2), recipe="paper-knn", window="20min")
    timeline = model.predict(tmp_path / "0.csv")
    assert [(one.first_row, one.best) for one in timeline[1::3]] == [(21, "fresh"), (81, "off")]
    assert [one.hours for one in model.predict(tmp_path / "0.csv", window="1h")] == [0, 1]


def test_devices_of_one_file_are_parted_only_as_a_last_resort(tmp_path):
    def split(files):
        for label in LEVELS:
            for n in range(files):
                table = csv("node,a,b,c", ["x", "y"] * 6, readings(label, seed=n))
                write(tmp_path, {f"{label}/{n}.csv": table})
        found = dataset.load([tmp_path]).selected()
        return found, folds.choose(found, seed=0)

    assert split(1)[1].kind == "device"
    found, chosen = split(2)
    for training, test in chosen.folds:
        assert not {folds.log_of(found[i]) for i in training} & {folds.log_of(found[i]) for i in test}
