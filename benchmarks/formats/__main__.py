"""Each format from `muster add` to saved, against its library's bare read; and peak memory.

From the top of the checkout: python -m benchmarks.formats [--mb 200] [--memory-mb 1000 2000]

Both sides are whole processes, so each pays for starting Python and for its imports.
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

MUSTER = str(Path(sys.executable).with_name("muster"))
SMALL_BYTES = 50_000
MEMORY_MB = 500


class Failed(Exception):
    pass


def cases():
    files = sorted(Path(__file__).parent.glob("cases_*.py"))
    modules = (import_module(f"benchmarks.formats.{file.stem}") for file in files)
    return [
        (module.__name__, at, case) for module in modules for at, case in enumerate(module.CASES)
    ]


def run(*command):
    """Seconds, and peak megabytes."""
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(map(str, command), stdout=subprocess.DEVNULL, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if process.returncode:
            errors.seek(0)
            raise Failed((errors.read().decode().splitlines() or ["killed"])[-1])
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def call(module, function, path, *arguments):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    given = ", ".join([f"Path({str(path)!r})", *map(str, arguments)])
    script = f"from pathlib import Path; import {module} as m; m.{function}({given})"
    return run(sys.executable, "-c", script)


def add(path, *flags):
    """Into a new team, so that no run finds another's rows."""
    home = path.parent / "home"
    try:
        run(MUSTER, "--home", home, "new", "Bench")
        return run(MUSTER, "--home", home, "add", path, *flags)
    finally:
        shutil.rmtree(home, ignore_errors=True)


def row(label, result, target, met):
    print(f"| {label} | {result} | {target} | {'yes' if met else '**no**'} |", flush=True)


def formats(folder, arguments):
    for module, at, case in cases():
        if arguments.only.lower() not in case.name.lower():
            continue
        path, results, met = folder / f"sample{case.suffix}", [], True
        for size in (SMALL_BYTES, int(1e6 * min(arguments.mb, case.most_mb or arguments.mb))):
            try:
                call(module, f"CASES[{at}].make", path, size)
                pairs = [
                    (add(path, *case.flags)[0], call(module, f"CASES[{at}].bare", path)[0])
                    for _ in range(arguments.repeats)
                ]
            except Failed as error:
                results, met = [*results, f"failed: {error}"], False
            else:
                ours, bare = map(statistics.median, zip(*pairs, strict=True))
                results.append(
                    f"{path.stat().st_size / 1e6:.3g} MB: {ours:.2f} s, bare {bare:.2f} s"
                )
                met &= ours <= 2 * bare + 1
            path.unlink(missing_ok=True)
        row(case.name, "; ".join(results), "At most 2× bare, plus 1 s", met)


def memory(folder, arguments):
    path = folder / "log.csv"
    for megabytes in arguments.memory_mb:
        call("benchmarks.formats.cases_text", "make_csv", path, int(1e6 * megabytes))
        preview = run(MUSTER, "--home", folder / "preview", "preview", path)
        for command, (seconds, peak) in (("add", add(path)), ("preview", preview)):
            label = f"Peak memory of `muster {command}`, {megabytes:g} MB of CSV"
            row(
                label,
                f"{peak:.0f} MB, in {seconds:.1f} s",
                f"Under {MEMORY_MB} MB",
                peak < MEMORY_MB,
            )
        path.unlink()


def write_table(path):
    with path.open("w", newline="") as file:
        rows = (
            [f"Item {r}", *(f"note {r * c % 997}" if c % 2 else r * c for c in range(1, 20))]
            for r in range(1, 5000)
        )
        csv.writer(file).writerows([[f"Column {c}" for c in range(20)], *rows])


def write_map(path):
    def feature(n):
        x, y = -114.5 + n % 200 / 400, 46 + n // 200 / 400
        corners = [[x, y], [x + 0.002, y], [x + 0.002, y + 0.002], [x, y + 0.002], [x, y]]
        kind, places = (("Point", [x, y]), ("LineString", corners[:4]), ("Polygon", [corners]))[
            n % 3
        ]
        geometry = {"type": kind, "coordinates": places}
        return {"type": "Feature", "properties": {"name": f"Site {n}"}, "geometry": geometry}

    features = list(map(feature, range(20_000)))
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def objects(folder, arguments):
    for label, name, write, kind in (
        ("A table of 100,000 cells", "table.csv", write_table, "table"),
        ("A map of 20,000 features", "map.geojson", write_map, "map"),
    ):
        write(path := folder / name)
        seconds = statistics.median(add(path, "--type", kind)[0] for _ in range(arguments.repeats))
        row(label, f"{seconds:.2f} s", "2 s", seconds <= 2)


def main():
    parts = {"formats": formats, "memory": memory, "objects": objects}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--mb", type=float, default=200, help="the size of each large file")
    parser.add_argument("--memory-mb", type=float, nargs="+", default=[1000, 2000])
    parser.add_argument("--only", default="", help="formats whose names hold this")
    parser.add_argument("--repeats", type=int, default=1, help="runs to take the median of")
    arguments = parser.parse_args()
    os.environ["MUSTER_INTERFACES"] = "lo"
    print("| Benchmark | Result | Target | Met |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.parts:
            parts[part](Path(folder), arguments)


if __name__ == "__main__":
    main()
