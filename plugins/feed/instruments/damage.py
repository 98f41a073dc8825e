"""Refusals of files that are broken, or that declare absurd sizes."""

from collections.abc import Iterator
from contextlib import contextmanager

from live_objects import LimitExceeded, MusterError, wording
from plugins.feed import limits


@contextmanager
def refusing_damage(path_name: str, kind: str) -> Iterator[None]:
    """Around a library's parser, which raises whatever the damage happens to cause."""
    try:
        yield
    except MusterError:
        raise
    except Exception as error:
        raise MusterError(
            f"{path_name} is damaged, cut short or not {kind} ({cause(error)})."
        ) from None


def cause(error: Exception) -> str:
    return wording.printable(wording.shortened(str(error), 100)).rstrip(".") or type(error).__name__


def check_expansion(expanded: int, size: int) -> None:
    if expanded > limits.EXPANDED_BYTES + limits.EXPANSION * size:
        raise LimitExceeded(
            f"The file would expand to over {limits.EXPANSION:,} times its size, so it is not read."
        )
