"""Simulated buses that several chips share."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class I2cBus:
    """Passes each transfer to the chip at its address, if no multiplexer has that chip disconnected."""

    def __init__(self, twins: "list[Any]") -> None:
        self.twins: dict[int, list[Any]] = {}
        for twin in twins:
            self.twins.setdefault(twin.spec["address"], []).append(twin)

    def chip(self, address: int) -> "Any":
        for twin in self.twins.get(address, ()):
            spec = twin.spec
            if "mux_port" not in spec or self.twins[spec["mux_address"]][0].ports >> spec["mux_port"] & 1:
                return twin
        raise OSError(121, "Remote I/O error")

    def write(self, address: int, data: bytes) -> None:
        self.chip(address).write(address, data)

    def read(self, address: int, count: int, register: "int | None" = None) -> bytes:
        chip = self.chip(address)
        return chip.read(address, count) if register is None else chip.read(address, count, register)

    def close(self) -> None:
        pass


class Rs485Line:
    """Every device hears each request."""

    def __init__(self, twins: "list[Any]") -> None:
        self.twins = twins

    def write(self, data: bytes) -> None:
        for twin in self.twins:
            twin.write(data)

    def read(self) -> bytes:
        return b"".join(twin.read() for twin in self.twins)

    def close(self) -> None:
        pass


class OneWireBus:
    def __init__(self, twins: "list[Any]") -> None:
        self.twins = {twin.id: twin for twin in twins}

    def ids(self) -> list[str]:
        return [name for name, twin in self.twins.items() if twin.fault != "missing"]

    def convert(self, name: str) -> None:
        self.twins[name].convert()

    def scratchpad(self, name: str) -> "bytes | None":
        return self.twins[name].scratchpad()

    def close(self) -> None:
        pass
