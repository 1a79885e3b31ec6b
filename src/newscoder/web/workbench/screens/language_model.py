"""Connect a language model. No text leaves this machine before the owner has agreed to it."""

from fastapi import APIRouter, Request, Response

from newscoder.core.errors import NewscoderError
from newscoder.llm.endpoint import EXAMPLE, Endpoint
from newscoder.project import language_model
from newscoder.project.executor import Connection
from newscoder.web.workbench.frame import Study, Text, Ticked, Unconfirmed, go, page
from newscoder.web.workbench.screens.jobs import Background, started

router = APIRouter(prefix="/model/language")


@router.get("")
def form(request: Request, executor: Background) -> Response:
    return page(
        request,
        "language_model.html",
        connection=executor.connection,
        trial=executor.trial,
        example=EXAMPLE,
        manual="coding.md#a-language-model-as-a-second-coder",
    )


@router.post("")
def connect(
    request: Request,
    project: Study,
    executor: Background,
    endpoint: Text = "",
    model: Text = "",
    key: Text = "",
    confirmed: Ticked = False,
) -> Response:
    if not (endpoint.strip() and model.strip()):
        raise NewscoderError("Fill in the server's address and the model's name.")
    Endpoint.named(endpoint, send_texts=True)  # a misspelled address is a mistake, and no question
    try:
        server = Endpoint.named(endpoint, confirmed)
        assert server
        server.check_model(model.strip())
    except NewscoderError as error:
        raise Unconfirmed(f"{error.cause} May the texts be sent?", "Send the texts") from None
    executor.connect(Connection(model.strip(), server.url, confirmed, key.strip()))
    language_model.start_trial(project, model.strip())
    return started(request, "/model/language")


@router.post("/forget")
def forget(request: Request, executor: Background) -> Response:
    executor.connect(None)
    return go(request, "/model/language", "The language model is disconnected. No further text is sent.")
