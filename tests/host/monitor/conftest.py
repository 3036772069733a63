from contextlib import closing

import pytest

from support.monitors import Desk, Publisher


@pytest.fixture
def desk(tmp_path):
    made = Desk(tmp_path / "monitor.db")
    yield made
    made.db.close()


@pytest.fixture
def publisher(broker):
    with closing(Publisher(broker.port)) as made:
        yield made
