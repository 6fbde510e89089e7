#!/usr/bin/env bash
# The LLM figures: evals/llm.sh DATA OUT, with a llama.cpp server on port 8080.
# docs/results.md shows how to start it. Every step goes on where it stopped.
set -u
typing=$1/typing out=$2
common=("$typing/fewnerd-dev.jsonl" --labels "$typing/fewnerd-labels.txt"
  --knowledge "$1/wikipedia/leads.jsonl.gz" --timeout 600 --concurrency 4)
served=("${common[@]}" --model openai:SmolLM2-1.7B-Instruct --base-url http://127.0.0.1:8080/v1)

conceptagent eval "${served[@]}" --limit 40 --method all -o "$out/methods"
conceptagent eval "${served[@]}" --limit 40 --method inductive --retriever paper -o "$out/paper"
conceptagent eval "${served[@]}" --limit 100 --method reader --method cascade --send-share 1 \
  -o "$out/cascade"
conceptagent eval "${common[@]}" --limit 30 --method hybrid \
  --model local:HuggingFaceTB/SmolLM2-1.7B-Instruct -o "$out/local"
