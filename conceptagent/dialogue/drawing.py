"""Draws a map: propositions and their relations on the left, locutions on the right."""

from collections.abc import Iterator

from conceptagent import svg
from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.anchoring import aside
from conceptagent.dialogue.ordering import in_order, steps

STYLES = {
    "RA": ("inference", "#17753b"),
    "CA": ("conflict", "#b3261e"),
    "MA": ("rephrase", "#9a5b00"),
}
GREY, BLUE = "#6b7280", "#2456a6"
CLAIMS, WORDS, WIDTH, LANE, LANES, GAP = 290, 780, 340, 10, 6, 26


def _rows(source: Map) -> list[tuple[str | None, str | None]]:
    """Each locution beside the proposition that it anchors. Analysts' copies are left out."""
    rows, claims, locutions = list[tuple[str | None, str | None]](), set[str](), set[str]()

    def anchored(key: str, kind: str) -> list[str]:
        return [end for force in source.targets(key, "YA") for end in source.targets(force, kind)]

    spoken = in_order(source)
    order = spoken + aside(source, spoken) + [key for key, _, _ in source.links("YA", "L", "I")]
    for key in (own for outer in order for own in (outer, *anchored(outer, "L"))):
        if key not in locutions:
            locutions.add(key)
            new = [claim for claim in dict.fromkeys(anchored(key, "I")) if claim not in claims]
            claims.update(new)
            rows += [(key, next(iter(new), None)), *((None, claim) for claim in new[1:])]
    return rows + [(None, key) for key in source.of_type("I") if key not in claims]


class _Lanes:
    """Keeps arrows that run beside each other apart."""

    def __init__(self) -> None:
        self._ends = [0.0] * LANES

    def __call__(self, a: float, b: float) -> int:
        free = (at for at, end in enumerate(self._ends) if end <= min(a, b))
        lane = next(free, self._ends.index(min(self._ends)))
        self._ends[lane] = max(a, b)
        return LANE * (lane + 2)


def draw(source: Map) -> str:
    """As SVG."""
    shapes = [svg.label(CLAIMS, 22, "Propositions", GREY, "start")]
    shapes.append(svg.label(WORDS, 22, "Locutions, joined by transitions", GREY, "start"))
    middles, top = dict[str, float](), 36.0
    for row in _rows(source):
        cells = [
            (key, x, fill, svg.wrapped(source.text(key), WIDTH))
            for key, x, fill in zip(row, (WORDS, CLAIMS), ("#f3f4f6", "#e8f0fe"), strict=True)
            if key is not None
        ]
        tall = max(svg.height(lines) for *_, lines in cells)
        for key, x, fill, lines in cells:
            middles[key] = top + tall / 2
            shapes.append(svg.box(x, middles[key], WIDTH, lines, fill, f"node {key}"))
        top += tall + GAP
    shapes += [*_illocutions(source, middles), *_transitions(source, middles)]
    shapes += _relations(source, middles)
    if hidden := _not_drawn(source):
        note = f"Not drawn: {hidden} relations and illocutions that join other kinds of node."
        shapes.append(svg.label(CLAIMS, top, note, GREY, "start"))
        top += GAP
    return svg.picture(source.name, WORDS + WIDTH + LANE * (LANES + 3), top, shapes)


def _not_drawn(source: Map) -> int:
    drawn = {key for _, key, _ in source.links("YA", "L", "I", "L")}
    for one in source.relations():
        drawn.update([one.id, *source.sources(one.id, "YA")] if one.premises else [])
    return len({*source.of_type("YA", "PA", *STYLES)} - drawn)


def _illocutions(source: Map, middles: dict[str, float]) -> Iterator[str]:
    edge = CLAIMS + WIDTH
    for locution, key, end in source.links("YA", "L", "I", "L"):
        if locution in middles and end in middles:
            a, b, text = middles[locution], middles[end], source.text(key)
            if source.nodes[end].type == "I":
                yield svg.arrow([(WORDS, a), (edge + 16, b), (edge, b)], BLUE)
                yield svg.label((WORDS + edge) / 2, (a + b) / 2 - 6, text, BLUE)
            else:
                points = [(WORDS, a), (WORDS - 16, a), (WORDS - 16, b - 8), (WORDS, b - 8)]
                yield svg.arrow(points, BLUE)
                yield svg.label(WORDS - 22, a + 4, f"{text} (reports)", BLUE, "end")


def _bracket(x: float, out: float, a: float, b: float, colour: str) -> str:
    """Arrows leave and arrive a little off a box's middle, on the side that they run to."""
    shift = 6 if b > a else -6
    return svg.arrow(
        [(x, a + shift), (x + out, a + shift), (x + out, b - shift), (x, b - shift)], colour
    )


def _transitions(source: Map, middles: dict[str, float]) -> Iterator[str]:
    lanes = _Lanes()
    for a, b in sorted({(middles[a], middles[b]) for a, _, b in steps(source)}, key=sorted):
        yield _bracket(WORDS + WIDTH, lanes(a, b), a, b, GREY)


def _relations(source: Map, middles: dict[str, float]) -> list[str]:
    lanes, arrows, labels, taken = _Lanes(), [], [], set[float]()
    pairs = (
        ((middles[premise], middles[one.conclusion]), one)
        for one in source.relations()
        for premise in one.premises
    )
    for (a, b), one in sorted(pairs, key=lambda pair: sorted(pair[0])):
        (name, colour), out = STYLES[one.type], lanes(a, b)
        arrows.append(_bracket(CLAIMS, -out, a, b, colour))
        name += " (linked)" if one.premises[1:] else ""
        y = a + (26 if b > a else -18)
        while y // 16 in taken:
            y += 16
        taken.add(y // 16)
        forces = [source.text(key) for key in source.sources(one.id, "YA")[:1]]
        labels.append(
            svg.label(CLAIMS - LANE * (LANES + 2), y, " · ".join([name, *forces]), colour, "end")
        )
    return arrows + labels
