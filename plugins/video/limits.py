"""Every bound on what video reads, sends and keeps."""

MAX_FILE_PIXELS = 8192 * 4352
"""The largest picture decoded from a file or a camera: 8K."""

MAX_SIDE = 4096
MAX_PIXELS = 2560 * 1440
"""The largest picture accepted from a teammate's stream, checked before it is decoded."""

MAX_CHUNK_BYTES = 1 << 20
MAX_SOUND_BYTES = 1500

MAX_FPS = 60
MIN_KBITS = 50
MAX_KBITS = 20_000

MAX_WAITING = 120
"""Frames a viewer holds while it waits for an earlier one, or for its decoder."""

MAX_UNREAD = 3000
"""Frames and sound packets held for a slow reader of WebM: about 40 s. Then it skips to live."""

LIFETIME_S = 0.3
"""How long the network goes on repairing a frame."""

KEY_INTERVAL_S = 0.3
"""The least time between key frames, however many viewers ask."""

PART_S = 2.0
"""A recording is saved in parts this long, which is the most that a crash can lose."""

RECORDING_KEY_S = 8.0
"""A recorder asks for a key frame this often, which bounds the work of a seek."""

MAX_RECORDING_S = 12 * 3600
MAX_LABEL = 80
