import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from enose_host.methods.factor_map.decomposition import decompose

seeds = st.integers(0, 2**32 - 1)


def planted(rng, factors, times, sensors):
    """Overlapping skewed bumps, and the maps of 15 samples."""
    axis = np.linspace(0, 1, times)[:, None]
    peaks = (np.arange(factors) + rng.uniform(0.35, 0.65, factors)) / factors
    widths = np.where(axis < peaks, *rng.uniform(0.2, 0.4, (2, factors))) / factors
    profiles = np.exp(-(((axis - peaks) / widths) ** 2) / 2)
    profiles /= np.linalg.norm(profiles, axis=0)
    return profiles, np.einsum("tp,npk->nptk", profiles, rng.exponential(1, (15, factors, sensors)))


@given(
    seeds, st.integers(1, 5), st.integers(1, 3), st.integers(40, 100), st.integers(4, 18), st.floats(0, 0.1)
)
def test_recovers_planted_profiles_and_maps(seed, factors, molecules, times, sensors, noise):
    rng = np.random.default_rng(seed)
    profiles, maps = planted(rng, factors, times, sensors)
    clean = maps.sum(axis=1)
    found = decompose(clean + rng.normal(0, noise * clean.std(), clean.shape), factors, molecules)
    assert np.sum(found.profiles * profiles, axis=0).min() > 0.99
    assert np.linalg.norm(found.maps() - maps) < 0.1 * np.linalg.norm(maps)


@given(
    seeds, st.integers(1, 5), st.integers(1, 3), st.sampled_from(["noise", "signed", "flat", "zero", "tiny"])
)
def test_keeps_its_constraints_on_any_array(seed, factors, molecules, kind):
    rng = np.random.default_rng(seed)
    shape = samples, times, sensors = rng.integers(1, 8), rng.integers(factors, 30), rng.integers(1, 6)
    noise = rng.random(shape)
    array = {
        "noise": noise,
        "signed": noise - 0.5,
        "flat": noise * 0 + 1e6,
        "zero": noise * 0,
        "tiny": noise * 1e-9,
    }[kind]
    found = decompose(array, factors, molecules)

    assert found.amounts.shape == (samples, factors, molecules * sensors)
    assert min(found.profiles.min(), found.amounts.min(), found.characters.min()) >= 0
    np.testing.assert_allclose(np.linalg.norm(found.profiles, axis=0), np.ones(factors))
    for profile in found.profiles.T:
        peak = profile.argmax()
        assert np.all(np.diff(profile[: peak + 1]) >= 0) and np.all(np.diff(profile[peak:]) <= 0)
    band = np.kron(np.eye(sensors), np.ones((molecules, 1)))
    assert not found.characters[band == 0].any()

    slack = 1e-9 * np.sum(array**2)
    assert np.all(np.diff(found.residuals) <= slack)
    assert abs(np.sum((found.maps().sum(axis=1) - array) ** 2) - found.residuals[-1]) <= slack


def test_maps_do_not_depend_on_the_width_of_the_band():
    array = planted(np.random.default_rng(0), 3, 50, 6)[1].sum(axis=1)
    np.testing.assert_allclose(decompose(array, 3, 1).maps(), decompose(array, 3, 3).maps(), atol=1e-12)
