"""The installer's proof of numpy and of the pins, and the search for a Pi's header."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from enose.ports.linux import gpio
from enose.ports.linux.hardware import Hardware
from enose_host import boards

NO_BLAS = 'raise ImportError("advice\\n\\nlibopenblas.so.0: cannot open shared object file")'


@pytest.mark.parametrize(
    "module, code, pins, said",
    [
        ("unused", "", "mock", ""),
        (
            "numpy",
            NO_BLAS,
            "mock",
            "libopenblas.so.0: cannot open shared object file). Run: sudo apt install",
        ),
        ("lgpio", "", "lgpio", "the pins do not work"),  # as its empty release
    ],
)
def test_what_would_fail_later_fails_at_once(tmp_path, module, code, pins, said):
    (tmp_path / f"{module}.py").write_text(code)
    command = [sys.executable, "-m", "enose_host.deployment.proof", "barn-pi"]
    environment = os.environ | {"GPIOZERO_PIN_FACTORY": pins}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == bool(said) and said in done.stderr and "Traceback" not in done.stderr


def test_a_pi_5s_header_is_found_under_any_number(tmp_path, monkeypatch):
    labels, levels, opened = {10: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}, {}, []
    for number in labels:
        (tmp_path / f"gpiochip{number}").touch()

    def write(handle, pin, level):
        levels[handle, pin] = level

    lgpio = SimpleNamespace(
        error=OSError, gpio_claim_output=write, gpio_write=write, gpiochip_close=opened.remove
    )
    lgpio.gpiochip_open = lambda number: opened.append(number) or number
    lgpio.gpio_get_chip_info = lambda handle: [0, 54, f"gpiochip{handle}", labels[handle]]
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    monkeypatch.setattr(gpio, "DEVICES", tmp_path)
    config = boards.load("barn-pi")
    config["outputs"]["pump"]["active_low"] = True
    hardware = Hardware(config)
    assert levels == {(15, 23): 0, (15, 24): 1}
    hardware.switch("valve", True), hardware.switch("pump", True)
    assert levels == {(15, 23): 1, (15, 24): 0}
    hardware.close()
    assert levels == {(15, 23): 0, (15, 24): 1} and not opened
