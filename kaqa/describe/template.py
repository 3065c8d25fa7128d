"""Each triplet as its relation's template words it."""

from collections.abc import Sequence

from kaqa.records import Chain, Fact


def template_text(chain: Chain) -> str:
    return " ".join(f"{triplet.text.removesuffix('.')}." for triplet in chain)


class TemplateDescriber:
    def describe(self, chains: Sequence[Chain]) -> list[list[Fact]]:
        return [[Fact(template_text(chain), "template", chain)] for chain in chains]
