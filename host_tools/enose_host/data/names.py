"""What a column's name says about it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

TIME_UNITS = {
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("us", "µs", "μs", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86_400.0),
}
UNIT = "|".join(TIME_UNITS)
NUMBERED = r"( ?(\d+|no|nr|num|number|idx|index|count))?"
# Each pattern is matched against a name's words, joined by single spaces. The first match wins.
ROLES = {
    "label": r"(label|class)( name)?",
    "phase": r"phase",
    "note": r"notes?",
    "date": r"date",
    "time": rf"(date ?time|time ?stamp|time|elapsed|unix|epoch|ts)( time| ?stamp)?"
    rf"( (in )?({UNIT}|utc|local|iso|unix))?|(t|step) ({UNIT})|millis|ms|seconds|minutes|hours"
    r"|created at|last (changed|updated)",
    "id": r"((recording|exposure|sample|run|trial|experiment) ?)?id|recording|exposure|run|trial|file ?name",
    "sitting": r"(sitting|session)( id)?",
    "device": r"(device|node|board|host|nose)( (id|name))?|sensor ?(id|index)",
    "count": rf"(index|idx|row|nr|step|sample|cycle|seq|boot|day|batch|unnamed|counter|rep|repeat){NUMBERED}"
    r"|uptime.*|.* id|replicate|year|month|week|hour|minute|second",
    "target": r"tvc( .*)?|(.* )?(cfu|gt|ground truth|set ?point)( .*)?|target( .*)?"
    r"|conc(entration)?( (pp[mb]v?|percent))?|ppmv",
    "status": r"(.* )?(status|flag|error|err)( code)?|(valve|pump|fan|relay|heater)( (on|state|step))?"
    r"|mode|lat(itude)?|lon(gitude)?|elevation|crc|checksum|free heap",
    "temperature": r"(.* )?(temp(erature?|eratura)?|(dry|wet) ?bulb)\d*( .*)?"
    r"|t( (deg ?)?[cfk])?|t (air|amb|ambient)",
    "humidity": r"(.* )?((rel)?hum(d|i|id|idity|edad)?|umidade|(luft)?feuchte|rh)\d*( .*)?|h",
    "pressure": r"(.* )?(press?(ure|ao|ion)?|(luft)?druck|baro(meter)?)\d*( .*)?|p( ([hk]?pa|mbar))?",
    "conditions": r"ah|(.* )?altitude( .*)?|(dew ?point|supply|flow|battery|rssi|vcc|vbat)( .*)?",
}
# These names count only where the column's values agree.
LIKELY_TIME = re.compile(
    rf"(.* )?(time ?stamp|time|elapsed|uptime|runtime|millis|zeit|tiempo|tempo|temps)( .*)?"
    rf"|(age|storage|duration) ({UNIT})|sec|secs|second|min|mins|minute|hr|hrs|hour|msec|micros|milliseconds"
)
LIKELY_LABEL = re.compile(
    r"(.* )?(label|class|category|grade)s?( (name|id|code|no))?|target"
    r"|(gas|smell|odou?r|scent|aroma|analyte|substance|compound|variety|species|food|sample)( (name|type))?"
    r"|classe|clase|kelas|klasse|annotation"
)
LIKELY_TARGET = re.compile(
    r"(.* )?(pp[mb]v?|conc(entration)?|ref(erence)?|set|true|actual|level|dose|amount|score|ph)( .*)?"
)
PHASES = ("baseline", "sample", "purge", "rest", "warmup")
CLIMATE = ("temperature", "humidity", "pressure")
CHEMPRO = [f"ims_abs{number}" for number in range(1, 16) if number != 8]


def words(name: str) -> list[str]:
    """Split a name into words in lower case. `sensorId` and `Sensor ID` give the same words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def label_key(label: str) -> str:
    """Labels with one key are one class. They differ only in case, width or a last full stop."""
    return normalize("NFKC", label).casefold().removesuffix(".")


def usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each label to the commonest spelling of its class."""
    usual = {label_key(label): label for label, _ in reversed(counts.most_common())}
    return {label: usual[label_key(label)] for label in counts}


@lru_cache(8192)
def spaced(name: str) -> str:
    return " ".join(words(name[:200]))


@lru_cache(8192)
def role(name: str) -> str:
    """Return the key of ROLES that matches the name, or "smell"."""
    plain = spaced(name)
    return next((key for key, pattern in ROLES.items() if re.fullmatch(pattern, plain)), "smell")


def roles(names: Sequence[str]) -> list[str]:
    """Return the role of each name. Among channels named A, B, C and so on, H is not humidity."""
    lettered = any(len(name) == 1 and role(name) == "smell" for name in names)
    return ["smell" if lettered and len(name) == 1 and name.lower() != "t" else role(name) for name in names]


def smell_channels(names: Sequence[str]) -> list[str]:
    """Return the names that say nothing against being a gas sensor."""
    chosen = [name for name, kind in zip(names, roles(names), strict=True) if kind == "smell"]
    # A ChemPro100i's export has more columns than its 14 ion currents. A node's own log has only those.
    lower = {name.lower() for name in names}
    if lower >= {*CHEMPRO, "ims_abs8"}:
        return [name for name in chosen if name.lower() in CHEMPRO]
    return chosen


def climate_channels(names: Sequence[str]) -> list[str]:
    """Return the first temperature, humidity and pressure. Absolute humidity can replace the pressure."""
    kinds = roles(names)
    found = [names[kinds.index(kind)] for kind in CLIMATE if kind in kinds]
    spare = [n for n in names if words(n) in (["ah"], ["absolute", "humidity"]) and n not in found]
    return (found + spare)[:3]
