"""Answers DynamoDB requests on loopback with prepared replies, so that only the client is measured.

usage: canned_server.py SCAN_REPLY    Answers each line of input with its port.
"""

import json
import random
import socket
import socketserver
import sys
import threading
import time
import zlib
from typing import Any

SHARD_DELAY = 0.005


def reply(document: dict[str, Any]) -> bytes:
    body = json.dumps(document, separators=(",", ":")).encode()
    return (f"HTTP/1.1 200 OK\r\nContent-Type: application/x-amz-json-1.0\r\nx-amzn-RequestId: canned\r\n"
            f"x-amz-crc32: {zlib.crc32(body)}\r\nContent-Length: {len(body)}\r\n\r\n").encode() + body


def prepared(item: dict[str, Any]) -> tuple[bytes, bytes]:
    """The replies to GetItem and Query. DynamoDB does not keep attributes in their written order."""
    item = dict(random.Random(1).sample(list(item.items()), len(item)))
    count = 2**20 // len(json.dumps(item, separators=(",", ":")))
    items = [{**item, "number": {"N": str(number)}} for number in range(count)]
    return reply({"Item": item}), reply({"Items": items, "Count": count, "ScannedCount": count})


ONE, PAGE = prepared(json.loads(sys.argv[1])["Items"][0])
CAT = reply({"Items": [{"pk": {"S": "cat-0"}, "sk": {"S": "cat#a#"}, "id": {"S": "a"}}], "Count": 1})


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        length = 0
        for line in self.rfile:
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif line == b"\r\n":
                body = self.rfile.read(length)
                if b'"cats"' in body:
                    time.sleep(SHARD_DELAY)
                    self.wfile.write(CAT)
                else:
                    self.wfile.write(PAGE if b"KeyCondition" in body else ONE)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


server = Server(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for _ in sys.stdin:
    print(server.server_address[1], flush=True)
