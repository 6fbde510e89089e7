"""Learns from a toy corpus that a gift of food feeds. Needs the graph extra and `graph setup`."""

from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory

from conceptagent import entailment

people = product(["nurse", "farmer", "teacher", "widow"], ["child", "sailor", "student", "beggar"])
foods, others = ["bread", "soup", "pasta", "cheese"], ["a hammer", "a lamp", "a violin"]
lines = []
for (giver, taker), gift in zip(people, cycle(foods + others)):
    lines += [f"The {giver} gave the {taker} {gift}.", f"The {taker} received {gift}."]
    if gift in foods:
        lines.append(f"The {giver} fed the {taker}.")

with TemporaryDirectory() as folder:
    corpus = Path(folder, "gifts.txt")
    corpus.write_text("\n".join(lines))
    with entailment.build(corpus, Path(folder, "gifts.graph")) as graph:
        for event in ("X gives Y food", "X gives Y a thing"):
            found = {
                one.hypothesis for level in graph.query(event).levels for one in level.entailments
            }
            print(event, "=>", sorted(found))
