"""A stand-in for a language model's server, on this machine. It tests paths, and no accuracy."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import PROTEST, TOPICS

MODEL = "oracle"


def truth(text):
    """The codes of a text of `toy_frame`."""
    topic = next((name for name, sentence in TOPICS.items() if sentence in text), "health")
    return {"protest": str(int(any(sentence in text for sentence in PROTEST))), "topic": topic}


def completion(content, finish="stop", model=MODEL, prompt_tokens=None, logprobs=None, **message):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 1, "total_tokens": 1}
    return 200, {"model": model, "choices": [{**choice, "logprobs": logprobs}], "usage": usage}


def ollama_answer(content, thinking="", done_reason="stop", **counts):
    message = {"role": "assistant", "content": json.dumps(content), "thinking": thinking}
    return 200, {"model": MODEL, "message": message, "done": True, "done_reason": done_reason, **counts}


def failure(status, message, headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


class ChatServer(ThreadingHTTPServer):
    """`reply` takes a text and the whole request, and gives a status, a body, and perhaps headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.key = [], [], None
        self.ollama_models = None
        """With a list for /api/tags it is Ollama, and `reply` gets the calls on Ollama's own route."""
        self.ollama_context = 4096
        self.reply = lambda text, request: completion(truth(text))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def texts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listings = {
            "/api/tags": {"models": self.server.ollama_models},
            "/api/ps": {"models": [{"name": MODEL, "context_length": self.server.ollama_context}]},
        }
        self._send(*(self._refusal() or (200, listings.get(self.path, {"data": [{"id": MODEL}]}))))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        self._send(*(self._refusal() or self.server.reply(request["messages"][-1]["content"], request)))

    def _refusal(self):
        if not self.path.startswith(("/v1/", "/api/") if self.server.ollama_models else "/v1/"):
            return failure(404, "page not found")
        sent = self.headers["Authorization"]
        return self.server.key and sent != f"Bearer {self.server.key}" and failure(401, f"Wrong key: {sent}")

    def _send(self, status, body, headers=None):
        data = json.dumps(body).encode()
        with suppress(OSError):  # the client has left
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
