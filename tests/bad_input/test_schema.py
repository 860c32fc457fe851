"""Schemathesis against the OpenAPI schema, with the ids of things that exist so that it gets past 404."""

import json
import re
from itertools import product
from math import inf, nan

import pytest
import requests
import schemathesis
from django.test import Client
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance

from pivotcore.specs.kinds import KINDS, TOOLS
from pivotcore.specs.presets import PRESETS
from pivotcore.studies.catalogue import STUDIES
from webapp.accounts.models import Token
from webapp.accounts.services import issue_token

JSON = "application/json"
NAMING_KEYS = ("task", "kind", "name")
UNUSUAL_VALUES = [nan, [0, inf], "\0", "\ud800", {"mass_kg": nan}, {"\ud800": ["\0"]}]
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=5,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def naming_what_exists(document, ids):
    """The schema takes any id and any name. This narrows them to those that mean something."""
    in_paths = ids | {"number": [0, 1], "kind": list(TOOLS)}
    in_bodies = {"task": ids["task_id"], "reuse": [None, *ids["run_id"]], "preset": list(PRESETS)}
    in_bodies |= {"kind": list(KINDS), "until": list(KINDS)}
    for operation in (operation for methods in document["paths"].values() for operation in methods.values()):
        del operation["security"]  # the client has a token, and test_access.py tries without one
        for parameter in operation["parameters"]:
            if parameter["in"] == "path":
                parameter["schema"].setdefault("enum", in_paths.get(parameter["name"]))
    models = document["components"]["schemas"]
    for properties in (model.get("properties", {}) for name, model in models.items() if name.endswith("In")):
        for key in properties.keys() & in_bodies.keys():
            properties[key]["enum"] = in_bodies[key]
    models["StudyIn"]["properties"]["name"]["enum"] = list(STUDIES)
    return document


def try_operation(operation, mode, client, probe):
    @seeded
    @given(operation.as_strategy(mode))
    def try_case(case):
        sent = requests.Request(**case.as_transport_kwargs("http://testserver")).prepare()
        request = sent.method, sent.path_url, sent.body or b"", sent.headers.get("Content-Type", "")
        response = probe.send(operation.label, operation.method, client.generic, *request)
        if response and response.status_code < 300 and not response.streaming:
            headers = {name: [value] for name, value in response.items()}
            answer = schemathesis.Response(response.status_code, headers, response.content, sent, 0, verify=False)
            case.validate_response(answer, checks=[response_schema_conformance])

    try_case()


def unusual_requests(path, operation, models):
    """Each as its address and body, with one value that Schemathesis would not generate."""
    parameters = operation["parameters"]
    path = path.format(**{own["name"]: own["schema"]["enum"][0] for own in parameters if own["in"] == "path"})
    yield re.sub("[0-9]+", "9" * 30, path), "{}"
    for own, text in product(parameters, ("nan", "1e999", "%00")):
        if own["in"] == "query":
            yield f"{path}?key=success&{own['name']}={text}", ""
    if body := operation.get("requestBody", {}).get("content", {}).get(JSON):
        properties = models[body["schema"]["$ref"].rpartition("/")[2]].get("properties", {"name": {}, "object": {}})
        usual = {key: own.get("enum", ["Tea"])[0] for key, own in properties.items() if key in NAMING_KEYS}
        yield path, json.dumps(usual)[:-1]
        yield from ((path, json.dumps(usual | {key: value})) for key, value in product(properties, UNUSUAL_VALUES))


@pytest.fixture
def client(probe):
    return Client(headers={"Authorization": f"Bearer {issue_token(probe.owner, Token.Purpose.API)}"})


@pytest.fixture
def document(client, probe):
    return naming_what_exists(client.get("/api/openapi.json").json(), probe.ids)


def test_every_operation_takes_what_is_cut_off_or_not_finite_or_no_text(document, client, probe):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for address, body in unusual_requests(path, operation, document["components"]["schemas"]):
                probe.send(f"{method} {path}", method, client.generic, method.upper(), address, body, JSON)
    probe.check()
    assert {400, 422} <= probe.statuses["post /api/sweeps"]


def test_every_operation_answers_as_its_schema_says_or_refuses(document, client, probe):
    schema = schemathesis.openapi.from_dict(document)
    operations = [found.ok() for found in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda own: own.method == "delete"):  # deleted files do not come back
        takes_input = operation.path_parameters or operation.query or operation.body
        for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
            try_operation(operation, mode, client, probe)
    probe.check()
    assert [own.label for own in operations if probe.statuses[own.label] <= {404}] == []
