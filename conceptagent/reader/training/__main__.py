"""Trains the reader that ships: `python -m conceptagent.reader.training --help`."""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
import onnx
import torch
import typer
from safetensors.torch import load_file, save_file
from torch import Tensor

from conceptagent.reader.concepts import MODEL, hierarchy
from conceptagent.reader.training import export, fewnerd, rows
from conceptagent.reader.training.features import DEVICE, teacher_vectors
from conceptagent.reader.training.student import Stage, Student, distil, student_tokenizer
from conceptagent.reader.training.teacher import Head, Output, Truth, taught
from conceptagent.reader.window import label_context


def main(
    natural: Annotated[Path, typer.Argument(help="Few-NERD rows in their natural mix (.jsonl.gz)")],
    skewed: Annotated[Path, typer.Argument(help="More Few-NERD rows, in any mix (.jsonl.gz)")],
    work: Annotated[Path, typer.Option(help="Folder for checkpoints")],
    sentences: Annotated[Path, typer.Option(help="Written sentences")] = Path("data/reader"),
    out: Annotated[Path, typer.Option(help="Folder for the model")] = MODEL,
    steps: Annotated[int, typer.Option(help="Steps of 64 rows in the first stage")] = 6500,
) -> None:
    torch.manual_seed(0)
    work.mkdir(parents=True, exist_ok=True)
    named, held = fewnerd.split(natural, skewed)
    written, held_written = rows.written(sentences)
    parts = [rows.refined(named, work), rows.phrases(named), written]
    every = [row for part in parts for row in part]
    tuning = [[row.context for row in held], [row.context for row in held_written]]
    contexts = [*([row.context for row in part] for part in parts), *tuning]
    vectors = torch.cat([teacher_vectors(part, work) for part in contexts]).float()
    centre, spread = vectors.mean(0), vectors.std(0)
    vectors = ((vectors - centre) / spread).half()
    mix = [row.label for row in fewnerd.read(natural)]
    truth = Truth(every, mix)

    def accuracy(output: Output) -> str:
        wanted = torch.tensor([rows.LABELS.index(row.label) for row in held])
        labels = (output.labels[: len(held)].argmax(1).cpu() == wanted).float().mean()
        concepts = [next(iter(row.concepts)) for row in held_written]
        guessed = output.concepts[len(held) :].argmax(1).cpu().numpy()
        within = hierarchy().under[guessed, concepts].mean()
        return f"labels {labels:.1%}, written concepts {within:.1%}"

    def report(student: Student) -> str:
        return accuracy(student.head(student.read(tuning[0] + tuning[1])))

    head, stored = (
        Head(vectors.shape[1]).to(DEVICE).requires_grad_(False),
        work / "head.safetensors",
    )
    if not stored.exists():
        save_file(taught(vectors, every, truth).state_dict(), stored)
    head.load_state_dict(load_file(stored))
    print("teacher:", accuracy(head(vectors[len(every) :].float().to(DEVICE))), flush=True)
    texts, checkpoint = rows.label_texts(named), work / "student.safetensors"
    distil(Stage(every, truth, vectors, 0, steps, 1, 0.3), head, texts, checkpoint, report)

    # The last stage is on short text, with a quarter of the earlier rows so that they are not lost.
    short = [row for part in rows.written(sentences / "short") for row in part]
    new = [rows.cropped(parts[0][:29_000], 7000) + rows.cropped(written, 9000), short]
    fresh = (
        torch.cat([teacher_vectors([r.context for r in part], work) for part in new]) - centre
    ) / spread
    last = [*new[0], *new[1], *(row._replace(repeats=1) for row in every[::4])]
    both = torch.cat([fresh.half(), vectors[: len(every) : 4]])
    stage = Stage(last, Truth(last, mix), both, steps, steps + steps // 5, 0.4, 0.7)
    student = distil(stage, head, texts, checkpoint, report)
    _write(student.requires_grad_(False), every[:: len(every) // 6000], held, out)
    corpus = {row.sentence for row in named} | {" ".join(row.context) for row in written}
    (out / "words.txt").write_text("\n".join(rows.common_words(corpus)) + "\n", encoding="utf-8")


def _write(student: Student, sample: list[rows.Row], held: list[fewnerd.Named], out: Path) -> None:
    contexts, names = [row.context for row in sample], [*map(label_context, hierarchy().aliases)]
    onnx.save(export.graph(student, contexts[::3] + names[::10]), out / "reader.onnx")
    (out / "tokenizer.json").write_text(student_tokenizer(), encoding="utf-8")
    shares = student.head(student.read(contexts)).concepts.softmax(1)
    rooted = (shares @ torch.from_numpy(hierarchy().under).to(DEVICE)).sqrt()
    np.savez(
        out / "tables.npz",
        meanings=_half(torch.nn.functional.normalize(student.meaning(student.read(names)))),
        prior=shares.mean(0).cpu().numpy(),
        centre=_half(rooted.mean(0)),
        axes=_half(torch.linalg.svd(rooted - rooted.mean(0), full_matrices=False).Vh[:128].T),
    )
    scores = student.head(student.read([row.context for row in held])).labels.cpu()
    wanted = torch.tensor([rows.LABELS.index(row.label) for row in held])
    temperature = min(
        (step / 50 for step in range(35, 80)),
        key=lambda t: float(torch.nn.functional.cross_entropy(scores / t, wanted)),
    )
    settings = {"temperature": temperature, "labels": rows.LABELS}
    (out / "settings.json").write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")


def _half(tensor: Tensor) -> np.ndarray:
    return tensor.half().cpu().numpy()


if __name__ == "__main__":
    typer.run(main)
