"""The reader beside fill-mask and zero-shot NLI, in one run: `python evals/peers.py DATA`."""

import sys
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import torch
from common import LABELLED_SETS, labels_file, right, rows, run, solved, timed, write_rows
from transformers import AutoModelForMaskedLM, AutoTokenizer, pipeline

from conceptagent import Agent

FILL_MASK_ROWS, NLI_ROWS, BATCH_ROWS = 400, 10, 20_000


class FillMask:
    """roberta-base reads "this <mask>" and scores each label's last word, in batches by length."""

    def __init__(self):
        self.tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
        self.model = AutoModelForMaskedLM.from_pretrained("FacebookAI/roberta-base").eval()

    @torch.inference_mode()
    def __call__(self, some, labels, bfloat16=False):
        spelt = (f" {label.replace('/', ' ').replace('_', ' ').split()[-1]}" for label in labels)
        words = [self.tokenizer.encode(word, add_special_tokens=False)[0] for word in spelt]
        texts = []
        for row in some:
            left, _, after = row["sentence"].partition("[entity]")
            texts.append(" ".join([*left.split()[-16:], "this <mask>", *after.split()[:16]]))
        order, answers = sorted(range(len(texts)), key=lambda at: len(texts[at])), {}
        for group in (order[at : at + 32] for at in range(0, len(order), 32)):
            batch = self.tokenizer([texts[at] for at in group], padding=True, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                states = self.model.roberta(**batch).last_hidden_state
                scores = self.model.lm_head(states[batch.input_ids == self.tokenizer.mask_token_id])
            answers |= zip(group, scores[:, words].argmax(1).tolist(), strict=True)
        return [labels[answers[at]] for at in range(len(some))]


def main(data):
    fill_mask, seconds = FillMask(), {}
    for name in LABELLED_SETS:
        some = rows(data / f"{name}.jsonl")[:FILL_MASK_ROWS]
        agent = Agent(labels=labels_file(data, name))
        labels = agent.label_set.labels.names
        seconds[name], answers = timed(fill_mask, some, labels)
        ours = mean(right([one.concept for one in solved(agent, some)], some))
        theirs = mean(right(answers, some))
        print(
            f"{name} (n={len(some)}): reader {ours:.1%}, fill-mask {theirs:.1%}, ratio {ours / theirs:.2f}"
        )

    some, path = rows(data / "fewnerd-dev.jsonl"), labels_file(data, "fewnerd")
    agent = Agent(labels=path)
    labels, few = agent.label_set.labels.names, some[:NLI_ROWS]
    nli = pipeline("zero-shot-classification", "facebook/bart-large-mnli", batch_size=33)
    texts = [row["sentence"].replace("[entity]", "X") for row in few]
    nli_seconds, found = timed(nli, texts, labels, hypothesis_template="X is a {}.")
    theirs = mean(right([one["labels"][0] for one in found], few))
    ours = mean(right([one.concept for one in solved(agent, few)], few))
    print(f"fewnerd-dev (n={len(few)}): reader {ours:.0%}, NLI {theirs:.0%}")

    with TemporaryDirectory() as folder:
        source = write_rows(Path(folder, "in.jsonl"), islice(cycle(some), BATCH_ROWS))
        rate = BATCH_ROWS / run("batch", source, "-o", Path(folder, "out.jsonl"), "--labels", path)
    print(f"the whole batch command: {rate:.0f} rows/s")
    peers = {
        "fill-mask": FILL_MASK_ROWS / seconds["fewnerd-dev"],
        "fill-mask in bfloat16": FILL_MASK_ROWS
        / timed(fill_mask, some[:FILL_MASK_ROWS], labels, True)[0],
        "NLI": NLI_ROWS / nli_seconds,
    }
    for name, theirs in peers.items():
        print(f"{name}, already loaded: {theirs:.2f} rows/s, ratio {rate / theirs:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
