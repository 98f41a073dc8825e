import struct

import numpy as np
import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from mcap.records import Schema
from mcap_protobuf.decoder import DecoderFactory
from rosbags.typesys import Stores, get_typestore

from live_objects import LimitExceeded, MusterError
from tests.plugins.feed.instruments.files import NOON_S, add, mcap

COUNTING = {"/count": [{"n": n} for n in range(100)]}


@pytest.mark.parametrize("compression", ["NONE", "ZSTD", "LZ4"])
async def test_json_topics_keep_their_own_times(team, file, compression):
    topics = {
        "/imu": [{"accel": {"x": 1.5}, "q": [1, 2], "ok": True}, {"accel": {"x": 2.5}}],
        "/arm/state": [{"mode": "idle"}, {"mode": None}, {"mode": "run"}],
        "/bare": [4],
    }
    added = await add(team, file("a.mcap", mcap(topics, compression)))
    assert added.channels == {
        "imu/accel/x": [(NOON_S, 1.5), (NOON_S + 0.5, 2.5)],
        "imu/q/0": [(NOON_S, 1)],
        "imu/q/1": [(NOON_S, 2)],
        "imu/ok": [(NOON_S, 1)],
        "arm/state/mode": [(NOON_S, "idle"), (NOON_S + 1, "run")],
        "bare": [(NOON_S, 4)],
    }
    assert added.relative == {False}


async def test_topics_are_picked_and_a_simulator_has_elapsed_time(team, file):
    path = file("a.mcap", mcap({"/a": [{"x": 1}], "/b": [{"x": 2}]}, start_s=3))
    added = await add(team, path, topics="b")
    assert (added.channels, added.relative) == ({"b/x": [(3, 2)]}, {True})


