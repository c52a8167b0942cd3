"""The protocol, the guards, and the process's life."""

import concurrent.futures
import contextlib
import gzip
import http.client
import json
import pathlib
import signal
import socket
import sqlite3
import subprocess
import time
import zlib

from support import HEADERS, KEY, PATIENCE, THINGS, ServerTest, command

LARGEST = 16 << 20
MOST_CONNECTIONS = 512


def raw_request(path="/", body="{}", **headers):
    headers = HEADERS | {"Host": "localhost", "Content-Length": len(body)} | headers
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST {path} HTTP/1.1\r\n{lines}\r\n{body}"


def hold_connection(test):
    """Leaves one open, after a request."""
    connection = test.server.connect()
    test.addCleanup(connection.close)
    connection.request("POST", "/", b"{}", HEADERS)
    connection.getresponse().read()
    return connection


class Protocol(ServerTest):
    def test_answers_carry_a_checksum_and_an_id(self):
        answers = [self.server.send(), self.server.send(b"{"), self.server.send(path="/other"),
                   self.server.send(headers={"Range": "bytes=0-3"})]
        self.assertEqual([answer.status for answer in answers], [200, 400, 404, 200])
        for answer in answers:
            self.assertEqual(answer.headers["Content-Type"], "application/x-amz-json-1.0")
            self.assertEqual(int(answer.headers["x-amz-crc32"]), zlib.crc32(answer.content))
        self.assertEqual(len({answer.headers["x-amzn-RequestId"] for answer in answers}), 4)

    def test_other_operations_and_services_are_unknown(self):
        for target in ["DynamoDB_20120810.ExecuteStatement", "DynamoDB_20120810.TagResource",
                       "DynamoDBStreams_20120810.ListStreams", "Other.ListTables", "ListTables"]:
            answer = self.server.send(headers={"X-Amz-Target": target})
            self.assertEqual(answer.status, 400)
            self.assertIn(b"#UnknownOperationException", answer.content)

    def test_reports_its_health(self):
        self.assertEqual(self.server.send(None, method="GET").status, 200)

    def test_reads_chunked_and_compressed_bodies(self):
        for answer in [self.server.send(iter([b"{", b"}"])),
                       self.server.send(gzip.compress(b"{}"), {"Content-Encoding": "gzip"})]:
            self.assertEqual(json.loads(answer.content), {"TableNames": []})

    def test_a_fault_of_the_database_is_a_server_error(self):
        self.server.call("CreateTable", **THINGS)
        self.server.call("PutItem", TableName="things", Item=KEY)
        with contextlib.closing(sqlite3.connect(self.file)) as file, file:
            file.execute("UPDATE trestle_items SET item = 'x'")
        answer = self.server.call("DeleteItem", TableName="things", Key=KEY)
        self.assertRegex(answer["__type"], "#InternalServerError$")
        self.assertIn("damaged", answer["message"])

    def test_idle_connections_stay_open_and_block_nobody(self):
        connections = [self.server.connect() for _ in range(100)]
        for connection in connections + [connections[0]] * 150:
            self.addCleanup(connection.close)
            connection.request("POST", "/", b"{}", HEADERS)
            answer = connection.getresponse()
            self.assertEqual((answer.read(), answer.will_close), (b'{"TableNames":[]}', False))

    def test_idle_connections_wake_no_thread(self):
        def wakings():
            threads = pathlib.Path(f"/proc/{self.server.process.pid}/task").glob("*/status")
            return sum(int(line.split()[1]) for thread in threads
                       for line in thread.read_text().splitlines() if line.startswith("voluntary"))

        count = 20
        for _ in range(count):
            hold_connection(self)
        before = wakings()
        time.sleep(0.5)
        # Each thread may still have been on its way to sleep.
        self.assertLess(wakings() - before, 2 * count)


