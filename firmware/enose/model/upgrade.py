"""Turning the header of a format 1 model file into today's. It is imported only for such a file."""

from enose.errors import EnoseError
from enose.types import Table

RENAMED = (
    "echo:dead_sensors logs:signed_log match:prototypes network:dense odds:posterior_odds pool:sensor_mean "
    "scan:scan_crop screen:range_check swings:unmarked_cycle ticks:settled_means trace:binned_course "
    "summary:format_1_summary tracker:smoke_filter trend:level_changes"
)


def from_format_1(header: Table) -> None:
    names = {pair.split(":")[0]: pair.split(":")[1] for pair in RENAMED.split()}
    for stage in header["stages"]:
        stage["kind"] = names.get(stage["kind"], stage["kind"])
    if header["kind"] == "classifier":
        _classifier(header)
    elif header["kind"] == "curve":
        _curve(header)
    else:
        raise EnoseError(f"the model is of the unknown kind '{header['kind']}': update enose")


def _classifier(header: Table) -> None:
    header["follows"] = "exposures"
    smell = {"name": "smell", "type": "verdict", "unit": "", "path": ["label"]}
    header["outputs"] = [smell, {"name": "confidence", "type": "share", "unit": ""}]
    kinds = {stage["kind"]: stage for stage in header["stages"]}
    if "prototypes" in kinds:
        logs, kinds["format_1_summary"]["copies"] = kinds["signed_log"], 1
        kinds["prototypes"].update(copies=1, air=logs.pop("air"), air_limit=logs.pop("air_limit"))
    for vector in header["vectors"]:
        del vector["confidence"]  # an unfamiliar smell's is lower today
        vector.update(expect={"best": header["labels"][vector.pop("best")]}, tolerance=0.05)
        if "despike" in kinds:
            vector["baseline"] = None  # its answer was worked out with the one-row baseline ignored


def _curve(header: Table) -> None:
    header["follows"] = "log"
    header["outputs"] = [
        {"name": "odour", "type": "number", "unit": ""},
        {"name": "climate", "type": "number", "unit": "", "title": "Weather's part"},
        {"name": "smoke", "type": "flag", "unit": "", "title": "Furnace smoke"},
    ]
    header["stages"].insert(0, {"kind": "curve", "channels": header["channels"]})
    for vector in header["vectors"]:
        vector.update(expect={"odour": vector.pop("odour")}, tolerance=0.01)
