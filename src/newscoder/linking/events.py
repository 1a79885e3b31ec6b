"""Link the reports in an archive into distinct events."""

import os
from collections.abc import Iterator, Sequence
from contextvars import Context
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from newscoder.archive.archive import Archive, read_archive
from newscoder.archive.groups import selected
from newscoder.archive.marks import recorded_marks
from newscoder.core.api import public
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import collecting_warnings, filtering, task
from newscoder.core.sheet import find_column
from newscoder.core.variable import code_key
from newscoder.dataset.conditions import WORDS, parse_condition
from newscoder.files.codebook import read_codebook
from newscoder.files.coding_sheet import write_coding_sheet
from newscoder.files.output import check_output, replacing, replacing_folder, write_sidecar
from newscoder.files.sources import Source, Sources, documents_of, listed
from newscoder.files.tables import read_sheet
from newscoder.linking import checking
from newscoder.linking.clustering import Constraints, Linked, link
from newscoder.linking.counting import area_of, count_events
from newscoder.linking.listing import event_ids, list_events, place_variable
from newscoder.linking.options import EventsOptions, EventsReading
from newscoder.linking.people import PeoplesLinks, learned_weights, read_links, within_texts
from newscoder.linking.reports import Reports, gather_reports, read_marks
from newscoder.linking.result import MARKER, Events
from newscoder.linking.similarity import WEIGHTS, candidates
from newscoder.sampling.sheet_texts import SheetTexts, TextSource

_MOST_DOUBTFUL = 2000
_BY_MACHINE = "machine_event"


@public
def events(
    coded: Source,
    *,
    out: str | os.PathLike[str] | None = None,
    options: EventsOptions,
    reading: EventsReading,
) -> Events:
    """Tell which reports are of one event, list the events, and count them.

    Args:
        coded: The output of `code` or `merge`, or any table of texts, as a path or a DataFrame.
        out: A folder for the list, the counts and a report. The events that it has keep their ids.

    Example:
        >>> newscoder.events("coded.csv", where="protest=1", out="events").to_frame()
    """
    folder, sample = (Path(each).expanduser() if each else None for each in (out, options.sample))
    if folder:
        check_output(folder, options.force, MARKER)
    if sample:
        if sample.exists():
            raise NewscoderError(
                f"{sample} exists, and may hold people's answers.", "Choose another --sample."
            )
        check_output(sample, force=False)
    with collecting_warnings() as warnings:
        counts_words = bool(find_column(WORDS, [parse_condition(text).column for text in reading.where]))
        archive = read_archive(coded, reading, words=counts_words)
        kept = selected(archive, reading.where) & ~archive.empty
        declared = [*(archive.meta.marked_variables if archive.meta else ())]
        declared += read_codebook(options.codebook).variables if options.codebook else []
        table = recorded_marks(archive, merged=True) if options.marks is None else options.marks
        marks = read_marks(table, archive, kept, declared, reading)
        needs_texts = bool(sample) or (marks.empty and options.reports is None)
        texts = partial(_texts, archive, _text_source(archive, options.source, needs_texts))
        reports = gather_reports(archive, kept, marks, declared, texts())
        links = read_links(listed(options.links), options.link_column, reports, archive, reading)
        if options.reports is None:
            linked, by_machine = _linked(reports, links)
            ids = event_ids(reports, linked.event, _earlier_reports(folder))
        else:
            ids, linked, by_machine = _as_linked_before(reports, options)
        table = list_events(reports, ids, archive.frame.get("title"))

        on_codes = [text for text in reading.where if _is_coded(text, archive)]
        inside = selected(archive, [text for text in reading.where if text not in on_codes]) & ~archive.empty
        firsts = [
            _first_reports(reports, each, area_of(options.by, archive)) for each in (linked, by_machine)
        ]
        if archive.merged and (sample or options.codes is not None):
            raise NewscoderError(
                f"{archive.name} has people's codes in place of the model's, which would hide its mistakes.",
                "For counts with intervals, give the output of code.",
            )
        checked = (
            None if options.codes is None else checking.read_checked(listed(options.codes), archive, inside)
        )
        counts = count_events(archive, inside, options.by, firsts[0], firsts[1], checked)
    new = np.bincount(firsts[1]["row"], minlength=len(inside))
    result = Events(
        archive=archive.name,
        events=table,
        reports=_reports_table(reports, ids, linked, by_machine),
        doubtful=_doubtful(reports, linked),
        counts=counts,
        where=reading.where,
        fields=reports.compared,
        place=place_variable(reports),
        links=links.number,
        warnings=warnings,
    )
    if sample:
        kinds = np.isin(np.arange(len(inside)), reports.table["row"]).astype(int) + (new > 0)
        sheet = checking.draw_sheet(
            archive, inside, kinds, reports.table["words"], texts, options.n, options.seed
        )
        with replacing(sample) as path:
            write_coding_sheet(path, sheet, checking.questions(on_codes))
        write_sidecar(sample, {})
    if folder:
        from newscoder.linking.page import write_events

        with replacing_folder(folder) as path:
            write_events(result, reports, _items(archive, inside, new), path)
    return result


def _is_coded(condition: str, archive: Archive) -> bool:
    """A sample must reach the texts that a machine's code left out. Without a record, any may be one."""
    column = find_column(parse_condition(condition).column, archive.frame.columns)
    if not column or column in ("id", "date", "source", "duplicate_of", WORDS):
        return False
    return not archive.meta or archive.has_chances(column)


