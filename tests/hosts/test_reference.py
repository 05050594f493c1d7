"""The reference pages name everything that there is, and their examples run."""

import inspect
import json
import re
from dataclasses import fields

import pytest

from ranker import api
from ranker.conf import Conf
from ranker.headless.schemas import Outcomes, RankedPage
from ranker.templatetags import endcap, endcap_experiments
from tests.helpers import catch_up, figures_of, refreshed
from tests.hosts.guides import blocks
from tests.shop.servers import CHECKOUT

REFERENCE = (CHECKOUT / "docs/reference.md").read_text()


def test_every_function_is_listed_with_its_arguments():
    functions = {name: each for name in api.__all__ if inspect.isfunction(each := getattr(api, name))}
    listed = dict(re.findall(r"^\| `(\w+)\((.*?)\)`", REFERENCE.partition("## Functions")[2], re.MULTILINE))
    assert {name: re.findall(r"\w+", arguments) for name, arguments in listed.items()} == {
        name: list(inspect.signature(function).parameters) for name, function in functions.items()
    }


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `ENDCAP_(\w+)` \| (.*?) \|", REFERENCE, re.MULTILINE))
    assert listed.keys() == {field.name.upper() for field in fields(Conf)}
    for name, default in listed.items():
        if default.startswith("`"):
            assert default == f"`{getattr(Conf, name.lower())!r}`".replace(".0`", "`")


def test_every_tag_and_catalogue_member_is_listed():
    members = [name for name in vars(api.Catalogue) if name[0] != "_"] + [field.name for field in fields(api.Facts)]
    tags = [f"{{% {name}" for library in (endcap, endcap_experiments) for name in library.register.tags]
    assert [name for name in members + tags if not re.search(rf"`{re.escape(name)}\b", REFERENCE)] == []


@pytest.mark.django_db
def test_the_api_pages_examples_are_accepted_in_order(server):
    examples = [(before, json.loads(code)) for before, language, code in blocks("api.md") if language == "json"]
    for before, body in examples:
        if call := re.fullmatch(r"`POST /api/(.+)`:", before):
            assert server(call[1], **body).status_code == 200
            catch_up()
        elif "visitor" not in body:
            (RankedPage if "products" in body else Outcomes).model_validate(body)
    refreshed()
    assert figures_of("MUG")["revenue"] == 20
    page = (CHECKOUT / "docs/api.md").read_text()
    assert set(re.findall(r"^\| `[A-Z]+ (/api/.*?)`", page, re.MULTILINE)) == set(
        server.client.get("/api/openapi.json").json()["paths"]
    )