class Guards(ServerTest):
    def test_refuses_what_a_web_page_could_send(self):
        own = f"127.0.0.1:{self.server.port}"
        for headers, status in [
            ({"Host": "LocalHost:1"}, 200), ({"Host": "[::1]:8000"}, 200),
            ({"Origin": "http://" + own}, 200),
            ({"Host": "example.test"}, 403), ({"Host": "localhost.example.test:8000"}, 403),
            ({"Host": "127.0.0.1.example.test"}, 403), ({"Host": ""}, 403),
            ({"Origin": "http://example.test"}, 403), ({"Origin": "null"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Content-Type": "text/plain"}, 415), ({"Content-Type": "multipart/form-data"}, 415),
        ]:
            with self.subTest(headers):
                self.assertEqual(self.server.send(headers=headers).status, status)

    def test_allowing_remote_clients_admits_any_host_but_no_page(self):
        server = self.start("--allow-remote")
        self.assertEqual(server.send(headers={"Host": "db.test"}).status, 200)
        page = {"Host": "db.test", "Origin": "http://db.test"}
        self.assertEqual(server.send(headers=page).status, 403)

    def test_a_refused_body_is_never_taken_for_a_request(self):
        hidden = raw_request()
        for request in [raw_request(body=hidden, Origin="null"),
                        raw_request(body=hidden, Origin="null", Range="bytes=999-"),
                        raw_request(body=hidden, Padding="a" * 100_000),
                        raw_request("/" + "a" * 9000, hidden)]:
            with socket.create_connection(("127.0.0.1", self.server.port), PATIENCE) as peer:
                peer.sendall(request.removesuffix(hidden).encode())
                received = peer.recv(65536)
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    peer.sendall(hidden.encode())
                    while piece := peer.recv(65536):
                        received += piece
            self.assertRegex(received, rb"^HTTP/1.1 4")
            self.assertEqual(received.count(b"HTTP/1.1"), 1)

    def test_refuses_an_oversized_body_without_waiting_for_it(self):
        self.assertEqual(self.server.send(None, {"Content-Length": str(LARGEST + 1)}).status, 413)

    def test_refuses_long_or_many_headers(self):
        for headers in [{"Padding": "a" * 100_000}, {f"h{n}": "" for n in range(5000)}]:
            self.assertEqual(self.server.send(headers=headers).status, 431)
        self.assertEqual(self.server.send(headers={"Padding": "a" * 16_000}).status, 200)

    def test_hangs_up_on_an_endless_header_or_body(self):
        with socket.create_connection(("127.0.0.1", self.server.port), PATIENCE) as peer:
            peer.sendall(b"POST / HTTP/1.1\r\nPadding: ")
            with self.assertRaises(ConnectionError):
                peer.sendall(b"a" * 4 * LARGEST)
        with self.assertRaises(ConnectionError):
            self.server.send(iter(lambda: b" " * 65536, None))

    def test_turns_away_connections_beyond_the_limit_until_one_ends(self):
        held = [hold_connection(self) for _ in range(MOST_CONNECTIONS)]
        with self.assertRaises(ConnectionError):
            self.server.send()
        held.pop().close()
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(ConnectionError):
                return self.assertEqual(self.server.send().status, 200)
            time.sleep(0.01)
        self.fail("no connection was accepted again")

    def test_refuses_a_body_that_it_cannot_decode(self):
        for body, encoding, status in [(gzip.compress(b"{}")[:-1], "gzip", 400), (b"{}", "br", 415)]:
            self.assertEqual(self.server.send(body, {"Content-Encoding": encoding}).status, status)

    def test_refuses_a_body_that_turns_out_oversized(self):
        self.assertEqual(self.server.send(iter([b" " * LARGEST, b"{}"])).status, 413)
        for size, status in [(LARGEST, 200), (LARGEST + 1, 413)]:
            body = gzip.compress(b"{}".ljust(size), 1)
            self.assertEqual(self.server.send(body, {"Content-Encoding": "gzip"}).status, status)

    def test_refuses_deep_nesting(self):
        answer = self.server.send(b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}")
        self.assertEqual(answer.status, 400)
        self.assertIn(b"too deep", answer.content)


class Process(ServerTest):
    def test_says_why_it_cannot_start(self):
        for arguments, cause in [
            (command(self.url, "--port", str(self.server.port)), "already in use"),
            (command(self.url, "--port", "0", "--host", "0.0.0.0"), "--allow-remote"),
            (command(self.url, "--port", "0", "--host", "::"), "--allow-remote"),
            (command(self.url + "/below/a.db", "--port", "0"), "below"),
            (command(f"dynamodb://us-east-1?endpoint={self.server.endpoint}", "--port", "0"),
             "credentials"),
        ]:
            with self.subTest(arguments):
                result = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE)
                self.assertNotEqual(result.returncode, 0)
                self.assertEqual(result.stdout, "")
                self.assertIn(cause, result.stderr)

    def test_an_interrupt_ends_it_despite_busy_clients_and_keeps_what_it_confirmed(self):
        def write(name):
            confirmed = set()
            with contextlib.suppress(OSError, http.client.HTTPException):
                while self.server.call("PutItem", TableName="things", Item={
                        "p": {"S": name}, "s": {"S": str(len(confirmed))}}) == {}:
                    confirmed.add((name, str(len(confirmed))))
                    if name == "a" and len(confirmed) == 5:
                        self.server.process.send_signal(signal.SIGTERM)
            return confirmed

        self.server.call("CreateTable", **THINGS)
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            writers = pool.map(write, "abcdefgh")
            try:
                self.assertEqual(self.server.process.wait(PATIENCE), 0)
            finally:
                self.server.process.kill()
        items = self.start().call("Scan", TableName="things")["Items"]
        self.assertEqual({(item["p"]["S"], item["s"]["S"]) for item in items}, set().union(*writers))

    def test_an_interrupt_ends_it_despite_idle_clients_and_loses_nothing(self):
        self.server.call("CreateTable", **THINGS)
        hold_connection(self)
        self.server.process.send_signal(signal.SIGTERM)
        self.assertEqual(self.server.process.wait(PATIENCE), 0)
        self.assertEqual(self.server.process.stdout.read() + self.server.process.stderr.read(), "")
        self.assertEqual(self.start().call("ListTables"), {"TableNames": ["things"]})
