"""How long people took to answer: an alarm's acknowledgement, a claim's end, a chat's reply."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_export.tables.expressions import EXERCISE, MEMBER, OBJECT, derived, first_of, seconds

MESSAGE = "message"
# Later than this, the next message more likely starts a conversation than continues one.
REPLY_S = 600

_PROMPT = [*EXERCISE, *OBJECT, *MEMBER, "action", "id", "time", "entry", "position"]
_LATER = "RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"
_ANSWER = {
    "responder": "member",
    "responder_name": "member_name",
    "response": "action",
    "response_time": "time",
    "automatic": "automatic",
}


def responses(actions: DataFrame) -> DataFrame:
    """Each prompt with its first answer of each kind; `response` is null if none came.

    An action with `re` answers the action that has that `id`: in its own exercise, or else in the
    latest before. A message with no `re` is `guessed` to answer the one before it in the same
    object, if that was somebody else's and no message names it.
    """
    both = derived(_linked(actions), guessed="false").unionByName(
        derived(_turns(actions), guessed="true")
    )
    first = first_of(both, "entry, position, response", order="guessed, response_time, responder")
    return derived(
        first,
        response_s=f"if(response IS NULL, NULL, greatest({seconds('time', 'response_time')}, 0))",
    )


def _linked(actions: DataFrame) -> DataFrame:
    # Two laptops may both raise one alarm; it was raised when the first did.
    prompts = first_of(
        actions.where("id IS NOT NULL"), "team, id, object, exercise", "time, entry, position"
    ).withColumnRenamed("automatic", "prompted_automatically")
    answers = actions.where("re IS NOT NULL").selectExpr(
        "team AS of_team",
        "exercise AS answered_during",
        "re AS answered",
        "object AS answered_in",
        *(f"{column} AS {name}" for name, column in _ANSWER.items()),
    )
    # Where several objects use one id, an answer is to the prompt in its own.
    prompts = derived(
        prompts,
        shared="count(*) OVER (PARTITION BY team, id, exercise) > 1",
        reused=f"min(exercise) OVER (PARTITION BY team, id ORDER BY exercise {_LATER})",
    )
    matching = F.expr(f"""team = of_team AND id = answered AND (object = answered_in OR NOT shared)
        AND answered_during >= exercise AND (reused IS NULL OR answered_during < reused)
        AND NOT (action = '{MESSAGE}' AND member = responder)""")
    pairs = prompts.join(answers, matching, "left")
    # Nobody is expected to answer every message, or a program's note to itself.
    expected = f"action != '{MESSAGE}' AND NOT prompted_automatically"
    return pairs.where(f"response IS NOT NULL OR ({expected})").select(*_PROMPT, *_ANSWER)


def _turns(actions: DataFrame) -> DataFrame:
    following = "OVER (PARTITION BY team, exercise, object ORDER BY clock, time, entry, position)"
    paired = derived(
        actions.where(f"action = '{MESSAGE}'"),
        answered=f"lead(re) {following}",
        **{name: f"lead({column}) {following}" for name, column in _ANSWER.items()},
    )
    prompt = f"{seconds('time', 'response_time')} <= {REPLY_S}"
    return paired.where(f"answered IS NULL AND responder != member AND {prompt}").select(
        *_PROMPT, *_ANSWER
    )
