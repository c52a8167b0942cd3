"""Every parameter, constraint and reply of botocore's service model."""

import json
import re
import uuid

from examples import EXAMPLES, FIXTURE
from model import SERVICE, faults, replaced, request_parts, sample, violations
from support import Endpoint, ServerTest, server_url

ALL_EXAMPLES = [(operation, request) for operation in EXAMPLES for request in EXAMPLES[operation]]
# The oldest botocore that the tests run on lacks these members of replies.
NEWER_MEMBERS = {"DeletionProtectionEnabled", "OnDemandThroughput", "Item"}
# DynamoDB checks these constraints by hand, in other words than those of its model.
OWN_WORDS = re.compile("The parameter 'TableName' is required|The requestItems parameter is required"
                       "|Too many items requested|Attribute name is too large"
                       # Newer models allow more of these than the engine does.
                       "|Multi-attribute keys are not supported")


def broken_requests():
    """Each example with one constraint broken, the route to that place, and the constraint."""
    for operation, request in ALL_EXAMPLES:
        for part in request_parts(operation, request):
            for value, rule in violations(part):
                yield operation, replaced(request, part.route, value), part.route, rule
            if part.shape.type_name == "structure":
                for name in part.value.keys() & part.shape.required_members:
                    route = (*part.route, name)
                    yield operation, replaced(request, route, None), route, "not be null"


def parameters(operation, request):
    """The members that the objects in `request` could have, each with its object."""
    for part in request_parts(operation, request):
        if part.shape.type_name == "structure" and part.shape.name != "AttributeValue":
            yield from ((part, name) for name in part.shape.members)


class Model(ServerTest):
    def setUp(self):
        super().setUp()
        self.untouched = None
        self.restore()

    def state(self):
        return [self.server.call(operation, TableName=table)
                for table in self.server.call("ListTables")["TableNames"]
                for operation in ["DescribeTable", "DescribeTimeToLive", "Scan"]]

    def restore(self):
        for table in self.server.call("ListTables")["TableNames"]:
            self.server.call("UpdateTable", TableName=table, DeletionProtectionEnabled=False)
            self.server.call("DeleteTable", TableName=table)
        for operation, request in FIXTURE:
            self.assertNotIn("__type", self.server.call(operation, **request))
        self.untouched = self.state()

    def outcome(self, operation, request):
        """The replies to sending it twice, and what it leaves behind."""
        if request.get("ClientRequestToken"):
            request = request | {"ClientRequestToken": uuid.uuid4().hex}
        replies = [self.server.call(operation, **request) for _ in range(2)]
        state = self.state()
        if state != self.untouched:
            self.restore()
        return replies, state

    def effect(self, operation, request):
        text = json.dumps(self.outcome(operation, request))
        return re.sub(r'(TableId|DateTime)": [^,}]+', "", text)

    def test_every_parameter_has_an_effect_or_is_refused(self):
        for operation, examples in EXAMPLES.items():
            honoured = set()
            for request in examples:
                usual = self.effect(operation, request)
                for part, name in parameters(operation, request):
                    if name in part.value and (part.names, name) not in honoured:
                        without = replaced(request, (*part.route, name), None)
                        if self.effect(operation, without) != usual:
                            honoured.add((part.names, name))
            for request in examples:
                for part, name in parameters(operation, request):
                    if (part.names, name) in honoured:
                        continue
                    with self.subTest(operation=operation, parameter=(*part.names, name)):
                        asking = replaced(request, (*part.route, name),
                                          sample(part.shape.members[name]))
                        answer = self.server.call(operation, **asking)
                        self.assertRegex(answer.get("__type", "accepted"), "#ValidationException")
                        self.assertRegex(answer["message"], "not supported|Can not use both")
                        self.assertIn(name, answer["message"])

    def test_replies_have_the_modelled_shape(self):
        for operation, request in ALL_EXAMPLES:
            with self.subTest(operation=operation, request=request):
                model = SERVICE.operation_model(operation)
                shapes = {shape.name: shape for shape in model.error_shapes}
                reply = self.outcome(operation, request)[0][0]
                error = reply.pop("__type", "").partition("#")[2]
                self.assertIn(error, ["", *shapes], reply)
                found = faults(shapes[error] if error else model.output_shape, reply)
                self.assertEqual([fault for fault in found if fault[0] not in NEWER_MEMBERS], [])

    def test_a_broken_constraint_is_named(self):
        for operation, request, route, rule in broken_requests():
            with self.subTest(operation=operation, route=route, rule=rule):
                answer = self.server.call(operation, **request)
                self.assertRegex(answer.get("__type", "accepted"), "#ValidationException")
                if OWN_WORDS.search(answer["message"]):
                    continue
                # Newer models give the lengths of an ARN, and DynamoDB then checks the name in it.
                self.assertIn(rule.removesuffix("1024"), answer["message"])
                self.assertRegex(answer["message"], r"^\d validation errors? detected: Value ")

    def test_a_broken_constraint_is_worded_as_by_dynalite(self):
        dynalite = Endpoint(int(server_url("TRESTLE_DYNALITE_URL").rpartition(":")[2]))
        compared = 0
        for operation, request, route, rule in broken_requests():
            theirs = dynalite.call(operation, **request).get("message", "")
            # It lacks some checks, and prints lists and maps in its own way.
            if re.match(r"1 validation error detected: Value (?!'[\[{])", theirs):
                if ".provisionedThroughput' " in theirs and route[-1] != "ProvisionedThroughput":
                    continue  # It demands that of an on-demand index too.
                with self.subTest(operation=operation, route=route, rule=rule):
                    self.assertEqual(self.server.call(operation, **request)["message"], theirs)
                compared += 1
        self.assertGreater(compared, 100)

    def test_a_value_of_another_type_is_malformed(self):
        for operation, request in ALL_EXAMPLES:
            for part in request_parts(operation, request):
                if part.route:
                    with self.subTest(operation=operation, route=part.route):
                        wrong = "text" if isinstance(part.value, list) else []
                        answer = self.server.call(operation, **replaced(request, part.route, wrong))
                        self.assertRegex(answer.get("__type", "accepted"), "#SerializationException")
