"""Forms with more fields than FastAPI takes, such as a variable with hundreds of codes."""

from typing import Annotated, TypeVar, get_origin

from fastapi import Depends, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

Model = TypeVar("Model", bound=BaseModel)

_MAX_FIELDS = 20_000


async def _fields(request: Request) -> FormData:
    return await request.form(max_fields=_MAX_FIELDS)


LargeForm = Annotated[FormData, Depends(_fields)]


def filled(model: type[Model], form: FormData) -> Model:
    values = {
        name: form.getlist(name) if get_origin(field.annotation) is list else form[name]
        for name, field in model.model_fields.items()
        if name in form
    }
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
