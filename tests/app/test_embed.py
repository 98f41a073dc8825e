"""`muster embed`, and paper with no window, in real processes."""

from tests.support.paper import read_pdf
from tests.support.processes import Laptop


def test_a_briefing_is_put_together_and_printed_from_the_command_line(tmp_path):
    (tmp_path / "Plan.md").write_text("# Plan\n\nMeet here\n\n| Team |\n|---|\n| Ridge |\n")
    (tmp_path / "Flow.csv").write_text(
        "time,level (m)\n" + "".join(f"{n},{n % 7}\n" for n in range(50))
    )
    point = '{"type": "Point", "coordinates": [8, 46]}'
    marker = f'{{"type": "Feature", "properties": {{"name": "Hut"}}, "geometry": {point}}}'
    (tmp_path / "Area.geojson").write_text(marker)
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew", "--name", "Manager")
        for name in ("Plan.md", "Flow.csv", "Area.geojson"):
            laptop.run("add", tmp_path / name)
        laptop.run("embed", "Plan", "Area", "--after", "Meet", "--size", "500x250")
        laptop.run("embed", "Plan", "Flow", "--view", "plot")
        assert laptop.run("cat", "Plan") == "Plan\nMeet here\n[Area]\n[Plan table]\n[Flow]"
        done = laptop.attempt("cat", "Plan", "--format", "pdf")
        assert done.returncode == 0, done.stderr
        text, _, pictures = read_pdf(done.stdout)
        assert all(words in text for words in ("Hut", "Ridge", "level (m)", "as of"))
        assert not pictures
        laptop.run("embed", "Plan", "Area", "--remove")
        assert b"Area is not in Plan" in laptop.attempt("embed", "Plan", "Area", "--remove").stderr
