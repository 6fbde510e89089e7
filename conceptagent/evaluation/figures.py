"""The summary as tables and plots, for the terminal and the report."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

Rows = list[list[str]]
Summary = Mapping[str, Any]


def percent(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:.1f}"


def between(edges: Sequence[float] | None) -> str:
    return "–" if edges is None else f"{100 * edges[0]:.0f} to {100 * edges[1]:.0f}"


def quality(summary: Summary) -> Rows:
    rates = {"Precision": "precision", "Recall": "recall", "F1": "f1", "Better-R": "better_r"}
    rates |= {"Worse-R": "worse_r", "All-R": "all_r", "AQS": "aqs"}
    return [["Method", *rates, "Length", "Unscored"]] + [
        [
            name,
            *(percent(m[key]) for key in rates.values()),
            f"{m['length'] or 0:.2f}",
            str(m["granularity_unscored"]),
        ]
        for name, m in summary["methods"].items()
    ]


def accuracy(summary: Summary) -> Rows:
    counts = ("unsure", "failed", "unscored", "calls", "tokens")
    return [["Method", "Accuracy", "95 %", *map(str.title, counts), "Seconds"]] + [
        [
            name,
            percent(m["accuracy"]),
            between(m["accuracy_interval"]),
            *(f"{m[key]:,}" for key in counts),
            f"{m['seconds']:.1f}",
        ]
        for name, m in summary["methods"].items()
    ]


def pairs(summary: Summary) -> Rows:
    rates = ("upper_bound", "better_r", "worse_r")
    return [["A – B", "Difference", "95 %", "Upper bound", "A finer", "B finer"]] + [
        [
            f"{p['a']} – {p['b']}",
            percent(p["difference"]),
            between(p["difference_interval"]),
            *(percent(p[key]) for key in rates),
        ]
        for p in summary["pairs"]
    ]


def concepts(summary: Summary) -> Rows:
    methods, counts = summary["methods"], dict[str, int]()
    for measures in methods.values():
        for name, found in measures["by_concept"].items():
            counts[name] = max(counts.get(name, 0), found["samples"])
    return [["Concept", "Samples", *methods]] + [
        [
            name,
            str(counts[name]),
            *(percent(m["by_concept"].get(name, {}).get("accuracy")) for m in methods.values()),
        ]
        for name in sorted(counts, key=lambda name: -counts[name])
    ]


class Point(NamedTuple):
    label: str
    tokens: float
    accuracy: float


def plot(points: Sequence[Point], joined: bool = False) -> str:
    """An SVG of accuracy against tokens a sample. Labels keep clear of each other."""
    quarter = max([point.tokens for point in points] + [10]) * 1.2 / 4
    unit = 10 ** math.floor(math.log10(quarter))
    most = 4 * unit * math.ceil(quarter / unit)
    parts, taken = [], list[tuple[float, float, float]]()

    def place(point: Point) -> tuple[float, float]:
        return 56 + 570 * point.tokens / most, 320 - 300 * point.accuracy

    for step in range(5):
        y, x = 320.0 - 75 * step, 56 + 142.5 * step
        parts.append(f'<path d="M56 {y}H626" stroke="#ddd"/>')
        parts.append(f'<text x="48" y="{y + 4}" text-anchor="end">{25 * step} %</text>')
        parts.append(f'<text x="{x}" y="338" text-anchor="middle">{most * step / 4:,.0f}</text>')
    if joined:
        line = " ".join("{:.1f},{:.1f}".format(*place(point)) for point in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="#2563a8" stroke-width="2"/>')
    for point in sorted(points, key=lambda point: -point.accuracy):
        x, y = place(point)
        high, width = y - 8, 6.5 * len(point.label)
        while any(
            abs(high - other) < 13 and x < end and start < x + width for start, end, other in taken
        ):
            high -= 4
        taken.append((x, x + width, high))
        parts.append(f'<path d="M{x:.1f} {y:.1f}L{x + 5:.1f} {high:.1f}" stroke="#bbb"/>')
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="#2563a8"/>')
        parts.append(f'<text x="{x + 6:.1f}" y="{high:.1f}">{escape(point.label)}</text>')
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 366" width="660" role="img" '
        'font-family="sans-serif" font-size="12"><title>Accuracy against tokens</title>'
        f'<rect width="660" height="366" fill="#fff"/>{"".join(parts)}'
        '<text x="341" y="358" text-anchor="middle">LLM tokens a sample</text></svg>'
    )


def cost_plot(summary: Summary) -> str:
    methods = summary["methods"].items()
    return plot(
        [Point(name, m["tokens"] / m["samples"], m["accuracy"] or 0) for name, m in methods]
    )


def cascade_plot(summary: Summary) -> str | None:
    for curve in summary["cascade"].values():
        points = [
            Point(f"{p['sent']:.0%} sent on", p["tokens"] / summary["samples"], p["accuracy"] or 0)
            for p in curve
        ]
        return plot(points, joined=True)
    return None
