"""Writes `summary.json` and the self-contained `report.html`."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from string import Template

from conceptagent.evaluation import figures
from conceptagent.evaluation.metrics import Scored
from conceptagent.store import replacing

HEADER = {"format": "conceptagent-summary", "version": 1}
MOST_LISTED = 20_000


def write(folder: Path, summary: figures.Summary, methods: Mapping[str, Sequence[Scored]]) -> None:
    files = {
        "summary.json": json.dumps(HEADER | dict(summary), indent=1),
        "report.html": _page(summary, methods),
    }
    if cascade := figures.cascade_plot(summary):
        files["cascade.svg"] = cascade
    for name, text in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8", errors="replace")


def _table(rows: figures.Rows, extra: Sequence[str] = ()) -> str:
    head, *body = ([escape(cell) for cell in row] for row in rows)
    lines = ["<tr>" + "".join(f"<th>{cell}</th>" for cell in head) + "<th></th>" * bool(extra)]
    for at, row in enumerate(body):
        lines.append("<tr>" + "".join(f"<td>{cell}</td>" for cell in [*row, *extra[at : at + 1]]))
    return f'<div class="wide"><table>{"".join(lines)}</table></div>'


def _bar(accuracy: float | None, edges: Sequence[float] | None) -> str:
    if accuracy is None or edges is None:
        return ""
    low, middle, high = (round(5 + 150 * value) for value in (edges[0], accuracy, edges[1]))
    return (
        '<svg width="160" height="12"><path d="M5 6H155" stroke="#ddd"/>'
        f'<path d="M{low} 6H{high}" stroke="#2563a8" stroke-width="2"/>'
        f'<circle cx="{middle}" cy="6" r="4" fill="#2563a8"/></svg>'
    )


def _page(summary: figures.Summary, methods: Mapping[str, Sequence[Scored]]) -> str:
    listed = MOST_LISTED // len(methods)
    samples = [
        {
            "method": name,
            "status": one.status,
            "sentence": one.result.sentence,
            "reference": one.reference,
            "answer": one.result.concept or one.result.error,
            "trace": [
                *map(str, one.result.steps),
                *(f"case ({c.concept}): {c.sentence}" for c in one.result.cases or ()),
            ],
        }
        for name, scored in methods.items()
        for one in scored[:listed]
    ]
    bars = [_bar(m["accuracy"], m["accuracy_interval"]) for m in summary["methods"].values()]
    cascade, pairs = figures.cascade_plot(summary), _table(figures.pairs(summary))
    return Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8")).substitute(
        about=escape(
            f"{summary['data']}: {summary['samples']:,} samples; "
            f"model: {summary['model'] or 'none'}; judge: {summary['judge']}"
        ),
        accuracy=_table(figures.accuracy(summary), bars),
        quality=_table(figures.quality(summary)),
        cost=figures.cost_plot(summary),
        cascade=f"<h2>The cascade</h2>{cascade}" if cascade else "",
        pairs=f"<details><summary>Pairs of methods</summary>{pairs}</details>"
        if summary["pairs"]
        else "",
        concepts=_table(figures.concepts(summary)),
        listed=f"The first {listed:,} of each method." if summary["samples"] > listed else "",
        samples=json.dumps(samples).replace("<", "\\u003c"),
    )
