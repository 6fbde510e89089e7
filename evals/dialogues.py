"""Splits QT30, and times a parser beside the paper's way of one prompt for each pair.

python evals/dialogues.py split QT30 DEFECTIVE FOLDER
python evals/dialogues.py speed PARSER FOLDER/held.jsonl
"""

import json
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from conceptagent import dialogue
from conceptagent.dialogue import turns
from conceptagent.dialogue.baseline import FORCES, LINK_FORCES
from conceptagent.dialogue.splits import groups

EPISODES = 4


def split(source, defective, folder):
    """Maps that shared nodes join into a group of 20 or more are an episode, or several. The four
    smallest such groups are held back, and the defective maps among them are not scored."""
    maps = dialogue.read_maps(source)
    episodes = sorted((group for group in groups([*maps.values()]) if len(group) >= 20), key=len)
    held = {one for group in episodes[:EPISODES] for one in group}
    left_out = {f"nodeset{number}" for number in json.loads(Path(defective).read_text())}
    parts = {
        "train": [one for one in maps.values() if one not in held],
        "held": [one for name, one in maps.items() if one in held and name not in left_out],
    }
    for name, part in parts.items():
        dialogue.write_maps(part, Path(folder) / f"{name}.jsonl")
        print(name, len(part))


def chained(maps, count):
    """One dialogue of so many turns, from the maps' own."""
    spoken = [turn for one in maps for turn in turns.dialogue(one).turns if turn.claim]
    result, last = dialogue.Map({"nodes": []}), None
    for turn in islice(cycle(spoken), count):
        key = result.add("L", f"{turn.speaker}: {turn.words}")
        result.add("I", turn.claim)
        if last:
            result.add("TA", "Default Transition", last, key)
        last = key
    return result


def by_pairs(parser, source, related):
    """The same encoder, precision and alignment, in batches sorted by length. Only its time counts."""
    from conceptagent import encoders

    talk = turns.dialogue(source)
    ends = [(talk.turns[one.first], talk.turns[one.second]) for one in talk.candidates()]
    first, third = (f"Choose from {', '.join(own)}. It is" for own in (FORCES, LINK_FORCES))
    texts = [f"{first} {turn.words} {turn.claim}" for turn in talk.turns]
    texts += [f"Choose inference, conflict or rephrase. It is {a.claim} {b.claim}" for a, b in ends]
    texts += [f"{third} {a.words} inference {b.words}" for a, b in ends[:related]]
    texts.sort(key=len)
    for at in range(0, len(texts), 32):
        batch = parser.tokenizer(texts[at : at + 32], padding=True, return_tensors="pt")
        with encoders.running():
            parser.encoder(**batch.to(encoders.DEVICE))


def speed(folder, held):
    parser, maps = dialogue.Parser.load(folder), dialogue.read_maps(held).values()
    parser.parse(chained(maps, 30))
    for count in (20, 200, 2000):
        source, started = chained(maps, count), time.perf_counter()
        related = len([*parser.parse(source).relations()])
        ours, started = time.perf_counter() - started, time.perf_counter()
        by_pairs(parser, source, related)
        print(f"{count} turns: {ours:.2f} s; a prompt a pair {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    {"split": split, "speed": speed}[sys.argv[1]](*sys.argv[2:])
