"""Runs each page's shell blocks in order, in a scratch folder where the quick start has run.

A `sh` block must succeed. In a `console` block, each command after `$ ` must print the lines under
it. An `ini` block is AWS configuration, whose profiles must work. Servers that a page names are
replaced by the tests' own, on loopback.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from pages import INSTALLING, PAGES, ROOT, blocks_of

sys.path.append(str(ROOT / "tests/cli"))
import harness  # noqa: E402

PROGRAMS = Path(harness.COMMAND).parent
DOCUMENTED_ENDPOINT = "http://127.0.0.1:8000"
# `aws configure export-credentials` is not in version 1 of the AWS CLI.
CREDENTIAL_EXPORTER = """#!/bin/sh
touch exported
echo '{"Version": 1, "AccessKeyId": "test", "SecretAccessKey": "test"}'
"""


class Commands(harness.CommandTest):
    def begin_page(self):
        self.place = self.folder / harness.unique("page")
        self.place.mkdir()
        self.variables = {"PATH": f"{PROGRAMS}:{os.environ['PATH']}", "HOME": str(self.place),
                          "AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "test",
                          "AWS_SECRET_ACCESS_KEY": "test"}
        self.endpoint = None
        self.succeed("quick_start")

    def java_database(self):
        url = self.database("mariadb")
        harness.sql(url, """CREATE TABLE queue (id INT, queue_name TEXT, acquired DATETIME, value BLOB);
            INSERT INTO queue VALUES (1, 'mail', NULL, 'a'), (2, 'mail', NULL, 'b')""")
        return url

    def serve_scratch_database(self):
        """In place of DynamoDB Local, where a table's name could meet another test's."""
        return self.serve("trestle serve --url sqlite:remote.db --port 8000")

    def on_loopback(self, script):
        def stand_in(match):
            url = match.group()
            if url == DOCUMENTED_ENDPOINT and self.endpoint:
                return self.endpoint
            if url.startswith("mysql://"):
                return shlex.quote(self.java_database())
            self.assertRegex(url, r"^dynamodb://[\w-]+$", "nothing stands in for this server")
            return shlex.quote(f"{url}?endpoint={self.serve_scratch_database()}")

        for line in script.replace("\\\n", "").splitlines():
            if re.search(r"\baws ", line):
                self.assertIn("--endpoint-url", line)
        return re.sub(r"\w+://[^\s'\"]*", stand_in, script)

    def shell(self, script):
        """Returns the exit code and all that was printed. What it exports stays for later blocks."""
        exports = self.folder / "exports"
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", f"trap 'env -0 > {shlex.quote(str(exports))}' EXIT\n{script}"],
            cwd=self.place, env=self.variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, timeout=harness.PATIENCE)
        self.variables = dict(entry.split("=", 1) for entry in exports.read_text().split("\0")[:-1])
        return done.returncode, done.stdout

    def succeed(self, script):
        code, output = self.shell(script)
        self.assertEqual(code, 0, output)

    def serve(self, command):
        """Leaves it running on a free port, and returns its endpoint."""
        self.assertIn("--port 8000", command)
        server = subprocess.Popen(shlex.split(command.replace("--port 8000", "--port 0")),
                                  cwd=self.place, env=self.variables, stdout=subprocess.PIPE, text=True)
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        ready = server.stdout.readline()
        self.assertRegex(ready, r"^listening on http://127\.0\.0\.1:\d+\n")
        return ready.split()[-1]

    def run_sh(self, text):
        if text.startswith("trestle serve "):
            self.endpoint = self.serve(text)
        else:
            self.succeed(self.on_loopback(text))

    def run_console(self, text):
        before, *steps = re.split(r"(?m)^\$ ", text)
        self.assertEqual(before, "")
        for step in steps:
            command, _, shown = step.partition("\n")
            code, output = self.shell(self.on_loopback(command))
            self.assertEqual(output, shown, command)
            self.assertEqual(code != 0, shown.startswith("trestle: "), command)

    def run_ini(self, text):
        folder = self.place / ".aws"
        folder.mkdir()
        (folder / "config").write_text(text)
        (folder / "aws").write_text(CREDENTIAL_EXPORTER)
        (folder / "aws").chmod(0o755)
        (profile,) = re.findall(r"\[profile (.*)\]", text)
        url = f"dynamodb://?profile={profile}&endpoint={self.serve_scratch_database()}"
        self.succeed("(unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY\n"
                     f"PATH=.aws:$PATH trestle table list --url {shlex.quote(url)}); test -e exported")

    def test_every_page(self):
        runners = {"sh": self.run_sh, "console": self.run_console, "ini": self.run_ini}
        ran = 0
        for page in PAGES:
            blocks = [block for block in blocks_of(page)
                      if block.language in runners and not block.is_for_developers()]
            if page == INSTALLING or not blocks:
                continue
            self.begin_page()
            for block in blocks:
                with self.subTest(str(block)):
                    runners[block.language](block.text)
                    ran += 1
        self.assertGreater(ran, 0)
