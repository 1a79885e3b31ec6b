// A person's work in one round: their items, their queue, and the exchange with the server.
// It tells the screen of what happens by the events "status", "queue", "item" and "codebook".

import { Refusal } from "./dom.js";
import { Outbox, newId, patiently } from "./outbox.js";
import { isToDo, keyOf } from "./steps.js";

const RETRY_MS = 2000;

export class Work extends EventTarget {
  questions = [];
  /** Of the codebook. The questions, the items' answers and each change are spelled as in this one. */
  version = 0;
  /** By id, in the order of working on them: name, caption, state, flagged and comment. */
  history = new Map();
  /** How many more items the round has for this person, beside those in the queue. */
  left = 0;
  /** Why the last exchange failed, if it did. */
  failure = null;
  /** The changes that the server will never take, and those that went to the owner. */
  refused = [];
  late = [];
  /** The round is closed or deleted, or this person was taken off it. */
  isClosed = false;
  /** The screen sets these: the item that it shows, and whether new questions would interrupt an answer. */
  shown = null;
  isTyping = () => false;
  #screen = newId();
  #queue = null;
  #items = new Map();
  #stale = new Set();
  #changes = 0; // counted, to tell whether one was made while an item was on its way
  #isSyncing = false;
  #again = false;
  #retry;

