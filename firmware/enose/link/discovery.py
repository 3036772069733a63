"""The retained message from which Home Assistant makes a device of this node."""

import json

from enose.link import outputs
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from enose.ports.store import Store

    Entity = tuple[str, Table]

MOST_CHANNELS = 32  # a board holds the whole message in memory, and a scan has hundreds of channels
CLASSES = {
    "°C": "temperature",
    "%": "humidity",
    "hPa": "atmospheric_pressure",
    "g/m³": "absolute_humidity",
    "V": "voltage",
}
SHORTLIST = "_shortlist"  # after a verdict's key
STATE_FILE = "discovery"
MOST_REMEMBERED = 16  # entities that have gone. Home Assistant may be offline when one goes.
# Release 0.1.0 announced these, and kept no list.
RELEASED = (
    ("smell", "sensor"),
    ("confidence", "sensor"),
    ("calibration", "binary_sensor"),
    ("odour", "sensor"),
    ("smoke", "binary_sensor"),
)


class Announcement:
    """The message that describes a node. It is made in parts while it is sent, to spare a board's heap."""

    def __init__(self, status: Table, node: str, store: "Store") -> None:
        """`store` remembers what was announced."""
        self.topic = "homeassistant/device/enose/" + node + "/config"
        self.about = (status, node) + _remember(status, store)
        self.size = sum(map(len, self))

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> "Iterator[bytes]":
        return _parts(*self.about)


def _remember(status: Table, store: "Store") -> tuple[dict[str, str], list[list[str]]]:
    """Return the key of each output, and the key and platform of each entity that has gone."""
    saved = store.load(STATE_FILE)
    kinds = [
        (outputs.identity(m, output), output["type"]) for m in status["models"] for output in m["outputs"]
    ]
    reserved = ["phase", "backlog", "problem", "calibration"] + ["channel_" + n for n in _channels(status)]
    keys = outputs.assign_keys([identity for identity, _ in kinds], saved.get("keys", {}), reserved)
    present = [[keys[identity], _platform(kind)] for identity, kind in kinds]
    if shortlists := [
        [keys[identity] + SHORTLIST, "sensor"] for identity, kind in kinds if kind == "verdict"
    ]:
        present += shortlists + [["calibration", "binary_sensor"]]
    used = [key for key, _ in present]
    gone = [entry for entry in saved.get("entities", RELEASED) if entry[0] not in used]
    state = {"keys": keys, "entities": present + gone[:MOST_REMEMBERED]}
    if state != saved:
        store.save(STATE_FILE, state)
    return keys, gone


def _parts(status: Table, node: str, keys: dict[str, str], gone: list[list[str]]) -> "Iterator[bytes]":
    """Yield the message one entity at a time. All of them as dicts would take several times its memory."""
    prefix = "enose/" + node + "/"
    device = {"ids": "enose_" + node, "name": node, "mdl": status["board"], "sw": status["firmware"]}
    online = {"t": prefix + "status", "val_tpl": "{{value_json.state}}"}
    mark = _json({"dev": device, "o": {"name": "enose"}, "avty": [online]})[:-1] + ',"cmps":{'
    for key, entity in _entities(status, keys):
        entity["stat_t"], entity["uniq_id"] = prefix + entity["stat_t"], prefix + key
        yield (mark + _json(key) + ":" + _json(entity)).encode()
        mark = ","
    for key, platform in gone:  # the platform alone tells Home Assistant to remove an entity
        yield ("," + _json(key) + ":" + _json({"p": platform})).encode()
    yield b"}}"


def _channels(status: Table) -> list[str]:
    return sorted(status["units"])[:MOST_CHANNELS]


def _platform(kind: str) -> str:
    return "binary_sensor" if kind == "flag" else "sensor"


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _sensor(name: str, topic: str, value: str, **more: object) -> Table:
    more.update({"p": "sensor", "name": name, "stat_t": topic, "val_tpl": "{{" + value + "}}"})
    return more


def _problem(name: str, test: str) -> Table:
    entity = _sensor(name, "health", "'ON' if " + test + " else 'OFF'", dev_cla="problem")
    entity["p"] = "binary_sensor"
    return entity


def _entities(status: Table, keys: dict[str, str]) -> "Iterator[Entity]":
    yield "phase", _sensor("Phase", "reading", "value_json.phase")
    yield "backlog", _sensor("Backlog", "health", "value_json.backlog", ent_cat="diagnostic")
    yield "problem", _problem("Problem", "value_json.faults or value_json.problems")
    has_verdict = False
    for model in status["models"]:
        for output in model["outputs"]:
            key = keys[outputs.identity(model, output)]
            yield key, _output(model, output, outputs.title(output, key))
            if output["type"] == "verdict":
                has_verdict, listed = True, {"name": "candidates", "type": "shortlist"}
                yield key + SHORTLIST, _output(model, listed, outputs.title(output, key) + " shortlist")
    if has_verdict:
        yield "calibration", _problem("Calibration due", "value_json.get('calibration_due')")
    for name in _channels(status):
        yield "channel_" + name, _channel(name, status["units"][name])


def _channel(name: str, unit: str) -> Table:
    entity = _sensor(name, "reading", "value_json['values'].get(" + _json(name) + ")", stat_cla="measurement")
    if unit:
        entity["unit_of_meas"] = unit
    if unit in CLASSES:
        entity["dev_cla"] = CLASSES[unit]
    return entity


def _output(model: Table, output: Table, title: str) -> Table:
    """All models share the topic `result`, so another model's result must leave the entity as it is.
    So must a result in mid-exposure, or the state would flicker.

    A number or a flag ignores empty text. A choice of labels does not, so it repeats its own state.
    """
    kind, kept = output["type"], "''"
    state = {  # the template that turns the value `v` into a state
        "share": "v and (v*100)|round",
        "flag": "None if v is none else 'ON' if v else 'OFF'",
        # Home Assistant keeps the state "unknown" for a sensor without a value.
        "verdict": "v or ('clean air' if value_json.get('clean') else "
        "'unknown smell' if value_json.get('status')=='unknown' else 'undecided')",
        "shortlist": "(v|join(' or '))[:255] if v else None",
    }.get(kind, "v")
    entity: Table = {"p": _platform(kind), "name": title, "stat_t": "result"}
    if kind in ("label", "verdict", "shortlist"):
        kept = "this.state if has_value(entity_id) else None"
    if kind in ("label", "verdict"):
        others = ("undecided", "unknown smell", "clean air") if kind == "verdict" else ()
        entity["dev_cla"] = "enum"
        entity["ops"] = model["labels"] + [one for one in others if one not in model["labels"]]
    elif kind in ("number", "share"):
        entity["stat_cla"] = "measurement"
        if kind == "share" or output["unit"]:
            entity["unit_of_meas"] = "%" if kind == "share" else output["unit"]
    # A key may be missing or null at any depth.
    value = "value_json"
    for key in output.get("path") or [output["name"]]:
        value = "(" + value + " or {}).get(" + _json(key) + ")"
    mine = "value_json.get('final',1) and value_json.get('model')==" + _json(model["id"])
    entity["val_tpl"] = "{%set v=" + value + "%}{{(" + state + ") if " + mine + " else " + kept + "}}"
    return entity
