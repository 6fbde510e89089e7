"""Builds argument maps."""

import random
from itertools import pairwise

from conceptagent.dialogue import Map

TOPICS = ("taxes schools trains farms banks parks rents wages ports roads mines shops").split()
STATES = ["rising", "falling", "failing", "growing", "closing", "waiting"]


def aif(nodes, edges):
    """`nodes` maps an id to "TYPE text", and `edges` is paths such as "1>2>3"."""
    steps = [pair for path in edges.split() for pair in pairwise(path.split(">"))]
    return {
        "nodes": [
            {"nodeID": k, "type": v.split()[0], "text": v.partition(" ")[2]}
            for k, v in nodes.items()
        ],
        "edges": [{"edgeID": f"e{at}", "fromID": a, "toID": b} for at, (a, b) in enumerate(steps)],
    }


INPUT = {
    "l1": "L Ann : we should close the bridge",
    "l2": "L Ann : its cables are rusting",
    "l3": "L Raj : they were replaced last spring",
    "copy": "L Kit: Ann : its cables are rusting",
    "i1": "I we should close the bridge",
    "i2": "I the bridge's cables are rusting",
    "i3": "I the bridge's cables were replaced last spring",
    "t1": "TA Default Transition",
    "t2": "TA Default Transition",
}
STEPS = "l1>t1>l2>t2>l3"
ANALYSIS = {"y1": "YA Asserting", "y2": "YA Asserting", "y3": "YA Asserting"}
ANALYSIS |= {"ra": "RA Default Inference", "ca": "CA Default Conflict"}
ANALYSIS |= {"y4": "YA Arguing", "y5": "YA Disagreeing"}
ANCHORS = "l1>y1>i1 l2>y2>i2 l3>y3>i3 i2>ra>i1 i3>ca>i2 t1>y4>ra t2>y5>ca"


def bridge():
    return aif(INPUT, STEPS)


def analysed():
    return aif(INPUT | ANALYSIS, f"{STEPS} {ANCHORS}")


def debate(seed, turns=8):
    """A cue word settles each relation and its direction, and a question mark the illocution."""
    cues = {"because": ("RA", "Arguing"), "therefore": ("RA", "Arguing")}
    cues |= {"nonsense": ("CA", "Disagreeing"), "anyway": None}
    chance, result, last = random.Random(seed), Map({"id": f"d{seed}", "nodes": []}), None
    for topic in chance.sample(TOPICS, turns):
        cue, asks = chance.choice([*cues]), chance.random() < 0.3
        claim = f"{topic} are {chance.choice(STATES)} {seed}"
        said = result.add("L", f"{chance.choice(['Ann', 'Raj'])}: {cue} {claim}{'?' * asks}")
        stated = result.add("I", claim)
        result.add("YA", "Pure Questioning" if asks else "Asserting", said, stated)
        if last:
            step = result.add("TA", "Default Transition", last[0], said)
            if cues[cue]:
                ends = (last[1], stated) if cue == "therefore" else (stated, last[1])
                result.add("YA", cues[cue][1], step, result.add(cues[cue][0], "Default", *ends))
        last = said, stated
    return result


def meaning(one):
    """What a map says, with no id in it."""
    text = {key: node.text for key, node in one.nodes.items()}
    forces = {(text[a], text[key], text[b]) for a, key, b in one.links("YA", "L", "I", "L")}
    return forces | {
        (text[p], r.type, text[r.conclusion]) for r in one.relations() for p in r.premises
    }


def disguised(document, seed):
    """The same map under other ids, in another order."""
    chance, ids = random.Random(seed), [node["nodeID"] for node in document["nodes"]]
    new = dict(zip(ids, chance.sample(range(1000), len(ids)), strict=True))
    nodes = [node | {"nodeID": new[node["nodeID"]]} for node in document["nodes"]]
    edges = [{"fromID": new[e["fromID"]], "toID": new[e["toID"]]} for e in document["edges"]]
    return {"nodes": chance.sample(nodes, len(nodes)), "edges": chance.sample(edges, len(edges))}
