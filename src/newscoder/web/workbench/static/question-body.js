// The open question: its answers or its field, and the passages that are marked for it.
// It is built once and then updated, so that a tick moves nothing and a field keeps the keyboard.

import { counted, el, once } from "./dom.js";
import { describe, hasPassage, hasSeveral, isAnswered, isTyped, labelOf, marksOf, standsAlone, wordsOf } from "./steps.js";
import { ValueField } from "./value-field.js";

const SEARCH_FROM = 21; // answers
const MOST_SHOWN = 300;

let showsExamples = false;

/** Short answers stand side by side, so that even a long list is in sight at once. */
function layoutOf({ kind, options }) {
  const longest = options.reduce((most, { label, definition }) => Math.max(most, definition ? Infinity : label.length), 0);
  if (kind !== "category" && kind !== "events") return "few";
  return options.length <= 3 && longest < 12 ? "compact" : options.length > 7 && longest < 36 ? "paired" : "";
}

const folded = (text) => text.normalize("NFD").replace(/\p{Mark}/gu, "").toLowerCase();

export class QuestionBody {
  #buttons = new Map();
  #chosen = new Set();
  #isLocked = false;
  #listed = "";
  #answer = null;
  #lastClicked = null;

  constructor(item, step, labelledBy, handlers) {
    const { question } = step;
    Object.assign(this, { item, step, question, handlers });
    this.options = el("div", { class: `options ${layoutOf(question)}` });
    this.count = el("p", { class: "help", role: "status" });
    this.search = question.options.length >= SEARCH_FROM && el("input", {
      id: "look-up", type: "search", autocomplete: "off", placeholder: "Look up an answer (L)", "aria-label": "Look up an answer",
      oninput: () => this.#listOptions(),
    });
    this.field = isTyped(question) && new ValueField(question, labelledBy, handlers);
    const doubt = item.returned.has(step.key) ? "The codebook has changed here. Please answer again."
      : item.copied.has(step.key) && "This answer is copied. Keep it or change it.";
    this.marks = el("ul", { class: "marks", "aria-label": "Marked" });
    this.help = el("span", { class: "help", dir: "auto" });
    this.confirm = el("button", { type: "button", onclick: once(handlers.onConfirm) }, el("span"), el("kbd", {}, "Enter"));
    this.actions = el("div", { class: "actions" }, this.help, this.confirm);
    const examples = question.options.flatMap((option) => option.examples.map((example) =>
      el("p", { class: "example", dir: "auto" }, el("span", { class: "badge" }, option.label), " ", example)));
    this.element = el("div", { class: "body", role: "group", tabindex: -1, "aria-labelledby": labelledBy },
      doubt && el("p", { class: "notice caution small" }, doubt),
      question.definition && el("p", { dir: "auto" }, question.definition),
      this.field?.element, this.search, this.search && this.count, this.options, this.marks, this.actions,
      question.notes.length > 0 && el("div", { class: "notes", dir: "auto" }, question.notes.map(({ text, is_point }) => el("p", { class: is_point && "point" }, text))),
      examples.length > 0 && el("details", { open: showsExamples && "", ontoggle: ({ target }) => { showsExamples = target.open; } },
        el("summary", {}, "Examples ", el("kbd", {}, "E")), examples));
    this.#listOptions();
  }

  /** On a touch screen, a field would bring up a keyboard that hides the text. */
  focus() {
    const wantsField = this.field && !this.#isLocked && matchMedia("(pointer: fine)").matches;
    const target = wantsField ? this.field.input : this.element;
    if (document.activeElement === target) return;
    target.focus({ preventScroll: true });
    if (wantsField && this.question.kind !== "text") target.select();
  }

  /** The first answer that the look-up has left. */
  get found() {
    return this.search.value.trim() ? this.#buttons.keys().next().value : undefined;
  }

  endSearch() {
    this.search.value = "";
    this.#listOptions();
  }

