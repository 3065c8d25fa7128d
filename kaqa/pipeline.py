"""Where selector, describers and reader are wired together."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from kaqa import storage
from kaqa.config import Knowledge
from kaqa.describe.base import Describer
from kaqa.describe.template import TemplateDescriber
from kaqa.errors import KaqaError
from kaqa.kg.bundled import open_graph
from kaqa.progress import in_batches
from kaqa.reader.base import DEFAULT_READER, Reader, is_trained, read_manifest
from kaqa.records import Answer, Context, Evidence, Fact, Question, evidence_rows
from kaqa.select.base import Selector
from kaqa.select.registry import load_selector, resolve

_QUESTIONS_PER_BATCH = 256
_KNOWLEDGE_EDITION = 1  # raise it when the same settings come to give other facts, to leave old caches behind


def settled(settings: Knowledge) -> Knowledge:
    """With the selector and all of its options spelled out, so that they mean the same when defaults change."""
    name, options = resolve(settings.selector, "links", settings.options)
    return settings.model_copy(update={"selector": name, "options": options})


@dataclass(frozen=True)
class Augmenter:
    """Finds each choice's facts."""

    selector: Selector
    describers: Sequence[Describer] = (TemplateDescriber(),)
    facts: int = 3  # the most triplets or paths described for a choice

    @classmethod
    def load(cls, **settings: Any) -> "Augmenter":
        """`settings` are keys of `Knowledge`, such as `kg` and `selector`."""
        return cls.from_settings(Knowledge.checked(_given(settings)))

    @classmethod
    def from_settings(cls, settings: Knowledge) -> "Augmenter":
        settings = settled(settings)
        return cls(load_selector(settings.selector, settings.kg, **settings.options), facts=settings.facts)

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        contexts = [Context(each.text, choice, each.id) for each in questions for choice in each.choices]
        chains = [subgraph.chains[: self.facts] for subgraph in self.selector.select(contexts)]
        facts: list[list[Fact]] = [[] for _ in contexts]
        for describer in self.describers:
            described = iter(describer.describe(list(chain.from_iterable(chains))))
            for own_facts, own_chains in zip(facts, chains, strict=True):
                own_facts += chain.from_iterable(islice(described, len(own_chains)))
        by_choice = iter(facts)
        return [list(islice(by_choice, len(question.choices))) for question in questions]

    def stream(self, questions: Sequence[Question]) -> Iterator[Evidence]:
        for batch in in_batches(questions, _QUESTIONS_PER_BATCH, "Selecting facts"):
            yield from self.evidence(batch)

    def augment(self, questions: Sequence[Question]) -> Iterator[dict[str, Any]]:
        """Each question's own row, plus `knowledge` and `evidence`."""
        for question, evidence in zip(questions, self.stream(questions), strict=True):
            row = question.row or {"id": question.id, "question": question.text, "choices": list(question.choices)}
            knowledge = [" ".join(fact.text for fact in facts) for facts in evidence]
            yield {**row, "knowledge": knowledge, "evidence": evidence_rows(evidence)}


def no_evidence(questions: Sequence[Question]) -> list[Evidence]:
    return [[[] for _ in question.choices] for question in questions]


def cached_evidence(settings: Knowledge | None, questions: Sequence[Question]) -> list[Evidence]:
    """The questions' facts, selected once for each graph, setting and list of questions."""
    if settings is None:
        return no_evidence(questions)
    settings = settled(settings)
    graph = open_graph(settings.kg)
    asked = [(question.text, question.choices) for question in questions]
    key = [_KNOWLEDGE_EDITION, graph.fingerprint, settings.model_dump(mode="json", exclude={"kg"}), asked]
    path = storage.cache_home() / "knowledge" / f"{storage.fingerprint(key)}.jsonl"
    with storage.locked(path):
        if not path.is_file():
            with storage.whole_file(path) as stream:
                storage.write_jsonl(map(evidence_rows, Augmenter.from_settings(settings).stream(questions)), stream)
    with path.open(encoding="utf-8") as lines:
        return [[[Fact.from_row(fact) for fact in facts] for facts in json.loads(line)] for line in lines]


@dataclass(frozen=True)
class Pipeline:
    reader: Reader
    augmenter: Augmenter | None

    @classmethod
    def load(
        cls, reader: str | Path = DEFAULT_READER, knowledge: bool = True, weights: Path | None = None, **settings: Any
    ) -> "Pipeline":
        """A trained reader's folder with the knowledge it was trained on, or a Flan-T5 model with the defaults.

        `settings` are keys of `Knowledge`, such as `kg` and `selector`, and win over both.
        """
        given = _given(settings)
        manifest = read_manifest(Path(reader)) if is_trained(reader) else {"knowledge": {}}
        remembered = manifest["knowledge"]
        if given and not knowledge:
            raise KaqaError(f"'{next(iter(given))}' has no effect without knowledge; leave out one of the two")
        if given and remembered is None:
            raise KaqaError(
                f"{reader} was trained without knowledge and can't use any; leave out '{next(iter(given))}'"
            )
        augmenter = None
        if knowledge and remembered is not None:
            if given.get("selector", remembered.get("selector")) != remembered.get("selector"):
                remembered = remembered | {"options": {}}
            chosen = Knowledge.checked(remembered | given)
            augmenter = Augmenter.from_settings(chosen)
            if "graph" in manifest and "kg" not in given and open_graph(chosen.kg).fingerprint != manifest["graph"]:
                raise KaqaError(f"the graph that {reader} was trained on has changed; name the one to use with --kg")
        return cls(_load_reader(reader, weights), augmenter)

    def ask(self, question: str, choices: Sequence[str]) -> Answer:
        return next(self.answer([Question(question, tuple(choices))]))

    def answer(self, questions: Sequence[Question]) -> Iterator[Answer]:
        for batch in in_batches(questions, _QUESTIONS_PER_BATCH, "Answering"):
            yield from self.reader.read(batch, self.augmenter.evidence(batch) if self.augmenter else no_evidence(batch))


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _load_reader(name: str | Path, weights: Path | None) -> Reader:
    # Imported here, because transformers takes seconds and selecting doesn't need it.
    if is_trained(name):
        if weights:
            raise KaqaError("a trained reader weighs its facts itself; leave out --weights")
        from kaqa.reader.trained import TrainedReader

        return TrainedReader.from_pretrained(name)
    from kaqa.reader.untrained import UntrainedReader

    return UntrainedReader(str(name), weights)
