"""BERT's layers with int8 matrix products, for processors that compute them at least twice as fast as any float.

Each token is rounded on its own scale and the products are exact, so a text's vector never depends on its batch.
Whatever lies between two products is done in one pass over a token, while that is in the cache.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit

_F = np.float32
_kernel: Any = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class _Dense(NamedTuple):
    codes: torch.Tensor  # a column per output
    terms: np.ndarray  # per output: its column's scale, the sum of that column, and the bias

    @classmethod
    def of(cls, weights: Mapping[str, torch.Tensor], name: str) -> "_Dense":
        weight = weights[f"{name}.weight"]
        scales = weight.abs().amax(1).clamp(min=1e-30) / 127
        codes = (weight / scales[:, None]).round()
        terms = torch.stack([scales, codes.sum(1) * scales, weights[f"{name}.bias"]])
        return cls(codes.to(torch.int8).T.contiguous(), terms.numpy())

    def __call__(self, codes: np.ndarray, ranges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return torch._int_mm(torch.from_numpy(codes), self.codes).numpy(), ranges, self.terms


class Int8Layers:
    def __init__(self, weights: Mapping[str, torch.Tensor], config: Mapping[str, Any]) -> None:
        self._heads, self._epsilon = config["num_attention_heads"], _F(config["layer_norm_eps"])
        self._layers: list[tuple[Any, ...]] = []
        for number in range(config["num_hidden_layers"]):
            name = f"encoder.layer.{number}"
            parts = ("attention.self", "attention.output.dense", "intermediate.dense", "output.dense")
            norms = (_norm_of(weights, f"{name}.{part}") for part in ("attention.output", "output"))
            self._layers.append((*(_Dense.of(weights, f"{name}.{part}") for part in parts), *norms))

    def __call__(self, embedded: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        hidden, ends = embedded.numpy(), np.cumsum(lengths)
        rounded = _round_all(hidden)
        for project, merge, widen, narrow, first_norm, second_norm in self._layers:
            rounded = _attend(*project(*rounded), ends, self._heads)
            rounded = _add_and_norm(*merge(*rounded), hidden, first_norm, self._epsilon)
            rounded = _gelu(*widen(*rounded))
            rounded = _add_and_norm(*narrow(*rounded), hidden, second_norm, self._epsilon)
        return torch.from_numpy(hidden)


def _norm_of(weights: Mapping[str, torch.Tensor], name: str) -> np.ndarray:
    return torch.stack([weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")]).numpy()


@_kernel
def _in_order(bits: np.int32) -> np.int32:
    """Between a float's bits and an integer that sorts as the float does, in either direction."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@_kernel
def _round(values: np.ndarray, codes: np.ndarray, ranges: np.ndarray, token: int) -> None:
    """A value is its code times the token's step, plus the middle of the token's range."""
    bits = values.view(np.int32)  # LLVM compares many integers at once, but floats only one by one
    least = most = _in_order(bits[0])
    for place in range(len(bits)):
        least, most = min(least, _in_order(bits[place])), max(most, _in_order(bits[place]))
    lowest, highest = np.int32(_in_order(least)).view(np.float32), np.int32(_in_order(most)).view(np.float32)
    step, middle = max(highest - lowest, _F(1e-20)) / _F(254), (highest + lowest) / _F(2)
    ranges[token, 0], ranges[token, 1] = step, middle
    for place in range(len(values)):
        codes[token, place] = np.int8(np.int32(np.rint((values[place] - middle) / step)))


