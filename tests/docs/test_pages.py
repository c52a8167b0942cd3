"""Every block in the docs is run, or is a quote from a file that the tests use, or is a listed
figure; and every relative link leads somewhere."""

import re
import subprocess
import unittest

from pages import FENCED, PAGES, ROOT, blocks_of

# By test_commands.py and tests/package.
RUN = ("sh", "console", "ini")
# The files that a block of each language may quote.
QUOTED = {"cpp": "*.[ch]pp", "js": "*.cjs", "cmake": "CMakeLists.txt", "sql": "*.[ch]pp"}
# Diagrams and tables, in which there is nothing to run.
FIGURES = [("ARCHITECTURE.md", "table<T...>"), ("dynamodb.md", "dynamodb://"), ("engine.md", "item")]

BLOCKS = [block for page in PAGES for block in blocks_of(page)]


def squeezed(text):
    return re.sub(r"\s+", "", text)


def tested_files(pattern):
    return [squeezed(path.read_text()) for folder in ("examples", "tests")
            for path in (ROOT / folder).rglob(pattern) if "compile_fail" not in path.parts]


def anchors(page):
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)]


class Pages(unittest.TestCase):
    def test_every_block_is_run_or_quoted_or_a_listed_figure(self):
        others = [block for block in BLOCKS if block.language not in (*RUN, *QUOTED)]
        for page, start in FIGURES:
            others.remove(next(block for block in others
                               if block.page.name == page and block.text.lstrip().startswith(start)))
        self.assertEqual([str(block) for block in others], [])

    def test_code_is_quoted_from_a_test_or_an_example(self):
        """White space is ignored, and a line `// ...` or `# ...` stands for what is left out."""
        files = {language: tested_files(pattern) for language, pattern in QUOTED.items()}
        quotes = [block for block in BLOCKS if block.language in QUOTED]
        self.assertTrue(quotes)
        for block in quotes:
            pieces = [squeezed(piece) for piece in re.split(r"(?m)^\s*(?://|#) \.\.\.$", block.text)]
            with self.subTest(str(block)):
                self.assertTrue(any(all(piece in file for piece in pieces)
                                    for file in files[block.language]), "no tested file holds it")

    def test_commands_for_developers_name_what_exists(self):
        """They build the project and run its tests, so a test cannot run them in turn."""
        usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
        sources = "".join(text for pattern in ("*.[ch]pp", "*.py", "CMakeLists.txt")
                          for text in tested_files(pattern))
        for block in BLOCKS:
            if not block.is_for_developers():
                continue
            with self.subTest(str(block)):
                for line in block.text.splitlines():
                    self.assertRegex(line, r"\./dev |build/test/bin/")
                for command in re.findall(r"\./dev (\w+(?: --\w+)?)", block.text):
                    self.assertRegex(usage, rf"\n  {command.split()[0]} ")
                    self.assertIn(command.split()[-1], usage)
                for name in re.findall(r"(TRESTLE_\w+)=", block.text):
                    self.assertTrue(f'"{name}"' in sources, f"no test reads {name}")
                for name in re.findall(r"build/test/bin/(\w+)_test", block.text):
                    self.assertTrue(f"trestle_add_test({name}" in sources, f"no test is named {name}")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"`.*?`", "", FENCED.sub("", page.read_text()), flags=re.DOTALL)
            for target, anchor in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", prose):
                linked = page.parent / target if target else page
                with self.subTest(f"{page.name}: {target}#{anchor}"):
                    self.assertTrue(linked.exists() and linked.stat().st_size > 0)
                    self.assertTrue(not anchor or anchor in anchors(linked))
