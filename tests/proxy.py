"""A loopback proxy that makes OpenSearch look like Elasticsearch to the official client, and can inject faults."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream, as_elasticsearch, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.as_elasticsearch = httpx.Client(base_url=upstream, timeout=60), as_elasticsearch
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.seen = []  # each request's path and headers
        self.faults = []  # (part of a path, function from status and body to the same); each acts once
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.upstream.close()
        super().__exit__(*error)


class Handler(BaseHTTPRequestHandler):
    def forward(self):
        proxy = self.server
        proxy.seen.append((self.path, {name.lower(): value for name, value in self.headers.items()}))
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        kind = "x-ndjson" if "ndjson" in self.headers.get("content-type", "") else "json"
        response = proxy.upstream.request(
            self.command, self.path, content=content, headers={"content-type": f"application/{kind}"}
        )
        status, body = response.status_code, response.json()
        if fault := next((each for each in proxy.faults if each[0] in self.path), None):
            proxy.faults.remove(fault)
            status, body = fault[1](status, body)
        encoded = json.dumps(body).encode()
        self.send_response(status)
        if proxy.as_elasticsearch:
            self.send_header("X-Elastic-Product", "Elasticsearch")
        media = "vnd.elasticsearch+json;compatible-with=9" if proxy.as_elasticsearch else "json"
        self.send_header("Content-Type", f"application/{media}")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    do_GET = do_POST = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass
