"""A real broker on loopback, and a subscriber that keeps what it hears."""

import getpass
import json
import signal
import socket
import subprocess
import threading

import paho.mqtt.client as mqtt

from support import free_port, program, wait_for


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.config = folder / f"mosquitto-{self.port}.conf"
        self.configure(settings)
        self.listeners = []

    def configure(self, settings):
        """With None, the next start has no configuration at all. Mosquitto then listens on loopback."""
        self.options = ["-p", str(self.port)] if settings is None else ["-c", self.config]
        self.config.write_text(
            f"user {getpass.getuser()}\nmax_queued_messages 0\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )

    def start(self):
        self.process = subprocess.Popen([program("mosquitto"), *self.options], stderr=subprocess.DEVNULL)
        wait_for(self._listening, what="Mosquitto")
        return self

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        self.process.wait()

    def listen(self, topic="#", session=""):
        """With a `session` name, the broker keeps messages for the listener while that is away."""
        self.listeners.append(Listener(self.port, topic, session))
        return self.listeners[-1]

    def close(self):
        for listener in self.listeners:
            listener.client.disconnect()
            listener.client.loop_stop()
        self.stop()


class Listener:
    def __init__(self, port, topic, session=""):
        self.messages = []
        subscribed = threading.Event()
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, session, clean_session=not session)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_connect = lambda client, *_: client.subscribe(topic, qos=1)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert subscribed.wait(30)

    def payloads(self, kind):
        """The JSON of each message so far whose topic ends in `kind`."""
        return [json.loads(m.payload) for m in list(self.messages) if m.topic.endswith("/" + kind)]
