import json

import mpy_cross
import pytest
from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from enose.link import discovery
from enose.ports.store import Store
from support import ROOT
from support.declarations import classifier, curve, output, ripeness, ripeness_result, verdict
from support.micropython import last_json, unix_command

MODULES = ["__init__", "errors", "types", "link/discovery", "link/outputs", "ports/store"]
STATUS = {"board": "barn-pi", "firmware": "1", "units": {"t": "°C", "tgs": "kΩ", "ims": ""}}


def announce(folder, *models):
    """The entities, as a node that has just started announces them."""
    message = discovery.Announcement(STATUS | {"models": list(models)}, "barn-1", Store(str(folder)))
    device = json.loads(b"".join(message))
    assert message.topic == "homeassistant/device/enose/barn-1/config" and len(message) == len(
        b"".join(message)
    )
    assert device["avty"][0]["t"] == "enose/barn-1/status"
    return device["cmps"]


def states(entities, result, state="as before"):
    """What each template gives. Home Assistant ignores empty text for a number or a flag."""
    names = {"value_json": result, "this": {"state": state}, "entity_id": "", "has_value": lambda _: True}
    render = SandboxedEnvironment(undefined=StrictUndefined).from_string
    found = {
        k: render(e["val_tpl"]).render(names) for k, e in entities.items() if "/result" in e.get("stat_t", "")
    }
    return {key: text for key, text in found.items() if text not in ("", state)}


@pytest.mark.parametrize(
    ("model", "has", "removed"), [(curve, "odour", "smell"), (classifier, "smell", "odour")]
)
def test_the_released_entities_keep_their_ids_or_are_removed(tmp_path, model, has, removed):
    parts = announce(tmp_path, model("a"))
    assert (parts[has]["uniq_id"], parts[removed]) == (f"enose/barn-1/{has}", {"p": "sensor"})
    assert (parts["channel_t"]["dev_cla"], parts["channel_t"]["unit_of_meas"]) == ("temperature", "°C")
    assert "dev_cla" not in parts["channel_tgs"] and "unit_of_meas" not in parts["channel_ims"]


def test_a_result_changes_only_its_own_models_entities(tmp_path):
    parts = announce(tmp_path, curve("a"), classifier("b"), classifier("c"), ripeness("d"))
    assert states(parts, {"model": "a", "odour": 0, "climate": None, "smoke": True}) == {
        "odour": "0",
        "climate": "None",
        "smoke": "ON",
    }
    assert states(parts, verdict("b", "café")) == {
        "smell": "café",
        "smell_shortlist": "café",
        "confidence": "90.0",
    }
    assert states(parts, verdict("c", None)) == {
        "smell_2": "unknown smell",
        "smell_2_shortlist": "None",
        "confidence_2": "90.0",
    }
    wanted = {"sugar": "11.5", "stage": "green", "bruised": "OFF", "ripe_share": "25.0"}
    assert states(parts, ripeness_result("d", 11.5, "green")) == wanted
    assert states(parts, {"model": "d", "found": None}) == dict.fromkeys(wanted, "None")
    assert [parts[key]["name"] for key in ("smell_2", "ripe_share")] == ["Smell 2", "Ripe share"]


def test_a_shortlist_and_clean_air_show_and_nothing_changes_in_mid_exposure(tmp_path):
    parts, said = announce(tmp_path, classifier("b")), verdict("b", None)
    doubt = states(parts, said | {"status": "undecided", "candidates": ["gin", "rum"]})
    assert (doubt["smell"], doubt["smell_shortlist"]) == ("undecided", "gin or rum")
    assert states(parts, said | {"clean": True})["smell"] == "clean air" in parts["smell"]["ops"]
    assert states(parts, said | {"final": False}) == {}


def test_a_model_keeps_its_entities_a_replacement_takes_them_and_the_rest_are_removed(tmp_path):
    announce(tmp_path, curve("a"), curve("b"), ripeness("r"))
    for model in "bbc":
        parts = announce(tmp_path, curve(model))
        assert states(parts, {"model": model, "odour": 1})["odour_2"] == "1"
        assert [parts[key] for key in ("odour", "bruised")] == [{"p": "sensor"}, {"p": "binary_sensor"}]


def test_an_output_never_takes_another_entitys_id(tmp_path):
    announce(tmp_path, curve("a"))
    outputs = [output("phase", "number"), output("smoke", "number")]
    parts = announce(tmp_path, curve("b") | {"outputs": outputs})
    assert states(parts, {"model": "b", "phase": 1, "smoke": 2}) == {"phase_2": "1", "smoke_2": "2"}


def test_it_is_the_same_on_micropython_in_a_small_heap(tmp_path):
    status = STATUS | {"models": [curve("a"), classifier("b")]}
    status["units"] = STATUS["units"] | {f"sensor{n}": "kΩ" for n in range(11)}
    script = "from enose.link.discovery import Announcement\nfrom enose.ports.store import Store\n"
    script += f"for part in Announcement({status!r}, 'n', Store('state')):\n    sys.stdout.write(part)"
    payload = b"".join(discovery.Announcement(status, "n", Store(str(tmp_path / "here"))))
    for module in MODULES:  # a board loads bytecode
        (target := tmp_path / f"lib/enose/{module}.mpy").parent.mkdir(parents=True, exist_ok=True)
        assert mpy_cross.run("-o", str(target), str(ROOT / f"firmware/enose/{module}.py")).wait() == 0
    assert last_json(unix_command(script, tmp_path, heap="48K", firmware=False)) == json.loads(payload)
