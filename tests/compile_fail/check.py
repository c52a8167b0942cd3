"""Each misuse in misuses.cpp must give one compile error, with the sentence that it names."""

import re
import subprocess
import sys
from pathlib import Path

compiler, include = sys.argv[1:]
source = Path(__file__).with_name("misuses.cpp")
expected = re.findall(r"// (trestle: .*)", source.read_text())

# One run for all of them. Each sentence is a different assertion, or one on different types, so the
# errors match the sentences one to one only if no misuse gives a second.
limit = "-ferror-limit=0" if "clang" in compiler else "-fmax-errors=0"
run = subprocess.run([compiler, "-std=c++23", "-fsyntax-only", limit, "-I", include, source],
                     capture_output=True, text=True, check=False)
errors = [line for line in run.stderr.splitlines() if " error: " in line]

unmet = []
for sentence in expected:
    match = next((error for error in errors if sentence in error), None)
    if match is None:
        unmet.append(sentence)
    else:
        errors.remove(match)
for sentence in unmet:
    print("no error said:", sentence)
for error in errors:
    print("a further error:", error)
print(f"{len(expected) - len(unmet)} of {len(expected)} misuses were refused in their own words")
sys.exit(1 if unmet or errors or not expected else 0)
