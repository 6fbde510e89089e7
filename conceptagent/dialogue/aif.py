"""An argument map in the Argument Interchange Format, plain or extended (xAIF)."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from statistics import fmean
from typing import Any, NamedTuple

from conceptagent.errors import InputError

RELATIONS = {"RA": "Default Inference", "CA": "Default Conflict", "MA": "Default Rephrase"}
TYPES = ("L", "I", "TA", "YA", *RELATIONS, "PA")
MOST_NODES, LONGEST_TEXT, MOST_LINKS = 250_000, 20_000, 200
MARK = {"conceptagent": {"version": 1}}

_IDS = ("nodeID", "fromID", "toID")


class Node(NamedTuple):
    type: str
    text: str


class Relation(NamedTuple):
    id: str
    type: str
    premises: list[str]
    conclusion: str


class Map:
    """Holds the document whole, so that what is written back has every field that was read."""

    def __init__(self, document: Any, name: str = "the map") -> None:
        self.name = name
        self._key = next((key for key in ("AIF", "aif") if _holds(document, key, dict)), None)
        body = document[self._key] if self._key else document
        if not _holds(body, "nodes", list) or not isinstance(body.get("edges") or [], list):
            raise InputError(f'{name} is not an AIF map: it needs lists of "nodes" and "edges"')
        if len(body["nodes"]) > MOST_NODES:
            raise InputError(f"{name} has over {MOST_NODES:,} nodes: split it")
        self._document = document
        self._body = {**body, "nodes": [*body["nodes"]], "edges": [*(body.get("edges") or [])]}
        self.nodes: dict[str, Node] = {}
        self.after = defaultdict[str, list[str]](list)
        self.before = defaultdict[str, list[str]](list)
        self.carried: dict[str, str] = {}  # Locutions' propositions, where a transcript gives them.
        self._added: dict[str, tuple[str | None, str | None]] = {}
        self._spelt: dict[str, Any] = {}
        for number, node in enumerate(self._body["nodes"], 1):
            self._read_node(number, node)
        for number, edge in enumerate(self._body["edges"], 1):
            self._read_edge(number, edge)
        edge_ids = {str(edge.get("edgeID")) for edge in self._body["edges"]}
        self._node_ids, self._edge_ids = _unused(set(self.nodes)), _unused(edge_ids)
        self._id_type = type(next(iter(self._spelt.values()), ""))

    def _read_node(self, number: int, node: Any) -> None:
        if not _holds(node, "nodeID", str | int) or node["nodeID"] == "":
            hint = ". If this is OVA 2's own format, export it as AIF" * _holds(node, "id", int)
            raise InputError(
                f"{self.name}: node number {number} ({node!r:.80}) has no nodeID{hint}"
            )
        key, kind = str(node["nodeID"]), str(node.get("type")).strip().upper()
        text = node.get("text")
        if kind not in TYPES:
            problem = f"has the type {node.get('type')!r}, not one of {', '.join(TYPES)}"
        elif not isinstance(text, str) and (text is not None or kind in ("L", "I", "YA")):
            problem = "has no text"
        elif len(text or "") > LONGEST_TEXT:
            problem = f"has over {LONGEST_TEXT:,} characters"
        elif self.nodes.setdefault(key, read := Node(kind, _clean(text or ""))) != read:
            problem = "appears twice, with different contents"
        else:
            self._spelt[key] = node["nodeID"]
            return
        raise InputError(f"{self.name}: node {key} {problem}")

    def _read_edge(self, number: int, edge: Any) -> None:
        if not all(_holds(edge, end, str | int) for end in ("fromID", "toID")):
            raise InputError(
                f"{self.name}: edge number {number} ({edge!r:.80}) needs a fromID and a toID"
            )
        start, end = str(edge["fromID"]), str(edge["toID"])
        for key in (start, end):
            if key not in self.nodes:
                raise InputError(
                    f"{self.name}: the edge from {start} to {end} names node {key}, which is missing"
                )
        if end not in self.after[start]:
            self.after[start].append(end)
            self.before[end].append(start)
        for key, links in ((start, self.after), (end, self.before)):
            if len(links[key]) > MOST_LINKS:
                raise InputError(f"{self.name}: node {key} has over {MOST_LINKS} edges one way")

    @property
    def document(self) -> dict[str, Any]:
        whole = {**self._document, self._key: self._body} if self._key else self._body
        return whole | self._lay_out()

    def text(self, key: str) -> str:
        return self.nodes[key].text

    def of_type(self, *types: str) -> list[str]:
        return [key for key, node in self.nodes.items() if node.type in types]

    def sources(self, key: str, *types: str) -> list[str]:
        return [other for other in self.before[key] if self.nodes[other].type in types]

    def targets(self, key: str, *types: str) -> list[str]:
        return [other for other in self.after[key] if self.nodes[other].type in types]

    def links(self, kind: str, start: str, *ends: str) -> Iterator[tuple[str, str, str]]:
        """Each (source, node, target) where a node of `kind` joins nodes of the given types."""
        for key in self.of_type(kind):
            for source in self.sources(key, start):
                for target in self.targets(key, *ends):
                    yield source, key, target

    def relations(self) -> Iterator[Relation]:
        """Between propositions. Only a relation's first target counts."""
        for key in self.of_type(*RELATIONS):
            for conclusion in self.targets(key, "I")[:1]:
                yield Relation(key, self.nodes[key].type, self.sources(key, "I"), conclusion)

    def add(
        self, kind: str, text: str, source: str | None = None, target: str | None = None
    ) -> str:
        """A new node under an unused id, with an edge from `source` and one to `target`."""
        key = next(self._node_ids)
        self.nodes[key], self._spelt[key] = Node(kind, text), self._id_type(key)
        self._body["nodes"].append({"nodeID": self._spelt[key], "text": text, "type": kind})
        self._added[key] = source, target
        for edge in self._edges_of(key):
            self._body["edges"].append({"edgeID": self._id_type(next(self._edge_ids)), **edge})
            self._read_edge(len(self._body["edges"]), edge)
        return key

    def _like(self, document: Any) -> "Map":
        result = Map(document, self.name)
        result.carried = self.carried
        return result

    def marked(self) -> "Map":
        """A copy whose document says that a parser has added to it."""
        return self._like(self.document | MARK)

    def bare(self) -> "Map":
        """The shared task's input: locutions, transitions and propositions, with no analysis.
        Schemes and layouts go with their nodes."""
        dropped = self.nodes.keys() - set(self.of_type("L", "TA", "I"))

        def stays(entry: Any) -> bool:
            ids = (entry.get(name) for name in _IDS) if isinstance(entry, dict) else ()
            return dropped.isdisjoint(str(one) for one in ids if one is not None)

        def pruned(section: dict[str, Any]) -> dict[str, Any]:
            lists = (name for name, value in section.items() if isinstance(value, list))
            return section | {name: [*filter(stays, section[name])] for name in lists}

        document = pruned(self.document)
        for name in (self._key, "OVA"):
            if name and _holds(document, name, dict):
                document[name] = pruned(document[name])
        return self._like(document)

    def _lay_out(self) -> dict[str, Any]:
        """The OVA editor shows only what its own section places. A new node goes between its
        neighbours."""
        if not self._added or not _holds(layout := self._document.get("OVA"), "nodes", list):
            return {}
        placed = (
            node for node in layout["nodes"] if all(_holds(node, c, int | float) for c in "xy")
        )
        points = {str(node.get("nodeID")): (node["x"], node["y"]) for node in placed}
        nodes, edges = (
            [*layout["nodes"]],
            [*layout["edges"]] if _holds(layout, "edges", list) else [],
        )
        for key, ends in self._added.items():
            near = [points[end] for end in ends if end in points] or [(0, 0)]
            x, y = (round(fmean(own)) for own in zip(*near, strict=True))
            points[key] = x, y
            nodes.append({"nodeID": self._spelt[key], "visible": True, "x": x, "y": y})
            edges += [{**edge, "visible": True} for edge in self._edges_of(key)]
        return {"OVA": layout | {"nodes": nodes, "edges": edges}}

    def _edges_of(self, key: str) -> list[dict[str, Any]]:
        source, target = self._added[key]
        pairs = [(a, b) for a, b in ((source, key), (key, target)) if a and b]
        return [{"fromID": self._spelt[a], "toID": self._spelt[b]} for a, b in pairs]


def _holds(value: Any, key: str, kind: Any) -> bool:
    found = value.get(key) if isinstance(value, dict) else None
    return isinstance(found, kind) and not isinstance(found, bool)


def _clean(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def _unused(taken: set[str]) -> Iterator[str]:
    numbers = (int(key) for key in taken if key.isdecimal() and len(key) < 16)
    return (key for key in map(str, count(max(numbers, default=0) + 1)) if key not in taken)
