"""`muster column`, `cell` and `rows`, in real processes."""

from tests.support.processes import Laptop


def test_a_table_is_shaped_linked_wired_and_filtered(tmp_path):
    (tmp_path / "Kit.csv").write_text("Item,State,Mass,Now\nOven,on,2 kg,\nFan,off,500 g,\n")
    (tmp_path / "Probe.csv").write_text("time,heat (°C),wind\n0,20,1\n1,21.5,2\n2,,3\n")
    (tmp_path / "Copy.csv").write_text("Note,By\n")
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew", "--name", "Manager")
        for name, kind in (("Kit", "table"), ("Probe", "feed"), ("Copy", "table")):
            laptop.run("add", tmp_path / f"{name}.csv", "--type", kind)
        laptop.run("column", "Kit", "State", "--choices", "on,off")
        laptop.run("column", "Kit", "Mass", "--kind", "number", "--unit", "kg", "--sum")
        assert "State\tchoice\ton,off\nMass\tnumber\tkg" in laptop.run("column", "Kit")
        refused = laptop.attempt("cell", "Kit", "1", "Now", "--link", "Probe")
        assert b"from: heat, wind" in refused.stderr
        laptop.run("cell", "Kit", "1", "Now", "--link", "Probe", "--channel", "heat")
        laptop.run("cell", "Kit", "2", "Now", "idle")
        assert laptop.run("rows", "Kit", "--where", "Mass < 1").splitlines()[1:] == [
            "Fan,off,500 g,idle"
        ]
        assert laptop.run("rows", "Kit", "--sum", "Mass") == "2.5 kg\n"
        laptop.run("wire", "Kit", "Copy")
        assert laptop.run("cat", "Copy").splitlines()[1:] == [
            ",,Fan,off,500 g,idle",
            ",,Oven,on,2 kg,21.5 °C",
        ]
