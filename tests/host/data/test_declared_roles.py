"""A recording's smell channels are those that its drivers declare, whatever their names."""

import pytest

from enose_host.data import dataset, settings
from support import enose

BOARD = """
buses = { i2c.type = "i2c", wire.type = "onewire" }
cycle = { baseline = "20s", sample = "10s", purge = "0s" }
[sensors]
voc = { driver = "sgp30", channels = ["h", "flow", "tvoc", "eco2"] }
loft = { driver = "ds18b20" }
"""


@pytest.mark.parametrize("own, channels", [("", ["h", "flow"]), ('channels = ["tvoc"]', ["tvoc"])])
def test_training_takes_the_declared_channels_unless_the_user_has_named_others(tmp_path, own, channels):
    (tmp_path / "b.toml").write_text(BOARD)
    (tmp_path / "data").mkdir()
    if own:
        (tmp_path / "data" / settings.FILE_NAME).write_text(own)
    enose(
        "record", tmp_path / "b.toml", "--simulate", "--label", "a", "--label", "b", "-o", tmp_path / "data"
    )
    assert list(dataset.load([tmp_path / "data"]).channels) == channels
