"""Each transport measured, behind the same three calls.

`connect(publishes, follows, on_message)` sets up, `send(channel, payload)` publishes and may
block, and `serve()` keeps receiving for ever. The rivals are used through their Python bindings,
set to lose nothing, and otherwise as they come.
"""

import asyncio
import os
import socket
import threading
from dataclasses import dataclass

from tests.support.lan import Lan

KEY = bytes(range(32))


class Contender:
    def __init__(self, job):
        self.job = job

    def serve(self):
        threading.Event().wait()


class Muster(Contender):
    tuning = None

    def connect(self, publishes, follows, on_message):
        from transport import MessageReceived, NetworkSettings, Priority
        from transport.sockets.driver import SocketNetwork

        def on_events(events):
            for event in events:
                if type(event) is MessageReceived:
                    on_message(event.payload)

        async def start():
            network = SocketNetwork(NetworkSettings(KEY, b"bench"), on_events, self.tuning)
            for channel in follows:
                network.follow(self.channel(channel))
            return network

        self.loop = asyncio.new_event_loop()
        self.network = network = self.loop.run_until_complete(start())
        publish, priority = network.publish, Priority.FEED
        channels = [self.channel(number) for number in range(self.job["channels"])]

        def send(channel, payload):
            while not publish(channels[channel], payload, priority):
                self.loop.run_until_complete(network.drain(priority))

        self.send = send

    @staticmethod
    def channel(number):
        """As wide as the hashes that real channels are."""
        return (number + 1) * 0x9E3779B97F4A7C15 % 2**63 + 2**63

    def serve(self):
        self.loop.run_forever()


class MusterAlone(Muster):
    def connect(self, *arguments):
        from transport.protocol.tuning import Tuning

        self.tuning = Tuning(repair_targets=0)
        super().connect(*arguments)


class Bare(Contender):
    """The limit: sealed multicast with no repair, no order and no flow control."""

    GROUP = ("239.77.0.1", 7700)

    def connect(self, publishes, follows, on_message):
        from nacl.secret import Aead

        self.box, self.on_message = Aead(KEY), on_message
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        here = socket.inet_aton(Lan.address(self.job["host"]))
        self.socket.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, here)
        if follows:
            self.socket.bind(self.GROUP)
            membership = socket.inet_aton(self.GROUP[0]) + here
            self.socket.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)

    def send(self, channel, payload):
        self.socket.sendto(self.box.encrypt(payload), self.GROUP)

    def serve(self):
        while True:
            self.on_message(self.box.decrypt(self.socket.recv(2048)))


class ZeroMq(Contender):
    curve = False

    def connect(self, publishes, follows, on_message):
        import zmq
        from zmq.utils import z85

        secret, address = z85.encode(KEY), f"tcp://{Lan.address(0)}:7700"
        self.on_message = on_message
        self.socket = zmq.Context.instance().socket(zmq.SUB if follows else zmq.XPUB)
        if follows:
            if self.curve:
                self.socket.curve_publickey, self.socket.curve_secretkey = zmq.curve_keypair()
                self.socket.curve_serverkey = zmq.curve_public(secret)
            self.socket.subscribe(b"")
            self.socket.connect(address)
            return
        self.socket.setsockopt(zmq.XPUB_NODROP, 1)
        if self.curve:
            self.socket.curve_secretkey, self.socket.curve_server = secret, True
        self.socket.bind(address)
        send = self.socket.send
        self.send = lambda channel, payload: send(payload)

    def serve(self):
        receive, on_message = self.socket.recv, self.on_message
        while True:
            on_message(receive())


class ZeroMqCurve(ZeroMq):
    curve = True


class Zenoh(Contender):
    def connect(self, publishes, follows, on_message):
        import zenoh

        config = zenoh.Config()
        config.insert_json5("listen/endpoints", '["tcp/0.0.0.0:7447"]')
        config.insert_json5("transport/shared_memory/enabled", "false")
        self.session = session = zenoh.open(config)
        lossless = {
            "reliability": zenoh.Reliability.RELIABLE,
            "congestion_control": zenoh.CongestionControl.BLOCK,
        }
        puts = {n: session.declare_publisher(f"c/{n}", **lossless).put for n in publishes}
        self.send = lambda channel, payload: puts[channel](payload)
        self.subscribers = [
            session.declare_subscriber(f"c/{n}", lambda got: on_message(got.payload.to_bytes()))
            for n in follows
        ]


class Cyclone(Contender):
    def connect(self, publishes, follows, on_message):
        from cyclonedds.core import Listener, Policy, Qos
        from cyclonedds.domain import DomainParticipant
        from cyclonedds.idl import IdlStruct, types
        from cyclonedds.pub import DataWriter
        from cyclonedds.sub import DataReader
        from cyclonedds.topic import Topic

        size = self.job["size"]

        @dataclass
        class Sample(IdlStruct, typename="Sample"):
            data: types.array[types.uint8, size]  # a sequence is far slower

        def take(reader):
            while reader is not None and (samples := reader.take(N=64)):
                for sample in samples:
                    if isinstance(sample, Sample):
                        on_message(sample.data)
                if len(samples) < 64:
                    return

        qos = Qos(Policy.Reliability.Reliable(10**10), Policy.History.KeepAll)
        self.domain = domain = DomainParticipant()
        topics = {n: Topic(domain, f"c{n}", Sample, qos=qos) for n in [*publishes, *follows]}
        writers = {n: DataWriter(domain, topics[n], qos=qos) for n in publishes}
        self.send = lambda channel, payload: writers[channel].write(Sample(payload))
        self.readers = [
            DataReader(domain, topics[n], qos=qos, listener=Listener(on_data_available=take))
            for n in follows
        ]


class CycloneTuned(Cyclone):
    def connect(self, *arguments):
        os.environ["CYCLONEDDS_URI"] = (
            '<Internal><HeartbeatInterval min="1ms" minsched="2ms" max="1s">5ms</HeartbeatInterval>'
            "<NackDelay>2ms</NackDelay></Internal>"
        )
        super().connect(*arguments)


CONTENDERS = {
    "Muster": Muster,
    "Muster, no lateral repair": MusterAlone,
    "Bare loop": Bare,
    "ZeroMQ": ZeroMq,
    "ZeroMQ with CURVE": ZeroMqCurve,
    "Zenoh": Zenoh,
    "Cyclone DDS": Cyclone,
    "Cyclone DDS, tuned": CycloneTuned,
}
