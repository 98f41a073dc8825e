"""Notes are written for a terminal. In the window, a flag is called what its field is."""

from live_objects import Option, Team, wording


def in_words(team: Team, text: str) -> str:
    if "--" not in text:
        return text
    plugins = team.plugins
    sources = (each for kind in ("video", "feed") for each in plugins.sources(kind))
    options = [option for each in sources for option in each.options]
    options += [option for each in plugins.readers() for option in each.options]
    types = Option("type", "Read it as", choices=[each.type for each in plugins.readers()])
    return wording.without_flags(text, [*options, types])
