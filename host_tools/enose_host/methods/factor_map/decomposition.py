"""R = C N Gamma by constrained alternating least squares (section 2.1 of the odour factor map paper)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, qr
from scipy.optimize import isotonic_regression

from enose_host.data.recording import Array

MAX_SWEEPS = 300
TOLERANCE = 1e-4  # a sweep that lowers the residual by less than this share of it is the last
TINY = 1e-12


@dataclass(frozen=True)
class Decomposition:
    """Sample i is `profiles @ amounts[i] @ characters`. All three are non-negative."""

    profiles: Array  # C, (times, p): unimodal columns of unit length, the earliest first
    products: Array  # N Gamma, (samples, p, sensors)
    residuals: list[float]  # the sum of squares after each sweep
    responses: Array
    molecules: int

    @cached_property
    def characters(self) -> Array:
        """Gamma, (c * sensors, sensors): band-diagonal. It grows with the square of the sensors."""
        return _characters(self.responses.reshape(-1, self.responses.shape[2]), self.molecules)

    @property
    def amounts(self) -> Array:
        """N, (samples, p, c * sensors). Gamma's columns are orthonormal, so its transpose inverts it."""
        return self.products @ self.characters.T

    def maps(self) -> Array:
        """Each sample's p odour maps, (samples, p, times, sensors): equation 12."""
        return np.einsum("tp,npk->nptk", self.profiles, self.amounts @ self.characters)


def decompose(responses: Array, factors: int, molecules: int) -> Decomposition:
    """Fit p = `factors` and c = `molecules` to `responses`, (samples, times, sensors).

    The data fix only C and the product N Gamma, so those two alternate. Gamma keeps its start from PCA,
    since every Gamma fits equally well, and N follows by a pseudo-inverse in place of equation 6.
    """
    samples, times, sensors = responses.shape
    profiles, loadings, residuals = _alternate(responses.transpose(1, 0, 2).reshape(times, -1), factors)
    order = np.argsort(np.arange(times) @ profiles**2)
    products = loadings[order].reshape(factors, samples, sensors).transpose(1, 0, 2)
    return Decomposition(profiles[:, order], products, residuals, responses, molecules)


def _alternate(columns: Array, factors: int) -> tuple[Array, Array, list[float]]:
    """Solve one factor at a time under its constraints, so that no step raises the residual."""
    profiles = _start(columns, factors)
    loadings = np.maximum(np.linalg.pinv(profiles) @ columns, 0)
    total = float(np.sum(columns**2))
    residuals: list[float] = []
    for _ in range(MAX_SWEEPS):
        cross, gram = columns @ loadings.T, loadings @ loadings.T
        for j in range(factors):
            target = cross[:, j] - profiles @ gram[j] + profiles[:, j] * gram[j, j]
            shape = _unimodal(target, {int(target.argmax()), int(profiles[:, j].argmax())})
            if (length := np.sqrt(shape @ shape)) and gram[j, j]:
                profiles[:, j] = shape / length
                loadings[j] *= length / gram[j, j]
                cross[:, j], gram = columns @ loadings[j], loadings @ loadings.T
        cross, gram = profiles.T @ columns, profiles.T @ profiles
        for j in 3 * list(range(factors)):
            loadings[j] = np.maximum(loadings[j] + cross[j] - gram[j] @ loadings, 0)
        residuals.append(total - float(np.sum(loadings * (2 * cross - gram @ loadings))))
        if len(residuals) > 1 and residuals[-2] - residuals[-1] <= TOLERANCE * residuals[-1]:
            break
    return profiles, loadings, residuals


def _start(columns: Array, factors: int) -> Array:
    """PCA's scores change sign, so they are first rotated until each is 1 at a time where the rest are 0."""
    scores = np.linalg.eigh(columns @ columns.T)[1][:, ::-1][:, :factors]
    anchors = qr(scores.T, mode="r", pivoting=True)[1][:factors]
    rotated = scores @ np.linalg.inv(scores[anchors])
    profiles = np.column_stack([_unimodal(rotated[:, j], {int(anchors[j])}) for j in range(factors)])
    return profiles / np.linalg.norm(profiles, axis=0)


def _unimodal(target: Array, peaks: set[int]) -> Array:
    """The nearest non-negative curve that rises and then falls, turning beside one of `peaks`."""

    def turning_at(peak: int) -> Array:
        rise = isotonic_regression(target[:peak]).x if peak else []
        return np.maximum(np.concatenate([rise, isotonic_regression(target[peak:], increasing=False).x]), 0)

    curves = list(map(turning_at, sorted(peaks)))
    return min(curves, key=lambda curve: float(np.sum((curve - target) ** 2))) if curves[1:] else curves[0]


def _characters(rows: Array, molecules: int) -> Array:
    """Equation 5: each sensor's band holds the size of its loadings on the first c components."""
    loadings = np.linalg.eigh(rows.T @ rows)[1][:, ::-1]
    bands = np.abs(loadings[:, np.arange(molecules) % len(loadings)]) + TINY
    return block_diag(*(bands / np.linalg.norm(bands, axis=1, keepdims=True))).T
