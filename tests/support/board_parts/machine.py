"""A board's `machine`. Its I2C bus and pins lead to the simulator's chips, once `wire` has been called."""

import os
import sys
import time

PWRON_RESET, WDT_RESET = 1, 3
cause = PWRON_RESET
chips, outputs = {}, {}
simulated = None


class Bench:
    """The simulator's clock, which owes nothing to the firmware's."""

    def uptime_ms(self):
        return time.total_ms()


def wire(config):
    global simulated
    from enose_host.simulation.rig import SimulatedHardware

    simulated = SimulatedHardware(config, Bench())
    for device in list(config["adcs"].values()) + config["sensors"]:
        if "address" in device:
            chips[device["address"]] = simulated.open(device)
    for name, output in config["outputs"].items():
        outputs[output["pin"]] = name


def chip(address):
    if address not in chips:
        raise OSError(5)
    return chips[address]


class Pin:
    OUT = 1
    levels = {}

    def __init__(self, number, mode=None, value=None):
        self.number = number
        if value is not None:
            self.value(value)

    def value(self, level):
        Pin.levels[self.number] = bool(level)
        if self.number in outputs:
            simulated.switch(outputs[self.number], bool(level))


class I2C:
    def __init__(self, number, sda, scl, freq):
        pass

    def writeto(self, address, data):
        chip(address).write(address, data)

    def readfrom(self, address, count):
        return chip(address).read(address, count)

    def readfrom_mem(self, address, register, count):
        return chip(address).read(address, count, register)


class RTC:
    date = None

    def datetime(self, date):
        assert len(date) == 8
        RTC.date = date


class WDT:
    def __init__(self, timeout):
        assert timeout <= 8388  # an RP2040's limit
        self.timeout_ms = timeout
        self.feed()
        time.each_second.append(self.check)

    def feed(self):
        self.unfed_ms = 0

    def check(self):
        self.unfed_ms += 1000
        if self.unfed_ms > self.timeout_ms:
            reset("WATCHDOG")


class Timer:
    def __init__(self, number):
        assert number == -1  # an RP2040 has no other

    def init(self, period, callback):
        assert period == 1000
        time.each_second.append(lambda: callback(self))


def unique_id():
    return os.getcwd().encode()


def reset_cause():
    return cause


def reset(why="RESET"):
    print(why, time.total_ms(), [pin for pin, high in Pin.levels.items() if high])
    if why == "WATCHDOG":
        os.system("kill -KILL $PPID")  # so no `finally` runs
    sys.exit(3)
