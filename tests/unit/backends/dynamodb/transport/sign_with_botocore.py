"""Prints botocore's Authorization header for each request, given as a line of JSON on stdin."""

import base64
import datetime
import json
import sys

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

for line in sys.stdin:
    case = json.loads(line)
    request = AWSRequest(
        "POST",
        case["url"],
        data=base64.b64decode(case["body"]),
        headers={
            "Content-Type": "application/x-amz-json-1.0",
            "X-Amz-Target": "DynamoDB_20120810." + case["operation"],
        },
    )
    auth = SigV4Auth(
        Credentials(case["id"], case["secret"], case["token"] or None), "dynamodb", case["region"]
    )
    # The steps of add_auth, which would take the time from the clock.
    time = datetime.datetime.fromisoformat(case["time"].replace("Z", ""))
    request.context["timestamp"] = time.strftime("%Y%m%dT%H%M%SZ")
    auth._modify_request_before_signing(request)
    to_sign = auth.string_to_sign(request, auth.canonical_request(request))
    auth._inject_signature_to_request(request, auth.signature(to_sign, request))
    print(request.headers["Authorization"])
