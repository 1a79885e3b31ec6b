// The questions beside the article. One is open at a time, and the others show their answer in a line.
// Of the events, only the one with the open question is unfolded.

import { counted, el, once } from "./dom.js";
import { QuestionBody } from "./question-body.js";
import { describe, isAnswered, marksOf } from "./steps.js";

const REACH = 40; // lines above and below the open question. A codebook can have thousands.

export class QuestionList {
  /** Of the open question. */
  body = null;
  #rows = new Map();
  #item = null;

  constructor(list, handlers) {
    Object.assign(this, { list, handlers });
  }

  clear() {
    this.#rows.clear();
    this.list.replaceChildren();
    this.body = null;
  }

  /** `solution` has the settled answers, once an item of practice is done. */
  show(item, steps, active, { solution, ...state }) {
    if (item !== this.#item) this.clear();
    this.#item = item;
    const lines = this.#lines(item, steps, active);
    const wanted = new Set(lines.map(({ key }) => key));
    for (const [key, { row }] of this.#rows) if (!wanted.has(key) && this.#rows.delete(key)) row.remove();
    let above = null;
    for (const line of lines) {
      if (!this.#rows.has(line.key)) {
        this.#rows.set(line.key, this.#row(line));
        this.list.insertBefore(this.#rows.get(line.key).row, above ? above.nextSibling : this.list.firstChild);
      }
      const parts = this.#rows.get(line.key);
      parts.opens = line.opens ?? line;
      if (line.question) this.#showAnswer(parts, item, line, line.key === active?.key, solution);
      else this.#showText(parts, line.label, line.summary ?? "", line.tone ?? "");
      parts.row.classList.toggle("locked", state.isLocked);
      above = parts.row;
    }
    this.#open(item, active, state);
  }

  #lines(item, steps, active) {
    const lines = steps.flatMap((step, n) => {
      const shown = !step.event || step.event === active?.event ? [step] : [];
      if (!step.event || step.event === steps[n - 1]?.event) return shown;
      const inside = steps.filter(({ event }) => event === step.event);
      const open = inside.find((one) => !isAnswered(item, one));
      const answers = inside.map((one) => describe(item, one.question, marksOf(item, one).filter(({ value, start }) => value || start !== null)));
      const summary = shown.length ? "" : open ? "unfinished" : answers.filter(Boolean).slice(0, 3).join(" · ");
      return [{ key: `event ${step.event}`, event: step.event, label: `Event ${item.events.indexOf(step.event) + 1}`, summary, tone: open ? "caution" : "", opens: open ?? step }, ...shown];
    });
    const at = Math.max(0, lines.findIndex(({ key }) => key === active?.key));
    const [from, to] = [Math.max(0, at - REACH), at + REACH + 1];
    const near = lines.slice(from, to);
    const beyond = (key, number, line) => ({ key, label: counted(number, `${key} question`), opens: line.opens ?? line });
    if (from > 0) near.unshift(beyond("earlier", from, lines[from - 1]));
    if (to < lines.length) near.push(beyond("further", lines.length - to, lines[to]));
    return near;
  }

  #row({ key, event, question }) {
    const parts = { label: el("span", { class: "label" }), answer: el("span", { class: "answer", dir: "auto" }) };
    parts.head = el("button", { class: "head", type: "button", dir: "auto", onclick: once(() => this.handlers.onOpen(parts.opens)) }, parts.label, parts.answer);
    const kind = question ? (event || question.only_if) && "conditional" : event ? "event" : "beyond";
    const tool = (label, key, action) => el("button", { type: "button", class: "plain small", "aria-keyshortcuts": key, onclick: once(() => action(event)) }, label);
    parts.row = el("li", { class: kind || null, "data-step": key }, parts.head,
      kind === "event" && [tool("Copy", "D", this.handlers.onCopyEvent), tool("Remove", "X", this.handlers.onRemoveEvent)]);
    return parts;
  }

  #showAnswer(parts, item, step, isActive, solution) {
    const { question } = step;
    const isDoubted = item.returned.has(step.key) || item.copied.has(step.key);
    let text = step.key === "events" ? (item.hasAllEvents ? "no" : "") : describe(item, question, marksOf(item, step));
    let tone = isDoubted ? "caution" : "info";
    if (isDoubted) text = text ? `${text}?` : "new";
    const settled = solution?.get(step.key);
    if (settled) [text, tone] = settled.is_same ? [`✓ ${text}`, "good"] : [`${text}, but settled as ${settled.label}`, "bad"];
    this.#showText(parts, question.label, text, tone);
    parts.row.classList.toggle("active", isActive);
    parts.head.ariaExpanded = String(isActive);
    parts.head.tabIndex = isActive ? 0 : -1; // the arrow keys move among them
    parts.label.id = isActive ? "open-question" : "";
  }

  #showText(parts, label, answer, tone) {
    if (parts.label.textContent !== label) parts.label.textContent = label;
    if (parts.answer.textContent !== answer) parts.answer.textContent = answer;
    parts.answer.className = `answer ${tone}`;
  }

  #open(item, active, state) {
    const isSame = this.body?.step.key === active?.key && this.body?.question.label === active?.question.label && this.body?.element.isConnected;
    if (isSame) return this.body.update(state);
    this.body?.element.remove();
    this.body = active && new QuestionBody(item, active, "open-question", this.handlers);
    if (!active) return;
    const { row } = this.#rows.get(active.key);
    row.append(this.body.element);
    this.body.update(state);
    // Keep the last answers in sight above the open question, as far as it leaves room.
    const room = Math.max(0, Math.min(130, this.list.clientHeight - row.offsetHeight - 12));
    this.list.scrollTop = row.offsetTop - room - 6;
  }
}
