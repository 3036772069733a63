"""Reading numbers from a line of text: plain fields, `name:value` pairs, or JSON."""

BREAKS = b",;|\t{}"
NOT_NUMBERS = (b"ovf", b"nan", b"inf", b"-inf")  # what an Arduino prints instead of a number


def checksum(kind: str, data: bytes) -> int:
    total = 0
    for byte in data:
        total = total ^ byte if kind == "xor" else total + byte
    return total & 255


def shown(line: bytes) -> str:
    return repr(line[:24])[1:]


def is_text(data: bytes) -> bool:
    """Whether these bytes look like text. At a wrong baud rate, most are outside ASCII."""
    return 4 * sum(not (32 <= byte < 127 or byte in (9, 10, 13)) for byte in data) <= len(data)


def number(field: bytes) -> "float | None":
    try:
        return float(field.replace(b",", b".").decode())
    except ValueError:
        return None


def is_value(field: bytes) -> bool:
    return number(field) is not None or field.strip().lower() in NOT_NUMBERS


def fields(line: bytes, separator: bytes) -> list[bytes]:
    return line.split(None if separator == b" " else separator)


def words(name: bytes) -> list[bytes]:
    """Split a name at everything but ASCII letters and digits."""
    return bytes(c if 48 <= c <= 57 or 97 <= c | 32 <= 122 else 32 for c in name).split()


def pairs(line: bytes, decimal_commas: bool = False) -> list[tuple[bytes, bytes]]:
    """Return the names and values in `a:1,b:2`, `a = 1 ppm b = 2 ppm` or `{"a":1,"b":2}`.

    JSON is read as pairs too, because a JSON parser would refuse a whole line for one `ovf`.
    """
    line = line.replace(b"=", b":").replace(b'"', b"")
    for byte in BREAKS[1:] if decimal_commas else BREAKS:
        line = line.replace(bytes((byte,)), b"\n")
    found = []
    for part in line.split(b"\n"):
        pieces = part.split(b":")
        name = pieces[0]
        for piece in pieces[1:]:
            value, _, following = piece.strip().partition(b" ")
            if value:
                found.append((name, without_unit(value)))
            name = following
    return found


def without_unit(value: bytes) -> bytes:
    """Return `23.5` for `23.5C` or `23.5%`."""
    for unit in (b"%", b"\xc2\xb0C", b"C", b"ppm", b"ppb", b"hPa", b"V"):
        if value.endswith(unit) and number(value[: -len(unit)]) is not None:
            return value[: -len(unit)]
    return value
