"""The baseline: the same picture as VP8 over plain RTP multicast, through the ffmpeg command.

Speaks the same commands as `node`. It sends a key frame each second, having no way to ask for one.
"""

import contextlib
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np

from benchmarks.video import picture

GROUP, PORT = "239.77.0.1", 5004
SDP = f"v=0\nc=IN IP4 {GROUP}\nm=video {PORT} RTP/AVP 96\na=rtpmap:96 VP8/90000\n"
SEND = (
    f"-f rawvideo -probesize 32 -pix_fmt yuv420p -s {picture.WIDTH}x{picture.HEIGHT}"
    f" -r {picture.FPS} -i - -c:v libvpx -threads 1 -deadline realtime -cpu-used -16"
    " -static-thresh 100 -lag-in-frames 0 -error-resilient default -max-intra-rate 300 -qmax 60"
    f" -g {picture.FPS} -b:v {picture.KBITS}k -minrate {picture.KBITS}k -maxrate {picture.KBITS}k"
    f" -bufsize {picture.KBITS}k -f rtp rtp://{GROUP}:{PORT}?pkt_size=1400&ttl=1"
)
RECEIVE = (
    "-protocol_whitelist file,udp,rtp -flags low_delay -probesize 32 -analyzeduration 0"
    " -reorder_queue_size 0 -buffer_size 2000000 -threads 1 -i {} -fps_mode passthrough"
    f" -s {picture.SHOWN[0]}x{picture.SHOWN[1]} -sws_flags bilinear -pix_fmt gray -threads 1"
    " -flush_packets 1 -f rawvideo -"
)


class Node:
    def __init__(self, folder):
        self.folder, self.shown, self.process = Path(folder), [], None

    def share(self):
        def feed(pipe):
            picture.planes(0)
            self.start = time.monotonic()
            with contextlib.suppress(BrokenPipeError):
                for number, at in picture.moments(self.start):
                    time.sleep(max(0, at - time.monotonic()))
                    pipe.write(picture.planes(number).data)
                    pipe.flush()

        self._ffmpeg(SEND, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        threading.Thread(target=feed, args=(self.process.stdin,), daemon=True).start()

    def watch(self):
        def read(pipe):
            width, height = picture.SHOWN
            while len(data := pipe.read(width * height)) == width * height:
                grey = np.frombuffer(data, np.uint8).reshape(height, width)
                self.shown.append((time.monotonic(), picture.HEIGHT, picture.keep(grey)))
                first.set()

        self.folder.mkdir(exist_ok=True)
        (self.folder / "stream.sdp").write_text(SDP)
        began, first = time.monotonic(), threading.Event()
        words = RECEIVE.format(self.folder / "stream.sdp")
        self._ffmpeg(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        threading.Thread(target=read, args=(self.process.stdout,), daemon=True).start()
        if not first.wait(30):
            raise TimeoutError("ffmpeg showed nothing")
        return time.monotonic() - began

    def leave(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def frames(self, begin, end):
        shown, self.shown = [frame for frame in self.shown if begin <= frame[0] <= end], []
        return [(at, height, picture.judge(grey)) for at, height, grey in shown]

    def started(self):
        return self.start

    def _ffmpeg(self, words, **pipes):
        self.process = subprocess.Popen(["ffmpeg", "-v", "quiet", *words.split()], **pipes)


if __name__ == "__main__":
    node = Node(sys.argv[1])
    try:
        for line in sys.stdin:
            command, *arguments = json.loads(line)
            print(json.dumps(getattr(node, command)(*arguments)), flush=True)
    finally:
        node.leave()