@_kernel
def _room_for(tokens: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty((tokens, width), np.int8), np.empty((tokens, 2), _F)


@_kernel
def _round_all(hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes, ranges = _room_for(*hidden.shape)
    for token in range(len(hidden)):
        _round(hidden[token], codes, ranges, token)
    return codes, ranges


@_kernel
def _restore(products: np.ndarray, ranges: np.ndarray, terms: np.ndarray, token: int, values: np.ndarray) -> None:
    step, middle = ranges[token, 0], ranges[token, 1]
    for place in range(len(values)):
        values[place] = _F(products[token, place]) * step * terms[0, place] + middle * terms[1, place] + terms[2, place]


@_kernel
def _exp(power: np.float32) -> np.float32:
    """A short series, raised to the 64th. Unlike the C library's function, it is computed for many values at once."""
    x = np.minimum(np.maximum(power, _F(-30)), _F(30)) * _F(1 / 64)
    result = _F(1) + x * (_F(1) + x * (_F(1 / 2) + x * (_F(1 / 6) + x * _F(1 / 24))))
    for _ in range(6):
        result *= result
    return result


@_kernel
def _gelu(products: np.ndarray, ranges: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In its tanh form, whose error is far below a rounding step."""
    codes, new_ranges = _room_for(*products.shape)
    values = np.empty(products.shape[1], _F)
    for token in range(len(products)):
        _restore(products, ranges, terms, token, values)
        for place in range(len(values)):
            x = values[place]
            values[place] = x / (_F(1) + _exp(-x * (_F(1.5957691) + _F(0.0713548) * x * x)))
        _round(values, codes, new_ranges, token)
    return codes, new_ranges


@_kernel
def _add_and_norm(
    products: np.ndarray, ranges: np.ndarray, terms: np.ndarray, hidden: np.ndarray, norm: np.ndarray, epsilon: float
) -> tuple[np.ndarray, np.ndarray]:
    """Changes `hidden`, which stays in float32."""
    codes, new_ranges = _room_for(*hidden.shape)
    width = hidden.shape[1]
    values = np.empty(width, _F)
    for token in range(len(hidden)):
        _restore(products, ranges, terms, token, values)
        row, mean, variance = hidden[token], _F(0), _F(0)
        for place in range(width):
            values[place] += row[place]
            mean += values[place]
        mean /= _F(width)
        for place in range(width):
            variance += (values[place] - mean) * (values[place] - mean)
        spread = np.sqrt(variance / _F(width) + epsilon)
        for place in range(width):
            row[place] = (values[place] - mean) / spread * norm[0, place] + norm[1, place]
        _round(row, codes, new_ranges, token)
    return codes, new_ranges


@_kernel
def _attend(
    products: np.ndarray, ranges: np.ndarray, terms: np.ndarray, ends: np.ndarray, heads: int
) -> tuple[np.ndarray, np.ndarray]:
    width = products.shape[1] // 3
    codes, new_ranges = _room_for(len(products), width)
    size, start = width // heads, 0
    values, scale = np.empty(3 * width, _F), _F(size**-0.5)
    for end in ends:
        length = end - start
        projected, attended = np.empty((3 * heads, length, size), _F), np.empty((heads, length, size), _F)
        for token in range(length):
            _restore(products, ranges, terms, start + token, values)
            for head in range(3 * heads):
                for place in range(size):
                    projected[head, token, place] = values[head * size + place]
        weights = np.empty((heads, length, length), _F)
        for head in range(heads):
            np.dot(projected[head], projected[heads + head].T, weights[head])
        totals = _exponentiate(weights.reshape(-1, length), scale)
        for head in range(heads):
            np.dot(weights[head], projected[2 * heads + head], attended[head])
        for token in range(length):
            for head in range(heads):
                for place in range(size):
                    values[head * size + place] = attended[head, token, place] / totals[head * length + token]
            _round(values[:width], codes, new_ranges, start + token)
        start = end
    return codes, new_ranges


@_kernel
def _exponentiate(scores: np.ndarray, scale: np.float32) -> np.ndarray:
    """Softmax in place, but for the division. Returns each row's divisor."""
    for row in range(len(scores)):
        highest = scores[row, 0]
        for place in range(scores.shape[1]):
            highest = np.maximum(highest, scores[row, place])
        for place in range(scores.shape[1]):
            scores[row, place] -= highest
    flat, totals = scores.ravel(), np.zeros(len(scores), _F)
    for place in range(len(flat)):
        flat[place] = _exp(flat[place] * scale)
    for row in range(len(scores)):
        total = _F(0)
        for place in range(scores.shape[1]):
            total += scores[row, place]
        totals[row] = total
    return totals
