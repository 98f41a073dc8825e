"""Fills the page's template. Everything is escaped but the charts, which escape their own words."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from spark_export import limits
from spark_export.report import charts, wording
from spark_export.report.evidence import cautions
from spark_export.report.facts import Facts
from spark_export.report.findings import findings

_FILTERS = ("clock", "counted", "date", "duration", "distance", "milliseconds", "number", "percent")


def render(facts: Facts) -> str:
    pages = Environment(
        loader=PackageLoader("spark_export.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {name: getattr(wording, name) for name in _FILTERS}
    exercise = facts.exercise
    return pages.get_template("page.html").render(
        **vars(facts),
        findings=findings(facts),
        cautions=cautions(facts),
        charts=charts.draw(facts),
        midway=exercise and wording.moment((exercise["start"] + exercise["end"]) / 2),
        paths=list(charts.PATHS),
        most_rows=limits.REPORT_ROWS,
    )
