"""Finding, among all rows of int8 vectors, those nearest to each query. Every route gives the very same rows."""

import weakref

import numpy as np
import torch
from numba import njit

from kaqa import hardware
from kaqa.parallel import on_all_cores, threads

_SCORES_PER_BLOCK = 1 << 18  # few enough to stay in the cache
_SCORES_PER_DEVICE_BLOCK = 1 << 25
_FEW_QUERIES = 6  # up to here, a plain loop is faster than a matrix product
_on_device: dict[tuple[int, torch.device], torch.Tensor] = {}


def nearest(codes: np.ndarray, scales: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    device, count = hardware.best_device(), min(count, len(codes))
    if device.type != "cpu":
        return nearest_on(device, codes, scales, queries, count)
    step = min(max(_SCORES_PER_BLOCK // max(len(queries), 1), 512), 8192)
    shares = np.array_split(np.arange(0, len(codes), step), min(threads(), -(-len(codes) // step)))
    columns, in_int8 = torch.from_numpy(queries).T.contiguous(), hardware.has_fast_int8()

    def scan(share: int) -> tuple[np.ndarray, np.ndarray]:
        best = np.full((len(queries), count), -np.inf, np.float32)
        rows = np.zeros(best.shape, np.int64)
        if len(queries) <= _FEW_QUERIES:
            _scan_for_few(codes, scales, queries.astype(np.int16), shares[share], step, best, rows)
            return best, rows
        for start in shares[share].tolist():
            block = torch.from_numpy(codes[start : start + step])
            products = torch._int_mm(block, columns) if in_int8 else (block.float() @ columns.float()).int()
            _keep_best(products.numpy(), scales[start : start + step], start, best, rows)
        return best, rows

    best, rows = map(np.hstack, zip(*on_all_cores(scan, len(shares)), strict=True))
    return np.take_along_axis(rows, np.argsort(-best, axis=1, kind="stable")[:, :count], axis=1)


def nearest_on(
    device: torch.device, codes: np.ndarray, scales: np.ndarray, queries: np.ndarray, count: int
) -> np.ndarray:
    """The rows are copied to the device once. float32 holds the products exactly for up to 1,040 dimensions."""
    if (key := (id(codes), device)) not in _on_device:
        _on_device[key] = torch.tensor(codes, device=device)
        weakref.finalize(codes, _on_device.pop, key, None)
    asked = torch.tensor(queries, device=device).float()
    step = _SCORES_PER_DEVICE_BLOCK // max(len(queries), codes.shape[1])
    best = torch.empty((len(queries), 0), dtype=torch.int64, device=device)
    for start in range(0, len(codes), step):
        scores = asked @ _on_device[key][start : start + step].float().T
        bits = (scores * torch.tensor(scales[start : start + step], device=device)).view(torch.int32).long()
        # One integer that sorts by score and then by row, because topk leaves the order of equals open.
        order = torch.where(bits < 0, -(bits & 0x7FFFFFFF), bits) * 2**32
        best = torch.hstack([best, order - torch.arange(start, start + bits.shape[1], device=device)])
        best = best.topk(min(count, best.shape[1])).values
    return (-best % 2**32).cpu().numpy()


@njit(cache=True, nogil=True)
def _scan_for_few(
    codes: np.ndarray,
    scales: np.ndarray,
    queries: np.ndarray,
    starts: np.ndarray,
    step: int,
    best: np.ndarray,
    rows: np.ndarray,
) -> None:
    for row in range(starts[0], min(starts[-1] + step, len(codes))):
        own = codes[row]
        for query in range(len(queries)):
            total = np.int32(0)
            for column in range(len(own)):
                total = np.int32(total + np.int32(own[column]) * np.int32(queries[query, column]))
            score = np.float32(total) * scales[row]
            if score > best[query, -1]:
                _insert(best[query], rows[query], score, row)


@njit(cache=True, nogil=True)
def _keep_best(products: np.ndarray, scales: np.ndarray, offset: int, best: np.ndarray, rows: np.ndarray) -> None:
    to_beat = best[:, -1].copy()
    for row in range(len(products)):
        scale = scales[row]
        improved = False
        for query in range(len(to_beat)):  # no branch, so it vectorises; nearly every row stops here
            improved |= np.float32(products[row, query]) * scale > to_beat[query]
        if not improved:
            continue
        for query in range(len(to_beat)):
            score = np.float32(products[row, query]) * scale
            if score > to_beat[query]:
                _insert(best[query], rows[query], score, offset + row)
                to_beat[query] = best[query, -1]


@njit(cache=True, nogil=True)
def _insert(best: np.ndarray, rows: np.ndarray, score: np.float32, row: int) -> None:
    place = len(best) - 1
    while place > 0 and best[place - 1] < score:
        best[place], rows[place] = best[place - 1], rows[place - 1]
        place -= 1
    best[place], rows[place] = score, row
