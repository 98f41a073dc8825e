"""Rules that watch feeds, maps and checklists, and feeds that are derived from others."""

from live_objects import Plugin, View, Writer
from plugins.rule.derived import DerivedFeed
from plugins.rule.model import Rule
from plugins.rule.outcomes import Match

plugin = Plugin(
    types=[Rule, DerivedFeed],
    views=[
        View("rule", "Rule", "plugins.rule.view.rule_tile:RuleView"),
        View(
            "derived",
            "Formula",
            "plugins.rule.view.derived_tile:DerivedView",
            paper="plugins.rule.paper:formula",
        ),
    ],
    writers=[
        Writer("rule", "text", ".txt", "plugins.rule.files:write_rule_text"),
        Writer("rule", "csv", ".csv", "plugins.rule.files:write_rule_csv"),
        Writer("derived", "csv", ".csv", "plugins.rule.files:write_derived_csv"),
    ],
)

__all__ = ["DerivedFeed", "Match", "Rule", "plugin"]
