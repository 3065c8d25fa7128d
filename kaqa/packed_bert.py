"""Mean-pooled BERT sentence encoders, such as the default, run without padding and without importing transformers.

Importing sentence-transformers takes longer than selecting graphs for hundreds of arguments, and knowledge graph
texts are so short that padding is a large share of the work.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from kaqa import hardware
from kaqa.batches import by_length
from kaqa.int8_bert import Int8Layers
from kaqa.parallel import threads

# torch compiles and keeps a kernel for each matrix size, so a filler text rounds the number of tokens up.
_ROUND_TO = 32
_TOKENS_PER_CORE = 512
_PROBE = "A fridge is used for keeping food cold, isn't it?"
_LEAST_INT8_COSINE = 0.997
_PROJECTIONS = ("query", "key", "value")


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


class PackedBert:
    @staticmethod
    def can_run(folder: Path) -> bool:
        """Whether the folder holds exactly the architecture that this class computes."""
        try:
            modules = [module["type"].rsplit(".", 1)[-1] for module in _read(folder / "modules.json")]
            config, pooling = _read(folder / "config.json"), _read(folder / "1_Pooling/config.json")
            settings = _read(folder / "sentence_bert_config.json")
            prompt = _read(folder / "config_sentence_transformers.json").get("default_prompt_name")
        except FileNotFoundError:
            return False
        modes = [key for key, used in pooling.items() if key.startswith("pooling_mode") and used]
        return (
            modules in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
            and modes == ["pooling_mode_mean_tokens"]
            and config.get("architectures") == ["BertModel"]
            and config.get("hidden_act") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and bool(settings.get("max_seq_length"))
            and not (settings.get("do_lower_case") or prompt)
            and all((folder / name).is_file() for name in ("model.safetensors", "tokenizer.json"))
        )

    def __init__(self, folder: Path) -> None:
        self._config = _read(folder / "config.json")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_read(folder / "sentence_bert_config.json")["max_seq_length"])
        self._device = hardware.best_device()
        in_int8 = hardware.encodes_in_int8(self._device)
        dtype = torch.float32 if in_int8 else hardware.best_dtype(self._device)
        stored = load_file(folder / "model.safetensors")
        weights = {name: tensor.to(self._device, dtype) for name, tensor in stored.items()}
        for layer in range(self._config["num_hidden_layers"]):
            for part in ("weight", "bias"):
                prefix = f"encoder.layer.{layer}.attention.self"
                separate = [weights.pop(f"{prefix}.{name}.{part}") for name in _PROJECTIONS]
                weights[f"{prefix}.{part}"] = torch.cat(separate)
        self._embeddings = {name: each for name, each in weights.items() if name.startswith("embeddings.")}
        self._layers: _FloatLayers | Int8Layers = _FloatLayers(weights, self._config)
        if in_int8:  # some models have outliers that don't survive the rounding
            probe = [self._tokenizer.encode(_PROBE).ids]
            in_floats, exact = self._layers, self._forward(probe)
            self._layers = Int8Layers(weights, self._config)
            if functional.cosine_similarity(self._forward(probe), exact) < _LEAST_INT8_COSINE:
                self._layers = in_floats

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        lengths, on_cpu = [len(ids) for ids in tokens], self._device.type == "cpu"
        share = min(_TOKENS_PER_CORE, max(_ROUND_TO, sum(lengths) // threads()))
        passes = list(by_length(lengths, share if on_cpu else hardware.tokens_per_pass(self._device)))
        vectors = np.empty((len(tokens), self._config["hidden_size"]), np.float32)

        def run(number: int) -> None:
            own = [tokens[row] for row in passes[number]]
            if missing := -sum(map(len, own)) % _ROUND_TO:
                own.append([0] * missing)
            vectors[passes[number]] = self._forward(own)[: len(passes[number])].cpu().numpy()

        hardware.run_passes(self._device, run, len(passes))
        return vectors

    @torch.inference_mode()
    def _forward(self, tokens: list[list[int]]) -> torch.Tensor:
        """All tokens lie in one matrix. Only attention and pooling know where a text ends."""
        lengths, weights = list(map(len, tokens)), self._embeddings
        ids, positions = (
            torch.from_numpy(np.fromiter(chain.from_iterable(each), np.int64)).to(self._device)
            for each in (tokens, map(range, lengths))
        )
        hidden = weights["embeddings.word_embeddings.weight"][ids]
        hidden += weights["embeddings.position_embeddings.weight"][positions]
        hidden += weights["embeddings.token_type_embeddings.weight"][0]
        hidden = self._layers(_norm(hidden, weights, "embeddings", self._config), lengths)
        return torch.cat([run.mean(1) for run in _runs(hidden.float(), lengths)])


class _FloatLayers:
    def __init__(self, weights: Mapping[str, torch.Tensor], config: Mapping[str, Any]) -> None:
        self._weights, self._config = weights, config

    def __call__(self, hidden: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        for layer in range(self._config["num_hidden_layers"]):
            name = f"encoder.layer.{layer}"
            projected = self._linear(hidden, f"{name}.attention.self")
            attended = torch.cat(list(map(self._attend, _runs(projected, lengths))))
            hidden = self._add_and_norm(attended, hidden, f"{name}.attention.output")
            widened = functional.gelu(self._linear(hidden, f"{name}.intermediate.dense"))
            hidden = self._add_and_norm(widened, hidden, f"{name}.output")
        return hidden

    def _attend(self, projected: torch.Tensor) -> torch.Tensor:
        heads = projected.float().unflatten(-1, (3, self._config["num_attention_heads"], -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4)  # float32: on short texts it is twice as fast as bf16
        attended = functional.scaled_dot_product_attention(query, key, value)
        return attended.transpose(1, 2).flatten(2).flatten(0, 1).to(projected.dtype)

    def _add_and_norm(self, update: torch.Tensor, hidden: torch.Tensor, name: str) -> torch.Tensor:
        return _norm(self._linear(update, f"{name}.dense").add_(hidden), self._weights, name, self._config)

    def _linear(self, hidden: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(hidden, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])


def _runs(rows: torch.Tensor, lengths: list[int]) -> list[torch.Tensor]:
    """The rows of each run of equally long texts, as text by token by value."""
    shapes = [(len(list(run)), length) for length, run in groupby(lengths)]
    parts = rows.split([count * length for count, length in shapes])
    return [part.view(*shape, -1) for part, shape in zip(parts, shapes, strict=True)]


def _norm(hidden: torch.Tensor, weights: Mapping[str, torch.Tensor], name: str, config: Any) -> torch.Tensor:
    weight, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
    return functional.layer_norm(hidden, weight.shape, weight, bias, config["layer_norm_eps"])
