import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run side by side

import pytest
from hypothesis import settings

from support.mosquitto import Mosquitto

pytest_plugins = ["support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def broker(tmp_path_factory):
    running = Mosquitto(tmp_path_factory.mktemp("broker")).start()
    yield running
    running.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return (yield from pytest_runtest_makereport())
