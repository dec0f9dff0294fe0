"""Serves SmolVLM-256M with llama.cpp on this machine: a real judge, though a weak one, for tests and measurements.

python tools/judge_server.py [--port 8080] [--llama-server PATH] [further options of llama-server]

The first run downloads the model (0.5 GB) and writes it as GGUF into stepsight's cache. The model then sees each
picture as one tile of 512 pixels, where its authors cut up to 17: two processor cores cannot afford more.
"""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from stepsight.features.cache import MODELS_FOLDER, cache_folder
from stepsight.formats.writing import ANYTHING, Writer

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
NAME = "smolvlm-256m"


def write_language_model(source, weights, file):
    config = json.loads((source / "config.json").read_bytes())["text_config"]
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(special["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((source / "chat_template.json").read_bytes())["chat_template"])
    tensors = {}
    for name, tensor in weights.items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbours, transformers halves
            halves = tensor.reshape(-1, 2, config["head_dim"] // 2, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        tensors[name.replace(".text_model", "")] = tensor
    write_tensors(writer, tensors, gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]))


def write_vision_model(source, weights, file):
    whole = json.loads((source / "config.json").read_bytes())
    config, pixels = whole["vision_config"], json.loads((source / "preprocessor_config.json").read_bytes())
    writer = gguf.GGUFWriter(file, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(whole["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_image_size(config["image_size"])
    writer.add_vision_patch_size(config["patch_size"])
    writer.add_vision_embedding_length(config["hidden_size"])
    writer.add_vision_feed_forward_length(config["intermediate_size"])
    writer.add_vision_block_count(config["num_hidden_layers"])
    writer.add_vision_head_count(config["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(config["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(pixels["image_mean"])
    writer.add_vision_image_std(pixels["image_std"])
    write_tensors(writer, weights, gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["num_hidden_layers"]))


def write_tensors(writer, tensors, names):
    for name, tensor in tensors.items():
        known_as = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if tensor.ndim == 2 and "vision_model" not in name:  # pictures go through BLAS, which is quicker in float32
            kind = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(known_as, gguf.quantize(tensor, kind), raw_dtype=kind)
        else:
            writer.add_tensor(known_as, np.ascontiguousarray(tensor))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def converted():
    """The files of the language model and of the vision encoder."""
    folder = cache_folder() / MODELS_FOLDER / NAME
    language, vision = folder / "language.gguf", folder / "vision.gguf"
    if not (language.exists() and vision.exists()):
        source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"], ignore_patterns="*/*"))
        weights = {name: tensor.float().numpy() for name, tensor in load_file(source / "model.safetensors").items()}
        seeing = {name: weights.pop(name) for name in list(weights) if "vision_model" in name or "connector" in name}
        with Writer(inputs=()) as writer:
            with writer.file(language, ANYTHING).draft() as draft:
                write_language_model(source, weights, draft)
            with writer.file(vision, ANYTHING).draft() as draft:
                write_vision_model(source, seeing, draft)
    return language, vision


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", default="8080")
    parser.add_argument("--llama-server", default="llama-server")
    args, further = parser.parse_known_args()
    if not (program := shutil.which(args.llama_server)):
        sys.exit(f"{args.llama_server}: not found; install llama.cpp, for instance from conda-forge")
    language, vision = converted()
    print(f"--judge http://127.0.0.1:{args.port}/v1 --judge-model {NAME} --judge-concurrency 1", flush=True)
    options = ["--host", "127.0.0.1", "--port", args.port, "--alias", NAME, "--ctx-size", "8192", "--parallel", "1"]
    # conda-forge's build has no vector instructions past SSE3, so pictures go through its BLAS.
    os.environ.setdefault("MTMD_BACKEND_DEVICE", "BLAS")
    os.execv(program, [program, "--model", language, "--mmproj", vision, *options, *further])


if __name__ == "__main__":
    main()
