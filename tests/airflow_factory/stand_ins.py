"""Servers on loopback that take the place of Slack, Teams, Google Chat, Airbyte, Docker, Kubernetes and a mail host."""

import email
import email.policy
import json
import socket
import struct
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(path=self.path, body=json.loads(content) if content else None, time=time.time())
        self.server.requests.append(request)
        route = next((route for part, route in self.server.routes.items() if part in self.path), lambda _: {})
        reply = route(request)
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Content-Type", "application/json")
        if reply == 429:
            self.send_header("Retry-After", "1")
        if isinstance(reply, bytes):
            # Docker's client takes over the socket after the headers, and would miss what came with them.
            self.send_header("Connection", "keep-alive")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            time.sleep(0.5)
            self.wfile.write(reply)
            self.close_connection = True
        else:
            self.end_headers()
            self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.routes = {}

    def bodies(self, path):
        return [request.body for request in self.requests if path in request.path]

    def webhook_connections(self):
        connections = {
            "SLACK": {"conn_type": "slackwebhook", "host": f"{self.url}/slack", "password": "T0/B0/dummy"},
            "TEAMS": {"conn_type": "http", "host": f"{self.url}/teams", "extra": {"webhook_token": "dummy"}},
            "CHAT": {"conn_type": "http", "host": f"{self.url}/chat?token=dummy"},
        }
        return {f"AIRFLOW_CONN_{name}": json.dumps(connection) for name, connection in connections.items()}

    def act_as_docker(self, output="", status=0):
        self.routes = {
            "/_ping": lambda _: "OK",
            "/version": lambda _: {"ApiVersion": "1.44"},
            "/images/json": lambda _: [{"Id": "image"}],
            "/containers/create": lambda _: {"Id": "container"},
            "/attach": lambda _: struct.pack(">BxxxL", 1, len(output.encode())) + output.encode(),
            "/wait": lambda _: {"StatusCode": status},
            "/container/json": lambda _: {"Config": {"Tty": False}},
        }

    def act_as_airbyte(self):
        """Each job is still running when first asked about."""
        jobs = []

        def answer(request):
            if request.body:
                jobs.append({"connectionId": request.body["connectionId"], "jobId": len(jobs) + 1})
            job = jobs[-1 if request.body else int(request.path.rsplit("/", 1)[1]) - 1]
            status = "succeeded" if not request.body and len(self.bodies(request.path)) > 1 else "running"
            return job | {"jobType": "sync", "startTime": "2026-03-01T00:00:00Z", "status": status}

        self.routes["/airbyte/jobs"] = answer


@contextmanager
def http_server():
    with _Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class _Mailbox:
    def __init__(self, port):
        self.messages = []
        extra = {"disable_ssl": True, "disable_tls": True, "from_email": "airflow@example.com"}
        self.connection = json.dumps({"conn_type": "smtp", "host": "127.0.0.1", "port": port, "extra": extra})

    async def handle_DATA(self, _server, _session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        html = message.get_body().get_content()
        self.messages.append(SimpleNamespace(to=envelope.rcpt_tos, subject=message["Subject"], html=html))
        return "250 OK"


@contextmanager
def smtp_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    mailbox = _Mailbox(port)
    controller = Controller(mailbox, hostname="127.0.0.1", port=port, server_hostname="localhost", ready_timeout=60)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
