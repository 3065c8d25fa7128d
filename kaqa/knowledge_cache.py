"""Facts for a training set, found once."""

import json
from collections.abc import Sequence
from typing import Any

from kaqa import hub, storage
from kaqa.augmenter import Augmenter, no_evidence, settled
from kaqa.config import Knowledge
from kaqa.kg.bundled import open_graph
from kaqa.records import Evidence, Fact, Question, evidence_rows
from kaqa.search.corpus import open_corpus

_EDITION = 1  # raise it when the same settings come to give other facts


def cached_evidence(settings: Knowledge | None, questions: Sequence[Question]) -> list[Evidence]:
    if settings is None:
        return no_evidence(questions)
    key = [_EDITION, _contents_of(settled(settings)), [(question.text, question.choices) for question in questions]]
    path = storage.cache_home() / "knowledge" / f"{storage.fingerprint(key)}.jsonl"
    with storage.locked(path):
        if not path.is_file():
            with storage.whole_file(path) as stream:
                storage.write_jsonl(map(evidence_rows, Augmenter.from_settings(settings).stream(questions)), stream)
    with path.open(encoding="utf-8") as lines:
        return [[[Fact.from_row(fact) for fact in facts] for facts in json.loads(line)] for line in lines]


def _contents_of(settings: Knowledge) -> dict[str, Any]:
    """The settings with each location replaced by a mark of what is there now."""
    contents = settings.model_dump(mode="json", exclude={"corpus"}) | {"kg": open_graph(settings.kg).fingerprint}
    if "retrieval" in contents["describe"]:
        contents["corpus"] = open_corpus(str(settings.corpus)).contents().revision
    if "paraphrase" in contents["describe"]:
        contents["paraphraser"] = hub.revision(settings.paraphrase.model)
    return contents