def _text_source(archive: Archive, given: Sources | None, needed: bool) -> TextSource | None:
    source = SheetTexts(archive, given).source
    if needed and not (source or archive.has_texts):
        raise NewscoderError(
            f"{archive.name} has no texts, which tell events apart.", "Give them with --source."
        )
    return source


def _texts(archive: Archive, source: TextSource | None) -> Iterator[tuple[int, str, str]]:
    if source:
        documents = documents_of(source.files, source.options)
        while batch := list(islice(documents, 1000)):
            rows = archive.find(document.id for document in batch)
            yield from (
                (row, d.meta.get("title", ""), d.text) for row, d in zip(rows, batch, strict=True) if row >= 0
            )
    elif archive.has_texts:
        batches = archive.batches()
        while True:
            with filtering(lambda message: False):  # all was said at the first reading
                frame = next(batches, None)
            if frame is None:
                return
            found = zip(
                archive.find(frame["id"]), frame.get("title", [""] * len(frame)), frame["text"], strict=True
            )
            yield from (each for each in found if each[0] >= 0)


def _linked(reports: Reports, links: PeoplesLinks) -> tuple[Linked, Linked]:
    """Link with people's links, and without. A sample must see the machine's mistakes, mended or not."""
    with task("Linking reports", 3) as advance:
        profiles, in_texts = reports.profiles, within_texts(reports)
        pairs = candidates(profiles)
        advance(1)
        alone = link(profiles, pairs, np.array(list(WEIGHTS.values())), Constraints(apart=in_texts))
        advance(1)
        if not links.number and not len(links.constraints.sorted_out):
            return alone, alone
        return link(
            profiles, pairs, learned_weights(profiles, pairs, links, in_texts), links.constraints
        ), alone


def _as_linked_before(reports: Reports, options: EventsOptions) -> tuple[np.ndarray, Linked, Linked]:
    """Give the events' ids from an earlier run, with its links as `_linked` gives them."""
    if options.links is not None or options.link_column:
        raise NewscoderError(
            "An earlier run's reports are linked already.", "Give --reports or people's links, not both."
        )
    assert options.reports is not None
    sheet = read_sheet(options.reports, ReadOptions())
    earlier, keys = sheet.frame, ["id", "event"]
    if not {*keys, "event_id"} <= set(earlier):
        raise NewscoderError(f"{sheet.name} is no reports.csv, which has the columns id, event and event_id.")
    found = reports.table[keys].merge(earlier.drop_duplicates(keys), how="left", on=keys)
    if found["event_id"].isna().any() or len(earlier) != len(reports):
        raise NewscoderError(
            f"{sheet.name} has other reports than the {len(reports):,} that were found here.",
            "Give the same archive, --marks and --where as then.",
        )
    linked, by_machine = (
        Linked(pd.factorize(found.get(name, found["event_id"]))[0], np.zeros((2, 0), dtype=int), np.zeros(0))
        for name in ("event_id", _BY_MACHINE)
    )
    return found["event_id"].to_numpy(), linked, by_machine


def _reports_table(reports: Reports, ids: np.ndarray, linked: Linked, by_machine: Linked) -> pd.DataFrame:
    """Where people's links changed the machine's, those are kept too, since the counts rest on them."""
    table, alone = reports.table[["id", "event"]].assign(event_id=ids), pd.factorize(by_machine.event)[0]
    if np.array_equal(pd.factorize(linked.event)[0], alone):
        return table
    return table.assign(**{_BY_MACHINE: alone + 1})


def _earlier_reports(folder: Path | None) -> pd.DataFrame | None:
    if not folder or not (folder / "reports.csv").is_file():
        return None
    # Outside the running call, since an input could not be replaced.
    frame = Context().run(read_sheet, folder / "reports.csv", ReadOptions()).frame
    return frame[["id", "event", "event_id"]] if {"id", "event", "event_id"} <= set(frame) else None


def _first_reports(reports: Reports, linked: Linked, area: str | None) -> pd.DataFrame:
    """Give each event's first row of the archive, and its region or country."""
    first = np.sort(np.unique(linked.event, return_index=True)[1])
    table = pd.DataFrame({"row": reports.table["row"].to_numpy()[first], "area": ""})
    if area:
        if not (place := place_variable(reports)):
            raise NewscoderError(f'There is no column "{area}", and no variable for the place of an event.')
        table["area"] = list_events(reports, linked.event, None)[f"{place}_{area}"].fillna("").to_numpy()
    return table.assign(key=table["area"].map(code_key))


def _doubtful(reports: Reports, linked: Linked) -> pd.DataFrame:
    odds, (first, second) = linked.log_odds[:_MOST_DOUBTFUL], linked.doubtful[:, :_MOST_DOUBTFUL]
    one, other = (reports.table.loc[rows].reset_index(drop=True) for rows in (first, second))
    names = {"id": one["id"], "event": one["event"], "other_id": other["id"], "other_event": other["event"]}
    shown = {"words": one["words"].str[:500], "other_words": other["words"].str[:500]}
    return pd.DataFrame(
        {**names, "linked": (odds > 0) * 1, "chance": expit(odds).round(2), "same": "", **shown}
    )


def _items(archive: Archive, inside: np.ndarray, new: np.ndarray) -> pd.DataFrame:
    """Give each text's metadata and the machine's number of new events in it, for `regress`."""
    taken: Sequence[str] = [
        "text",
        "title",
        checking.EVENTS,
        *(c for c in archive.frame if archive.has_chances(c)),
    ]
    return archive.frame.drop(columns=list(taken), errors="ignore").assign(**{checking.EVENTS: new})[inside]
