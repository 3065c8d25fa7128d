import json

import pytest

from kaqa import Question
from kaqa.records import Answer, Fact, Triplet

SCRIPT = "<script>document.title='run'</script>"
CHOICES = ("fridge", "oven", "desk")
# The choices with a link, this run's pick and the baseline's. The first choice is right.
CASES = [((0,), 0, 1), ((0,), 0, 0), ((), 1, 1), ((0, 1), 1, 0), ((1,), 1, 1), ((0,), 2, 2)]


@pytest.fixture
def files(write):
    questions = [Question(f"Where is milk? {SCRIPT}", CHOICES, f"q{number}") for number in range(len(CASES))]
    links = [[Fact(f"milk is in {each}.", "template", (Triplet("milk", "In", each, "", 0.5),))] for each in CHOICES]

    def answers(name, column):
        rows = [
            Answer(
                question,
                tuple(float(place == case[column]) for place in range(3)),
                [links[place] if place in case[0] else [] for place in range(3)],
            ).to_row()
            for question, case in zip(questions, CASES, strict=True)
        ]
        return write(name, "\n".join(map(json.dumps, reversed(rows))))

    rows = [{"id": each.id, "question": each.text, "choices": CHOICES, "label": "A"} for each in questions]
    return write("q.jsonl", "\n".join(map(json.dumps, rows))), answers("run.jsonl", 1), answers("control.jsonl", 2)


def test_figures_by_hand(cli, files):
    report = json.loads(cli("eval", "qa", *files[:2], "--baseline", files[2]).out)
    assert (report["accuracy"], report["interval"]) == (33.33, [9.68, 70.0])
    assert report["comparison"] == {
        "baseline_accuracy": 33.33,
        "gain": 0,
        "gain_interval": [-50.61, 50.61],
        "fixed": 1,
        "broken": 1,
    }
    assert list(report["coverage"].values()) == [83.33, 33.33, 66.67, 16.67]
    assert {name: each["accuracy"] for name, each in report["by_relation"].items()} == {"In": 50, "(no link)": 0}
    assert report["errors"] == {"no_knowledge": 1, "several_choices": 1, "misleading": 1, "overruled": 1}


def test_the_report_shows_what_changed_as_text(cli, files, browser, tmp_path):
    assert cli("eval", "qa", *files[:2], "--baseline", files[2], "-o", tmp_path / "r.html").status == 0
    page = browser.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    assert page.title() == "kaqa: answers"
    assert page.inner_text("#fixed h3") == f"q0: Where is milk? {SCRIPT}"
    assert "milk is in oven." in page.inner_text("#broken")


def test_answers_to_other_questions_are_refused(cli, files):
    questions, run, _ = files
    questions.write_text(questions.read_text().replace("fridge", "larder"))
    assert "belong together" in cli("eval", "qa", questions, run).refusal()
    assert "not a row of answers" in cli("eval", "qa", questions, questions).refusal()
