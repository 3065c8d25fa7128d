"""Mean-pooled BERT sentence encoders, such as the default, run without padding and without importing transformers.

Importing sentence-transformers takes longer than selecting graphs for hundreds of arguments, and knowledge graph
texts are so short that padding is a large share of the work.
"""

import json
from collections.abc import Sequence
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

# torch compiles and keeps a kernel for each matrix size, so a filler text rounds the number of tokens up.
_ROUND_TO = 32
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
        dtype = hardware.best_dtype(self._device)
        stored = load_file(folder / "model.safetensors")
        self._weights = {name: tensor.to(self._device, dtype) for name, tensor in stored.items()}
        for layer in range(self._config["num_hidden_layers"]):
            for part in ("weight", "bias"):
                prefix = f"encoder.layer.{layer}.attention.self"
                separate = [self._weights.pop(f"{prefix}.{name}.{part}") for name in _PROJECTIONS]
                self._weights[f"{prefix}.{part}"] = torch.cat(separate)

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> np.ndarray:
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        vectors = np.empty((len(tokens), self._config["hidden_size"]), np.float32)
        for rows in by_length([len(ids) for ids in tokens], hardware.tokens_per_pass(self._device)):
            texts_of_pass = [tokens[row] for row in rows]
            if missing := -sum(map(len, texts_of_pass)) % _ROUND_TO:
                texts_of_pass.append([0] * missing)
            vectors[rows] = self._forward(texts_of_pass)[: len(rows)].cpu().numpy()
        return vectors

    def _forward(self, tokens: list[list[int]]) -> torch.Tensor:
        """All tokens lie in one matrix. Only attention and pooling look at the runs of equally long texts."""
        runs = [(len(list(run)), length) for length, run in groupby(map(len, tokens))]
        sizes = [count * length for count, length in runs]
        ids = torch.tensor(list(chain.from_iterable(tokens)), device=self._device)
        positions = torch.cat([torch.arange(length, device=self._device).repeat(count) for count, length in runs])
        hidden = self._weights["embeddings.word_embeddings.weight"][ids]
        hidden += self._weights["embeddings.position_embeddings.weight"][positions]
        hidden = self._norm(hidden + self._weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            name = f"encoder.layer.{layer}"
            projected = self._linear(hidden, f"{name}.attention.self").split(sizes)
            attended = torch.cat([self._attend(part, *run) for part, run in zip(projected, runs, strict=True)])
            hidden = self._add_and_norm(attended, hidden, f"{name}.attention.output")
            widened = functional.gelu(self._linear(hidden, f"{name}.intermediate.dense"))
            hidden = self._add_and_norm(widened, hidden, f"{name}.output")
        parts = zip(hidden.float().split(sizes), runs, strict=True)
        return torch.cat([part.view(*run, -1).mean(1) for part, run in parts])

    def _attend(self, projected: torch.Tensor, count: int, length: int) -> torch.Tensor:
        heads = projected.float().view(count, length, 3, self._config["num_attention_heads"], -1)
        query, key, value = heads.permute(2, 0, 3, 1, 4)  # float32: on short texts it is twice as fast as bf16
        attended = functional.scaled_dot_product_attention(query, key, value)
        return attended.transpose(1, 2).reshape(count * length, -1).to(projected.dtype)

    def _add_and_norm(self, update: torch.Tensor, hidden: torch.Tensor, name: str) -> torch.Tensor:
        return self._norm(self._linear(update, f"{name}.dense").add_(hidden), name)

    def _linear(self, hidden: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(hidden, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _norm(self, hidden: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self._weights[f"{name}.LayerNorm.weight"], self._weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(hidden, weight.shape, weight, bias, self._config["layer_norm_eps"])
