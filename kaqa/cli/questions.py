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

    pipeline = Pipeline.load(reader, not no_knowledge, weights, kg=kg, selector=selector, facts=facts)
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

    pipeline = Pipeline.load(reader, not no_knowledge, weights, kg=kg, selector=selector, facts=facts)
    with storage.whole_file(output) as stream:
        storage.write_jsonl((each.to_row() for each in pipeline.answer(questions)), stream)


def augment(
    file: options.QuestionFile,
    output: options.Output = None,
    kg: options.Graph = None,
    selector: options.SelectorName = None,
    facts: options.Facts = None,
    describe: Annotated[str | None, Option(help="How to word the facts: template.")] = None,
) -> None:
    """Add each choice's knowledge to a file of questions, as JSON Lines.

    kaqa augment questions.jsonl -o augmented.jsonl
    """
    from kaqa.formats.questions import read_questions

    questions = read_questions(file)
    storage.check_output(output, file)
    from kaqa.pipeline import Augmenter

    augmenter = Augmenter.load(kg=kg, selector=selector, facts=facts, describe=options.comma_list(describe))
    with storage.whole_file(output) as stream:
        storage.write_jsonl(augmenter.augment(questions), stream)
