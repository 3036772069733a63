import pytest

from support.sniffs import fit, sniffs


@pytest.fixture(scope="session")
def model():
    return fit(sniffs())
