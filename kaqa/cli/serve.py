"""kaqa serve."""

import os
import socket
from typing import Annotated

from typer import Option

from kaqa.cli import options
from kaqa.errors import KaqaError, require
from kaqa.progress import say
from kaqa.reader.base import DEFAULT_READER


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(help="Any address but loopback needs KAQA_API_KEY.")] = "127.0.0.1",
    corpus: options.Corpus = None,
    kg: options.Graph = None,
    reader: options.ReaderName = DEFAULT_READER,
    no_reader: Annotated[bool, Option("--no-reader", help="Load no reader: only search, graph and augment.")] = False,
    weights: options.Weights = None,
    selector: options.SelectorName = None,
    facts: options.Facts = None,
    describe: options.Describe = None,
    batch_size: Annotated[int, Option(min=1, help="Requests share a batch until it has this many items.")] = 64,
    queue_size: Annotated[int, Option(min=1, help="Items that may wait for each job before it answers 429.")] = 1024,
) -> None:
    """Serve search, graph, augment and answer over HTTP, with a page to try them.

    kaqa serve --corpus wikipedia
    """
    uvicorn, *_ = (require(module, "server") for module in ("uvicorn", "fastapi", "prometheus_client"))
    from kaqa.server.guards import is_loopback

    api_key = os.environ.get("KAQA_API_KEY", "").strip()
    if not api_key and not is_loopback(host):
        raise KaqaError(f"serving on '{host}' lets other machines in; set KAQA_API_KEY, or leave out --host")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family, backlog=2048) as listener:  # a taken port shows at once
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
        from kaqa.server.app import create_app
        from kaqa.server.service import Service

        settings = options.knowledge(describe, kg=kg, selector=selector, facts=facts, corpus=corpus)
        service = Service.load(None if no_reader else reader, weights, **settings)
        app = create_app(service, api_key, batch_size, queue_size)
        say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
