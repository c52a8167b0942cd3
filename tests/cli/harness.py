"""Runs the real command on scratch databases."""

import contextlib
import json
import os
import pty
import shutil
import signal
import subprocess
import tempfile
import time
import tty
import unittest
import urllib.parse
import urllib.request
import uuid
from pathlib import Path

COMMAND = os.environ["TRESTLE_COMMAND"]
PATIENCE = 120
# A shell ignores it in background jobs, and children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def unique(stem):
    return f"{stem}_{uuid.uuid4().hex[:12]}"


def sql(url, statements):
    parts = urllib.parse.urlsplit(url)
    return subprocess.run(
        ["mariadb", "--no-defaults", "--default-character-set=utf8mb4", "--skip-column-names",
         "-h", parts.hostname, "-P", str(parts.port), "-u", parts.username, parts.path[1:]],
        input=statements, env={**os.environ, "MYSQL_PWD": parts.password},
        stdout=subprocess.PIPE, text=True, check=True).stdout


def dynamodb(operation, request):
    """Asks DynamoDB Local directly."""
    headers = {"X-Amz-Target": f"DynamoDB_20120810.{operation}",
               "Content-Type": "application/x-amz-json-1.0",
               "Authorization": "AWS4-HMAC-SHA256 Credential=test/20240101/us-east-1/dynamodb/"
                                "aws4_request, SignedHeaders=host, Signature=0"}
    endpoint = os.environ["TRESTLE_DYNAMODB_URL"].split("endpoint=")[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(endpoint, json.dumps(request).encode(), headers)) as reply:
        return json.load(reply)


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.url = self.database("sqlite")

    def database(self, backend):
        if backend == "sqlite":
            return f"sqlite:{self.folder / unique('db')}"
        server = os.environ[f"TRESTLE_{backend.upper()}_URL"]
        if backend == "dynamodb":
            return server
        schema = unique("test")
        sql(server, f"CREATE DATABASE {schema}")
        self.addCleanup(sql, server, f"DROP DATABASE {schema}")
        return urllib.parse.urlsplit(server)._replace(path=f"/{schema}").geturl()

    def start(self, *words, **settings):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen([COMMAND, *map(str, words)], cwd=self.folder,
                                   env={**os.environ, "TRESTLE_URL": self.url},
                                   **{**pipes, **settings})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def trestle(self, *words, stdin=b"", code=0, **settings):
        """Returns stdout, and keeps stderr in self.stderr."""
        process = self.start(*words, **settings)
        out, err = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, PATIENCE)
        self.stderr = err.decode()
        self.assertEqual(process.returncode, code, self.stderr)
        return (out or b"").decode(errors="surrogateescape")

    def objects(self, *words, **settings):
        return [json.loads(line) for line in self.trestle("--json", *words, **settings).split("\n")[:-1]]

    def on_terminal(self, *words, typed=b"", code=0, meanwhile=lambda process: None):
        """Returns all that a terminal is sent."""
        ours, theirs = pty.openpty()
        tty.setraw(theirs)
        process = self.start(*words, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        os.write(ours, typed)
        meanwhile(process)
        screen = b""
        with contextlib.suppress(OSError):
            while block := os.read(ours, 65536):
                screen += block
        os.close(ours)
        self.assertEqual(process.wait(PATIENCE), code, screen)
        return screen.decode()

    def eventually(self, test):
        deadline = time.monotonic() + PATIENCE
        while not test():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def file(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
