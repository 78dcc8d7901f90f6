"""This script draws panels of bars into an SVG file. It reads {title: [[name, value, label], ...]} as its input.

It runs where matplotlib is installed, and imports nothing of the project's.
"""

import json
import math
import sys

import matplotlib
from matplotlib.figure import Figure

COLUMNS = 3
# No text colour has enough contrast on both a light and a dark page, so the chart brings its own background.
BACKGROUND = "#ffffff"
EDGE = "#d1d9e0"
INK = "#1f2328"
FAINT = "#59636e"
FIRST_BAR = "#0969da"
OTHER_BARS = "#9aa4af"

matplotlib.rcParams.update({"font.size": 10, "text.color": INK, "svg.hashsalt": "bars"})
panels = json.load(sys.stdin)
rows = math.ceil(len(panels) / COLUMNS)
figure = Figure((10, 0.4 + 1.45 * rows), facecolor=BACKGROUND, edgecolor=EDGE, linewidth=1.5, layout="constrained")
figure.get_layout_engine().set(w_pad=0.14, h_pad=0.12)
for place, (title, bars) in enumerate(panels.items(), 1):
    names, values, labels = zip(*bars, strict=True)
    axes = figure.add_subplot(rows, COLUMNS, place, facecolor=BACKGROUND)
    colours = [FIRST_BAR, *(OTHER_BARS for _ in bars[1:])]
    drawn = axes.barh(names, values, height=0.68, color=colours)
    axes.bar_label(drawn, labels, padding=4)[0].set_fontweight("bold")
    axes.set_title(title[0].upper() + title[1:], loc="left", x=-0.42, fontsize=10, fontweight="bold")
    axes.set(xlim=(0, max(values) * 1.62), xticks=[])
    axes.invert_yaxis()
    axes.tick_params(length=0, labelcolor=INK)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.spines["left"].set_color(FAINT)
figure.supxlabel("Lower is better. Each panel has its own scale, from zero.", color=FAINT, fontsize=9)
figure.savefig(sys.argv[1], format="svg", metadata={"Date": None, "Creator": None})
