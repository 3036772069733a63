import pytest

from enose.errors import EnoseError
from enose_host.data.dataset import load

TABLE = "a,b,Temp\n1,2,20\n3,4,21\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def labels(dataset):
    return [recording.label for recording in dataset.recordings]


def test_a_label_is_the_column_then_the_folder_then_the_name(tmp_path):
    files = {"mint/x.csv": "a,b,label\n1,2,rose\n", "mint/y.z.csv": TABLE, "tea.1.csv": TABLE}
    assert labels(load([write(tmp_path, files | {"README.txt": "1 2", ".hidden/x.csv": "?"})])) == [
        "rose",
        "mint",
        "tea",
    ]


def test_labels_in_another_case_are_one_class(tmp_path):
    write(tmp_path, dict.fromkeys(["Tea.1.csv", "tea.2.csv", "tea.3.csv"], TABLE))
    assert labels(load([tmp_path])) == ["tea"] * 3


def test_files_named_one_by_one_are_one_sitting(tmp_path):
    write(tmp_path, dict.fromkeys(["mint/1.csv", "tea/1.csv"], TABLE))
    found = load(sorted(tmp_path.glob("*/*.csv")))
    assert labels(found) == ["mint", "tea"] and len({one.sitting for one in found.recordings}) == 1


def test_a_log_splits_into_exposures_each_with_its_baseline(tmp_path):
    rows = (
        "warmup,,0 baseline,,1 sample,tea,2 sample,tea,3 purge,,4 baseline,,5 sample,mint,6 rest,,7 sample,,8"
    )
    found = load([write(tmp_path, {"log.csv": "phase,label,a\n" + rows.replace(" ", "\n")})])
    assert [(one.label, one.baseline.tolist(), one.exposure.tolist()) for one in found.recordings] == [
        ("tea", [[1]], [[2], [3]]),
        ("mint", [[5]], [[6]]),
    ]
    assert "1 exposure with an empty label" in found.notes[0]


def test_an_id_column_tells_recordings_apart(tmp_path):
    found = load([write(tmp_path, {"x.csv": "id,class,a\n1,tea,1\n1,tea,2\n2,tea,3\n"})])
    assert [len(one.values) for one in found.recordings] == [2, 1]


def test_climate_and_mostly_missing_channels_are_left_out_unless_asked_for(tmp_path):
    write(tmp_path, {"tea.csv": "a,b,Temp\n1,,20\n3,4,21\n"})
    assert load([tmp_path]).channels == ["a"]
    asked = load([tmp_path], ["TEMP", "b"])
    assert asked.channels == ["Temp", "b"] and asked.notes == ["missing values: 1 in b"]


def test_an_empty_folder_and_a_missing_channel_are_named(tmp_path):
    with pytest.raises(EnoseError, match="holds no recordings"):
        load([tmp_path])
    write(tmp_path, {"a.1.csv": TABLE, "a.2.csv": TABLE, "b.1.csv": "a\n1\n"})
    with pytest.raises(EnoseError, match="b.1.csv lacks the channels b"):
        load([tmp_path])


def test_a_nodes_log_is_not_labelled_by_its_name(tmp_path):
    for day in ("01", "02"):
        (tmp_path / f"log-202601{day}T000000Z.csv").write_text("a,b\n1,2\n3,4\n")
    with pytest.raises(EnoseError, match="no exposure has a label.*--recipe barn"):
        load([tmp_path])
    assert len(load([tmp_path], labelled=False).recordings) == 2


def test_folders_that_look_like_sittings_are_pointed_out(tmp_path):
    names = [f"{place}/{smell}.1.csv" for place in ("kitchen", "office") for smell in ("gin", "tea")]
    write(tmp_path, dict.fromkeys(names, TABLE))
    assert "If the classes are gin, tea" in load([tmp_path]).notes[0]
    apart = load([tmp_path / "kitchen", tmp_path / "office"])
    assert labels(apart) == ["gin", "tea"] * 2 and "classes" not in str(apart.notes)
