"""Naming the outputs of a node's models, in the same way for Home Assistant and for the monitor.

Two models may declare the same name, so each output gets a key: its name, or else `NAME_2`, `NAME_3`...
"""

from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def identity(model: Table, output: Table) -> str:
    return model["id"] + " " + output["type"] + " " + output["name"]


def assign_keys(
    identities: list[str], before: dict[str, str], reserved: "Iterable[str]" = ()
) -> dict[str, str]:
    """Return a key for each output's identity. `before` is the last answer.

    An output keeps its key while its model runs. A model that replaces another takes over its keys.
    """
    keys = {one: before[one] for one in identities if one in before}
    freed = sorted((key, one.split(" ", 1)[1]) for one, key in before.items() if one not in keys)
    taken = set(reserved) | set(before.values())
    for one in identities:
        if one in keys:
            continue
        inherited = [entry for entry in freed if entry[1] == one.split(" ", 1)[1]]
        if inherited:
            freed.remove(inherited[0])
            keys[one] = inherited[0][0]
            continue
        keys[one] = name = one.split(" ", 2)[2]
        number = 1
        while keys[one] in taken:
            number += 1
            keys[one] = name + "_" + str(number)
        taken.add(keys[one])
    return keys


def title(output: Table, key: str) -> str:
    """Such as "Hours left", or "Odour 2" for the key `odour_2`."""
    name = output["name"]
    text = output.get("title") or (name[0].upper() + name[1:]).replace("_", " ")
    return text + key[len(name) :].replace("_", " ")
