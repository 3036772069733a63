"""What the monitor's threads share."""

import threading
from collections.abc import Callable


class Worker(threading.Thread):
    """One of the monitor's threads. Its `problem` is shown on the page, and said once."""

    def __init__(self, name: str, say: Callable[[str], None]) -> None:
        super().__init__(name=f"monitor-{name}", daemon=True)
        self.say, self.stopping = say, threading.Event()
        self.problem: str | None = None

    def report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            self.say(problem)
        self.problem = problem
