"""A loopback server that stands for a user's own: a file host, or a webhook's receiver."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class Mock(ThreadingHTTPServer):
    """`replies[path]` is a list of (status, headers, body), used in turn, the last for ever. A body may be chunks."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.replies = {}
        self.received = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def reply_to(self, request):
        self.received.append(request)
        replies = self.replies.get(request.path.partition("?")[0], [(200, {}, b"")])
        return replies.pop(0) if len(replies) > 1 else replies[0]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, content = self.server.reply_to(
            SimpleNamespace(path=self.path, headers=dict(self.headers), body=body)
        )
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(OSError):
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

    do_GET = do_HEAD = do_OPTIONS = do_POST = do_PROPFIND = do_PUT = answer

    def log_message(self, *_):
        pass
