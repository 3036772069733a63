"""Labels from names, files that are skipped, settings files and `inspect`."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from enose.errors import EnoseError
from enose_host.cli import build_app, options
from enose_host.data import dataset, settings
from enose_host.data.settings import from_options
from support.tables import LEVELS, csv, readings, write

TABLE = csv("a,b,c", readings())


def labels_of(folder, names, known=(), **given):
    write(folder, dict.fromkeys(names.split(), TABLE))
    found = dataset.load([folder], settings=from_options(**given), known=known)
    return " ".join(sorted({one.label for one in found.recordings}))


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("mint_0.csv mint_1.csv green_tea_0.csv", "green_tea mint"),
        ("mint-01.csv mint_run2.csv tea_2026-02-03_10-00.csv", "mint tea"),
        ("mint1.csv mint2.csv tea1.csv tea2.csv", "mint tea"),
        ("01_mint.csv 02_tea.csv 03_mint.csv", "mint tea"),
        ("CO_1.csv CO2_1.csv 2-propanol_1.csv", "2-propanol CO CO2"),
        ("CO.csv CO2.csv NO.csv NO2.csv", "CO CO2 NO NO2"),
        ("wine_1_1.csv wine_1_2.csv wine_2_1.csv", "wine_1 wine_2"),
        ("ethanol_100.csv ethanol_200.csv", "ethanol_100 ethanol_200"),
        ("tea_1.a.csv tea_2.a.csv mint_1.a.csv", "mint_1 tea_1 tea_2"),
        ("saaz_2005.csv saaz_dry.csv", "saaz_2005 saaz_dry"),
    ],
)
def test_a_files_number_is_no_part_of_its_label(tmp_path, names, classes):
    assert labels_of(tmp_path, names) == classes


def test_a_models_classes_tell_what_one_numbered_file_is(tmp_path):
    assert labels_of(tmp_path, "mint_7.csv", known=["mint", "tea"]) == "mint"
    assert labels_of(tmp_path, "tea_1.csv", known=["mint", "tea_1"]) == "mint tea_1"


def test_a_pattern_or_a_list_gives_the_labels(tmp_path):
    pattern = r"(?P<sitting>\w+)/x(?P<label>[a-z]+)\d"
    assert labels_of(tmp_path / "a", "mon/xmint1.csv tue/xtea1.csv", name_pattern=pattern) == "mint tea"
    write(tmp_path, {"b/list.csv": "label\nmint\ntea\n", "c/list.csv": "Class;File\ntea;2\nmint;10.csv\n"})
    for folder in (tmp_path / "b", tmp_path / "c"):
        assert labels_of(folder, "2.csv 10.csv", labels_file="list.csv") == "mint tea"
        first = dataset.load([folder], settings=from_options(labels_file="list.csv")).recordings[0]
        assert first.source.endswith("10.csv") and first.label == {"b": "tea", "c": "mint"}[folder.name]
    with pytest.raises(EnoseError, match="2 labels for 3 files"):
        labels_of(tmp_path / "b", "3.csv", labels_file="list.csv")


def inspect(*arguments):
    result = CliRunner().invoke(build_app(), ["inspect", *map(str, arguments)])
    return result.stdout, result.exception


def test_no_file_in_a_folder_is_passed_over_in_silence(tmp_path):
    others = {"README.md": "", ".git/x": "", "a.xls": "", "photo.jpg": "", "empty.csv": "", "~$x.xlsx": ""}
    others |= {"export/settings.csv": "1,2,3\n", "summary.csv": "day,kg\n1,2\n", "x.bmelabelinfo": "{}"}
    data = write(tmp_path / "data", others | {f"mint/{n}.csv": TABLE for n in range(2)})
    (data / "tea").symlink_to(write(tmp_path / "elsewhere", {"1.csv": TABLE}))
    (data / "mint/loop").symlink_to(data)
    facts = json.loads(inspect(data, "--json")[0])
    skipped = {one["file"].removeprefix(f"{data}/") for one in facts["skipped"]}
    assert skipped == {*others, ".git", "mint/loop"} - {".git/x"} and facts["classes"] == {
        "mint": 2,
        "tea": 1,
    }
    notes = " ".join(dataset.load([data]).notes)
    assert all(name in notes for name in skipped) and "save it as .xlsx or CSV" in notes


def test_inspect_shows_plots_and_saves_how_data_is_read(tmp_path):
    for label in LEVELS:
        table = csv("timestamp,n,g1,$g2$,g3", 3000 * np.arange(12), range(12), readings(label))
        write(tmp_path, {f"day/{label}/1.csv": table})
    day = tmp_path / "day"
    text, error = inspect(day)
    assert text.count("--time-unit ms") == 2 and isinstance(error, EnoseError)
    text, error = inspect(day, "--time-unit", "ms", "--write-settings", day, "--plot", tmp_path / "day.png")
    assert not error and (tmp_path / "day.png").read_bytes()[1:4] == b"PNG"
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert {"n counter it changes by 1 in each row", "Period: 3s", "Classes: clove (1), mint (1)"} <= {*lines}
    for data in (day, day / "mint/1.csv"):
        facts = json.loads(inspect(data, "--json")[0])
        assert (facts["period_ms"], facts["channels"]) == (3000, ["g1", "$g2$", "g3"])
    assert json.loads(inspect(day, "--json", "--time-unit", "s")[0])["period_ms"] == 3_000_000
    write(tmp_path, {"board.toml": 'node = "barn"\n'})
    assert inspect(day, "--write-settings", tmp_path / "board.toml")[1]
    assert (tmp_path / "board.toml").read_text() == 'node = "barn"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('label_colum = "a"', "Did you mean 'label_column'"),
        ('recipe = "auto"', "'recipe' is not a setting"),
        ('time_unit = "weeks"', "not one of"),
        ('markers = ["sniff=ON"]', "must be PHASE=TEXT"),
        ("window = 0", "more than 0"),
        ("sheet = [1]", "sheet must be a text"),
        ('missing = ["x"]', "list of numbers"),
        ('name_pattern = "("', "not a regular expression"),
        ("version = 2", "upgrade enose"),
        ("a = ", "Invalid value"),
    ],
)
def test_bad_settings_name_the_cause(tmp_path, text, message):
    with pytest.raises(EnoseError, match=f"enose-data.toml: .*{message}"):
        dataset.load([write(tmp_path, {"x.csv": TABLE, "enose-data.toml": text})])


def test_every_option_is_a_setting_and_settings_survive_their_file(tmp_path):
    assert set(settings.OPTIONS) - set(options.READING) == {"channels", "targets"}
    given = from_options(names='a "b",°C 😀', markers={"sample": "x\\y"}, missing=-200, window=60)
    saved = settings.load(write(tmp_path, {"s.toml": given.as_toml()}) / "s.toml")
    assert saved == given.over(saved) and saved.names == ('a "b"', "°C 😀") and saved.missing == (-200,)
