"""Select and describe: from questions to each choice's facts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from kaqa.config import Knowledge, given
from kaqa.describe.base import Describer
from kaqa.describe.template import TemplateDescriber
from kaqa.errors import KaqaError
from kaqa.kg.bundled import open_graph
from kaqa.progress import in_batches
from kaqa.records import Context, Evidence, Fact, Question, evidence_rows
from kaqa.select.base import Selector
from kaqa.select.registry import make_selector, resolve

QUESTIONS_PER_BATCH = 256


def settled(settings: Knowledge) -> Knowledge:
    """Checked, and with every default spelled out, so that the settings mean the same when defaults change."""
    name, options = resolve(settings.selector, "links", settings.options)
    if name == "links" and "size" not in settings.options:
        options["size"] = max(options["size"], settings.facts)
    describe = settings.describe or (("template", "retrieval") if settings.corpus else ("template",))
    if "retrieval" in describe and not settings.corpus:
        raise KaqaError("retrieval needs a corpus; make one with kaqa corpus index, and name it with --corpus")
    return settings.model_copy(
        update={"selector": name, "options": options, "describe": tuple(dict.fromkeys(describe))}
    )


def _describer(name: str, settings: Knowledge) -> Describer:
    # Imported here, because one needs transformers and the other an extra.
    if name == "paraphrase":
        from kaqa.describe.beams import Beams
        from kaqa.describe.paraphrase import ParaphraseDescriber

        chosen = settings.paraphrase
        return ParaphraseDescriber(Beams(chosen.model, chosen.prompt, max(chosen.beams, chosen.count)), chosen.count)
    if name == "retrieval":
        from kaqa.describe.retrieval import RetrievalDescriber
        from kaqa.search.corpus import open_corpus

        return RetrievalDescriber(open_corpus(str(settings.corpus)))
    return TemplateDescriber()


@dataclass(frozen=True)
class Augmenter:
    selector: Selector
    describers: Sequence[Describer] = (TemplateDescriber(),)
    facts: int = 3  # the most triplets or paths described for a choice

    @classmethod
    def load(cls, **settings: Any) -> "Augmenter":
        """`settings` are keys of `Knowledge`, such as `kg`, `selector`, `describe` and `corpus`."""
        return cls.from_settings(Knowledge.checked(given(**settings)))

    @classmethod
    def from_settings(cls, settings: Knowledge) -> "Augmenter":
        settings = settled(settings)
        selector = make_selector(open_graph(settings.kg), settings.selector, **settings.options)
        return cls(selector, [_describer(name, settings) for name in settings.describe or ()], settings.facts)

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        contexts = [Context(each.text, choice, each.id) for each in questions for choice in each.choices]
        chains = [subgraph.chains[: self.facts] for subgraph in self.selector.select(contexts)]
        flat = list(chain.from_iterable(chains))
        # A chain's descriptions stay together, so that cutting from the end drops the least relevant chain.
        described = (
            chain.from_iterable(each) for each in zip(*(d.describe(flat) for d in self.describers), strict=True)
        )
        by_choice = (_without_repeats(chain.from_iterable(islice(described, len(own)))) for own in chains)
        return [list(islice(by_choice, len(question.choices))) for question in questions]

    def stream(self, questions: Sequence[Question]) -> Iterator[Evidence]:
        for batch in in_batches(questions, QUESTIONS_PER_BATCH, "Finding facts"):
            yield from self.evidence(batch)

    def augment(self, questions: Sequence[Question]) -> Iterator[dict[str, Any]]:
        """Each question's own row, plus `knowledge` and `evidence`."""
        for question, evidence in zip(questions, self.stream(questions), strict=True):
            row = question.row or {"id": question.id, "question": question.text, "choices": list(question.choices)}
            knowledge = [" ".join(fact.text for fact in facts) for facts in evidence]
            yield {**row, "knowledge": knowledge, "evidence": evidence_rows(evidence)}


def _without_repeats(facts: Iterator[Fact]) -> list[Fact]:
    """A sentence that comes again stays where it first stood, and stands for the triplets of both."""
    kept: dict[str, Fact] = {}
    for fact in facts:
        first = kept.setdefault(fact.text, fact)
        if first is not fact:
            kept[fact.text] = replace(first, triplets=tuple(dict.fromkeys(first.triplets + fact.triplets)))
    return list(kept.values())


def no_evidence(questions: Sequence[Question]) -> list[Evidence]:
    return [[[] for _ in question.choices] for question in questions]
