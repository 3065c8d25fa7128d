"""What a describer is."""

from collections.abc import Sequence
from typing import Protocol

from kaqa.records import Chain, Fact


class Describer(Protocol):
    def describe(self, chains: Sequence[Chain]) -> list[list[Fact]]:
        """For each chain of triplets its sentences, if any."""
