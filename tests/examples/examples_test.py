"""Runs the example programs as a user would.

chinook loads a small generated store, or the real ChinookData.json if TRESTLE_CHINOOK_FILE names
it. Either way, the expected answers are worked out here from the file.
"""

import json
import os
import random
import subprocess
import tempfile
import unittest
import uuid
from decimal import Decimal
from pathlib import Path

PROGRAMS = Path(os.environ["TRESTLE_PROGRAMS"])


def generated_store():
    pick = random.Random(1)
    place = {"Address": "Straße 1", "City": 'a "b"', "State": "", "Country": "Norge", "PostalCode": None}
    return {
        "Genre": [{"GenreId": 1, "Name": "Rock"}],
        "Customer": [{"CustomerId": n, "FirstName": "Åse", "LastName": f"N{n}", "Company": None, **place,
                      "Phone": "1", "Fax": "", "Email": f"{n}@example.com", "SupportRepId": 3}
                     for n in range(1, 13)],
        "Invoice": [{"InvoiceId": n, "CustomerId": pick.randint(1, 3), "InvoiceDate": "2021-01-01T00:00:00",
                     **{"Billing" + name: value for name, value in place.items()},
                     "Total": pick.randint(1, 3000) / 100} for n in pick.sample(range(1, 200), 30)],
        "InvoiceLine": [{"InvoiceLineId": 1, "InvoiceId": 1, "TrackId": 1, "UnitPrice": 0.99, "Quantity": 1}],
        "Track": [{"TrackId": n, "Name": "t", "AlbumId": 1, "MediaTypeId": 1, "GenreId": pick.choice([1, 2, 10, None]),
                   "Composer": None, "Milliseconds": pick.choice([9, 10, 99, 1000]), "Bytes": 1, "UnitPrice": 0.99}
                  for n in range(1, 121)],
    }


class Examples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.name = "t" + uuid.uuid4().hex[:12]

    def urls(self):
        def with_parameter(variable, parameter):
            url = os.environ[variable]
            return url + ("&" if "?" in url else "?") + parameter

        yield f"sqlite:{self.folder}/test.db"
        yield with_parameter("TRESTLE_MARIADB_URL", f"table_prefix={self.name}_")
        if "TRESTLE_MYSQL_URL" in os.environ:
            yield with_parameter("TRESTLE_MYSQL_URL", f"table_prefix={self.name}_")
        yield os.environ["TRESTLE_DYNAMODB_URL"]

    def run_program(self, name, *arguments, status=0):
        done = subprocess.run([PROGRAMS / name, *map(str, arguments)], capture_output=True, text=True,
                              env={**os.environ, "CHINOOK_TABLE": self.name}, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout if status == 0 else done.stderr

    def test_quick_start(self):
        self.assertEqual(self.run_program("quick_start", next(self.urls())),
                         "receipt for ada@example.com: 15 credits left\n")

    def test_chinook(self):
        file = Path(os.environ.get("TRESTLE_CHINOOK_FILE", self.folder / "store.json"))
        if "TRESTLE_CHINOOK_FILE" not in os.environ:
            file.write_text(json.dumps(generated_store(), indent=1), encoding="utf-8-sig", newline="\r\n")
        for url in self.urls():
            with self.subTest(url.split("@")[-1]):
                self.check_chinook(url, file)

    def check_chinook(self, url, file):
        data = json.loads(file.read_text(encoding="utf-8-sig"), parse_float=Decimal)

        def chinook(*arguments):
            return json.loads(self.run_program("chinook", url, *arguments), parse_float=Decimal)

        def check_longest(genre, count):
            tracks = sorted((t["Milliseconds"], t["TrackId"]) for t in data["Track"] if t["GenreId"] == genre)
            self.assertEqual(chinook("longest", genre, count), [id for _, id in reversed(tracks)][:count])

        chinook("load", file)
        self.addCleanup(self.run_program, "chinook", url, "drop")
        for customer in data["Customer"][0], data["Customer"][-1]:
            invoices = [i for i in data["Invoice"] if i["CustomerId"] == customer["CustomerId"]]
            self.assertEqual(chinook("customer", customer["CustomerId"]),
                             {"customer": customer, "invoices": sorted(invoices, key=lambda i: i["InvoiceId"])})
        check_longest(1, 15)
        check_longest(999, 5)

        moved = max((t for t in data["Track"] if t["GenreId"] == 1), key=lambda t: t["Milliseconds"])
        moved["GenreId"] = 2
        self.assertEqual(chinook("move", moved["TrackId"], 2), moved)
        check_longest(1, 5000)
        check_longest(2, 5000)
        self.assertIn("no track", self.run_program("chinook", url, "move", 999999, 1, status=1))
        self.assertIn("no customer", self.run_program("chinook", url, "customer", 999999, status=1))

        self.assertEqual(chinook("receipts"),
                         {"jobs": len(data["Invoice"]), "total": sum(i["Total"] for i in data["Invoice"])})

    def test_worker(self):
        self.assertNotEqual(self.run_program("worker", next(self.urls())), "")


if __name__ == "__main__":
    unittest.main()
