// The field for a number, a date, a place or free text. Selected or typed words are read by the server,
// and what they mean is offered under the field.

import { el, wellFormed } from "./dom.js";

const PAUSE_MS = 150;
const MAX_WORDS = 300; // characters
const MAX_TEXT = 5000;
const KINDS = {
  number: { hint: "Select or type a number", advice: "Type a number such as 2000, or a range such as 200..999." },
  date: { hint: "Select or type a date", advice: "Type the year, month and day, as in 2024-03-31." },
  place: { hint: "Select or type a place" },
  text: { hint: "Select or type your answer" },
};

/** Give a value that needs no server, so that coding goes on without a connection. */
function plainValue(kind, text) {
  if (kind === "text") return text;
  if (kind === "date") return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) ? text : null;
  const ends = text.split("..");
  const isPlain = ends.length <= 2 && ends.every((end) => /^-?(0|[1-9]\d{0,11})(\.\d?[1-9])?$/.test(end));
  return kind === "number" && isPlain && (ends.length === 1 || Number(ends[0]) < Number(ends[1])) ? text : null;
}

export class ValueField {
  /** Whether the field holds something that is not yet the answer, and whether the coder typed that. */
  isEdited = false;
  isWritten = false;
  #filledFrom = null;
  #question;
  #handlers;
  #offers = [];
  #chosen = 0;
  #timer;
  #turn = 0;
  #pending = null; // the look-up that is due, as a function

  /** `lookUp(words, start)` gives values with their labels, and `onTake` gets the one that is chosen. */
  constructor(question, labelledBy, handlers) {
    this.#question = question;
    this.#handlers = handlers;
    const isText = question.kind === "text";
    this.input = el(isText ? "textarea" : "input", {
      id: "value", dir: "auto", autocomplete: "off", spellcheck: "false", enterkeyhint: "done", maxlength: isText ? MAX_TEXT : MAX_WORDS,
      placeholder: KINDS[question.kind].hint, "aria-labelledby": labelledBy, "aria-describedby": "value-help",
      ...(isText ? { rows: 2 } : { role: "combobox", "aria-controls": "offers", "aria-expanded": "false" }),
      oninput: () => {
        this.isWritten = true;
        this.#changed(this.text, null);
      },
    });
    this.list = el("ul", { id: "offers", role: "listbox", "aria-labelledby": labelledBy, hidden: "" });
    this.help = el("p", { id: "value-help", class: "help", role: "status" });
    this.element = el("div", { class: "stack tight" }, this.input, this.list, this.help);
  }

  get text() {
    return wellFormed(this.input.value).trim();
  }

  /** Free text that the coder has written stays, and the selected words are only its passage. */
  fill(selected) {
    if (selected === this.#filledFrom) return;
    const isKept = this.#question.kind === "text" && this.text && (this.isWritten || !this.#filledFrom);
    if (!isKept) {
      this.input.value = wellFormed(selected.words.slice(0, this.input.maxLength));
      [this.#filledFrom, this.isWritten] = [selected, false];
    }
    this.#changed(this.text, selected.start, true);
  }

  /** Show the answer that stands. */
  reset(text) {
    this.input.value = text;
    [this.isEdited, this.isWritten, this.#filledFrom] = [false, false, null];
    this.#forget();
    this.#offer([], "");
  }

  /** Move among the offers. Tell whether there are several. */
  move(by) {
    if (this.#offers.length < 2) return false;
    this.#choose((this.#chosen + by + this.#offers.length) % this.#offers.length);
    this.list.children[this.#chosen].scrollIntoView({ block: "nearest" });
    return true;
  }

  /** Take what the field says. Where it has several meanings, the coder must have seen them. */
  async confirm() {
    const option = this.#question.options.find(({ key }) => key === this.text);
    if (option) return this.#handlers.onChoose(option);
    const value = plainValue(this.#question.kind, this.text);
    if (value) return this.#handlers.onTake({ value });
    const wasPending = this.#pending;
    if (wasPending && !(await this.#pending())) return;
    if (this.#offers.length === 1 || (this.#offers.length && !wasPending)) this.#handlers.onTake(this.#offers[this.#chosen]);
  }

  #forget() {
    clearTimeout(this.#timer);
    this.#pending = null;
    this.#turn++;
  }

  #changed(words, start, isSelected = false) {
    this.isEdited = true;
    this.#forget();
    this.#offer([], "");
    const { kind, options } = this.#question;
    if (!words || plainValue(kind, words) || options.some(({ key }) => key === words)) return;
    this.#pending = () => this.#lookUp(words, start, isSelected);
    this.#timer = setTimeout(this.#pending, PAUSE_MS);
  }

  /** Tell whether the answer is still wanted when it comes. */
  async #lookUp(words, start, isSelected) {
    clearTimeout(this.#timer);
    const turn = ++this.#turn;
    this.help.textContent = "Looking it up…";
    const found = await this.#handlers.lookUp(words, start).catch(() => null);
    if (turn !== this.#turn || !this.input.isConnected) return false;
    this.#pending = null;
    const { kind } = this.#question;
    const cause = !found ? "Words cannot be looked up without a connection." : found.length ? "" : `No ${kind} was recognised.`;
    if (kind === "place") {
      const asTyped = /\p{Letter}/u.test(words) ? [{ value: words, label: `“${words}”, as a name alone` }] : [];
      this.#offer([...(found ?? []), ...asTyped], cause);
    } else {
      this.#offer(found ?? [], cause && `${cause} ${KINDS[kind].advice}`);
      if (isSelected && found?.length === 1) this.input.value = found[0].value;
      if (isSelected && document.activeElement === this.input) this.input.select();
    }
    return true;
  }

  #offer(offers, help) {
    this.#offers = offers;
    this.help.textContent = help;
    this.list.hidden = !offers.length;
    this.list.replaceChildren(...offers.map((offer, n) =>
      el("li", { id: `offer-${n}`, role: "option", dir: "auto", onclick: (event) => event.detail < 2 && this.#handlers.onTake(offer) }, offer.label)));
    if (this.input.role) this.input.ariaExpanded = String(offers.length > 0);
    this.input.removeAttribute("aria-activedescendant");
    if (offers.length) this.#choose(0);
  }

  #choose(chosen) {
    this.#chosen = chosen;
    [...this.list.children].forEach((offer, n) => { offer.ariaSelected = String(n === chosen); });
    this.input.setAttribute("aria-activedescendant", `offer-${chosen}`);
  }
}