  /** `selected` is the selection in the text, and `kept` are the passages that wait for a code. */
  update({ selected, kept, isLocked }) {
    const { item, step, question } = this;
    const marks = marksOf(item, step);
    this.#isLocked = isLocked;
    this.#chosen = new Set(marks.filter((mark) => mark.value || !hasPassage(mark)).map(({ value }) => value));
    for (const [option, button] of this.#buttons) this.#press(option, button);
    if (this.field) this.#showValue(marks);
    this.#listMarks(marks, kept);

    const isMarking = Boolean(selected) && !this.field && question.kind !== "events";
    const isAnswerFar = Boolean(this.search) && marks.length > 0;
    const isToKeep = marks.length > 0 && !isAnswered(item, step);
    const help = selected ? `Selected: “${selected.words}”` : isAnswerFar ? describe(item, question, marks) : question.kind === "passage" ? "Select words in the text."
      : question.multiple ? (this.field ? "Add all that apply." : "Choose all that apply.") : "";
    this.help.textContent = help;
    this.confirm.firstChild.textContent = isMarking ? "Mark" : "Continue";
    this.actions.hidden = isLocked || !(isMarking || this.field || hasSeveral(question) || isAnswerFar || isToKeep);
  }

  #showValue(marks) {
    const { item, question, field } = this;
    const given = hasSeveral(question) ? undefined : marks.find((mark) => !standsAlone(question, mark));
    const text = !given ? "" : question.kind === "place" ? labelOf(item, question, given.value) : given.value;
    if (this.#answer !== text && !field.isEdited) field.reset(text);
    this.#answer = text;
    field.input.disabled = this.#isLocked;
  }

  #listMarks(marks, kept) {
    const { item, question, handlers } = this;
    const namesValues = question.multiple && question.kind !== "passage";
    const shown = [...marks.filter((mark) => hasPassage(mark) || (namesValues && this.field && !standsAlone(question, mark))), ...kept];
    const listed = JSON.stringify([shown, this.#isLocked]);
    if (listed === this.#listed) return;
    this.#listed = listed;
    this.marks.hidden = !shown.length;
    this.marks.replaceChildren(...shown.map((mark) => {
      const label = kept.includes(mark) ? "now choose its code" : namesValues && labelOf(item, question, mark.value);
      const words = hasPassage(mark) && wordsOf(item, mark);
      return el("li", {},
        label && el("span", { class: "badge", dir: "auto" }, label),
        words && el("button", { type: "button", class: "plain words", dir: "auto", title: "Show it in the text", onclick: () => handlers.onReveal(mark) }, el("span", {}, words)),
        !this.#isLocked && el("button", { type: "button", class: "plain remove", "aria-label": `Remove ${words || label}`, onclick: once(() => handlers.onRemove(mark)) }, "×"));
    }));
  }

  #listOptions() {
    const words = folded(this.search ? this.search.value : "").split(/\s+/).filter(Boolean);
    const has = (text) => words.every((word) => folded(text).includes(word));
    const { options } = this.question;
    const starts = ({ label }) => Number(folded(label).startsWith(words.join(" ")));
    const found = words.length ? options.filter(({ key, label }) => has(`${key} ${label}`)).sort((one, other) => starts(other) - starts(one)) : options;
    this.count.textContent = found.length > MOST_SHOWN ? `These are ${MOST_SHOWN} of ${counted(found.length, "answer")}. Look up the others.`
      : !words.length ? "" : found.length ? `Enter chooses “${found[0].label}”.` : "No answer has these words.";
    this.#buttons = new Map(found.slice(0, MOST_SHOWN).map((option) => [option,
      el("button", { type: "button", class: "option", dir: "auto", onclick: (event) => this.#click(option, event) },
        el("kbd", { dir: "ltr" }, option.key),
        el("span", {}, el("strong", {}, option.label), option.definition && el("small", {}, option.definition)))]));
    for (const [option, button] of this.#buttons) this.#press(option, button);
    this.options.replaceChildren(...this.#buttons.values());
  }

  /** A phone counts two quick taps on neighbouring answers as a double one, but both are meant. */
  #click(option, { detail }) {
    const isAnotherTick = this.question.multiple && this.#lastClicked && this.#lastClicked !== option;
    this.#lastClicked = option;
    if (detail < 2 || isAnotherTick) this.handlers.onChoose(option);
  }

  #press(option, button) {
    if (this.question.kind !== "events") button.ariaPressed = String(this.#chosen.has(option.code));
    button.disabled = this.#isLocked;
  }
}