  constructor({ study, person, round }) {
    super();
    this.round = Number(round);
    this.outbox = new Outbox(study, person);
    this.outbox.listen((change) => {
      if (change.round !== this.round) return;
      if (change.version === this.version && this.#apply(change)) this.#tell("item", this.#items.get(change.item));
      this.recheck(change.item);
    });
    addEventListener("online", () => this.sync());
    addEventListener("pagehide", () => navigator.sendBeacon(`/code/${round}/leave?screen=${this.#screen}`));
  }

  /** The items to code next. Null until the server has said. */
  get next() {
    return this.#queue?.map((id) => this.#items.get(id)).filter((item) => item && isToDo(item)) ?? null;
  }

  /** Whether more items may come with the server's next answer. */
  get expectsMore() {
    return this.#isSyncing || this.failure !== null;
  }

  async item(id) {
    if (this.#items.has(id)) this.recheck(id);
    while (!this.#items.has(id)) {
      const { version } = this;
      const found = await this.#fetch(id, version);
      if (version === this.version) this.#store(found);
    }
    return this.#items.get(id);
  }

  /** Fetch an item anew with the next exchange, as it may have been changed elsewhere. */
  recheck(id) {
    if (this.#items.has(id)) this.#stale.add(id);
    this.sync();
  }

  /** Each change says what the screen showed before, so that the server can tell if that is out of date. */
  change(item, { cells = [], ...fields }) {
    const whole = {
      round: this.round,
      item: item.id,
      version: this.version,
      cells: cells.map(([{ key, event, question }, marks]) => ({ event, variable: question.name, marks, was: item.cells.get(key) ?? [] })),
      was_done: item.state === "done",
      was_comment: "comment" in fields ? item.comment : null,
      ...fields,
    };
    this.outbox.add(whole);
    this.#apply(whole);
    this.sync();
  }

  /** Send what waits, and get the queue. Only one exchange runs at a time, which keeps the order. */
  async sync() {
    this.#again = true;
    if (this.#isSyncing) return this.#tell("status");
    clearTimeout(this.#retry);
    this.#isSyncing = true;
    this.#tell("status");
    try {
      while (this.#again) await this.#exchange();
    } catch (error) {
      this.failure = error instanceof Refusal ? error : new Error("offline");
      this.#retry = setTimeout(() => this.sync(), RETRY_MS);
    }
    this.#isSyncing = false;
    this.#tell("status");
    this.#tell("queue");
  }

  async #exchange() {
    this.#again = false;
    const answer = await this.outbox.send(`/code/${this.round}/sync?screen=${this.#screen}`);
    this.#again ||= this.outbox.waiting().length > 0;
    this.refused.push(...answer.refused);
    this.late.push(...answer.late);
    for (const { item } of [...answer.refused, ...answer.late]) if (this.#items.has(item)) this.#stale.add(item);
    Object.assign(this, { failure: null, left: answer.left ?? this.left, isClosed: answer.closed });
    this.#tell("status");
    if (!this.isClosed) {
      if (answer.version !== this.version) await this.#load(answer.queue);
      if (!this.version) return;
      await this.#refresh(answer.queue);
    }
    this.#queue = answer.queue;
    this.#tell("queue");
  }

  /** Codes may have been renumbered, so the questions and all answers are replaced at one moment. */
  async #load(queue) {
    if (this.isTyping() || this.#again) return;
    const changes = this.#changes;
    const { version, questions, history } = await this.#ask("start");
    for (const { options } of questions) for (const option of options) if (option.is_none) option.code = "";
    const ids = new Set(this.shown ? [this.shown.id, ...queue] : queue);
    const items = await Promise.all([...ids].map((id) => this.#fetch(id, version)));
    if (this.isTyping()) return;
    this.#again ||= changes !== this.#changes || Boolean(this.shown && !ids.has(this.shown.id));
    if (this.#again) return;
    for (const entry of history) if (!this.#items.has(entry.id)) this.history.set(entry.id, entry);
    const detail = { isFirst: !this.version, isRespelled: spellingOf(questions) !== spellingOf(this.questions) };
    if (detail.isRespelled) for (const id of this.#items.keys()) if (!ids.has(id)) this.#items.delete(id);
    Object.assign(this, { version, questions });
    for (const item of items) this.#store(item);
    this.#tell("codebook", detail);
  }

  async #refresh(queue) {
    // The server may want an item again that is done here: it was sent back, or reopened on another device.
    const wanted = queue.filter((id) => !this.#items.has(id) || !isToDo(this.#items.get(id)));
    const unsent = () => new Set(this.outbox.waiting().map(({ item }) => item));
    const before = unsent();
    const ids = [...new Set([...wanted, ...this.#stale])].filter((id) => !before.has(id));
    const items = await Promise.all(ids.map((id) => this.#fetch(id, this.version)));
    const after = unsent();
    for (const item of items) if (!after.has(item.id) && this.#store(item)) this.#tell("item", this.#items.get(item.id));
  }

  #fetch(id, version) {
    return this.#ask(`items/${id}?version=${version}`);
  }

  /** Take an item as the server has it, and tell whether its answers here were others. */
  #store({ cells, events, returned, places, has_all_events: hasAllEvents, ...fields }) {
    const old = this.#items.get(fields.id);
    const before = old && answersOf(old);
    const item = old ?? { events: [], copied: new Set(), cells: new Map(), characters: [...fields.paragraphs.join("")] };
    const begun = item.events.filter((event) => ![...item.cells.keys()].some((key) => key.startsWith(keyOf(event, ""))));
    Object.assign(item, fields, {
      cells: new Map(cells.map(({ event, variable, marks }) => [keyOf(event, variable), marks])),
      returned: new Set(returned.map(([event, variable]) => keyOf(event, variable))),
      places: new Map(Object.entries(places)),
      events: sorted([...begun, ...events]),
      hasAllEvents: hasAllEvents ?? item.hasAllEvents ?? false,
    });
    this.#items.set(item.id, item);
    this.#stale.delete(item.id);
    if (this.history.has(item.id)) this.history.set(item.id, item);
    return Boolean(old) && before !== answersOf(item);
  }

  #apply({ item: id, cells = [], state, flagged, comment }) {
    const item = this.#items.get(id);
    if (!item) return false;
    this.#changes++;
    for (const { event, variable, marks } of cells) {
      const key = keyOf(event, variable);
      if (marks.length) item.cells.set(key, marks);
      else item.cells.delete(key);
      if (marks.length) item.events = sorted([...item.events, event]);
      item.returned.delete(key);
    }
    if (state === "done") item.returned.clear();
    item.state = state ?? item.state;
    item.flagged = flagged ?? item.flagged;
    item.comment = comment ?? item.comment;
    this.history.set(id, item);
    return true;
  }

  /** Ask the server what these words mean, as a number, a date or a place. */
  valuesOf(item, question, words, start) {
    const query = new URLSearchParams({ version: this.version, variable: question.name, words, ...(start != null && { start }) });
    return this.#ask(`items/${item.id}/values?${query}`);
  }

  #ask(path) {
    return patiently(`/code/${this.round}/${path}`);
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}

const sorted = (events) => [...new Set(events)].filter(Boolean).sort((one, other) => one - other);

const spellingOf = (questions) => JSON.stringify(questions.map(({ name, kind, per, multiple, options }) =>
  [name, kind, per, multiple, options.map(({ code, label }) => [code, label])]));

function answersOf({ cells, returned, state, flagged, comment }) {
  const answers = [...cells].flatMap(([key, marks]) => marks.map(({ value, start, end }) => JSON.stringify([key, value, start, end])));
  return JSON.stringify([answers.sort(), [...returned].sort(), state === "returned" ? "open" : state, flagged, comment]);
}
