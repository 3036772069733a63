"""The manual's commands, examples and links."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from enose_host import boards, load, shipped
from enose_host.cli import COMMANDS, build_app
from support import ROOT, enose, forked

PAGES = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
# These need a rig, another computer or a broker, so they are only parsed.
ELSEWHERE = re.compile(
    r"^(?!.*--dry-run).*(--host|--port|--broker)|^enose (send|monitor|teach)"
    r"|^enose (run|record|doctor|deploy)(?!.*--(sim|dry|rep))"
)
# On the pages that new users follow, simulated parts and folders stand in for the real ones.
PATHS = ("docs/barn.md", "docs/bme688.md", "docs/files.md")
STAND_INS = {
    r"^(enose (doctor|record) bme688-pi\b.*)": r"\1 --simulate",
    r"^(enose run .*)": r"\1 --simulate --speed 1000",
    r"^(enose flash \S+ --model \S+) --port .*": r"\1 --out tree",
    r"^(enose deploy .*)--host \S+(.*)": r"\1 --root $HOME/pi --dry-run\2",
}


def commands(page, kinds="sh"):
    """A block of `text` shows commands whose files the page does not make."""
    blocks = re.findall(rf"```(?:{kinds})\n(.*?)```", (ROOT / page).read_text(), re.S)
    lines = (line.strip() for block in blocks for line in block.replace("\\\n", " ").splitlines())
    return [re.sub(r"^(\w+=\S+ +)+", "", line) for line in lines if re.match(r"(\w+=\S+ +)*enose ", line)]


def test_every_command_has_the_options_that_the_manual_gives_it(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["enose"])
    monkeypatch.setenv("ENOSE_BROKER", "mqtt://127.0.0.1:1")
    known = typer.main.get_command(build_app()).commands
    for line in (line for page in PAGES for line in commands(page, "sh|text")):
        _, name, *words = shlex.split(re.split(r" [>|] ", line)[0], comments=True)
        known[name].make_context(name, words)


def runnable(page):
    lines = commands(page)
    for pattern, replacement in STAND_INS.items() if page in PATHS else ():
        lines = [re.sub(pattern, replacement, line) for line in lines]
    return [line for line in lines if not ELSEWHERE.search(line)]


def follow(page, folder):
    """Run a page's commands in their order. Return what the last use of each command printed."""
    return {line.split()[1]: run(line, folder) for line in runnable(page)}


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page) and page not in PATHS])
def test_the_commands_of_a_page_work_in_their_order(page, tmp_path):
    follow(page, tmp_path)


def test_a_grower_gets_a_node_with_three_models_that_finds_rot(tmp_path):
    name, board = re.search(
        r"`(\S+toml)`:\n\n```toml\n(.*?)```", (ROOT / PATHS[0]).read_text(), re.S
    ).groups()
    (tmp_path / name).write_text(board)
    said = follow(PATHS[0], tmp_path)
    assert "barn_temperature" in said["deploy"]
    for model in ("usual", "odour", "stages"):
        boards.check_fit(boards.load(tmp_path / name), load(tmp_path / f"{model}.enose"))
    rot_h = float(re.search(r"begins after ([\d.]+)", said["cure"])[1])
    assert rot_h < float(re.search(r"^august.csv +([\d.]+)", said["evaluate"], re.M)[1]) < rot_h + 12


def test_a_maker_gets_a_node_that_names_smells(tmp_path):
    said = follow("docs/bme688.md", tmp_path)
    assert (
        "ok    nose" in said["doctor"] and "by sitting" in said["evaluate"] and "LEAK" not in said["evaluate"]
    )
    assert json.loads(said["run"])["best"] in ("air", "coffee", "lemon", "wine")
    assert (tmp_path / "tree/model.enose").read_bytes() == (tmp_path / "smells.enose").read_bytes()


