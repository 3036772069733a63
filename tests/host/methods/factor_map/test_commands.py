import json
import re
from dataclasses import replace

import numpy as np
import pytest

from enose_host.data import dataset
from enose_host.tasks import page
from enose_host.tasks.interface import Trial
from enose_host.training.job import Job
from support import enose, reports, smells
from support.sniffs import BLENDS, RECIPE, fit, sniffs


def test_report_compares_on_the_split_and_keeps_labels_as_text(tmp_path):
    def named(recordings):
        return [replace(one, label=f"_<b>${one.label}$") for one in recordings]

    test = named(sniffs([*BLENDS, "stranger"], 2, 1))
    folds = [(named(sniffs(each=5, seed=seed)), test) for seed in (2, 3)]
    trials = [Trial(training, test, fit(training)) for training, test in folds]
    page.write(
        tmp_path / "r.html", "", page.draw(RECIPE.method.analyse(trials, RECIPE.settings, Job()).sections)
    )
    html = (tmp_path / "r.html").read_text()
    assert reports.readable_plots(html) == 4 and "<b>" not in html
    for method in ("Factor maps", "PCA", "SIMCA", "PARAFAC", "PARAFAC2"):
        assert f"<td>{method}</td>" in html
    assert re.search(r"<td>Factor maps</td><td>[^<]*</td><td>12 of 12</td>", html)


def test_one_reference_through_the_command_line(tmp_path):
    smells.save(sniffs(["fast"]), tmp_path / "reference")
    files = smells.save(sniffs(["fast", "slow"], 1, 1), tmp_path / "batches")
    enose("train", tmp_path / "reference", "--recipe", "factor-map", "-o", tmp_path / "m.enose")
    lines = enose("predict", tmp_path / "m.enose", *files, "--json").stdout.splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["decided", "unknown"]


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["run1", "run2", "run10"], ["green"]),
        (["run1", "run2"], ["run1", "run2"]),
        (["run1", "run2", "other3"], ["other3", "run1", "run2"]),
        (["g1.a", "g2.a", "g3.a"], ["g1", "g2", "g3"]),
        (["g1/g1", "g2/g2", "g3/g3"], ["g1", "g2", "g3"]),
    ],
)
def test_numbered_files_in_one_folder_are_one_reference(tmp_path, names, labels):
    for name, one in zip(names, sniffs(["fast"]), strict=False):
        path = tmp_path / "green" / f"{name}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, one.values, delimiter=",", header=",".join(one.channels), comments="")
    assert fit(dataset.load([tmp_path / "green"]).selected()).labels == labels
