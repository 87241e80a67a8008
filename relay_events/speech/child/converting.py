"""Fetches a Whisper model as its publisher has it, and stores it in CTranslate2's form, with 8-bit weights.

CTranslate2's own converter needs PyTorch, which is several gigabytes on Linux. This one only reads arrays and JSON.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from ctranslate2.specs import WhisperSpec
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from relay_events.errors import Refused, RelayError
from relay_events.speech.model_source import FILES, ModelSource

Weights = Mapping[str, np.ndarray]


def convert(source: ModelSource) -> None:
    """The converted folder appears whole or not at all."""
    files = {name: _fetch(source.name, name) if source.published else Path(source.name, name) for name in FILES}
    try:
        spec = _spec(files)
        spec.validate()
        spec.optimize(quantization="int8")
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        cause = f"{source.name} is not a whole Whisper model ({type(error).__name__}: {error})."
        raise Refused("bad_model", f"{cause} Copy it again, or set another `model` under [speech].") from None
    partial = source.cache / "partial"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    spec.save(str(partial))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(files[name], partial / name)
    partial.rename(source.converted)


def _fetch(model: str, name: str) -> Path:
    try:
        return Path(hf_hub_download(model, name, token=False))
    except (OSError, httpx2.HTTPError, ValueError) as error:
        cause = f"{model} could not be downloaded ({type(error).__name__})."
        mend = "Check its name and the network, or set `model` under [speech] to a folder that holds it."
        raise RelayError("no_model", f"{cause} {mend}") from None


def _spec(files: Mapping[str, Path]) -> WhisperSpec:
    config, generation = (json.loads(files[name].read_bytes()) for name in ("config.json", "generation_config.json"))
    sizes = (config[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec, weights = WhisperSpec(*sizes), load_file(files["model.safetensors"])
    for side, part in (("model.encoder", spec.encoder), ("model.decoder", spec.decoder)):
        part.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        _norm(part.layer_norm, weights, f"{side}.layer_norm")
        for number, layer in enumerate(part.layer):
            _layer(layer, weights, f"{side}.layers.{number}")
    _linear(spec.encoder.conv1, weights, "model.encoder.conv1")
    _linear(spec.encoder.conv2, weights, "model.encoder.conv2")
    spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights.get("proj_out.weight", spec.decoder.embeddings.weight)

    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    ids = Tokenizer.from_buffer(files["tokenizer.json"].read_bytes()).get_vocab()
    timestamps = [f"<|{step / 50:.2f}|>" for step in range(config["vocab_size"] - len(ids))]
    spec.register_vocabulary([*sorted(ids, key=ids.get), *timestamps])
    return spec


def _layer(layer: Any, weights: Weights, name: str) -> None:
    _attention(layer.self_attention, weights, f"{name}.self_attn", "qkv")
    if ".decoder." in name:
        _attention(layer.attention, weights, f"{name}.encoder_attn", "q", "kv")
    _linear(layer.ffn.linear_0, weights, f"{name}.fc1")
    _linear(layer.ffn.linear_1, weights, f"{name}.fc2")
    _norm(layer.ffn.layer_norm, weights, f"{name}.final_layer_norm")


def _attention(attention: Any, weights: Weights, name: str, *joined: str) -> None:
    """CTranslate2 keeps the projections of one input in one matrix."""
    for linear, letters in zip(attention.linear, (*joined, ["out"]), strict=True):
        _linear(linear, weights, *(f"{name}.{letter}_proj" for letter in letters))
    _norm(attention.layer_norm, weights, f"{name}_layer_norm")


def _linear(linear: Any, weights: Weights, *names: str) -> None:
    """Whisper's keys have no bias."""
    matrices = {name: weights[f"{name}.weight"] for name in names}
    biases = [weights.get(f"{name}.bias", np.zeros(len(matrix), matrix.dtype)) for name, matrix in matrices.items()]
    linear.weight, linear.bias = np.concatenate([*matrices.values()]), np.concatenate(biases)


def _norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
