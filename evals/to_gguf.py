"""Writes SmolLM2 as a GGUF file for llama.cpp: `python evals/to_gguf.py HUB_ID OUT.gguf`.

Packaged builds of llama.cpp leave out its converter. This needs `pip install gguf`.
"""

import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import snapshot_download
from safetensors.torch import load_file


def main(name, out):
    folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
    config, tokenizer, settings = (
        json.loads((folder / f"{part}.json").read_text(encoding="utf-8"))
        for part in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    vocabulary, special = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    writer.add_token_types([kinds[at in special] for at in range(len(vocabulary))])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for key, weight in load_file(folder / "model.safetensors").items():
        if "q_proj" in key or "k_proj" in key:  # llama.cpp rotates neighbours, not halves.
            weight = weight.unflatten(0, (-1, 2, half_head)).transpose(1, 2).flatten(0, 2)
        array = (weight.float() if weight.ndim == 1 else weight.half()).numpy()
        writer.add_tensor(names.get_name(key, try_suffixes=(".weight",)), array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
