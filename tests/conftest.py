import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from support import need
from typer.testing import CliRunner

from newscoder.cli import app
from newscoder.core.context import default_cache
from newscoder.features.hub import UnavailableError

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def fresh_cache(tmp_path_factory):
    """Only the index of places is taken over from the usual cache, since building it takes long."""
    cache = tmp_path_factory.mktemp("cache")
    for index in default_cache().glob("places-*.safetensors"):
        shutil.copy(index, cache)
    os.environ["NEWSCODER_CACHE"] = str(cache)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    need(folder.is_dir(), "the real data is not in ../shared/data")
    return folder


class Cli:
    """Runs a command in this process."""

    def __call__(self, *arguments, exits=0, stdin=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def error(self, *arguments):
        """Give the message of a command that must exit with 2."""
        return self(*arguments, exits=2).stderr


@pytest.fixture(scope="session")
def cli():
    return Cli()


@pytest.fixture
def offline(monkeypatch):
    """The draft checker finds no sentence encoder."""

    def unavailable(*arguments):
        raise UnavailableError("The encoder could not be downloaded.")

    monkeypatch.setattr("newscoder.guidelines.checker.load_encoder", unavailable)
