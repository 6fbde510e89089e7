"""The few shapes that drawings need. Every text is escaped here."""

import html
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from conceptagent.errors import InputError
from conceptagent.store import replacing

LINE, PADDING = 17, 8
MARK = 'class="conceptagent"'
INK = "#1f2430"

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def escaped(text: object) -> str:
    return html.escape(_NOT_XML.sub(" ", str(text)))


def wrapped(text: str, width: float) -> list[str]:
    """Capitals and figures are wider than small letters, and East Asian signs wider still."""
    sizes = [
        13 if ord(sign) > 0x2E80 else 9.5 if sign.isupper() or sign.isdigit() else 7.3
        for sign in text
    ]
    return textwrap.wrap(text, int((width - 2 * PADDING) / fmean(sizes or [1]))) or [""]


def height(lines: Sequence[str]) -> int:
    return LINE * len(lines) + 2 * PADDING


def box(x: float, middle: float, width: float, lines: Sequence[str], fill: str, tip: str) -> str:
    top = middle - height(lines) / 2
    spans = "".join(
        f'<tspan x="{x + PADDING}" y="{top + PADDING + 13 + LINE * at}">{escaped(line)} </tspan>'
        for at, line in enumerate(lines)
    )
    return (
        f'<g><title>{escaped(tip)}</title><rect x="{x}" y="{top}" width="{width}" '
        f'height="{height(lines)}" rx="6" fill="{fill}" stroke="#b9c0cc"/><text>{spans}</text></g>'
    )


def label(x: float, y: float, text: str, colour: str = INK, anchor: str = "middle") -> str:
    return (
        f'<text x="{x}" y="{y}" fill="{colour}" font-size="12" text-anchor="{anchor}" '
        f'stroke="#fff" stroke-width="4" paint-order="stroke">{escaped(text)}</text>'
    )


def arrow(points: Sequence[tuple[float, float]], colour: str) -> str:
    """It ends level, to the left or to the right."""
    (before, _), (x, y) = points[-2:]
    back = -8 if x > before else 8
    line = " ".join(f"{x},{y}" for x, y in points)
    return (
        f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
        f'<path d="M{x},{y} l{back},-4 v8 z" fill="{colour}"/>'
    )


def picture(title: str, width: float, tall: float, shapes: Iterable[str]) -> str:
    return (
        f'<svg {MARK} xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {tall}" width="{width}" '
        f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}">'
        f'<title>{escaped(title)}</title><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(shapes)}</svg>"
    )


def save(drawing: str, title: str, path: Path) -> None:
    """As an SVG file or as a page, by the path's suffix."""
    if path.suffix.lower() in (".html", ".htm"):
        drawing = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escaped(title)}</title><style>body {{font-family: system-ui, sans-serif; "
            "margin: 2em} h1 {font-size: 1.2em} svg {max-width: 100%; min-width: 700px}</style>"
            f"<h1>{escaped(title)}</h1>{drawing}</html>"
        )
    elif path.suffix.lower() != ".svg":
        raise InputError(f"{path} must end in .svg or .html")
    with replacing(path) as scratch:
        scratch.write_text(drawing + "\n", encoding="utf-8")
