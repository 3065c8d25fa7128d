"""Ctrl-C, kill -9, a full disk, damaged stores and no network."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from conftest import DATA, ROOT, SMALL_FLAN, rows_of

import kaqa
from kaqa.encoder import DEFAULT_ENCODER
from kaqa.hub import model_folder
from kaqa.kg import embedding
from retrieval.local import free_port

ASK = ["ask", "Where would you keep milk?", "-c", "desk", "-c", "fridge"]


@contextmanager
def full_disk(room):
    """Writing past `room` bytes fails, in Python and in compiled libraries alike."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def stopped(arguments, when, how):
    with subprocess.Popen([sys.executable, "-m", "kaqa", *map(str, arguments)], stderr=subprocess.PIPE) as process:
        while not when():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        process.send_signal(how)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode in (130, -signal.SIGKILL)


def rows_file(write, count):
    rows = (
        {"id": str(n), "question": f"Milk {n}?", "choices": ["desk", "fridge"], "text": f"Cow {n}"}
        for n in range(count)
    )
    return write("rows.jsonl", "\n".join(map(json.dumps, rows)))


def lines_in(folder, pattern):
    return sum(path.read_bytes().count(b"\n") for path in folder.glob(pattern))


@pytest.mark.parametrize(
    ("command", "count", "how"),
    [
        (["augment"], 1500, signal.SIGINT),
        (["graph"], 1500, signal.SIGKILL),
        (["answer", "--reader", SMALL_FLAN], 520, signal.SIGKILL),
    ],
)
def test_a_stopped_command_keeps_the_old_output_and_resumes(cli, write, tmp_path, command, count, how):
    output = write("out.jsonl", "old")
    arguments = [*command, rows_file(write, count), "-o", output]
    stopped(arguments, lambda: lines_in(tmp_path, ".*.journal") >= (512 if command == ["graph"] else 256), how)
    assert output.read_text() == "old"
    assert "Resuming after" in cli(*arguments).err
    assert [row["id"] for row in rows_of(output)] == list(map(str, range(count)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "rows.jsonl"]


def test_a_full_disk_keeps_the_old_output_and_only_the_same_work_resumes(cli, write, tmp_path):
    output = write("out.jsonl", "old")
    arguments = ["augment", rows_file(write, 600), "-o", output]
    whole = cli(*arguments[:2]).out
    for other, resumes in (([], True), (["--facts", 1], False)):
        output.write_text("old")
        with full_disk(len(whole) * 2 // 3):
            assert "File too large" in cli(*arguments).refusal()
        assert output.read_text() == "old"
        assert ("Resuming after 256 rows" in cli(*arguments, *other).err) == resumes
        assert (output.read_text() == whole) == resumes


@pytest.mark.parametrize("accident", ["full disk", signal.SIGINT, signal.SIGKILL])
def test_a_stopped_build_keeps_the_old_graph_and_resumes(cli, graph, write, tmp_path, accident, monkeypatch):
    folder, count = shutil.copytree(graph.folder, tmp_path / "g"), embedding.CHUNK + 2000
    source = write("g.csv", "head,relation,tail\n" + "".join(f"{n % 80},r,x{n // 80}\n" for n in range(count)))
    arguments, first_chunk = ["kg", "build", source, "-o", folder, "--overwrite"], embedding.CHUNK * 384 + 128
    if accident == "full disk":
        with full_disk(first_chunk + 1000):
            assert cli(*arguments).status == 2
    else:
        partial = ".g.building/*/triplet_codes.npy"
        stopped(arguments, lambda: any(each.stat().st_size >= first_chunk for each in tmp_path.glob(partial)), accident)
    assert kaqa.open_graph(folder).fingerprint == graph.fingerprint
    encoder, encoded = kaqa.encoder.load_encoder(DEFAULT_ENCODER), []
    monkeypatch.setattr(encoder, "encode", lambda texts, real=encoder.encode: encoded.extend(texts) or real(texts))
    assert cli(*arguments).status == 0
    assert len(kaqa.open_graph(folder).triplets.rows) == count and len(encoded) < embedding.CHUNK


@pytest.mark.parametrize("accident", ["full disk", signal.SIGINT, signal.SIGKILL])
def test_stopped_indexing_keeps_the_old_corpus(cli, small_corpus, write, tmp_path, accident):
    folder = shutil.copytree(small_corpus, tmp_path / "corpus")
    before, files = kaqa.open_corpus(folder).contents()[0], set(folder.iterdir())
    source = write("more.txt", "".join(f"This is sentence number {n}.\n" for n in range(30_000)))
    arguments = ["corpus", "index", source, "--corpus", folder]
    if accident == "full disk":
        with full_disk(50_000):
            assert "disk full" in cli(*arguments).err
    else:
        stopped(arguments, lambda: any(each.suffix == ".store" for each in set(folder.iterdir()) - files), accident)
    assert kaqa.open_corpus(folder).contents()[0] == before
    assert cli(*arguments).status == 0
    assert kaqa.open_corpus(folder).contents()[0] == before + 30_000


def test_a_full_disk_in_training_is_a_message_and_leaves_no_reader(cli, tiny_encoder, tmp_path):
    questions = DATA / "questions.jsonl"
    arguments = ["train", ROOT / "configs/csqa-mini.yaml", f"data.train={questions}", f"data.dev={questions}"]
    arguments += [f"reader.model={tiny_encoder()}", "training.frozen_layers=1", f"output_dir={tmp_path / 'r'}"]
    for room in (20_000, 1_000_000):  # for the checkpoint, then for the reader
        with full_disk(room):
            outcome = cli(*arguments)
        assert outcome.status == 2 and "disk full" in outcome.err and not (tmp_path / "r").exists()
    assert "Resuming" in cli(*arguments).err and (tmp_path / "r/reader.json").exists()


def test_no_output_replaces_a_file_of_the_graph(cli, graph, tmp_path):
    folder = shutil.copytree(graph.folder, tmp_path / "g")
    outcome = cli("augment", DATA / "questions.jsonl", "--kg", folder, "-o", folder / "graph.json")
    assert "also an input" in outcome.refusal()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("neighbours.npy", lambda content: content[:-8], "is damaged"),
        ("neighbours.npy", lambda content: content[:-8] + b"\xff" * 8, "neighbours.npy has changed"),
        ("graph.json", lambda content: content[:50], "is damaged"),
        ("graph.json", lambda content: content.replace(b'"version": 1', b'"version": 9'), "upgrade kaqa"),
    ],
)
def test_a_damaged_or_newer_graph(cli, graph, tmp_path, name, change, message):
    path = shutil.copytree(graph.folder, tmp_path / "g") / name
    path.write_bytes(change(path.read_bytes()))
    assert message in cli("graph", "--premise", "milk", "--kg", tmp_path / "g").refusal()


def test_a_cut_off_model(cli, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(
        (model_folder(DEFAULT_ENCODER) / "model.safetensors").read_bytes()[:99999]
    )
    assert "cut off or damaged" in cli(*ASK, "--reader", tmp_path).refusal()


def test_without_a_network_cached_models_work_and_others_are_named(graph):
    model_folder(SMALL_FLAN)
    nowhere = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    cached, other = (
        subprocess.run(
            [sys.executable, "-m", "kaqa", *ASK, "--reader", name], env=nowhere, capture_output=True, text=True
        )
        for name in (SMALL_FLAN, "nobody/nothing")
    )
    assert cached.stdout.startswith("Answer: fridge")
    assert (
        other.returncode == 2 and "check the name and the network" in other.stderr and "Traceback" not in other.stderr
    )
