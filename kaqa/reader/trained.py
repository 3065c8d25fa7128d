"""A fine-tuned reader, and its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

from kaqa import hardware, hub, storage
from kaqa.batches import by_length
from kaqa.errors import KaqaError
from kaqa.reader.base import FORMAT_VERSION, MANIFEST, read_manifest
from kaqa.reader.batching import Encoded, collate, encode
from kaqa.reader.model import ChoiceScorer
from kaqa.records import Answer, Evidence, Question

_HEAD = "head.safetensors"


@dataclass
class TrainedReader:
    model: ChoiceScorer
    tokenizer: Any
    knowledge_tokens: int

    @classmethod
    def on_backbone(cls, name: str, knowledge_tokens: int, dropout: float | None = None) -> "TrainedReader":
        """A reader that has yet to be trained."""
        hub.quiet_transformers()
        folder = hub.model_folder(name)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id):
            raise KaqaError(f"'{name}' has no [CLS], [SEP] and [PAD] tokens; choose an encoder such as BERT or RoBERTa")
        return cls(ChoiceScorer.on_backbone(folder, dropout), tokenizer, knowledge_tokens)

    @classmethod
    def from_pretrained(cls, folder: Path | str) -> "TrainedReader":
        manifest = read_manifest(Path(folder))
        try:
            reader = cls.on_backbone(str(folder), manifest["knowledge_tokens"])
            reader.model.head.load_state_dict(load_file(Path(folder) / _HEAD))
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise KaqaError(
                f"the reader in {folder} is damaged ({type(error).__name__}); copy or train it again"
            ) from error
        reader.model.to(hardware.best_device())
        return reader

    def save_pretrained(self, folder: Path, settings: Mapping[str, Any]) -> None:
        """`settings` go into the manifest, which is written last: a folder without one is no reader."""
        self.model.backbone.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.model.head.state_dict(), folder / _HEAD)
        content = {"knowledge_tokens": self.knowledge_tokens, **settings}
        storage.write_manifest(folder / MANIFEST, "reader", FORMAT_VERSION, content)

    def encode(self, questions: Sequence[Question], evidence: Sequence[Evidence]) -> list[Encoded]:
        positions = getattr(self.model.backbone.config, "max_position_embeddings", -1)
        most_tokens = min(self.tokenizer.model_max_length, positions if positions > 0 else 4096)
        return encode(self.tokenizer, questions, evidence, self.knowledge_tokens, most_tokens)

    def collate(self, questions: Sequence[Encoded]) -> dict[str, torch.Tensor]:
        return collate(questions, self.tokenizer.pad_token_id, self.model.head.weight.device)

    @torch.no_grad()
    def read(self, questions: Sequence[Question], evidence: Sequence[Evidence]) -> list[Answer]:
        self.model.eval()
        device = self.model.head.weight.device
        encoded = self.encode(questions, evidence)
        scores: dict[int, list[float]] = {}
        with torch.autocast(device.type, torch.bfloat16, enabled=hardware.best_dtype(device) == torch.bfloat16):
            for rows in by_length(
                [each.length * len(each.sequences) for each in encoded], hardware.tokens_per_pass(device)
            ):
                logits = self.model(**self.collate([encoded[row] for row in rows]))
                scores.update(zip(rows, logits.double().softmax(1).tolist(), strict=True))
        return [
            Answer(
                question,
                tuple(scores[row][: len(question.choices)]),
                [facts[:used] for facts, used in zip(evidence[row], encoded[row].facts_used, strict=True)],
            )
            for row, question in enumerate(questions)
        ]
