"""Random numbers that are the same on every interpreter. MicroPython has only one global generator."""

from binascii import crc32
from math import exp

MODULUS = 2147483647


class RandomSource:
    def __init__(self, *seeds: object) -> None:
        mixed = crc32(" ".join(str(seed) for seed in seeds).encode())
        self.state = mixed * mixed // 7 % (MODULUS - 1) + 1  # a CRC alone is linear in its seeds

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        self.state = self.state * 48271 % MODULUS
        return low + (high - low) * self.state / MODULUS

    def normal(self, deviation: float) -> float:
        """Return a nearly normal number, which is never beyond three deviations."""
        a = self.state * 48271 % MODULUS
        b = a * 48271 % MODULUS
        self.state = b * 48271 % MODULUS
        return 2 * deviation * ((a + b + self.state) / MODULUS - 1.5)

    def factor(self, deviation: float) -> float:
        return exp(self.normal(deviation))
