import pytest
from browsers import chromium
from desks import sit_down
from studies import make_round, serving


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    """Give a function that opens a page in a browser of its own, as on another device."""
    contexts, errors = [], []

    def open_page(**device):
        contexts.append(context := browser.new_context(**device))
        context.on("weberror", lambda error: errors.append(error.error))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def url(project):
    with serving(project) as url:
        yield url


@pytest.fixture
def desk(project, url, page):
    """Anna's screen in a round of ten."""
    return sit_down(page, project, url, make_round(project))
