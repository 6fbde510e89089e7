"""A trained parser: an encoder, the stages' heads, and the thresholds of their labels."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from conceptagent import encoders
from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.analysis import KINDS, Analysis, Link, completed
from conceptagent.dialogue.inputs import PROMPT, Features, Layout
from conceptagent.dialogue.network import Heads, tensor, turn_vectors
from conceptagent.dialogue.turns import Dialogue, dialogue
from conceptagent.errors import InputError, one_line
from conceptagent.folders import PARSER

WINDOW = 512


class Logits(NamedTuple):
    """By turn; by candidate; and by candidate and relation."""

    forces: Any
    kinds: Any
    link_forces: Any


class Parser:
    def __init__(
        self,
        encoder: Any,
        tokenizer: Any,
        forces: list[str],
        link_forces: list[str],
        prompt: str = PROMPT,
    ) -> None:
        self.encoder, self.tokenizer, self.prompt = encoder, tokenizer, prompt
        self.forces, self.link_forces = forces, link_forces
        self.layout = Layout(tokenizer, encoders.window(encoder, tokenizer, WINDOW), prompt)
        size = encoder.config.hidden_size
        self.heads = Heads(size, len(forces), len(link_forces)).to(encoders.DEVICE)
        self.force_bias, self.kind_bias = np.zeros(len(forces)), np.zeros(len(KINDS))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "Parser":
        manifest = PARSER.manifest(path := Path(folder))
        encoder, tokenizer = encoders.load(path)
        try:
            labels = (manifest[name] for name in ("forces", "link_forces", "prompt"))
            parser = cls(encoders.for_inference(encoder), tokenizer, *labels)
            parser.force_bias += manifest["force_bias"]
            parser.kind_bias += manifest["kind_bias"]
            load_model(parser.heads, path / "heads.safetensors", device=encoders.DEVICE)
        except (OSError, KeyError, ValueError, RuntimeError, SafetensorError) as error:
            raise InputError(f"the parser {path} is damaged: {one_line(error)}") from error
        return parser

    def save(self, folder: str | PathLike[str]) -> None:
        with PARSER.writing(
            Path(folder),
            prompt=self.prompt,
            forces=self.forces,
            link_forces=self.link_forces,
            force_bias=self.force_bias.tolist(),
            kind_bias=self.kind_bias.tolist(),
        ) as scratch:
            self.encoder.save_pretrained(scratch)
            self.tokenizer.save_pretrained(scratch)
            save_model(self.heads, str(scratch / "heads.safetensors"))

    def parse(self, source: Map) -> Map:
        """A copy of the map with its illocutions and relations added."""
        talk = dialogue(source)
        if not talk.turns:
            return source.marked()
        return completed(source, talk, self.decide(talk, self.logits(talk)))

    def logits(self, talk: Dialogue) -> Logits:
        heads, features, candidates = self.heads.eval(), Features(talk), talk.candidates()
        with encoders.running():
            vectors = torch.cat(
                [
                    turn_vectors(self.encoder, one)[one.own.start - one.start :][: len(one.own)]
                    for one in self.layout.windows(talk.turns)
                ]
            )
        with torch.inference_mode():
            forces = heads.illocutions(vectors, features, range(len(talk.turns))).cpu().numpy()
            if not candidates:
                return Logits(forces, np.zeros((0, len(KINDS))), None)
            pairs = heads.pairs(vectors, features, candidates)
            given = [heads.link_forces(pairs, tensor([kind])) for kind in range(len(KINDS))]
            kinds = heads.relations(pairs)
        return Logits(forces, kinds.cpu().numpy(), torch.stack(given, 1).cpu().numpy())

    def decide(self, talk: Dialogue, logits: Logits) -> Analysis:
        chosen = (logits.forces + self.force_bias).argmax(1)
        forces = {
            at: self.forces[chosen[at]]
            for at, turn in enumerate(talk.turns)
            if turn.proposition is not None
        }
        links = []
        numbers = (logits.kinds + self.kind_bias).argmax(1).tolist()
        for at, (transition, number) in enumerate(zip(talk.candidates(), numbers, strict=True)):
            if kind := KINDS[number]:
                force = self.link_forces[logits.link_forces[at, number].argmax()]
                links.append(Link(transition, kind, force))
        return Analysis(forces, links)
