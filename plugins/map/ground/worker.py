"""A process of its own for work on a stranger's file, which may crash, hang or eat memory.

Each request and reply is four bytes of length, then MessagePack.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import msgspec

from live_objects import MusterError, report_progress
from plugins.map.ground import limits


class WorkerLost(MusterError):
    """It crashed, or was stopped for taking too long."""


class Worker:
    """Runs a module that calls `serve`. Ask from one thread; `stop` may come from any."""

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PROJ_NETWORK": "OFF"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def ask(self, patience_s: float, *request: object) -> Any:
        process = self._process
        assert process.stdin
        assert process.stdout
        with suppress(OSError):  # the lack of a reply tells of it
            _send(process.stdin, request)
        while True:
            (timer := threading.Timer(patience_s, self.stop)).start()
            try:
                reply = _receive(process.stdout)
            finally:
                timer.cancel()
            match reply:
                case ["progress", done, total]:
                    report_progress(done, total)
                case ["answer", answer]:
                    return answer
                case ["refusal", words]:
                    raise MusterError(words)
                case _:
                    raise WorkerLost("It is damaged, or takes too long to draw.")

    def stop(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.stop()
        with suppress(OSError), self._process:
            pass


def tell_progress(done: int, total: int) -> None:
    _send(sys.stdout.buffer, ["progress", done, total])


def serve(answer: Callable[..., object]) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # it is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (limits.PROCESS_BYTES,) * 2)
    if sys.platform != "win32":
        os.nice(5)
    while request := _receive(sys.stdin.buffer):
        try:
            reply = ["answer", answer(*request)]
        except MusterError as error:
            reply = ["refusal", str(error)]
        except MemoryError:
            reply = ["refusal", "It needs too much memory."]
        except Exception as error:  # the libraries' errors have no common base
            reply = ["refusal", f"It is damaged: {str(error.__cause__ or error).rstrip('.'):.160}."]
        _send(sys.stdout.buffer, reply)


def _send(pipe: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    pipe.write(len(data).to_bytes(4))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    try:
        return msgspec.msgpack.decode(pipe.read(int.from_bytes(pipe.read(4))))
    except msgspec.DecodeError:
        return None
