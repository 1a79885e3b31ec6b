// What is asked about an item. A step is one question, about the item itself or about one of its events.
// Its answer is a list of marks, each with a value, a passage or both. A mark with neither says "nothing here".

export const keyOf = (event, name) => `${event} ${name}`;
export const markOf = (value, passage = null) => ({ value, start: passage?.start ?? null, end: passage?.end ?? null });
export const hasPassage = (mark) => mark.start !== null;
export const marksOf = (item, step) => item.cells.get(step.key) ?? [];
export const isTyped = (question) => ["number", "date", "place", "text"].includes(question.kind);
export const hasSeveral = (question) => question.multiple || question.kind === "passage";
export const isToDo = (item) => item.state === "open" || item.state === "returned";

/** The step that follows the events, and asks for another. */
function eventsStep(events) {
  const option = (key, code, label) => ({ key, code, label, definition: "", examples: [] });
  const options = events.length
    ? [option("0", "end", "no more events"), option("1", "add", "add an event"), option("2", "copy", "copy the last event")]
    : [option("0", "end", "no event"), option("1", "add", "add an event")];
  const label = events.length ? "Is there another event?" : "Is there an event?";
  return { key: "events", event: 0, question: { kind: "events", label, definition: "", notes: [], options } };
}

/** Give the steps that apply, given the answers. The server has the same rule. A condition's question comes first. */
export function stepsOf(questions, { cells, events }) {
  function applying(some, event, ofItem) {
    const found = new Map();
    for (const question of some) {
      const condition = question.only_if;
      if (condition) {
        const parent = found.get(condition.variable) ?? ofItem?.get(condition.variable);
        const marks = cells.get(parent?.key) ?? [];
        if (!marks.length || marks.some(({ value }) => condition.codes.includes(value)) === condition.negated) continue;
      }
      found.set(question.name, { key: keyOf(event, question.name), event, question });
    }
    return found;
  }

  const perEvent = questions.filter(({ per }) => per === "event");
  const ofItem = applying(questions.filter(({ per }) => per !== "event"), 0);
  const asksForEvents = applying(perEvent, -1, ofItem).size > 0;
  return questions.flatMap((question) => {
    if (!asksForEvents || question !== perEvent.at(-1)) return ofItem.get(question.name) ?? [];
    return [...events.flatMap((event) => [...applying(perEvent, event, ofItem).values()]), eventsStep(events)];
  });
}

/** An answer that was sent back, or copied from another event, counts once it is given again. */
export function isAnswered(item, step) {
  if (step.key === "events") return item.hasAllEvents;
  return marksOf(item, step).length > 0 && !item.returned.has(step.key) && !item.copied.has(step.key);
}

/** Give the steps that still want an answer, from the one after `from` on and around. */
export function unanswered(item, steps, from = null) {
  const start = steps.findIndex(({ key }) => key === from?.key) + 1;
  return [...steps.slice(start), ...steps.slice(0, start)].filter((step) => !isAnswered(item, step));
}

/** Give the marks after a code is chosen, with the passages that justify it. */
export function withCode(question, marks, option, passages) {
  const same = marks.filter(({ value }) => value === option.code);
  const justified = distinct([...same.filter(hasPassage), ...passages.map((passage) => markOf(option.code, passage))]);
  const chosen = justified.length && option.code ? justified : [markOf(option.code)];
  if (!question.multiple || option.is_alone) return chosen;
  const others = marks.filter((mark) => mark.value !== option.code && !standsAlone(question, mark));
  const ticks = same.length && !passages.length ? others : [...others, ...chosen];
  const place = ({ value }) => question.options.findIndex(({ code }) => code === value);
  return ticks.sort((one, other) => place(one) - place(other));
}

/** Give the marks after a passage or a typed value is added. */
export function withMark(question, marks, mark) {
  return hasSeveral(question) ? distinct([...marks.filter((other) => !standsAlone(question, other)), mark]) : [mark];
}

/** A code, or the one value of a question, stays when its passage goes. */
export function withoutMark(question, marks, mark) {
  const rest = marks.filter((other) => other !== mark);
  const valueStays = question.kind === "category" || !hasSeveral(question);
  return valueStays && !rest.some(({ value }) => value === mark.value) ? [...rest, markOf(mark.value)] : rest;
}

/** "Nothing here" and "cannot be coded" go with no other answer. */
export function standsAlone(question, mark) {
  if (!mark.value) return !hasPassage(mark);
  return question.options.some(({ code, is_alone }) => is_alone && code === mark.value);
}

const distinct = (marks) => [...new Map(marks.map((mark) => [JSON.stringify([mark.value, mark.start, mark.end]), mark])).values()];

const shortened = (text) => ([...text].length > 60 ? `${[...text].slice(0, 58).join("")}…` : text);

export const wordsOf = (item, { start, end }) => item.characters.slice(start, end).join("").replace(/\s+/g, " ");

/** Word one value. The item has the names of its places. */
export function labelOf(item, question, value) {
  const option = question.options.find(({ code }) => code === value);
  if (option) return option.label;
  if (question.kind === "number") return value.replace("..", " to ");
  return (question.kind === "place" && item.places.get(value)) || value;
}

/** Word an answer in a line. */
export function describe(item, question, marks) {
  const parts = marks.map((mark) => (!mark.value && hasPassage(mark) ? `“${shortened(wordsOf(item, mark))}”` : shortened(labelOf(item, question, mark.value))));
  if (question.kind === "passage" && marks.length > 2) return `${marks.length} passages`;
  return [...new Set(parts)].join(question.kind === "category" ? ", " : "; ");
}
