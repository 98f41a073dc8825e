"""A file's progress on a terminal, and Ctrl+C while it is read."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

from app.options import Command
from app.running import note
from live_objects import wording
from live_objects._front_end import METER, Meter

_PATIENCE_S = 0.5  # a small file is done before there is anything to show
_WORKER_GRACE_S = 1.0
_SIGNALS = [getattr(signal, s) for s in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, s)]


def cancellable(command: Command) -> Command:
    """A signal cancels the command, which then tidies up: nothing half read stays on the board."""

    @wraps(command)
    async def run(**values: Any) -> None:
        loop, heard = asyncio.get_running_loop(), list[int]()
        work = command(**values)
        assert work is not None
        task = asyncio.ensure_future(work)

        def stop(number: int, _frame: object) -> None:
            heard.append(number)
            loop.call_soon_threadsafe(task.cancel)

        heeded = (each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN)  # nohup
        before = {each: signal.signal(each, stop) for each in heeded}
        try:
            await task
        except asyncio.CancelledError:
            if not heard:
                raise
            # All is saved by now. Python would wait for a worker that is deep in some library.
            leave = threading.Timer(_WORKER_GRACE_S, os._exit, [128 + heard[0]])
            leave.daemon = True
            leave.start()
            note("Cancelled.")
            sys.exit(128 + heard[0])
        finally:
            for each, handler in before.items():
                signal.signal(each, handler)

    return run


@contextmanager
def showing_progress(name: str) -> Iterator[None]:
    with ExitStack() as undo:
        if sys.stderr.isatty():
            undo.callback(METER.reset, METER.set(meter := Meter()))
            shown = wording.shortened(wording.printable(name), 32)
            later = asyncio.get_running_loop().call_later(_PATIENCE_S, _show, shown, meter, undo)
            undo.callback(later.cancel)
        yield


def _show(name: str, meter: Meter, undo: ExitStack) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def line() -> Table:
        fraction, row = meter.fraction, Table.grid(padding=(0, 1))
        row.add_row(
            Text(f"{meter.stage} {name}"),
            ProgressBar(None if fraction is None else 1, fraction or 0, width=20),
            Text("" if fraction is None else f"{fraction:4.0%}"),
            Text("Ctrl+C cancels", "dim"),
        )
        return row

    console = Console(stderr=True, soft_wrap=True)
    undo.enter_context(
        Live(console=console, get_renderable=line, transient=True, redirect_stdout=False)
    )
