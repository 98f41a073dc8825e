"""A topic on an MQTT broker. Under a wildcard, each column is named after its topic."""

import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from live_objects import Address, MusterError
from plugins.feed import limits
from plugins.feed.reading.messages import BARE
from plugins.feed.sources.demultiplexer import Demultiplexer, Received, Retained
from plugins.feed.sources.relay import CONNECT_S, POLL_S, Publish, Relay

_KEEPALIVE_S = 5  # so that a silent cut shows within seconds
_MESSAGES_AT_ONCE = 2000
_FORM = "mqtt://[USER:PASSWORD@]HOST[:PORT]/TOPIC"


def open_broker(spec: str, options: Mapping[str, str]) -> Publish:
    url = Address.parse(spec, _FORM)
    address = url.host, url.port or (8883 if url.scheme == "mqtts" else 1883)
    if not url.path.startswith("/") or not (topic := unquote(url.path[1:])):
        raise MusterError(f"Give the broker and topic as {_FORM}.")
    levels = topic.split("/")
    fixed = next((i for i, level in enumerate(levels) if level in ("+", "#")), len(levels))
    heard: dict[str, int] = {}  # a hash of each topic's last message, across reconnections

    def connect() -> _Subscription:
        client = paho.Client(CallbackAPIVersion.VERSION2)
        if url.name:
            client.username_pw_set(url.name, url.password)
        if url.scheme == "mqtts":
            client.tls_set()
        return _Subscription(client, address, topic, heard)

    def rename(sender: str, column: str) -> str:
        path = sender.split("/")
        bare = column == BARE
        parts = (path[fixed:] or path[-1:]) if bare else [*path[fixed:], column]
        return "/".join(parts)[-limits.NAME_CHARS :] or column

    demux = Demultiplexer(options, messages=True, rename=rename)
    return Relay(label := f"{topic} on {url.host}", connect, demux, label=label)


class _Subscription:
    def __init__(
        self, client: paho.Client, address: tuple[str, int], topic: str, heard: dict[str, int]
    ) -> None:
        self._client, self._heard = client, heard
        self._messages: dict[str, list[bytes]] = defaultdict(list)
        self._count = 0
        self._answers: list[Any] = []
        client.connect_timeout = CONNECT_S
        client.on_connect = lambda _c, _u, _f, reason, _p: self._answers.append(reason)
        client.on_subscribe = lambda _c, _u, _m, reasons, _p: self._answers.extend(reasons)
        client.on_message = self._keep
        try:
            client.connect(*address, keepalive=_KEEPALIVE_S)
            self._await_answer()
            client.subscribe(topic, qos=1)
            self._await_answer()
        except (OSError, ValueError) as error:
            self.close()
            why = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise MusterError(
                f"Cannot subscribe to {topic} at {address[0]}:{address[1]}: {why}. "
                "Check the address and password, and that the broker is running."
            ) from None

    def _await_answer(self) -> None:
        deadline = time.monotonic() + CONNECT_S
        while not self._answers:
            dropped = self._client.loop(POLL_S)
            if not self._answers and (dropped or time.monotonic() > deadline):
                raise OSError("no MQTT broker answered")
        if (reason := self._answers.pop()).is_failure:
            raise OSError(str(reason))

    def _keep(self, _client: paho.Client, _data: object, message: paho.MQTTMessage) -> None:
        topic, payload = message.topic, bytes(message.payload)
        if message.retain and self._heard.get(topic) == hash(payload):
            return  # A broker repeats it to each subscription, and it would pass for a new reading.
        if topic in self._heard or len(self._heard) < limits.SENDERS:
            self._heard[topic] = hash(payload)
        self._count += 1
        self._messages[topic].append(Retained(payload) if message.retain else payload)

    def read(self) -> Received:
        before, wait_s = -1, 0 if self._count else POLL_S
        while before < self._count < _MESSAGES_AT_ONCE:
            before = self._count
            dropped = not self._client.socket() or self._client.loop(wait_s)
            if dropped and not self._count:
                raise OSError("the connection closed")
            wait_s = 0
        messages, self._messages, self._count = self._messages, defaultdict(list), 0
        return messages

    def close(self) -> None:
        if connection := self._client.socket():
            self._client.disconnect()
            connection.close()
        # paho closes two more sockets only when it is freed, which these cycles would put off.
        self._client.on_connect = self._client.on_subscribe = self._client.on_message = None
