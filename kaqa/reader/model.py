"""The network that scores each choice's sequence."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel


class ChoiceScorer(torch.nn.Module):
    """Any encoder from the Hub, mean-pooled, under a linear layer."""

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = torch.nn.Linear(backbone.config.hidden_size, 1)

    @classmethod
    def on_backbone(cls, folder: Path, dropout: float | None = None) -> "ChoiceScorer":
        config = AutoConfig.from_pretrained(folder)
        for name, value in config.to_dict().items():
            if dropout is not None and "dropout" in name and isinstance(value, float):
                setattr(config, name, dropout)
        return cls(AutoModel.from_pretrained(folder, config=config, dtype=torch.float32, use_safetensors=True))

    def forward(
        self, ids: torch.Tensor, mask: torch.Tensor, in_choice: torch.Tensor, is_choice: torch.Tensor
    ) -> torch.Tensor:
        """Logits of shape (questions, choices), with -inf where a question has fewer choices."""
        segments = (
            {"token_type_ids": in_choice.long()} if getattr(self.backbone.config, "type_vocab_size", 0) > 1 else {}
        )
        hidden = self.backbone(input_ids=ids, attention_mask=mask.long(), **segments).last_hidden_state
        with torch.autocast(ids.device.type, enabled=False):  # in bf16, close scores would tie
            pooled = (hidden.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            scores = self.head(pooled)[:, 0]
        return scores.new_full(is_choice.shape, -torch.inf).masked_scatter(is_choice, scores)
