"""A real git server on loopback: `git http-backend` behind a small HTTP server.

with GitServer(root, delay=0.05) as server:
    server.publish("acme/tools", folder)   # "http://127.0.0.1:PORT/acme/tools.git"
"""

import base64
import os
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import SkipTest

LOGIN = "Basic " + base64.b64encode(b"ann:s3cr3t").decode()


def require_git():
    """Skip the test on a Windows that has no git, as under Wine."""
    if os.name == "nt" and not shutil.which("git"):
        raise SkipTest("git is not installed")


def git(folder, *arguments):
    """Run git as some author, and return what it prints."""
    require_git()
    author = "-c", "user.name=Ann", "-c", "user.email=ann@example.org"
    command = ["git", *author, "-c", "init.defaultBranch=main", *arguments]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, files=None):
    """Write these files, commit the whole folder, and return the commit. None deletes a file."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (files or {}).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if not (folder / ".git").exists():
        git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Change")
    return git(folder, "rev-parse", "HEAD")


class GitServer(ThreadingHTTPServer):
    """Serves the repositories below `root`, bare or not. Each option may change while it runs."""

    def __init__(self, root, *, delay=0.0, filters=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = Path(root)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.delay = delay
        """The seconds that each request waits."""
        self.filters = filters
        self.is_old = False
        """Whether it speaks only protocol 0, and gives only what a ref names."""
        self.is_private = False
        """Whether only ann can read, with the password s3cr3t."""
        self.hangs = False
        self.requests = []
        """What each request was: `advertise`, `ls-refs` or `fetch`."""
        self.bytes_sent = 0
        self.stopped = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def publish(self, name, folder):
        """Serve a repository's refs as they are now, packed. Return its URL."""
        bare = self.root / f"{name}.git"
        if bare.exists():
            git(bare, "fetch", "--quiet", "--prune", "origin")
        else:
            git(folder, "clone", "--quiet", "--mirror", "--no-local", ".", bare)
        return f"{self.url}{name}.git"

    def reset_counters(self):
        self.requests = []
        self.bytes_sent = 0

    def handle_error(self, request, client_address):
        """A client that was killed is no fault of the server's."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        body = self._body()
        kind = "ls-refs" if b"command=ls-refs" in body else "fetch"
        server.requests.append(kind if body else "advertise")
        if server.hangs:
            server.stopped.wait()
            return
        time.sleep(server.delay)
        if server.is_private and self.headers.get("Authorization") != LOGIN:
            self._reply("401 Unauthorized", ['WWW-Authenticate: Basic realm="forge"'], b"")
            return
        head, _, content = self._backend(body).partition(b"\r\n\r\n")
        headers = head.decode().splitlines()
        status = "200 OK"
        if headers[0].startswith("Status: "):
            status = headers.pop(0).removeprefix("Status: ")
        self._reply(status, headers, content)

    do_POST = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _backend(self, body):
        path, _, query = self.path.partition("?")
        request = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": "" if self.server.is_old else self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        command = ["git", "-c", f"uploadpack.allowFilter={self.server.filters}", "http-backend"]
        return subprocess.run(command, env=request, input=body, capture_output=True).stdout

    def _reply(self, status, headers, content):
        headers = [line for line in headers if not line.startswith("Content-Length")]
        lines = [f"HTTP/1.1 {status}", *headers, f"Content-Length: {len(content)}", "", ""]
        reply = "\r\n".join(lines).encode() + content
        self.server.bytes_sent += len(reply)
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass
