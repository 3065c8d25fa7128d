"""What a ValNov model is made of."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from kaqa import hub
from kaqa.config import Location, Settings

Group = Literal["size", "connectivity", "distance", "new_concepts", "similarity", "nli", "two_way", "words", "topic"]


class ValNovSettings(Settings):
    kg: Location | None = None
    selector: str | None = None
    options: dict[str, int | float | str] = Field(default_factory=dict)
    nli: Annotated[str, AfterValidator(hub.lasting_name)] = "cross-encoder/nli-deberta-v3-base"
    features: tuple[Group, ...] = Field(("new_concepts", "similarity", "two_way", "words", "topic"), min_length=1)
    classifier: Literal["per_label", "joint"] = "per_label"
    trees: int = Field(1000, ge=1, le=10_000)
    runs: int = Field(1, ge=1, le=20)
