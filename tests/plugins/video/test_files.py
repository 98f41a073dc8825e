import av
import numpy as np
import pytest

from live_objects import MusterError
from plugins.video import plugin
from plugins.video.media_file import MediaFile
from plugins.video.pictures import Painter, Upright
from plugins.video.sources.file import open_file, read
from tests.plugins.video.clips import ffmpeg, number_of, write_clip

# Red in the top left quarter, blue elsewhere.
CORNER = "color=0x2040c0:320x180:d=0.2,drawbox=0:0:160:90:0xc03020:fill"
RED, BLUE = (0xC0, 0x30, 0x20), (0x20, 0x40, 0xC0)


def first_rgb(path):
    media = MediaFile([path], path.name)
    frame = Upright(720)(media.first, media.pixel_shape)
    assert frame.format.name == "yuv420p"
    return Painter()(frame, 0).rgb.to_ndarray()[..., 2::-1].astype(int)


def quarters(rgb):
    height, width, _ = rgb.shape
    return [rgb[height * y // 4, width * x // 4] for y in (1, 3) for x in (1, 3)]


@pytest.fixture(scope="module")
def corner(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "corner.mp4"
    ffmpeg("-f", "lavfi", "-i", CORNER, "-pix_fmt", "yuv420p", path)
    return path


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_file_is_shown_as_ffmpeg_shows_it(corner, tmp_path, degrees):
    turned, expected = tmp_path / "turned.mp4", tmp_path / "expected.png"
    with av.open(str(corner)) as source, av.open(str(turned), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    ffmpeg("-i", turned, "-frames:v", 1, expected)
    with av.open(str(expected)) as image:
        wanted = next(image.decode()).to_ndarray(format="rgb24")
    shown = first_rgb(turned)
    assert shown.shape == wanted.shape
    assert np.allclose(quarters(shown), quarters(wanted), atol=8)
    assert np.allclose(quarters(shown)[0], BLUE, atol=8)


@pytest.mark.parametrize(
    ("name", "words", "size"),
    [
        ("ten_bit.mkv", "-pix_fmt yuv420p10le", (320, 180)),
        ("odd.webm", "-vf scale=161:121,setsar=1", (161, 121)),
        ("anamorphic.mpg", "-vf scale=160:180,setsar=2 -c:v mpeg2video", (320, 180)),
        ("full_range.avi", "-c:v mjpeg -pix_fmt yuvj422p", (320, 180)),
        ("bt709.ts", "-vf scale=out_color_matrix=bt709 -colorspace bt709 -c:v h264", (320, 180)),
        ("large.mp4", "-vf scale=1920:1080:out_color_matrix=bt709 -preset ultrafast", (1280, 720)),
        ("ünïcode: 100%d.mov", "-c:v png", (320, 180)),
        ("bare.h264", "", (320, 180)),
    ],
)
def test_however_it_was_saved_it_keeps_its_shape_and_colours(corner, tmp_path, name, words, size):
    ffmpeg("-i", corner, *words.split(), tmp_path / name)
    shown = first_rgb(tmp_path / name)
    assert shown.shape[1::-1] == size
    assert np.allclose(quarters(shown), [RED, BLUE, BLUE, BLUE], atol=8)
    media = MediaFile([tmp_path / name], name)
    assert [at for at, _ in media.read()] == pytest.approx(np.arange(5) / 25, abs=0.002)
    assert plugin.readers[0].fits(name, (tmp_path / name).read_bytes()) > 0.5


def test_high_dynamic_range_is_mapped_down(corner, tmp_path):
    to_pq = "zscale=tin=bt709:pin=bt709:min=smpte170m:t=smpte2084:p=bt2020:m=bt2020nc:npl=203"
    tags = ["-color_trc", "smpte2084", "-color_primaries", "bt2020", "-colorspace", "bt2020nc"]
    ffmpeg("-i", corner, "-vf", f"{to_pq},format=yuv420p10le", *tags, tmp_path / "hdr.mkv")
    red, blue, *_ = quarters(first_rgb(tmp_path / "hdr.mkv"))
    # Taken as it comes, such a picture is washed out: red leads blue by about 60.
    assert red[0] - red[2] > 100
    assert blue[2] - blue[0] > 100


def test_uneven_frames_keep_their_times_and_any_moment_can_be_sought(tmp_path):
    times = [n / 30 for n in range(20)] + [1.5, 1.6, 2.4]
    media = MediaFile([write_clip(tmp_path / "uneven.mp4", times=times)], "uneven")
    assert [at for at, _ in media.read()] == pytest.approx(times, abs=0.001)
    sought = [number_of(next(media.read(at))[1]) for at in (0.55, 0.1, 1.0, 1.5, 99)]
    assert sought == [16, 3, 19, 20, 22]


def test_a_file_cut_short_plays_as_far_as_it_goes(tmp_path):
    path = write_clip(tmp_path / "cut.mkv", 60)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    media = MediaFile([path], "cut")
    numbers = [number_of(frame) for _, frame in media.read()]
    assert numbers[:20] == list(range(20))
    assert len(numbers) < 60


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "not a video file"),
        (b"just some words\n" * 100, "not a video file"),
        (b"ffconcat version 1.0\nfile real.mp4\n", "not a video file"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n", "not a video file"),
        (b"YUV4MPEG2 W16000 H16000 F30:1 C420\nFRAME\n", "larger than 8K"),
    ],
)
def test_what_is_not_video_is_refused_by_name(tmp_path, content, complaint):
    write_clip(tmp_path / "real.mp4", 2)
    (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(MusterError, match=f"bad.mp4 is {complaint}"):
        read(tmp_path / "bad.mp4", {})


def test_other_mistakes_say_what_is_wrong(tmp_path, corner):
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", tmp_path / "sound.mp4")
    for spec, options, complaint in [
        (tmp_path / "sound.mp4", {}, "has no picture"),
        (tmp_path / "absent.mp4", {}, "There is no file"),
        (tmp_path, {}, "cannot be read"),
        ("http://127.0.0.1/clip.mp4", {}, "Only rtsp"),
        (corner, {"fps": "fast"}, "fps must be a number from 1 to 60"),
        (corner, {"bitrate": "1e9"}, "bitrate must be a number"),
    ]:
        with pytest.raises(MusterError, match=complaint):
            open_file(str(spec), options)


def test_text_and_photos_are_left_to_other_readers():
    fits = plugin.readers[0].fits
    assert fits("index.ts", b"export const a = 1\n") < 0.2
    assert fits("photo.heic", b"\0\0\0\x18ftypheic") == 0
    assert fits("download", b"\0\0\0\x18ftypisom") > 0.5
