"""A stand-in for the Hugging Face hub, on loopback."""

import hashlib
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files.get(self.path)
        self.server.requests.append(self.command)
        self.send_response(200 if content else 403)
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        return content or b""

    def do_GET(self):
        self.wfile.write(self.server.on_the_way(self.do_HEAD()))

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(published, content, home):
    """The server's `environment` leads a command to it, with its cache in `home`.

    Set its `on_the_way` to damage what it sends.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files = {f"/{published.repository}/resolve/main/{published.file}": content}
        server.requests, server.on_the_way = [], bytes
        server.environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(home),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
