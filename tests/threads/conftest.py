import pytest

import wick
from tests.threads.loops_model import Loops
from tests.web.conftest import browser, host, node  # noqa: F401
from wick import builder


@pytest.fixture(scope="session")
def loops_bundle(made_once):
    return made_once("loops", lambda out: builder.export(Loops().export(), out, None, ()))


@pytest.fixture(scope="session")
def loops_build(made_once, loops_bundle):
    return lambda target: made_once(
        f"loops-{target}", lambda out: wick.build(loops_bundle, target=target, out=out)
    )
