// What a coder does to an item, and how it is undone. Each step shows at once, and `Work` sees to its saving.

import { keyOf, marksOf, stepsOf, unanswered } from "./steps.js";

const IDLE_SECONDS = 300; // a longer pause counts as this long

export class Editor {
  #work;
  #undoable = [];
  #since = performance.now();

  constructor(work) {
    this.#work = work;
  }

  get canUndo() {
    return this.#undoable.length > 0;
  }

  restartClock() {
    this.#since = performance.now();
  }

  /** Undoing must not overwrite what was done elsewhere, nor bring back codes in an old spelling. */
  forget(item = null) {
    this.#undoable = this.#undoable.filter((entry) => item && entry.item !== item);
  }

  /**
   * Give answers, as pairs of a step and its marks, and take back those that then no longer apply.
   * With `finishes`, the item is done if nothing is left to answer. `at` is the open step.
   */
  answer(item, at, cells, { finishes = false, events = item.events, hasAllEvents = item.hasAllEvents, isCopy = false } = {}) {
    const after = { cells: new Map(item.cells), returned: new Set(item.returned), copied: new Set(item.copied), events, hasAllEvents };
    for (const [{ key }, marks] of cells) {
      after.cells.set(key, marks);
      after.returned.delete(key);
      after.copied[isCopy ? "add" : "delete"](key);
    }
    const [before, steps] = [item, after].map((one) => stepsOf(this.#work.questions, one));
    const asked = new Set(steps.map(({ key }) => key));
    const lapsed = before.filter((step) => !asked.has(step.key) && (item.cells.has(step.key) || item.returned.has(step.key))).map((step) => [step, []]);
    if (!asked.has("events")) after.events = [];
    if (!asked.has("events") || !before.some(({ key }) => key === "events")) after.hasAllEvents = false;
    const isDone = !unanswered(after, steps).length && (finishes || item.state === "done");
    const changed = [...cells, ...lapsed];
    this.#remember(item, at, { cells: changed.map(([step]) => [step, marksOf(item, step)]), state: item.state === "returned" ? "open" : item.state });
    this.#change(item, { cells: changed, state: isDone ? "done" : item.state === "skipped" ? "skipped" : "open" });
    Object.assign(item, { events: after.events, hasAllEvents: after.hasAllEvents, copied: after.copied });
  }

  /** Add an event, empty or with the answers of another, and give its number. */
  addEvent(item, at, original = null) {
    const event = Math.max(0, ...item.events) + 1;
    const steps = stepsOf(this.#work.questions, item).filter((step) => original && step.event === original && marksOf(item, step).length);
    const cells = steps.map((step) => [{ ...step, event, key: keyOf(event, step.question.name) }, marksOf(item, step)]);
    this.answer(item, at, cells, { events: [...item.events, event], hasAllEvents: false, isCopy: true });
    return event;
  }

  removeEvent(item, at, event) {
    this.answer(item, at, [], { events: item.events.filter((other) => other !== event) });
  }

  /** Set the item's `state`, `flagged` or `comment`. A comment that is still being written `continues` its step. */
  set(item, at, name, value, continues = false) {
    if (!continues) this.#remember(item, at, { [name]: item[name] === "returned" && name === "state" ? "open" : item[name] });
    this.#change(item, { [name]: value });
  }

  /** Take the last step back, unless its item `isLocked`. Give that item, and the step that was open. */
  undo(isLocked) {
    const { item, at, fields, local } = this.#undoable.pop();
    const isUndone = !(fields.state && isLocked(item));
    if (isUndone) {
      this.#change(item, fields);
      Object.assign(item, local);
    }
    return { item, at, isUndone };
  }

  #remember(item, at, fields) {
    const { events, hasAllEvents, copied } = item;
    this.#undoable.push({ item, at, fields, local: { events, hasAllEvents, copied } });
  }

  #change(item, fields) {
    this.#work.change(item, { ...fields, seconds: Math.min((performance.now() - this.#since) / 1000, IDLE_SECONDS) });
    this.restartClock();
  }
}
