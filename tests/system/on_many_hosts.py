"""Runs a `muster` command in each of many namespaces at once, paying for its imports only once.

Its argument is JSON: for each command its namespace, environment, words and output file. It prints
their exit statuses.
"""

import ctypes
import json
import os
import sys
import traceback
from contextlib import suppress

import zeroconf  # noqa: F401

import live_objects._diagnostics.doctor  # noqa: F401
import transport.sockets.probing  # noqa: F401
from app import cli


def run(namespace, environment, words, output):
    with open(f"/run/netns/{namespace}") as entrance:
        if ctypes.CDLL(None).setns(entrance.fileno(), 0):
            raise OSError(f"cannot enter {namespace}")
    os.environ.update(environment)
    with open(output, "w") as sys.stdout:
        return command(words, standalone_mode=False) or 0


def start(job):
    if child := os.fork():
        return child
    try:
        os._exit(run(*job))
    finally:
        traceback.print_exc()
        os._exit(99)


if __name__ == "__main__":
    command = cli.build([])
    with suppress(cli.MusterError):  # what reads the arguments is imported at its first use
        command(["doctor", "--json", "--peer", "none"], standalone_mode=False)
    children = [start(job) for job in json.loads(sys.argv[1])]
    print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(each, 0)[1]) for each in children]))
