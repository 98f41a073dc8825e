"""Carries Ethernet frames between two TAP devices, late. It delays every contender alike."""

import contextlib
import fcntl
import os
import select
import struct
import sys
import time
from collections import deque

TUNSETIFF, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002


def attach(name):
    device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), TAP_WITHOUT_HEADER))
    return device


def main(near, far, delay_s):
    near, far = attach(near), attach(far)
    opposite, frames = {near: far, far: near}, deque()
    print(flush=True)
    while True:
        wait_s = max(0, frames[0][0] - time.monotonic()) if frames else None
        for device in select.select([near, far], [], [], wait_s)[0]:
            with contextlib.suppress(BlockingIOError):
                while frame := os.read(device, 65_536):
                    frames.append((time.monotonic() + delay_s, opposite[device], frame))
        while frames and frames[0][0] <= time.monotonic():
            os.write(*frames.popleft()[1:])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]))
