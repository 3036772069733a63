"""Constants that are written into a board's code."""

from enose_host.deployment import constants

MODULE = """
WAIT_MS, TRIES = 20, 3  # a comment
LONG_WAIT_MS = 2 * WAIT_MS
SHARED = 5
PING = 0
LARGE = 2_208_988_800
def say(tries=TRIES):
    return f"{WAIT_MS} ms, {LONG_WAIT_MS + SHARED + LARGE + PING} PING {tries}"
"""


def test_only_a_modules_own_small_integers_go_and_it_works_as_before():
    needed, before, after = constants.needed_names([MODULE, "from module import SHARED"]), {}, {}
    exec(MODULE, before)
    exec(constants.inlined(MODULE, needed), after)
    assert before["say"]() == after["say"]()
    assert before.keys() - after.keys() == {"WAIT_MS", "TRIES"}
