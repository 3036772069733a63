"""The two designs of a model of stages. Training holds out runs to choose between them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    name: str
    is_mixed: bool  # each score mixes the channels, and otherwise it is one channel
    least_spread: float  # of a channel's whole variance, added to that between runs; it fades with more runs
    wander: float  # the variance that a score's offset gains over a whole run
    tails: float  # the degrees of freedom of Student's t
    trust: float  # the weight of each tick's evidence, since ticks are not independent


# Mixing cancels what moves all sensors alike, such as the weather. It fails if each run has its own pattern.
MIXED = Design("mixed", is_mixed=True, least_spread=0.02, wander=6, tails=4, trust=0.4)
SEPARATE = Design("separate", is_mixed=False, least_spread=0.5, wander=15, tails=2, trust=0.25)
