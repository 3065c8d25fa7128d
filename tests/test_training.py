import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import DATA, ROOT, rows_of

from kaqa import Augmenter, KaqaError, Pipeline, Question, build_graph, read_questions
from kaqa.config import Knowledge, read_experiment
from kaqa.encoder import DEFAULT_ENCODER
from kaqa.knowledge_cache import cached_evidence
from kaqa.reader.batching import encode
from kaqa.reader.trained import TrainedReader
from kaqa.records import Fact
from retrieval.local import free_port

QUESTIONS = DATA / "questions.jsonl"
MINI, CONTROL = ROOT / "configs/csqa-mini.yaml", ROOT / "configs/csqa-mini-no-knowledge.yaml"
ON_FIXTURES = [f"data.train={QUESTIONS}", f"data.dev={QUESTIONS}", "training.epochs=8", "training.batch_size=2"]


def launch(*arguments, options=(), environment=None):
    command = [sys.executable, "-m", "accelerate.commands.launch", *options, ROOT / "train.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (environment or {}))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def trained(graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    own_graph = shutil.copytree(graph.folder, folder / "graph")
    metrics = launch(
        MINI, *ON_FIXTURES, f"output_dir={folder / 'reader'}", f"knowledge.kg={own_graph}", "knowledge.facts=1"
    )
    assert (metrics["dev_accuracy"], metrics["dev_questions"]) == (100, 4)
    return folder / "reader"


def test_the_saved_reader_answers_as_it_did_in_training_with_its_own_knowledge(cli, trained):
    rows = cli("answer", QUESTIONS, "--reader", trained).rows()
    for row, saved in zip(rows, rows_of(trained / "dev_answers.jsonl"), strict=True):
        assert row["scores"] == pytest.approx(saved["scores"], abs=0.02)
        assert row["evidence"] == saved["evidence"]
        assert max(row["scores"]) > 0.8
        assert max(map(len, row["evidence"])) == 1
    assert not list(trained.glob("*.bin")) + list(trained.glob("*.pt"))


def test_options_win_over_what_the_reader_remembers(cli, trained):
    [row, *_] = cli("answer", QUESTIONS, "--reader", trained, "--selector", "cckg", "--facts", 3).rows()
    assert list(map(len, row["evidence"])) == [3, 3, 3]


def test_a_reader_notices_that_its_graph_has_changed(trained, write, tmp_path):
    copy = shutil.copytree(trained, tmp_path / "reader")
    other = build_graph([write("g.csv", "head,relation,tail\na,b,c")], tmp_path / "g")
    manifest = json.loads((copy / "reader.json").read_text())
    manifest["knowledge"]["kg"] = str(other.folder)
    (copy / "reader.json").write_text(json.dumps(manifest))
    with pytest.raises(KaqaError, match="has changed"):
        Pipeline.load(copy)


def test_two_processes_train_the_control_and_answer_each_question_once(cli, tmp_path):
    options = ["--config_file", ROOT / "train/two-processes.yaml", "--main_process_port", str(free_port())]
    launch(CONTROL, *ON_FIXTURES, f"output_dir={tmp_path / 'r'}", options=options, environment={"KAQA_DEVICE": "cpu"})
    saved = rows_of(tmp_path / "r/dev_answers.jsonl")
    assert [row["answer"] for row in saved] == ["fridge", "flour", "cheese", "farm"]
    assert not any(
        facts for row in cli("answer", QUESTIONS, "--reader", tmp_path / "r").rows() for facts in row["evidence"]
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.epoch=2", "no setting 'training.epoch'"),
        ("training.epochs=0", "training.epochs"),
        ("knowledge.options.mm=2", "no option 'mm'"),
        ("data.dev=absent.jsonl", "does not exist"),
        ("data.dev=${NO_SUCH_VARIABLE}/dev.jsonl", "NO_SUCH_VARIABLE is not set"),
        (f"output_dir={DATA}", "already exists"),
        ("epochs", "key=value"),
    ],
)
def test_mistakes_stop_training_before_it_starts(cli, tmp_path, override, message):
    assert message in cli("train", MINI, *ON_FIXTURES, f"output_dir={tmp_path / 'r'}", override).refusal()


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_configs_are_valid(path, monkeypatch):
    monkeypatch.setenv("KAQA_DATA", "data")
    assert read_experiment(path).output_dir.name == path.stem


def test_knowledge_is_cached_by_settings_and_questions(graph, monkeypatch):
    questions = read_questions(QUESTIONS)
    first = cached_evidence(Knowledge(facts=2), questions)
    assert first == Augmenter.load(facts=2).evidence(questions)
    assert cached_evidence(Knowledge(facts=1), questions) != first
    assert cached_evidence(Knowledge(facts=2), questions[::-1]) == first[::-1]
    monkeypatch.setattr(Augmenter, "evidence", lambda *_: pytest.fail("selected again"))
    assert cached_evidence(Knowledge(facts=2), questions) == first


def test_truncation_drops_whole_facts_and_never_the_question():
    tokenizer = TrainedReader.on_backbone(DEFAULT_ENCODER, 64).tokenizer
    facts = [Fact(text, "template", ()) for text in ("one two.", "three four.", "word " * 2000, "five.")]
    question = Question("why so?", ("yes", "no thanks"))

    def texts(knowledge_tokens, most_tokens):
        [encoded] = encode(tokenizer, [question], [[facts, []]], knowledge_tokens, most_tokens)
        return tokenizer.batch_decode(encoded.sequences)

    assert texts(64, 512) == [
        "[CLS] one two. three four. [SEP] why so? [SEP] yes [SEP]",
        "[CLS] [SEP] why so? [SEP] no thanks [SEP]",
    ]
    assert texts(5, 512)[0] == texts(64, 14)[0] == "[CLS] one two. [SEP] why so? [SEP] yes [SEP]"
    with pytest.raises(KaqaError, match="too long"):
        texts(64, 8)
    [typed] = encode(tokenizer, [Question("a [SEP] b", ("c", "d"))], [[[], []]], 64, 512)
    assert typed.sequences[0].count(tokenizer.sep_token_id) == 3
