"""Sums on a response, which is a move of the sensors from clean air, and a result's name taken back."""

from enose.types import Table

STAYED = 0.8  # a smell is still there while the sensors keep this share of their response


def withheld(result: "Table | None", reason: str) -> "Table | None":
    """The result without its name. One that is like no class stays `unknown`."""
    if result:
        result.update(status=result["status"] if result["status"] == "unknown" else "undecided")
        result.update(label=None, reason=reason)
    return result


def minus(first: list[float], second: list[float]) -> list[float]:
    return [a - b for a, b in zip(first, second)]


def length(vector: list[float]) -> float:
    return float(sum(value * value for value in vector) ** 0.5)


def cosine(first: list[float], second: list[float]) -> float:
    return sum(a * b for a, b in zip(first, second)) / (length(first) * length(second) + 1e-12)
