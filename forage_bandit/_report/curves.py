"""Draws an experiment's panels: measurements with their bands, and bounds dashed."""

import math
from pathlib import Path

from matplotlib.figure import Figure

from .._sim.experiments.figure import Panel


def write_panels(panels: list[Panel], path: Path) -> None:
    rows = 1 if len(panels) <= 3 else 2
    columns = math.ceil(len(panels) / rows)
    figure = Figure((max(6.4, 4.6 * columns), 3.8 * rows), constrained_layout=True)
    for index, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index, title=panel.title, xlabel=panel.x_label,
                                  ylabel=panel.y_label, xscale=panel.x_scale, yscale=panel.y_scale)
        for curve in panel.curves:
            line, = axes.plot(curve.x, curve.y, '--' if curve.band is None else '-',
                              label=curve.label)
            if curve.band is not None:
                # A band that reaches zero would stretch a logarithmic axis without end.
                low = (curve.y - curve.band).clip(curve.y / 3 if panel.y_scale == 'log' else None,
                                                  math.inf)
                axes.fill_between(curve.x, low, curve.y + curve.band, color=line.get_color(),
                                  alpha=0.2, linewidth=0)
        axes.grid(alpha=0.25)
        axes.legend(fontsize=8)
    figure.savefig(path, dpi=90)
