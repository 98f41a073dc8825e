import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live_objects import LimitExceeded
from plugins.document.lines import Line, LineStyle
from plugins.document.markdown_reader import from_markdown
from plugins.document.markdown_writer import to_markdown

BRIEFING = """\
# Briefing

Search the **north** ridge, *slowly*; see [the map](https://example.org/map?a=1&b=2) and `ch_4`.

## Steps

3. Sign in
4. Take a radio
   - spare ~~battery~~
   - whistle
5. Leave

   Not before dawn.

6. Report

> Stay in pairs.

- [x] Fuel
- [ ] Igniter

```
if x < 3:
    go()
```

---

| Team | Area |
|---|---|
| 1 | North |
"""


def test_ordinary_markdown_comes_back_as_it_was():
    assert to_markdown(from_markdown(BRIEFING)) == BRIEFING


def test_marks_become_styles_and_leave_the_text():
    heading, text = from_markdown("Title\n=====\n__a__ b\nc <b>d</b> <x> ![pic](p.png)")
    assert (heading.text, heading.style.kind) == ("Title", "heading1")
    assert text.runs == [
        ("a", {"bold": True}),
        (" b c ", {}),
        ("d", {"bold": True}),
        (" <x> ", {}),
        ("pic", {"link": "p.png"}),
    ]


def test_front_matter_keeps_its_lines():
    lines = from_markdown("---\r\ntitle: Day 2\r\ntags:\r\n  - ridge\r\n---\r\nGo")
    assert to_markdown(lines) == "```\ntitle: Day 2\ntags:\n  - ridge\n```\n\nGo\n"


def test_a_definition_that_no_link_uses_stays_as_text():
    lines = from_markdown("See [it][Map].\n\n[map]: https://example.org\n[Radio]: broken\n")
    assert [line.text for line in lines] == ["See it.", "[Radio]: broken"]


def test_nesting_that_the_parser_would_drop_is_refused():
    with pytest.raises(LimitExceeded, match="nested"):
        from_markdown(">" * 500 + " lost")


def letters(line):
    return [(c, {} if c.isspace() else run.styles) for run in line.runs for c in run.text]


_runs = st.tuples(
    st.text("ab1 .*_`~#-+>[]()!<&;\\|=x😀", min_size=1, max_size=5),
    st.fixed_dictionaries(
        {},
        optional={
            **dict.fromkeys(("bold", "italic", "strike", "code"), st.just(True)),
            "link": st.just("https://example.org/a"),
        },
    ),
)
_kinds = st.sampled_from(["text", "heading2", "bullet", "number", "task", "quote"])


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.tuples(_kinds, st.lists(_runs, min_size=1, max_size=3)), min_size=1, max_size=3))
def test_whatever_is_typed_reads_back_the_same(rows):
    lines = []
    for kind, runs in rows:
        lines.append(Line([], LineStyle(kind)))
        for text, styles in runs:
            lines[-1].add(text, styles)
    back = from_markdown(to_markdown(lines))
    assert [(line.style.kind, letters(line)) for line in back] == [
        (line.style.kind, letters(line)) for line in lines
    ]


async def test_a_links_title_is_kept(crew):
    plan = crew[0].create("document", "Plan")
    plan.add_markdown(source := 'Use [the ford](http://a.example "Only at low water") today\n')
    assert plan.markdown == source
