"""One training run: from a config to a saved reader and its dev accuracy."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

from kaqa import hub, storage
from kaqa.augmenter import settled
from kaqa.config import Experiment
from kaqa.errors import KaqaError
from kaqa.formats.questions import read_questions
from kaqa.kg.bundled import open_graph
from kaqa.knowledge_cache import cached_evidence
from kaqa.records import Answer, labels_of


def run_experiment(config: Experiment) -> dict[str, Any] | None:
    """Train, evaluate and save. The main process returns the metrics, any other None."""
    started = time.monotonic()
    if not storage.is_vacant(config.output_dir):
        raise KaqaError(f"{config.output_dir} already exists; remove it, or set another output_dir")
    config.output_dir.parent.mkdir(parents=True, exist_ok=True)
    train, dev = (read_questions(path, labelled=True) for path in (config.data.train, config.data.dev))
    if config.knowledge and settled(config.knowledge).kg:
        open_graph(config.knowledge.kg)
    hub.model_folder(config.reader.model)

    from accelerate.utils import gather_object, set_seed

    from kaqa.reader.trained import TrainedReader
    from kaqa.reader.training import fine_tune, make_accelerator

    accelerator = make_accelerator(config.training.threads)
    remembered = _knowledge_to_remember(config)
    train_evidence, dev_evidence = (cached_evidence(config.knowledge, questions) for questions in (train, dev))
    set_seed(config.training.seed)
    reader = TrainedReader.on_backbone(config.reader.model, config.reader.knowledge_tokens, config.reader.dropout)
    reader.encode(dev, dev_evidence)  # a dev question that is too long should stop the run now, not at its end
    fine_tune(reader, reader.encode(train, train_evidence), labels_of(train), config.training, accelerator)

    rank, processes = accelerator.process_index, accelerator.num_processes
    share = slice(len(dev) * rank // processes, len(dev) * (rank + 1) // processes)
    answers: list[Answer] = gather_object(reader.read(dev[share], dev_evidence[share]))
    accelerator.end_training()
    if rank:
        return None
    metrics = {
        "dev_accuracy": round(100 * sum(each.prediction == each.question.label for each in answers) / len(dev), 2),
        "dev_questions": len(answers),
        "train_questions": len(train),
        "seconds": round(time.monotonic() - started),
    }
    target = config.output_dir.resolve()
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as staging:
        folder = Path(staging) / "reader"
        reader.save_pretrained(folder, remembered | {"trained_with": config.model_dump(mode="json")})
        (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
        with storage.whole_file(folder / "dev_answers.jsonl") as stream:
            storage.write_jsonl((answer.to_row() for answer in answers), stream)
        if not storage.is_vacant(target):  # another run got there first; neither may be lost
            target = target.with_name(f"{target.name}-{Path(staging).suffix[1:]}")
        storage.publish_folder(folder, target)
    return metrics | {"output_dir": str(target)}


def _knowledge_to_remember(config: Experiment) -> dict[str, Any]:
    if config.knowledge is None:
        return {"knowledge": None}
    kg = config.knowledge.kg
    settings = settled(config.knowledge).model_dump(mode="json") | {"kg": str(kg.resolve()) if kg else None}
    return {"knowledge": settings, "graph": open_graph(kg).fingerprint}
