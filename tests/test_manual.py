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

from enose_host import shipped
from enose_host.cli import COMMANDS, build_app
from support import ROOT, enose

PAGES = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
# These need a rig, another computer or a broker, so they are only parsed.
ELSEWHERE = re.compile(
    r"--host|--port|--broker|^enose (send|monitor|teach)"
    r"|^enose (run|record|doctor|deploy)(?!.*--(sim|dry|rep))"
)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.S)
    lines = (line.strip() for block in blocks for line in block.replace("\\\n", " ").splitlines())
    return [re.sub(r"^(\w+=\S+ +)+", "", line) for line in lines if re.match(r"(\w+=\S+ +)*enose ", line)]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_of_a_page_work_in_their_order(page, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["enose"])
    monkeypatch.setenv("ENOSE_BROKER", "mqtt://127.0.0.1:1")
    known = typer.main.get_command(build_app()).commands
    for line in commands(page):
        _, name, *words = shlex.split(re.split(r" [>|] ", line)[0], comments=True)
        known[name].make_context(name, words)
    monkeypatch.delenv("ENOSE_BROKER")
    for line in commands(page):
        if not ELSEWHERE.search(line):
            run(line, tmp_path)


def run(line, folder):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(folder)}
    endless = line.startswith("enose run") and "--simulate" in line
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen("exec " + line, shell=True, cwd=folder, env=env, **pipes) as process:
        if endless:
            assert process.stdout.readline().startswith("{"), process.stderr.read()
            process.terminate()
        errors = process.communicate()[1]
    assert process.returncode == 0, f"{line}\n{errors}"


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
