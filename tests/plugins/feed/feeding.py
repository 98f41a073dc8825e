"""A real `muster feed`, and the rows that `muster cat` then finds."""

import csv
import signal
from contextlib import contextmanager
from subprocess import PIPE

from tests.support.processes import PATIENCE_S


class Feeding:
    def __init__(self, laptop, name, process):
        self._laptop, self._name, self._process, self.said = laptop, name, process, ""

    def hear(self, words):
        while words not in (line := self._process.stderr.readline().decode()):
            assert line, self.said
            self.said += line
        self.said += line

    def rows(self):
        return list(csv.DictReader(self._laptop.read(self._name).splitlines()))

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self.said += self._process.stderr.read().decode()
        assert self._process.wait(PATIENCE_S) == 0, self.said


@contextmanager
def feeding(laptop, name, *words, **options):
    running = Feeding(laptop, name, laptop.start("feed", name, *words, stderr=PIPE, **options))
    running.hear("Listening to")
    yield running
    running.stop()


def numbers(rows, column):
    return [float(row[column]) for row in rows if row.get(column)]
