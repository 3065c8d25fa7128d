"""The service under 32 clients, against itself with `--batch-size 1`. The clients share its cores."""

import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection

import numpy as np

from benchmarks.common import data, seconds_for
from benchmarks.corpus import wikipedia_on
from benchmarks.speed.tools import arguments, race, require, seconds_each
from kaqa import read_questions
from retrieval.local import Server, free_port

CLIENTS = 32
REQUESTS = {"answer": (96, 16), "graph": (640, 100), "augment": (640, 100), "search": (640, 100)}  # together, alone


def serving(*options) -> Server:
    port = free_port()
    return Server([sys.executable, "-m", "kaqa", "serve", "--port", port, *options], port, "/ready")


def bodies(job: str, count: int) -> list[dict]:
    if job in ("graph", "valnov"):
        return [{"premise": each.premise, "conclusion": each.conclusion} for each in arguments(count)]
    questions = random.Random(8).sample(read_questions(data("commonsenseqa/train.jsonl")), count)
    return [{"query": q.text} if job == "search" else {"question": q.text, "choices": q.choices} for q in questions]


def post(port: int, path: str, requests: list) -> list[bytes]:
    """Over one connection, by a client that takes little of the processor."""
    replies = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for body in requests:
            connection.request("POST", f"/v1/{path}", json.dumps(body).encode(), {"Content-Type": "application/json"})
            response = connection.getresponse()
            replies.append(response.read())
            require(response.status == 200, f"status {response.status}")
    return replies


def load(server: Server, job: str) -> tuple[float, float, list]:
    together, alone = REQUESTS[job]
    requests, send = bodies(job, together + alone), partial(post, server.port, job)
    lone = np.median(seconds_each(send, ([each] for each in requests[together:])))
    with ThreadPoolExecutor(CLIENTS) as clients:
        shares = [requests[client:together:CLIENTS] for client in range(CLIENTS)]
        seconds, replies = seconds_for(lambda: list(clients.map(send, shares)))
    return seconds / together, lone, replies


def measure() -> list[dict]:
    options, rows = ("--corpus", wikipedia_on(), "--describe", "template"), []
    with serving(*options) as shared, serving(*options, "--batch-size", 1) as apart:
        for job in REQUESTS:
            (ours, lone, replies), (theirs, their_lone, expected) = load(shared, job), load(apart, job)
            check = f"The same replies. A lone client waits {1000 * lone:.1f} ms against {1000 * their_lone:.1f}"
            work = f"`/v1/{job}`, a request of {CLIENTS} clients"
            rows.append(race(work, "no shared batches", theirs, ours, 2, require(replies == expected, check)))
    return rows
