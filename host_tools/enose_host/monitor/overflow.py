"""Noticing that Mosquitto may be holding messages back, which only a new connection makes it send.

Once the socket and its queue of packets are full, it marks messages as sent without sending them.
So a long run of packet ids that ends in a jump, or in silence, may have been cut short.
"""

LONG_RUN = 1000  # Mosquitto's default queue
SILENCE_S = 1
LAST_ID = 65_535


class Overflow:
    def __init__(self) -> None:
        self.run = self.last_id = 0
        self.heard_s = 0.0
        self.suspected = False

    def hear(self, packet_id: int, is_resent: bool, now_s: float) -> None:
        """Note a packet. One that is sent again keeps its old id, so it does not count as a jump."""
        if not is_resent and packet_id != self.last_id % LAST_ID + 1:
            self._end_run()
        self.run, self.last_id, self.heard_s = self.run + 1, packet_id, now_s

    def hear_nothing(self, now_s: float) -> None:
        if now_s - self.heard_s >= SILENCE_S:
            self._end_run()

    def _end_run(self) -> None:
        self.suspected |= self.run >= LONG_RUN
        self.run = 0
