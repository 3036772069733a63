import json

import pytest

from enose.model.file import load
from enose_host import boards
from enose_host.deployment.memory import node_bytes
from support import enose, smells


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    smells.save(smells.exposures(baseline=10), folder / "day", period_s=2)
    done = enose("train", folder / "day", "-o", folder / "m.enose", "--recipe", "paper-knn")
    assert "Channels: s1, s2, s3, s4\nClasses: lemon (" in done.stderr
    return folder / "m.enose"


def test_predict_prints_a_line_a_file_in_the_order_given(trained, tmp_path):
    files = smells.save(smells.exposures(1, seed=9, baseline=10), tmp_path)[::-1]
    lines = [json.loads(line) for line in enose("predict", trained, *files, "--json").stdout.splitlines()]
    assert lines == [
        {
            "file": str(file),
            "status": "decided",
            "label": file.parent.name,
            "best": file.parent.name,
            "confidence": 1,
            "candidates": [file.parent.name],
            "reason": None,
        }
        for file in files
    ]


def test_a_bad_file_is_named_and_the_others_are_still_judged(trained, tmp_path):
    good, slow = (smells.save(smells.exposures(1), tmp_path / str(s), period_s=s)[0] for s in (2, 30))
    (tmp_path / "narrow.csv").write_text("s1,s2,s3\n1,2,3\n")
    done = enose("predict", trained, tmp_path / "narrow.csv", slow, tmp_path / "gone.csv", good, ok=False)
    assert "narrow.csv lacks the channels s4: it has s1, s2, s3" in done.stderr
    assert "a row every 2 s" in done.stderr and "a row every 30 s" in done.stderr
    assert "gone.csv: no such file" in done.stderr
    assert done.stdout.startswith(str(good))


def test_a_constant_channel_is_reported_and_the_file_judged(trained, tmp_path):
    (one,) = smells.exposures(1, baseline=10)[:1]
    one.values[:, 2] = 10
    done = enose("predict", trained, *smells.save([one], tmp_path), "--json")
    assert "constant, and perhaps stuck: s3" in done.stderr
    assert json.loads(done.stdout)["best"] == "lemon"


def test_a_file_without_a_header_must_have_the_width_that_was_trained(tmp_path):
    for file in (files := smells.save(smells.exposures(), tmp_path / "day")):
        file.write_text(file.read_text().partition("\n")[2])
    enose("train", tmp_path / "day", "-o", tmp_path / "m", "--recipe", "paper-knn", "--channels", "ch1,ch2")
    files[1].write_text("".join(f"7,{line}\n" for line in files[1].read_text().splitlines()))
    done = enose("predict", tmp_path / "m", *files[:2], ok=False)
    assert "lemon (" in done.stdout and "5 columns, where 4 are expected" in done.stderr


def test_inspect(trained):
    facts = json.loads(enose("inspect", trained, "--json").stdout)
    assert [stage["kind"] for stage in facts["stages"]] == ["baseline", "blocks", "affine", "knn", "vote"]
    assert (facts["labels"], facts["period_ms"]) == (["lemon", "mint", "smoke"], 2000)
    assert facts["memory_bytes"] > facts["size_bytes"] == trained.stat().st_size
    assert "lemon, mint, smoke" in enose("inspect", trained).stdout


def test_train_refuses_one_class_and_never_overwrites_a_recording(tmp_path):
    files = smells.save(smells.exposures(2)[:2], tmp_path / "day")
    assert (
        "only one class, 'lemon'" in enose("train", tmp_path / "day", "-o", tmp_path / "m", ok=False).stderr
    )
    before = files[0].read_text()
    assert "is not a model" in enose("train", tmp_path / "day", "-o", files[0], ok=False).stderr
    assert files[0].read_text() == before and not (tmp_path / "m").exists()


def test_files_named_for_their_dates_are_not_taken_as_classes(tmp_path):
    for minute in range(3):
        (tmp_path / f"2024-02-01T13_0{minute}_12.666Z.csv").write_text(f"a,b\n1,{minute}\n")
    assert "named for its date" in enose("train", tmp_path, "-o", tmp_path / "m", ok=False).stderr


@pytest.mark.parametrize("typed", ["m", "n.enose"])
def test_a_misspelt_file_of_the_users_own_is_suggested(trained, typed):
    assert "did you mean 'm.enose'" in enose("inspect", typed, cwd=trained.parent, ok=False).stderr


def test_a_model_that_is_trained_for_a_board_is_one_that_flash_accepts(tmp_path):
    labels = [word for label in ("coffee", "lemon", "wine", "fish", "smoke") for word in ("--label", label)]
    enose("record", "pico-w", "--simulate", *labels, "--count", 3, "--sample", "30s", "-o", tmp_path / "data")
    model, board = tmp_path / "m.enose", tmp_path / "tight.toml"
    enose("train", tmp_path / "data", "--board", "pico-w", "-o", model)
    needed = node_bytes(boards.load("pico-w"), [load(str(model))])
    board.write_text(f'extends = "pico-w"\nmemory.heap = "{needed - 2000}B"')
    assert "will not fit" in enose("flash", board, "--model", model, "--out", tmp_path / "a", ok=False).stderr
    assert "cut to" in enose("train", tmp_path / "data", "--board", board, "-o", model).stderr
    enose("flash", board, "--model", model, "--out", tmp_path / "a")
    board.write_text('extends = "pico-w"\nmemory.heap = "100kB"')
    assert "more heap" in enose("train", tmp_path / "data", "--board", board, "-o", model, ok=False).stderr


def test_a_label_for_every_row_is_refused(tmp_path):
    (tmp_path / "x.csv").write_text("label,a,b\n" + "".join(f"row{n},{n},1\n" for n in range(1001)))
    said = enose("train", tmp_path / "x.csv", "-o", tmp_path / "m.enose", ok=False).stderr
    assert "1,001 classes, such as 'row0', and the limit is 1,000" in said
