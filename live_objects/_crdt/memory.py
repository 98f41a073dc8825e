"""Giving freed memory back to the system."""

import sys


def release_free_memory() -> None:
    """glibc keeps what loro frees between longer-lived blocks, so a process would only grow."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
