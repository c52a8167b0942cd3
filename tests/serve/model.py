"""What botocore's model of DynamoDB says about requests and replies."""

import json
import re
from typing import NamedTuple

import botocore.session

SERVICE = botocore.session.get_session().get_service_model("dynamodb")
JSON_TYPES = {"structure": dict, "map": dict, "list": list, "string": str, "blob": str,
              "boolean": bool, "integer": int, "long": int, "double": float,
              "timestamp": (int, float)}


class Part(NamedTuple):
    """A value somewhere in a request or reply."""
    shape: object
    value: object
    route: tuple = ()  # The keys and positions that lead to it.
    names: tuple = ()  # Only the members' names among those.


def parts(whole):
    """`whole`, and everything in it that the model knows."""
    yield whole
    shape, value, route, names = whole
    if shape.type_name == "structure":
        for name in value.keys() & shape.members.keys():
            yield from parts(Part(shape.members[name], value[name], (*route, name), (*names, name)))
    elif shape.type_name == "map":
        for key, content in value.items():
            yield from parts(Part(shape.value, content, (*route, key), names))
    elif shape.type_name == "list":
        for position, content in enumerate(value):
            yield from parts(Part(shape.member, content, (*route, position), names))


def request_parts(operation, request):
    return parts(Part(SERVICE.operation_model(operation).input_shape, request))


def replaced(request, route, value):
    """A copy with another value at `route`. None is as good as leaving a member out."""
    result = parent = json.loads(json.dumps(request))  # Examples share parts.
    for step in route[:-1]:
        parent = parent[step]
    parent[route[-1]] = value
    return result


def sample(shape):
    """Some value that asks for something."""
    if shape.type_name == "structure":
        names = shape.required_members or list(shape.members)[:1]
        return {name: sample(shape.members[name]) for name in names}
    if shape.type_name == "map":
        return {"name": sample(shape.value)}
    if shape.type_name == "list":
        return [sample(shape.member)]
    if shape.type_name == "string":
        return shape.metadata.get("enum", ["text"])[0]
    return True if shape.type_name == "boolean" else 1


def violations(part):
    """Pairs of a value that breaks one constraint of `part`, and that constraint in words."""
    limits = part.shape.metadata
    resize = {"string": lambda size: "a" * size, "list": lambda size: part.value[:1] * size,
              "map": lambda size: {f"key{n}": [*part.value.values()][0] for n in range(size)}
              }.get(part.shape.type_name)
    measure, make = ("length", resize) if resize else ("value", int)
    if "min" in limits and (limits["min"] > 0 or not resize):
        yield make(limits["min"] - 1), f"have {measure} greater than or equal to {limits['min']}"
    if "max" in limits:
        yield make(limits["max"] + 1), f"have {measure} less than or equal to {limits['max']}"
    if "pattern" in limits:
        yield "a b c", f"satisfy regular expression pattern: {limits['pattern']}"
    if "enum" in limits:
        yield "OTHER", "satisfy enum value set"


def faults(shape, reply):
    """How `reply` departs from `shape`."""
    for part in parts(Part(shape, reply)):
        limits = part.shape.metadata
        if not isinstance(part.value, JSON_TYPES[part.shape.type_name]):
            yield part.route, "has the wrong type"
        elif part.shape.type_name == "structure":
            yield from ((name, "is unknown") for name in part.value.keys() - part.shape.members)
            yield from ((name, "is missing") for name in part.shape.required_members
                        if name not in part.value)
        elif "enum" in limits and part.value not in limits["enum"]:
            yield part.route, "is not one of the choices"
        elif "pattern" in limits and not re.fullmatch(limits["pattern"], part.value):
            yield part.route, "does not match its pattern"
