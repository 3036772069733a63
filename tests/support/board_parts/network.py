"""A Wi-Fi radio as MicroPython documents it, over the computer's loopback."""

STA_IF, STAT_WRONG_PASSWORD, STAT_NO_AP_FOUND, STAT_GOT_IP = 0, -3, -2, 3
PASSWORD = "barn wifi"


def country(code):
    assert len(code) == 2


class WLAN:
    PM_NONE = 0x10
    in_range = True
    stuck = False  # as on a Pico, only a reset ends that, and not `active(False)`
    state = joins = 0

    def __init__(self, interface):
        self.on = False

    def active(self, on):
        self.on, WLAN.state = on, 0

    def config(self, pm):
        assert self.on

    def connect(self, ssid, key):
        assert self.on
        WLAN.joins += 1
        found = STAT_GOT_IP if key == PASSWORD else STAT_WRONG_PASSWORD
        WLAN.state = found if self.in_range and not self.stuck else STAT_NO_AP_FOUND

    def status(self):
        return self.state

    def isconnected(self):
        return self.state == STAT_GOT_IP

    def ifconfig(self):
        return "127.0.0.1", "255.0.0.0", "127.0.0.1", "127.0.0.1"