def test_a_researcher_gets_a_score_a_report_and_a_model(tmp_path):
    said = follow("docs/files.md", tmp_path)
    for title in re.findall(
        r"^\| (Accuracy|Verdicts|Right.*?|Control) \|", (ROOT / PATHS[2]).read_text(), re.M
    ):
        assert f"\n{title}:" in said["evaluate"]
    assert "\nChannels:" in said["inspect"] and "LEAK" not in said["evaluate"]
    assert len(re.findall(r": (undecided, )?lemon", said["predict"])) == 3
    assert all((tmp_path / name).exists() for name in ("monday.html", "report.html", "smells-tuesday.enose"))


def run(line, folder):
    """Return what a command prints. A node that would run for ever is stopped after its first line."""
    if line.split()[1] in forked.COMMANDS and re.fullmatch(r"[\w ,./-]+", line):  # it needs no shell
        return enose(*line.split()[1:], cwd=folder).stdout
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(folder)}
    endless = line.startswith("enose run") and "--simulate" in line
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen("exec " + line, shell=True, cwd=folder, env=env, **pipes) as process:
        if endless:
            first = process.stdout.readline()
            assert first.startswith("{"), process.stderr.read()
            process.terminate()
        printed, errors = process.communicate()
    assert process.returncode == 0, f"{line}\n{errors}"
    return first if endless else printed


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / file if file else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_help_of_train_says_what_each_recipe_does():
    listed = dict(re.findall(r"^    (\S+) +([A-Z].*\.)$", enose("train", "--help").stdout, re.M))
    assert sorted(listed) == shipped.names("recipe")


def test_the_reference_has_every_command():
    assert sorted(
        re.findall(r"^\| `([a-z]+) .*\|.*\|.*\|.*\|$", (ROOT / "docs/commands.md").read_text(), re.M)
    ) == sorted(COMMANDS)


def test_the_sensor_stage_recipe_and_kind_of_contributing_work_as_written(tmp_path):
    for folder in ("firmware", "host_tools"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copytree(ROOT / "models", tmp_path / "firmware/enose_models")
    text = (ROOT / "CONTRIBUTING.md").read_text()
    for path, code in re.findall(r"`([\w/]+\.py)`:\n\n```python\n(.*?)```", text, re.S):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(code)
    parts, line = tmp_path / "host_tools/enose_host/boards/parts.py", re.search(r'`("lm35".*?)`', text)[1]
    parts.write_text(parts.read_text().replace("SENSORS = {", "SENSORS = {" + line))
    settings = (ROOT / "models/paper-knn.toml").read_text().replace('"paper-knn"', '"clipped-knn"')
    (tmp_path / "firmware/enose_models/clipped-knn.toml").write_text(settings)
    (tmp_path / "mine.toml").write_text(
        'extends = "pico-w"\nsensors.probe = { driver = "lm35", adc = "adc2", input = 2 }'
    )
    prefix = f"env PYTHONPATH=firmware:host_tools {sys.executable} -m enose_host "
    run(prefix + "record pico-w --simulate --label coffee --label wine -o data", tmp_path)
    run(prefix + "train data --recipe clipped-knn -o m.enose", tmp_path)
    run(prefix + "flash mine.toml --model m.enose --out tree", tmp_path)
    assert b'"kind":"clip"' in (tmp_path / "tree/model.enose").read_bytes()
    assert '"module":"lm35"' in (tmp_path / "tree/config.json").read_text()
    assert (tmp_path / "tree/lib/enose/sensors/lm35.mpy").exists()
    (tmp_path / "firmware/enose_models/peak.toml").write_text('method = "peak"')
    file = next(tmp_path.glob("data/wine/*.csv"))
    run(prefix + "train data --recipe peak -o peak.enose", tmp_path)
    run(prefix + "evaluate data --recipe peak --json > scores.json", tmp_path)
    run(prefix + f"predict peak.enose {file} > said.txt", tmp_path)
    run(prefix + f"run pico-w --model peak.enose --model m.enose --replay {file} > node.txt", tmp_path)
    assert json.loads((tmp_path / "scores.json").read_text()) == {"highest": 1}
    results = [json.loads(line) for line in (tmp_path / "node.txt").read_text().splitlines()]
    [peak] = [result["peak"] for result in results if "peak" in result]
    assert (tmp_path / "said.txt").read_text() == f"{file}: peak {peak} times\n" and len(results) > 1
