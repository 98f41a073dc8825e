"""The tails of delivery time, as one panel for each workload."""

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

STYLES = {
    "Muster": ("#4f5bd5", "-", 2.4),
    "Muster, no lateral repair": ("#4f5bd5", ":", 1.6),
    "Bare loop": ("#888888", "--", 1.2),
    "ZeroMQ": ("#cd2b3a", "-", 1.2),
    "Zenoh": ("#d98a00", "-", 1.2),
    "Cyclone DDS": ("#1c8554", "-", 1.2),
    "Cyclone DDS, tuned": ("#1c8554", "--", 1.6),
}


def plot_tails(panels, path):
    rows = -(-len(panels) // 3)
    figure = Figure(figsize=(11, 0.7 + 3.2 * rows), layout="constrained")
    axes = figure.subplots(rows, 3, sharey=True, squeeze=False).ravel()
    for unused in axes[len(panels) :]:
        unused.remove()
    legend = {}
    for panel, (title, results) in zip(axes, panels.items(), strict=False):
        for name, result in results.items():
            count = len(result.delays_ms)
            later = [100 * (count - index) / count for index in range(count)]
            colour, dashes, width = STYLES[name]
            (line,) = panel.loglog(result.delays_ms, later, dashes, color=colour, linewidth=width)
            legend[name + (", no loss" if name == "Bare loop" else "")] = line
        panel.axhline(1, color="#bbbbbb", linewidth=0.8, zorder=0)
        panel.set(title=title, xlabel="Delivery time (ms)", ylim=(0.1, 110))
        panel.spines[["top", "right"]].set_visible(False)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_formatter(NullFormatter())
    for first in axes[::3]:
        first.set_ylabel("Messages later than this (%)")
    figure.suptitle("Delivery at 5% packet loss. The grey line crosses each curve at its p99.")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)
