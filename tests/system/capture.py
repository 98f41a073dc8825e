"""Writes every frame on a test host's own eth0 to a file, until killed: capture.py FILE."""

import socket
import sys

EVERY_PROTOCOL = 3

if __name__ == "__main__":
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as tap, open(sys.argv[1], "wb", 0) as out:
        tap.bind(("eth0", EVERY_PROTOCOL))
        print("listening", flush=True)
        while True:
            out.write(tap.recv(65536))
