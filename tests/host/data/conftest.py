import pytest

from enose_host.data.reader import read_all
from enose_host.data.settings import from_options


@pytest.fixture(scope="module")
def parse_all(tmp_path_factory):
    """Reads some text or bytes as a file with the given name and options."""
    folder = tmp_path_factory.mktemp("parse")

    def parse_all(content, name="x.csv", **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_all(folder / name, from_options(**options))

    return parse_all


@pytest.fixture(scope="module")
def parse(parse_all):
    def parse(content, name="x.csv", **options):
        (recording,) = parse_all(content, name, **options)
        return recording

    return parse
