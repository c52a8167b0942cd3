"""A running `trestle serve`, and shorthand for requests."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import tempfile
import unittest
import urllib.parse
import uuid

PATIENCE = 20
HEADERS = {"Content-Type": "application/x-amz-json-1.0",
           "X-Amz-Target": "DynamoDB_20120810.ListTables"}
# dynalite wants one, and does not check it.
SIGNATURE = {"X-Amz-Date": "20240101T000000Z",
             "Authorization": "AWS4-HMAC-SHA256 Credential=test, SignedHeaders=host, Signature=0"}
KEY = {"p": {"S": "a"}, "s": {"S": "1"}}


def command(url, *arguments):
    return [os.environ["TRESTLE"], "serve", "--url", url, *arguments]


class Endpoint:
    def __init__(self, port):
        self.port = port

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def send(self, body=b"{}", headers=None, method="POST", path="/"):
        """The response, with its body as `content`."""
        with contextlib.closing(self.connect()) as connection:
            # A refusal may come before all of the body is sent.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body, HEADERS | (headers or {}))
            if connection.sock is None:
                raise ConnectionResetError("the connection was reset while it was being made")
            response = connection.getresponse()
            response.content = response.read()
            return response

    def call(self, operation, **members):
        target = SIGNATURE | {"X-Amz-Target": "DynamoDB_20120810." + operation}
        return json.loads(self.send(json.dumps(members).encode(), target).content)


class Server(Endpoint):
    def __init__(self, url, *arguments):
        self.process = subprocess.Popen(command(url, "--port", "0", *arguments), text=True,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        line = self.process.stdout.readline()
        ready = re.fullmatch(r"listening on (http://127\.0\.0\.1:(\d+))\n", line)
        assert ready, line + str(self.close())
        super().__init__(int(ready[2]))
        self.endpoint = ready[1]

    def close(self):
        """Ends it with SIGTERM, so that a sanitizer can check for leaks at exit."""
        if self.process.returncode is not None:
            return self.process.communicate()
        self.process.terminate()
        try:
            output = self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
        assert self.process.returncode == 0, (self.process.returncode, output)
        return output


def server_url(variable):
    """Of a server that `./dev up` started."""
    if not os.environ[variable]:
        raise unittest.SkipTest(f"{variable} is not set")
    return os.environ[variable]


class ServerTest(unittest.TestCase):
    """Each test has a server of its own, on a new file."""

    def setUp(self):
        self.url = self.new_database()
        self.server = self.start()

    def new_database(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = folder.name + "/app.db"
        return "sqlite:" + self.file

    def start(self, *arguments):
        server = Server(self.url, *arguments)
        self.addCleanup(server.close)
        return server


class OnMariadb:
    """Puts a `ServerTest` on a new schema in place of a file."""

    def new_database(self):
        server = urllib.parse.urlsplit(server_url("TRESTLE_MARIADB_URL"))
        run = ["mariadb", "--no-defaults", "-h", server.hostname, "-P", str(server.port),
               "-u", server.username, "-e"]
        settings = {"env": os.environ | {"MYSQL_PWD": server.password}, "check": True}
        schema = "test_" + uuid.uuid4().hex
        subprocess.run([*run, f"CREATE DATABASE {schema}"], **settings)
        self.addCleanup(subprocess.run, [*run, f"DROP DATABASE {schema}"], **settings)
        return server._replace(path="/" + schema).geturl()


def keys(*names):
    return [{"AttributeName": name, "KeyType": "RANGE" if position else "HASH"}
            for position, name in enumerate(names)]


def strings(*names):
    return [{"AttributeName": name, "AttributeType": "S"} for name in names]


def index(name, *key_names):
    return {"IndexName": name, "KeySchema": keys(*key_names),
            "Projection": {"ProjectionType": "ALL"}}


def units(reads, writes):
    return {"ReadCapacityUnits": reads, "WriteCapacityUnits": writes}


THINGS = {"TableName": "things", "BillingMode": "PAY_PER_REQUEST", "KeySchema": keys("p", "s"),
          "AttributeDefinitions": strings("p", "s", "g", "l"),
          "GlobalSecondaryIndexes": [index("by_g", "g")],
          "LocalSecondaryIndexes": [index("by_l", "p", "l")]}
