"""Alerts and claims: what was asked of people, what they took on, and how it ended.

These rest on the names of actions alone, so a plugin that logs the same names is counted too.
"""

from pyspark.sql import DataFrame

from spark_export.tables.expressions import EXERCISE, MEMBER, OBJECT, aggregated, first_of, seconds

_OPENED = [*EXERCISE, *OBJECT, *MEMBER, "id", "time"]
_OUTCOMES = {
    "claim": "won",
    "claim lost": "lost",
    "claim failed": "failed",
    "seize": "seized",
    "takeover": "takeover",
}


def alerts(actions: DataFrame) -> DataFrame:
    """Each alert, who got and acknowledged it, and how soon by the recipients' own timers.

    One that follows up another is news of that one, and is left out.
    """
    # Two laptops may both raise one alert; it was raised when the first did.
    sent = first_of(
        actions.where("action = 'alert sent' AND re IS NULL"), "object, id", "time, entry, position"
    )
    steps = aggregated(
        actions.where("action LIKE 'alert %'").selectExpr(
            "object", "re AS id", "member", "action", "amount"
        ),
        ["object", "id", "member", "action"],
        after_s="min(amount)",
    )
    acknowledging = "FILTER (WHERE action = 'alert acknowledged')"
    fates = aggregated(
        steps,
        ["object", "id"],
        received="count_if(action = 'alert received')",
        acknowledged=f"count(*) {acknowledging}",
        first_acknowledged_s=f"min(after_s) {acknowledging}",
        last_acknowledged_s=f"max(after_s) {acknowledging}",
        escalated_s="min(after_s) FILTER (WHERE action = 'alert escalated')",
        closed_s="min(after_s) FILTER (WHERE action = 'alert closed')",
    )
    raised = sent.selectExpr(*_OPENED, "automatic", "amount AS severity")
    return raised.join(fates, ["object", "id"], "left").fillna(0, ["received", "acknowledged"])


def claims(actions: DataFrame) -> DataFrame:
    """Each try at a claim and each takeover, its `outcome`, and the `ending` of what was won."""
    outcome = " ".join(f"WHEN '{action}' THEN '{word}'" for action, word in _OUTCOMES.items())
    tries = actions.selectExpr(*_OPENED, f"CASE action {outcome} END AS outcome")
    endings = first_of(
        actions.where("action IN ('finish', 'release', 'seize')"), "object, re", "time, action"
    ).selectExpr("object", "re AS id", "action AS ending", "time AS ended")
    table = tries.where("outcome IS NOT NULL").join(endings, ["object", "id"], "left")
    held = f"if(ending IS NULL, NULL, greatest({seconds('time', 'ended')}, 0))"
    # Its member may give up waiting for a vote that then passes. Only what is held can end.
    outcome = "if(outcome = 'failed' AND ending IS NOT NULL, 'won', outcome) AS outcome"
    return table.selectExpr(*_OPENED, outcome, "ending", f"{held} AS held_s")
