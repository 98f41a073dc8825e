import csv
import io
import json

import pytest

from spark_export import AnalysisError, answers
from spark_export.query import ask
from tests.spark_export.awkward import HOSTILE

QUERY = """SELECT member_name, -1 AS `a.b`, time FROM Actions
    WHERE team = 'awkward' AND clock = 2"""


def printed(write, answer):
    write(answer, out := io.StringIO())
    return out.getvalue()


def test_answers_print_for_spreadsheets_programs_and_people(spark, review):
    answer = ask(spark, review.out, QUERY)
    time = "2026-09-21T14:13:22.000000Z"
    assert list(csv.reader(io.StringIO(printed(answers.as_csv, answer)))) == [
        ["member_name", "a.b", "time"],
        [f"'{HOSTILE}", "-1", time],
    ]
    row = {"member_name": HOSTILE, "a.b": -1, "time": time}
    assert json.loads(printed(answers.as_json, answer)) == row
    assert "[red]x" in printed(answers.as_table, ask(spark, review.out, "SELECT '[red]x'"))


def test_exports_can_be_asked_without_a_review(spark, logs):
    answer = ask(spark, logs.root / "awkward", "SELECT count(*) FROM names WHERE kind = 'object'")
    assert answer.first()[0] == 5


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * FROM people", "no table `people`. Try: .*participation"),
        ("SELECT nme FROM names", "Did you mean.*`name`"),
        ("SELECT * FROM samples", "Give the folder of exports"),
        ("SELEKT 1", "Syntax error"),
    ],
)
def test_a_wrong_query_says_what_is_wrong(spark, review, query, message):
    with pytest.raises(AnalysisError, match=message):
        ask(spark, review.out, query)
