import pytest

import wick
from bench import chromium
from tests.web import hosts, models


@pytest.fixture(scope="session")
def browser():
    with chromium.launch() as launched:
        yield hosts.Browser(launched)


@pytest.fixture(scope="session")
def node():
    return hosts.Node()


@pytest.fixture(params=["node", "browser"])
def host(request):
    return request.getfixturevalue(request.param)


def builder(model, name):
    return lambda out: wick.build(model().export(), target="web", out=out, name=name)


@pytest.fixture(scope="session")
def lookup(made_once):
    return made_once("lookup-web", builder(models.Lookup, "lookup"))


@pytest.fixture(scope="session")
def assorted(made_once):
    return made_once("assorted-web", builder(models.Assorted, "assorted"))
