"""Fuzz a peer with datagrams: python -m tests.fuzz.fuzz_transport -max_total_time=600

Sealing would stop nearly every input at once, so most are sealed as a member would seal them,
which takes them to the parsers and the mechanisms behind. An outsider's must change no state.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["transport"]):
    from tests.transport.hostile import Session, state_of
    from transport.protocol import wire
    from transport.protocol.overlay import messages

INPUTS_PER_SESSION = 2000
OUTSIDER, CONTROL, DATA, HOP = range(4)
RARE = [
    messages.Half(1, False, bytes(40)),
    messages.Parity(1, 1, 2, 0, bytes(40)),
    messages.Flood(bytes(10), bytes(40)),
    messages.Compensation(bytes(20), bytes(40)),
]
"""Seeds of the kinds that a short session does not send."""


class Target:
    def __init__(self):
        self.inputs = 0
        self.session, self.bridge = Session(), Session(relaying=True)
        self.untouched = Session(relaying=True)
        self.genuine = set(self.untouched.recording)
        self.state = state_of(self.untouched.victim)

    def __call__(self, data):
        self.inputs += 1
        if self.inputs % INPUTS_PER_SESSION == 0:
            assert state_of(self.untouched.victim) == self.state
            self.session, self.bridge = Session(), Session(relaying=True)
        manner, body = data[0] % 4 if data else OUTSIDER, data[1:]
        if (
            manner == OUTSIDER
            and body not in self.genuine
            and body[3:4] != bytes([wire.STATELESS_REJECT])
        ):
            assert self.untouched.as_outsider(body) <= len(body)
        elif manner == CONTROL:
            self.session.as_member(body)
        elif manner == HOP:
            self.bridge.as_member(body, wire.HOP_TO_ALL)
        elif manner == DATA and len(body) >= 4:
            self.session.as_members_data(*body[:4], body[4:])
        if self.inputs % 10 == 0:
            self.session.run(0.002)
            self.bridge.run(0.002)
            self.bridge.victim.status()

    def write_seeds(self, folder):
        session = self.untouched
        seeds = {(HOP, body[1]): body for body in map(wire.encode, RARE)}
        context = session.member.context
        for datagram in session.recording:
            seeds[OUTSIDER, datagram[3]] = datagram
            recipient = session.victim.context.peer * (datagram[3] in (wire.TO_ONE, wire.HOP))
            if body := context.sealer.open(context.key, datagram, wire.HEADER.size, recipient):
                seeds[HOP if datagram[3] >= wire.HOP else CONTROL, body[1]] = body
            elif body := context.sealer.open(context.key, datagram, wire.DATA_HEADER.size + 1):
                seeds[DATA, datagram[24], body[1]] = (
                    bytes([datagram[15], 30, datagram[24], 0]) + body
                )
        for number, (key, seed) in enumerate(seeds.items()):
            Path(folder, str(number)).write_bytes(bytes(key[:1]) + seed)


if __name__ == "__main__":
    target = Target()
    with tempfile.TemporaryDirectory() as corpus:
        target.write_seeds(corpus)
        atheris.Setup([*sys.argv, "-max_len=1500", corpus], target)
        atheris.Fuzz()
