import pytest

from tests.api.surface import PAGE, compare, current, read_pinned


def test_the_public_names_and_signatures_are_as_pinned():
    breaks, additions = compare(read_pinned(), *current())
    assert not breaks, "These would break scripts or plugins:\n" + "\n".join(breaks)
    accept = "Accept these additions with `python -m tests.api.surface`:\n"
    assert not additions, accept + "\n".join(additions)


def test_the_page_on_scripts_decides_what_is_pinned_of_a_built_in_type():
    page = PAGE.read_text("utf-8")
    found, _ = current(page)
    assert "type video.go_on_air" not in found
    fewer, _ = current(page.replace("`on_air`, `recording`", "`recording`"))
    assert found.keys() - fewer.keys() == {"type video.on_air"}
    with pytest.raises(AssertionError, match="not there"):
        current(page.replace("`to_arrow`,", "`to_narrow`,"))


@pytest.mark.parametrize(
    ("now", "is_break"),
    [
        ("def (a: int, b=1, c=2, *, d=3, e=4) -> int", False),
        ("def (a: int, b=1, *, d=3, **more) -> int", False),
        ("def (a: int, c=2, b=1, *, d=3) -> int", True),
        ("def (a: int, b=1, *, d=3, e) -> int", True),
        ("def (a: int, b=2, *, d=3) -> int", True),
        ("def (a: str, b=1, *, d=3) -> int", True),
        ("def (a: int, b=1) -> int", True),
        ("async def (a: int, b=1, *, d=3) -> int", True),
        (None, True),
    ],
)
def test_breaks_are_told_from_additions(now, is_break):
    found = {"f": now} if now else {}
    breaks, additions = compare({"f": "def (a: int, b=1, *, d=3) -> int"}, found, found)
    assert (len(breaks), len(additions)) == (is_break, not is_break)


def test_only_what_the_manual_shows_is_pinned():
    found, shown = current()
    assert "live_objects.Map.unacknowledged" in found
    assert "live_objects.Map.unacknowledged" not in shown
    assert {"live_objects.wording.count", "ui.kit.toolbar", "live_objects.Value()"} <= shown.keys()
