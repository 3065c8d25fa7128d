"""The fine-tuning loop."""

import math
import random
from collections.abc import Sequence

import torch
from accelerate import Accelerator
from transformers import get_linear_schedule_with_warmup

from kaqa import hardware
from kaqa.config import Optimisation
from kaqa.errors import KaqaError
from kaqa.parallel import cores
from kaqa.progress import progress, say
from kaqa.reader.batching import Encoded
from kaqa.reader.trained import TrainedReader

_BATCHES_SORTED_TOGETHER = 50


def make_accelerator(threads: int | None) -> Accelerator:
    device = hardware.best_device()
    precision = "bf16" if hardware.best_dtype(device) == torch.bfloat16 else "no"
    accelerator = Accelerator(mixed_precision=precision, cpu=device.type == "cpu")
    # Unless told otherwise, `accelerate launch` leaves a lone process one thread.
    if threads or (accelerator.num_processes == 1 and torch.get_num_threads() == 1):
        torch.set_num_threads(threads or cores())
    return accelerator


def shuffled_batches(lengths: Sequence[int], size: int, rng: random.Random) -> list[list[int]]:
    """Random batches whose rows are of similar length, so that little is padded."""
    rows = rng.sample(range(len(lengths)), len(lengths))
    pool = size * _BATCHES_SORTED_TOGETHER
    rows = [
        row
        for start in range(0, len(rows), pool)
        for row in sorted(rows[start : start + pool], key=lengths.__getitem__)
    ]
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    rng.shuffle(batches)
    return batches


def fine_tune(
    reader: TrainedReader,
    questions: Sequence[Encoded],
    labels: Sequence[int],
    settings: Optimisation,
    accelerator: Accelerator,
) -> None:
    if settings.freeze_embeddings:
        reader.model.backbone.get_input_embeddings().requires_grad_(False)
    for name, parameter in reader.model.named_parameters():
        if ".pooler." in name or name.endswith("mask_emb"):  # never used, which multi-process training can't abide
            parameter.requires_grad_(False)
    parameters = [
        parameter for parameter in reader.model.to(accelerator.device).parameters() if parameter.requires_grad
    ]
    optimiser = torch.optim.AdamW(parameters, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
    steps = math.ceil(math.ceil(len(questions) / settings.batch_size) / accelerator.num_processes)
    total = steps * settings.epochs
    schedule = get_linear_schedule_with_warmup(optimiser, int(settings.warmup * total), total)
    model, optimiser = accelerator.prepare(reader.model, optimiser)
    rng = random.Random(settings.seed)  # the same in every process, so that they share out one list of batches
    model.train()
    for epoch in range(1, settings.epochs + 1):
        batches = shuffled_batches([question.length for question in questions], settings.batch_size, rng)
        losses = 0.0
        with progress(f"Training, epoch {epoch} of {settings.epochs}", steps) as advance:
            for step in range(steps):
                rows = batches[(step * accelerator.num_processes + accelerator.process_index) % len(batches)]
                logits = model(**reader.collate([questions[row] for row in rows]))
                targets = torch.tensor([labels[row] for row in rows], device=logits.device)
                loss = torch.nn.functional.cross_entropy(logits, targets)
                accelerator.backward(loss)
                accelerator.clip_grad_norm_(parameters, 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                losses += loss.item()
                if not math.isfinite(losses):
                    raise KaqaError("training diverged; lower training.learning_rate")
                advance(1)
        say(f"Epoch {epoch}: mean training loss {losses / steps:.3f}")
