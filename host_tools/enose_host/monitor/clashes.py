"""Noticing that two nodes use one name."""

from dataclasses import dataclass, field

from enose_host.monitor.messages import Message

LASTS_MS = 180_000  # three health messages
TURNS = 3  # after a restart, a broker that delivers late can cause two
MOST_BOOTS = 8


@dataclass(slots=True)
class Speakers:
    """The boots that have sent a health under one name, with their uptimes. The newest is the last."""

    uptimes: dict[str, int] = field(default_factory=dict)
    turns: int = 0  # how often an earlier boot has come back, since the last new one
    clashed_ms: int | None = None


class Clashes:
    def __init__(self) -> None:
        self.topics: dict[str, Speakers] = {}

    def twin(self, health: Message) -> str | None:
        """Return another boot that runs under the same name, if this health shows one.

        A node names its twin. Nodes of release 0.1.0 do not, but their health messages take turns.
        """
        speakers = self.topics.setdefault(health.node, Speakers())
        twin = health.body.get("twin")
        last, before_ms = next(reversed(speakers.uptimes), None), speakers.uptimes.get(health.boot)
        if (
            health.boot
            and health.uptime_ms is not None
            and (before_ms is None or health.uptime_ms > before_ms)
        ):
            if before_ms is None:
                speakers.turns = 0
            elif last != health.boot:
                speakers.turns += 1
                twin = twin or (last if speakers.turns >= TURNS else None)
            earlier = [item for item in speakers.uptimes.items() if item[0] != health.boot]
            speakers.uptimes = dict([*earlier[-MOST_BOOTS:], (health.boot, health.uptime_ms)])
        if twin:
            speakers.clashed_ms = health.arrived_ms
        return twin

    def is_open(self, topic: str, now_ms: int) -> bool:
        clashed_ms = self.topics[topic].clashed_ms if topic in self.topics else None
        return clashed_ms is not None and now_ms - clashed_ms < LASTS_MS
