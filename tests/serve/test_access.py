"""By default, only the server's own user and root are served."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support import PATIENCE as TIMEOUT
from support import THINGS, ServerTest, command

OTHER_UID = 54321
THIRD_UID = 54322
DELETE_TABLE = (
    b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b"X-Amz-Target: DynamoDB_20120810.DeleteTable\r\nContent-Length: 22\r\n\r\n"
    b'{"TableName":"things"}'
)
HEALTH_CHECK = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


def send_request_as(uid, port, request, host="127.0.0.1", reads_response=True):
    """Sends `request` from a child process with this `uid`, and returns the response."""
    script = 'exec 3<>"/dev/tcp/$0/$1" && cat >&3' + (" && head -1 <&3" if reads_response else "")
    return subprocess.run(
        ["bash", "-c", script, host, str(port)],
        input=request,
        user=uid,
        cwd="/",
        stdout=subprocess.PIPE,
        timeout=TIMEOUT,
        check=True,
    ).stdout


@unittest.skipUnless(os.geteuid() == 0, "only root can start a client with another uid")
class OtherUsers(ServerTest):
    def get_status(self, uid, port, request=HEALTH_CHECK, host="127.0.0.1"):
        return int(send_request_as(uid, port, request, host).split()[1])

    def start_process(self, arguments, **settings):
        """Returns the port of the server that `arguments` start."""
        process = subprocess.Popen([*arguments, "--port", "0"], stdout=subprocess.PIPE, **settings)
        self.addCleanup(process.communicate, timeout=TIMEOUT)
        self.addCleanup(process.terminate)
        return int(process.stdout.readline().rsplit(b":", 1)[1])

    def wait_until_client_is_orphaned(self):
        """From FIN_WAIT2 (state 05) on, the kernel reports uid 0 for a closed socket."""
        deadline = time.monotonic() + TIMEOUT
        while f":{self.server.port:04X} 05 " not in Path("/proc/net/tcp").read_text():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def test_another_user_is_refused(self):
        self.server.call("CreateTable", **THINGS)
        self.assertEqual(self.get_status(OTHER_UID, self.server.port), 403)
        self.assertEqual(self.get_status(OTHER_UID, self.server.port, DELETE_TABLE), 403)
        self.assertEqual(self.get_status(0, self.server.port, DELETE_TABLE), 200)

    def test_a_closed_socket_is_not_mistaken_for_root(self):
        self.server.call("CreateTable", **THINGS)
        self.server = self.start()  # One that has no other closed connection.
        self.server.process.send_signal(signal.SIGSTOP)
        try:
            os.waitid(os.P_PID, self.server.process.pid, os.WSTOPPED)
            send_request_as(OTHER_UID, self.server.port, DELETE_TABLE, reads_response=False)
            self.wait_until_client_is_orphaned()
        finally:
            self.server.process.send_signal(signal.SIGCONT)
        self.server.call("ListTables")
        self.server.close()
        self.assertEqual(self.start().call("ListTables"), {"TableNames": ["things"]})

    def test_only_the_explicit_option_admits_other_users(self):
        self.assertEqual(self.get_status(OTHER_UID, self.start("--allow-other-users").port), 200)
        self.assertEqual(self.get_status(OTHER_UID, self.start("--allow-remote").port), 403)

    def test_an_unprivileged_server_admits_its_user_and_root(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        os.chown(directory, OTHER_UID, -1)
        program, *arguments = command(f"sqlite:{directory}/app.db")
        port = self.start_process([shutil.copy(program, directory), *arguments], user=OTHER_UID)
        statuses = [self.get_status(uid, port) for uid in (OTHER_UID, 0, THIRD_UID)]
        self.assertEqual(statuses, [200, 200, 403])

    def test_ipv6_clients_are_identified(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("there is no IPv6 loopback interface")
        ipv6_port = self.start_process(command(self.url, "--host", "::1"))
        for host, port in ("::1", ipv6_port), ("::ffff:127.0.0.1", self.server.port):
            statuses = [self.get_status(uid, port, host=host) for uid in (0, OTHER_UID)]
            self.assertEqual(statuses, [200, 403])
