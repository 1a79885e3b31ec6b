"""Code an archive with a model."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from newscoder.coding.job import CodingJob
from newscoder.coding.layout import Layout
from newscoder.coding.options import CodeOptions
from newscoder.coding.pipeline import Pipeline
from newscoder.coding.result import Coded
from newscoder.coding.second_coder import SecondCoder, prompts_of
from newscoder.core.api import public
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.features.device import chosen_device
from newscoder.files.sources import Sources
from newscoder.llm.options import HintOptions
from newscoder.model.folder import ModelLike, fingerprint, predictor_of


@public
def code(
    model: ModelLike,
    source: Sources,
    *,
    out: str | os.PathLike[str] | None = None,
    marks_out: str | os.PathLike[str] | None = None,
    options: CodeOptions,
    hinting: HintOptions,
    reading: ReadOptions,
) -> pd.DataFrame | Coded:
    """Code an archive, and give a row for each text in the order of the input.

    Args:
        model: A model, or its folder.
        source: A file, folder, glob or DataFrame, or a list of them. For strings, use `Model.predict`.
        out: A table to write. You then get a summary in place of the DataFrame, memory does not grow
            with the archive, and the same call goes on from an interrupted one.
        marks_out: A table for the passages, numbers, dates, places and events. For a DataFrame of them,
            use `Model.mark`.

    Example:
        >>> coded = newscoder.code("model", "archive.csv", where="date>=2020", evidence=True)
    """
    predictor, context = predictor_of(model), Context(device=options.device)
    if options.device != "auto" and not options.scheduler:
        chosen_device(context)  # a device that does not exist is refused, even if this model needs none
    layout = Layout.of(predictor, options, with_marks=marks_out is not None)
    if options.update and (out is None or hinting.hints is not None):
        raise NewscoderError(
            "An update needs a file to write, and takes no table of hints.", "Leave out --update."
        )
    if hinting.hints is not None and options.unit != "document":
        raise NewscoderError(
            f"Hints are joined by id, and a {options.unit} has none yet.",
            f"Split the texts first with read --unit {options.unit}, and give hints for those ids.",
        )
    known_as = fingerprint(predictor)  # whatever this run makes of its gate
    with SecondCoder(hinting, predictor.variables, reading.id_column) as second:
        predictor = predictor if layout.marked else replace(predictor, marker=None)
        predictor = replace(second.applied_to(predictor), saved_fingerprint=known_as)
        context = second.context(context, prompts_of(predictor))
        if context.asker and options.scheduler:
            raise NewscoderError(
                "A language model is asked from this machine only.", "Leave out --scheduler."
            )
        pipeline = Pipeline(predictor, layout, context, options.workers, options.scheduler)
        path, marks_path = (None if each is None else Path(each).expanduser() for each in (out, marks_out))
        job = CodingJob(pipeline, second, source, options, reading, path, marks_path)
        return job.to_frame() if path is None else job.to_file(path)
