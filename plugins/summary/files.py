"""A summary and a watch as `muster cat` prints them."""

from collections.abc import AsyncIterator, Callable

from plugins.summary.averaging import Figures
from plugins.summary.model import Summary
from plugins.summary.watch import Watch


def number(value: float | None) -> str:
    """Four figures, which is about what gossip gets right."""
    if value is None:
        return ""
    return f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def left_out(figures: Figures) -> str:
    whose = "value is not a number" if figures.words == 1 else "values are not numbers"
    return f"; leaving out {figures.words} whose {whose}" if figures.words else ""


def _numbers(figures: Figures) -> tuple[str, str, str]:
    """Gossip passes the lowest and the highest on exactly."""
    low, high = (
        "" if each is None else f"{each:.15g}" for each in (figures.minimum, figures.maximum)
    )
    return low, number(figures.mean), high


def _line(attribute: str, figures: Figures) -> str:
    text = f"{attribute}: {figures.count} of {figures.members} members"
    if figures.mean is not None:
        low, mean, high = _numbers(figures)
        text += f", minimum {low}, mean {mean}, maximum {high}{left_out(figures)}"
    return text


def _row(attribute: str, figures: Figures) -> str:
    return ",".join([attribute, str(figures.members), str(figures.count), *_numbers(figures)])


async def write_summary(
    summary: Summary, follow: bool, render: Callable[[str, Figures], str] = _line
) -> AsyncIterator[bytes]:
    shown = ""
    while follow or not shown:
        figures = await summary.fresh()
        if (line := render(summary.attribute, figures)) != shown:
            yield f"{(shown := line)}\n".encode()


async def write_summary_csv(summary: Summary, follow: bool) -> AsyncIterator[bytes]:
    yield b"attribute,members,count,minimum,mean,maximum\n"
    async for line in write_summary(summary, follow, _row):
        yield line


async def write_watch(watch: Watch, follow: bool) -> AsyncIterator[bytes]:
    shown = ""
    while True:
        state = await watch.known()
        line = f"{watch.sentence()}: {state}" if watch.condition else watch.sentence()
        if line != shown:
            yield f"{(shown := line)}\n".encode()
            if not follow:
                return
        else:
            await watch.news.next()
