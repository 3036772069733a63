"""enose as users install it, run outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from enose_host import shipped
from support import ROOT, program

PACKAGES = {"firmware/enose": "enose", "host_tools/enose_host": "enose_host"}
PACKAGES |= {"boards": "enose_boards", "models": "enose_models"}


def call(*command, ok=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=400, **options)
    assert (done.returncode == 0) == ok and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done


def environment(folder):
    """A new one; returns its `pip install`."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    return (
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "--quiet",
        "--no-compile",
    )


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the checkout's files as they are now."""
    folder = tmp_path_factory.mktemp("source")
    for name in [*PACKAGES, "setup.cfg", "pyproject.toml", "README.md"]:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    git = (program("git"), "-C", folder, "-c", "user.name=enose", "-c", "user.email=enose@localhost")
    for words in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        call(*git, *words)
    return folder


def test_a_plain_install_from_a_git_url_runs_a_shipped_board_and_model(tmp_path, source):
    call(*environment(tmp_path / "venv"), f"git+file://{source}")
    installed = {path.name.lower() for path in tmp_path.glob("venv/lib/*/site-packages/*")}
    assert "numpy" in installed and not installed & {"pandas", "sklearn", "scipy", "pydantic"}

    def enose(*args, ok=True):
        return call(tmp_path / "venv/bin/enose", *args, ok=ok, cwd=tmp_path)

    for board, model in (("ims-serial", "demo-ims"), ("barn-pi", "demo-barn")):
        file = enose("record", board, "--simulate", "--label", "lemon", "-o", board).stdout.split()[-1]
        predicted = [json.loads(line) for line in enose("predict", model, file, "--json").stdout.splitlines()]
        replayed = json.loads(enose("run", board, "--model", model, "--replay", file).stdout.splitlines()[-1])
        if model == "demo-ims":
            assert predicted[0]["label"] == replayed["label"] == "lemon"
        else:
            assert [line["odour"] for line in predicted if line["phase"] == "sample"][-1] == replayed["odour"]
        assert "Stages" in enose("inspect", model).stdout
        enose("deploy", board, "--model", model, "--dry-run")
    for needs_host in (["train", "ims-serial", "-o", "x.enose"], ["demo"], ["flash", "pico-w", "--out", "x"]):
        assert "enose[host]" in enose(*needs_host, ok=False).stderr


def test_the_wheel_has_every_file_and_its_demo_runs(tmp_path, source):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+file://{source}")
    (wheel,) = tmp_path.glob("*.whl")
    wanted = {
        f"{package}/{path.relative_to(source / folder)}"
        for folder, package in PACKAGES.items()
        for path in (source / folder).rglob("*.*")
    }
    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()
    call(*environment(tmp_path / "venv"), "--no-deps", wheel)
    # The libraries of [host] are borrowed from this environment, whose own enose is not.
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    said = call(tmp_path / "venv/bin/enose", "demo", cwd=tmp_path, stdin=subprocess.DEVNULL).stdout
    assert "it said lemon" in said and "garlic   it said unknown" in said
    assert "north-barn after 6.0 days" in said and "mq135 has failed" in said
    assert "stage stem-drying" in said and "the air was called unusual" in said


def test_each_shipped_model_is_small():
    sizes = {name: shipped.find("model", name).stat().st_size for name in shipped.names("model")}
    assert len(sizes) == 3 and max(sizes.values()) < 50_000
