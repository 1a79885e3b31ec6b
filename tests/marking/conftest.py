import pytest
from marked_studies import CODEBOOK, marked_study

import newscoder


@pytest.fixture(scope="session")
def book(tmp_path_factory):
    path = tmp_path_factory.mktemp("book") / "codebook.toml"
    path.write_text(CODEBOOK, "utf-8")
    return path


@pytest.fixture(scope="session")
def marker(tmp_path_factory, book):
    """The folder of a model of `marked_study`."""
    folder, (texts, marks) = tmp_path_factory.mktemp("marker") / "model", marked_study()
    newscoder.train(texts, marks=marks, codebook=book, system="fast", out=folder)
    return folder
