"""Draws a query's answer: its levels on the left, and what each entails on the right."""

from conceptagent import svg
from conceptagent.entailment.querying import Answer

LEFT, RIGHT, WIDTH, GAP = 16, 520, 340, 14
GREEN = "#17753b"


def draw(answer: Answer) -> str:
    """As SVG. An entailment's tooltip has its supporting sentences."""
    shapes, top = [svg.label(LEFT, 24, f"What follows from: {answer.event}", anchor="start")], 40.0
    for level in answer.levels:
        lines, start = svg.wrapped(level.premise, WIDTH), top
        middle = top + svg.height(lines) / 2
        shapes.append(svg.box(LEFT, middle, WIDTH, lines, "#e8f0fe", ", ".join(level.concepts)))
        for one in level.entailments:
            own = svg.wrapped(one.hypothesis, WIDTH)
            y, fork = top + svg.height(own) / 2, LEFT + WIDTH + 24
            tip = "\n\n".join(f"{pair.premise}\n{pair.hypothesis}" for pair in one.evidence)
            shapes += [
                svg.box(RIGHT, y, WIDTH, own, "#e9f6ec", tip),
                svg.arrow([(LEFT + WIDTH, middle), (fork, middle), (fork, y), (RIGHT, y)], GREEN),
                svg.label(
                    (fork + RIGHT) / 2, y - 5, f"{one.score:.2f}, {one.support} shared", GREEN
                ),
            ]
            top += svg.height(own) + GAP
        top = max(top, start + svg.height(lines)) + GAP
    return svg.picture(answer.event, RIGHT + WIDTH + LEFT, top, shapes)
