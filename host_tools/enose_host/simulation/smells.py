"""Made-up smells: each is a mixture of six families of gas, in units that a gas sensor clearly notices."""

from enose_host.simulation.random_source import RandomSource

GASES = ("alcohols", "acids", "aromatics", "amines", "sulphides", "smoke")
SMELLS = {
    "coffee": (0.5, 0.7, 1.6, 0.9, 0.8, 0.6),
    "lemon": (0.8, 0.4, 3.2, 0.0, 0.0, 0.0),
    "vinegar": (0.7, 3.5, 0.1, 0.0, 0.0, 0.0),
    "wine": (4.0, 0.6, 0.4, 0.0, 0.1, 0.0),
    "fish": (0.1, 0.2, 0.0, 3.0, 0.9, 0.0),
    "garlic": (0.3, 0.1, 0.2, 0.1, 3.0, 0.0),
    "smoke": (0.2, 0.4, 0.8, 0.2, 0.5, 4.0),
}
SCHEDULE = ("coffee", "lemon", "vinegar", "wine")
CLEAN = ("air", "clean", "clean air", "clean_air", "clean-air", "blank", "empty", "none")


def mixture(label: str) -> list[float]:
    """Return a label's amount of each of GASES. An unknown label gets a random mixture, always the same."""
    name = label.strip().lower()
    if name in CLEAN:
        return [0.0] * len(GASES)
    if name in SMELLS:
        return list(SMELLS[name])
    random = RandomSource("smell", name)
    shares = [random.uniform() ** 3 for _ in GASES]
    total = random.uniform(3, 6)
    return [total * share / sum(shares) for share in shares]