async def test_whatever_is_left_out_or_changed_is_named(team, file):
    deep = {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": 1}}}}}}}}}
    topics = {
        "/t": [{"scan": [0] * 65, "id": 2**53 + 1, "log": "x" * 501, **deep}, b"{oops"],
        "/own": ("flatbuffer", "s", "flatbuffer", b"x", [b"1"]),
        "/broken": ("protobuf", "s", "protobuf", b"\xff", [b"1"]),
    }
    added = await add(team, file("a.mcap", mcap(topics)))
    assert added.values("t/id") == ["9007199254740993"]
    for words in (
        "over 64 items: t/scan",
        "last digits: t/id",
        "500 characters in: t/log",
        "8 deep: t/a/a",
        "1 message skipped",
        "could not be decoded in: /t",
        "“flatbuffer”",
        "schema cannot be read",
    ):
        assert words in added.said


async def test_protobuf_is_decoded_by_the_schema_in_the_file(team, file):
    proto = (files := FileDescriptorSet()).file.add(name="fix.proto", syntax="proto3")
    proto.message_type.add(name="Cell").field.add(name="volts", number=1, type=Field.TYPE_FLOAT)
    fields = proto.message_type.add(name="Fix").field
    fields.add(name="latitude", number=1, type=Field.TYPE_DOUBLE)
    fields.add(name="longitude", number=2, type=Field.TYPE_DOUBLE)
    fields.add(name="raw", number=3, type=Field.TYPE_BYTES)
    fields.add(name="rpm", number=4, type=Field.TYPE_INT32, label=Field.LABEL_REPEATED)
    fields.add(name="cell", number=5, type=Field.TYPE_MESSAGE, type_name=".Cell")
    schema = files.SerializeToString()
    known = Schema(id=1, name="Fix", encoding="protobuf", data=schema)
    fix = type(DecoderFactory().decoder_for("protobuf", known)(b""))
    sent = [fix(latitude=46.1, longitude=-114.2, raw=b"x", rpm=[7, 8]), fix(cell={"volts": 0})]
    topic = "protobuf", "Fix", "protobuf", schema, [each.SerializeToString() for each in sent]
    added = await add(team, file("a.mcap", mcap({"/gps": topic})))
    assert added.values("gps/latitude") == [46.1, 0]
    assert added.channels["lon"] == [(NOON_S, -114.2)]
    assert added.values("gps/rpm/1") == [8]
    assert added.channels["gps/cell/volts"] == [(NOON_S + 0.5, 0)]
    assert "as bytes: gps/raw" in added.said


async def test_a_ros_2_fix_goes_on_a_map(team, file):
    store, name = get_typestore(Stores.ROS2_HUMBLE), "sensor_msgs/msg/NavSatFix"
    kinds = store.types

    def fix(status, lat):
        header = kinds["std_msgs/msg/Header"](kinds["builtin_interfaces/msg/Time"](5, 6), "gps")
        state = kinds["sensor_msgs/msg/NavSatStatus"](status, 1)
        message = kinds[name](header, state, lat, -114.2, 1200.0, np.arange(9.0), 0)
        return bytes(store.serialize_cdr(message, name))

    schema = store.generate_msgdef(name, ros_version=2)[0].encode()
    topic = "cdr", name, "ros2msg", schema, [fix(-1, 1.0), fix(0, 46.1)]
    added = await add(team, file("a.mcap", mcap({"/fix": topic})))
    assert added.values("fix/header/frame_id") == ["gps", "gps"]
    assert added.values("fix/position_covariance/8") == [8, 8]
    assert not [name for name in added.channels if "COVARIANCE" in name or "msgtype" in name]
    fixes = [tuple(each) async for track in added.feed.read("positions", False) for each in track]
    assert fixes == [(NOON_S + 0.5, 46.1, -114.2, 1200)]


async def test_ros_1_and_idl_schemas(team, file):
    idl = b"module p { module msg { struct T { double data; }; }; };"
    topics = {
        "/old": ("ros1", "std_msgs/Float64", "ros1msg", b"float64 data", [struct.pack("<d", 1.5)]),
        "/idl": ("cdr", "p/msg/T", "ros2idl", idl, [b"\0\1\0\0" + struct.pack("<d", 2.5)]),
        "/absurd": ("cdr", "p/msg/U", "ros2msg", b"string[999999999] x", [b""]),
        "/endless": (
            "ros1",
            "p/V",
            "ros1msg",
            b"E[] x\n" + b"=" * 80 + b"\nMSG: p/E\n",
            [b"\x09\0\0\0"],
        ),
    }
    added = await add(team, file("a.mcap", mcap(topics)))
    assert (added.values("old/data"), added.values("idl/data")) == ([1.5], [2.5])
    assert "999,999,999 texts or messages): /absurd" in added.said
    assert "empty messages): /endless" in added.said


@pytest.mark.parametrize(
    "options",
    [{"compression": "NONE"}, {"use_chunking": False}, {"chunk_size": 200}],
    ids=["in its one chunk", "with no chunks", "in a later chunk"],
)
async def test_a_cut_recording_gives_its_rows_up_to_the_cut(team, file, options):
    data = mcap(COUNTING, **options)
    added = await add(team, file("a.mcap", data[: len(data) // 2]))
    counted = added.values("count/n")
    assert counted == list(range(len(counted)))
    assert 40 < len(counted) < 100
    assert "cut short" in added.said


async def test_a_damaged_chunk_gives_no_wrong_values(team, file):
    data = mcap(COUNTING, "NONE", chunk_size=200).replace(b'{"n": 50}', b'{"n": 99}')
    added = await add(team, file("a.mcap", data))
    assert added.values("count/n").count(99) == 1
    assert "1 damaged chunk" in added.said


async def test_bombs_are_refused_before_they_expand(team, file):
    with pytest.raises(LimitExceeded, match="1,000 times"):
        await add(team, file("a.mcap", mcap({"/t": [bytes(50 << 20)]})))
    chunk = struct.pack("<QQQII4sQ", 0, 0, 1 << 60, 0, 4, b"zstd", 0)
    with pytest.raises(LimitExceeded):
        await add(team, file("b.mcap", b"\x89MCAP0\r\n" + struct.pack("<BQ", 6, 1 << 62) + chunk))


async def test_a_real_recording_in_its_own_encoding_is_refused_by_name(team, corpus):
    with pytest.raises(MusterError, match=r"(?s)1,500 messages on 2 topics.*“data_tamer”"):
        await add(team, corpus / "instruments/data_tamer.mcap")
