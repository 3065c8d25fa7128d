"""kaqa ask, answer and augment."""

import sys
from typing import Annotated

from typer import Argument, Option

from kaqa import storage
from kaqa.cli import options
from kaqa.reader.base import DEFAULT_READER
from kaqa.records import Question


def ask(
    question: Annotated[str, Argument(help="The question.")],
    choices: Annotated[list[str], Option("-c", "--choice", help="A possible answer. Give two or more.")],
    reader: options.ReaderName = DEFAULT_READER,
    kg: options.Graph = None,
    selector: options.SelectorName = None,
    facts: options.Facts = None,
    describe: options.Describe = None,
    corpus: options.Corpus = None,
    no_knowledge: options.NoKnowledge = False,
    weights: options.Weights = None,
    as_json: options.AsJson = False,
) -> None:
    """Answer one question, and show the facts behind the answer.

    kaqa ask "Where would you keep milk cold?" -c fridge -c oven -c desk
    """
    asked = Question(question, tuple(choices))
    from kaqa.export.terminal import show_answer
    from kaqa.pipeline import Pipeline

    settings = options.knowledge(describe, kg=kg, selector=selector, facts=facts, corpus=corpus)
    pipeline = Pipeline.load(reader, not no_knowledge, weights, **settings)
    [result] = pipeline.answer([asked])
    if as_json:
        storage.write_jsonl([result.to_row()], sys.stdout)
    else:
        show_answer(result, sys.stdout, with_facts=pipeline.augmenter is not None)


def answer(
    file: options.QuestionFile,
    output: options.Output = None,
    reader: options.ReaderName = DEFAULT_READER,
    kg: options.Graph = None,
    selector: options.SelectorName = None,
    facts: options.Facts = None,
    describe: options.Describe = None,
    corpus: options.Corpus = None,
    no_knowledge: options.NoKnowledge = False,
    weights: options.Weights = None,
    ids: options.Ids = None,
) -> None:
    """Answer a file of questions, as JSON Lines.

    kaqa answer questions.jsonl -o answers.jsonl
    """
    from kaqa.formats.questions import read_questions

    questions = read_questions(file, ids=ids)
    storage.check_output(output, file, ids, weights)
    from kaqa.pipeline import Pipeline

    settings = options.knowledge(describe, kg=kg, selector=selector, facts=facts, corpus=corpus)
    pipeline = Pipeline.load(reader, not no_knowledge, weights, **settings)
    with storage.whole_file(output) as stream:
        storage.write_jsonl((each.to_row() for each in pipeline.answer(questions)), stream)


def augment(
    file: options.QuestionFile,
    output: options.Output = None,
    kg: options.Graph = None,
    selector: options.SelectorName = None,
    facts: options.Facts = None,
    m: options.TopTriplets = None,
    prune: options.Prune = None,
    hops: options.Hops = None,
    describe: options.Describe = None,
    corpus: options.Corpus = None,
    paraphraser: Annotated[str | None, Option(help="A sequence-to-sequence model or folder.")] = None,
    paraphrase_prompt: Annotated[str | None, Option(help="Its input, with {} for the fact.")] = None,
    paraphrases: Annotated[int | None, Option(help="The most paraphrases of a fact. Default: 1.")] = None,
) -> None:
    """Add each choice's knowledge to a file of questions, as JSON Lines.

    kaqa augment questions.jsonl -o augmented.jsonl
    """
    from kaqa.formats.questions import read_questions

    questions = read_questions(file)
    storage.check_output(output, file)
    from kaqa.augmenter import Augmenter
    from kaqa.config import given

    augmenter = Augmenter.load(
        **options.knowledge(describe, kg=kg, selector=selector, facts=facts, corpus=corpus),
        options=given(m=m, prune=prune, hops=hops),
        paraphrase=given(model=paraphraser, prompt=paraphrase_prompt, count=paraphrases),
    )
    with storage.whole_file(output) as stream:
        storage.write_jsonl(augmenter.augment(questions), stream)
