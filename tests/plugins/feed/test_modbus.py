"""Modbus TCP, against pymodbus's own server on loopback."""

import asyncio
import socket
from contextlib import contextmanager
from threading import Thread

import pytest
from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from live_objects import MusterError
from live_objects.testing import until
from plugins.feed.sources.modbus_registers import blocks, registers, span, word_order
from tests.plugins.feed.feeding import feeding
from tests.plugins.feed.logs import columns, shared
from tests.plugins.feed.test_sources import free_port
from tests.support.processes import wait_until


@pytest.fixture
def port():
    return free_port(socket.SOCK_STREAM)


@contextmanager
def meter(port, tenths=-215, action=None):
    tables = (
        [SimData(0, values=[False, False, False, True] * 4, datatype=DataType.BITS)],
        [SimData(0, values=[True] * 16, datatype=DataType.BITS)],
        [
            SimData(0, values=tenths, datatype=DataType.INT16),
            SimData(1, values=100_000, datatype=DataType.UINT32),
        ],
        [SimData(10, values=12.1, datatype=DataType.FLOAT32)],
    )

    async def start():
        server = ModbusTcpServer(SimDevice(7, tables, action=action), address=("127.0.0.1", port))
        await server.serve_forever(background=True)
        return server

    loop = asyncio.new_event_loop()  # of its own, as a simulated team opens sources on the test's
    (thread := Thread(target=loop.run_forever, daemon=True)).start()
    server = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def test_the_command_reads_every_table(laptop, port):
    wanted = (
        "temp (°C)=holding:0:int16*0.1, energy (Wh)=40002:uint32, flow=input:10:float32,"
        "pump=coil:3, valve=00001, discrete:1"
    )
    flags = "--registers", wanted, "--word-order", "high-first", "--interval", "0.1"
    with meter(port), feeding(laptop, "Meter", f"modbus://127.0.0.1:{port}/7", *flags) as feed:
        row = wait_until(feed.rows, "a row")[0]
    del row["time"]
    assert {name: float(value) for name, value in row.items()} == {
        "temp (°C)": -21.5,
        "energy (Wh)": 100_000,
        "flow": 12.1,
        "pump": 1,
        "valve": 0,
        "discrete 1": 1,
    }


async def test_a_mistake_is_explained_before_any_row(feed, port):
    async def refused(wanted, message):
        with pytest.raises(MusterError, match=message):
            await feed.team.share(feed, f"modbus://127.0.0.1:{port}/7", {"registers": wanted})

    with meter(port):
        await refused("holding:1:uint32", "100000 if high-first, and 2258632705 if low-first")
        await refused("holding:40001:int16", "40001 is holding:0")
    await refused("coil:0", "No answer from Modbus unit 7")


async def test_it_counts_refusals_and_outlives_the_device(feed, port):
    refusing = []

    async def action(function, *_):
        return ExcCodes.DEVICE_BUSY if refusing and function == 3 else None

    options = {"registers": "t=holding:0:int16, pump=coil:3", "interval": "0.02"}
    with meter(port, 1, action):
        sharing = await feed.team.share(feed, f"modbus://127.0.0.1:{port}/7", options)
        await until(lambda: columns(feed))
        refusing.append(True)
        await until(lambda: columns(feed)["t"][-1] is None)
        await until(lambda: feed.settings.get("problems"))
    await until(lambda: "Reconnecting" in sharing.status)
    with meter(port, 2):
        await until(lambda: columns(feed)["t"][-1] == 2)
        sharing.stop()
        await sharing.wait()
    assert "it is busy" in feed.settings["problems"][1]


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("high-first", [0x47F1, 0x2000]),
        ("low-first", [0x2000, 0x47F1]),
        ("BADC", [0xF147, 0x0020]),
        ("DCBA", [0x0020, 0xF147]),
    ],
)
def test_word_orders(order, words):
    (register,) = registers("input:0x10:float32*0.5-40")
    assert (register.address, register.value(words, word_order(order))) == (16, 123_456 / 2 - 40)


def test_only_neighbours_share_a_request():
    wanted = registers(",".join(f"holding:{at}:int32" for at in [*range(0, 130, 2), 131]))
    assert [(b[0].address, span(b)) for b in blocks(wanted)] == [(0, 124), (124, 6), (131, 2)]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("", "Say which registers"),
        ("holding:0", "its type: :int16, :uint16"),
        ("12", "is not a register"),
        ("40000:int16", "outside the addresses"),
        ("a=coil:0,a=coil:1", "a name of its own"),
    ],
)
async def test_registers_are_never_guessed(feed, port, wanted, message):
    with pytest.raises(MusterError, match=message):
        async with shared(feed, f"modbus://127.0.0.1:{port}", registers=wanted):
            pass
