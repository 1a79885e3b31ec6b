// "Saved" is shown only when the server has confirmed every change.

import { $, counted } from "./dom.js";

/** Word what became of the changes that the server has not saved. */
export function unsavedChanges({ refused, late }) {
  const reasons = [...new Set(refused.map(({ reason }) => reason))].slice(0, 3).join(" ");
  return [
    refused.length && `${counted(refused.length, "change")} could not be saved. ${reasons}`,
    late.length && `${counted(late.length, "change")} came after your part in the round had ended, and went to the study's owner, who can accept ${late.length === 1 ? "it" : "them"}.`,
  ].filter(Boolean);
}

export function showStatus(work, isTyping) {
  const waiting = work.outbox.waiting().length;
  const [state, label] = work.refused.length || (work.failure && waiting) ? ["unsaved", "Not saved"]
    : work.failure ? ["unsaved", "No connection"]
      : waiting || isTyping ? ["saving", "Saving"]
        : work.late.length ? ["saving", "With the owner"] : ["saved", "Saved"];
  $("#status").dataset.state = state;
  $("#status").textContent = label;

  const problems = [];
  if (work.failure) {
    problems.push(work.failure.status ? work.failure.message : "The connection to the workbench is lost.");
    if (waiting) {
      const place = work.outbox.isDurable ? "in this browser" : "on this page, so leave it open";
      problems.push(`Your last ${counted(waiting, "change")} ${waiting === 1 ? "is" : "are"} kept ${place}, and will be saved as soon as that is possible.`);
    }
  }
  const text = [...problems, ...unsavedChanges(work)].join(" ");
  if ($("#problem").textContent !== text) $("#problem").textContent = text;
  $("#dismiss").hidden = !work.refused.length && (work.isClosed || !work.late.length);
}
