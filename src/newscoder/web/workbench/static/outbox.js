// A coder's changes wait here, in the browser's storage, until the server says that they are on its disk.
// Each has a key of its own, so two tabs never overwrite each other's, and either may send them.

import { ask } from "./dom.js";

const BATCH = 200;
const TIMEOUT_MS = 20_000;

export const patiently = (path, options) => ask(path, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
export const newId = (time = Date.now()) => `${time}-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;

export class Outbox {
  #prefix;
  #person;
  #made = new Map(); // on this page, which must hear what became of them even if another tab sends them first
  #unstored = new Set(); // those that the storage would not take
  #lastTime = 0;

  constructor(study, person) {
    this.#prefix = `newscoder:${study}:${person}:`;
    this.#person = Number(person);
  }

  /** False while some change would not outlast this page. */
  get isDurable() {
    return this.#unstored.size === 0;
  }

  add(change) {
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    const uid = newId(this.#lastTime);
    this.#made.set(uid, { ...change, uid });
    try {
      localStorage.setItem(this.#prefix + uid, JSON.stringify({ ...change, uid }));
    } catch {
      this.#unstored.add(uid);
    }
  }

  /** Give the changes in the order in which they were made. */
  waiting() {
    const changes = [...this.#made.values()];
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix) && !this.#made.has(key.slice(this.#prefix.length)));
      changes.push(...keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean));
    } catch {
      // The browser allows this site no storage.
    }
    return changes.sort((one, other) => (one.uid < other.uid ? -1 : 1));
  }

  /**
   * Send the oldest changes, and give the server's answer. It deals with each in one of three ways: it is saved,
   * `late` and with the owner, or `refused`, where it gains a `reason`.
   */
  async send(path) {
    const changes = this.waiting().slice(0, BATCH);
    const body = JSON.stringify({ person: this.#person, changes });
    const answer = await patiently(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    for (const uid of [...answer.saved, ...answer.late, ...Object.keys(answer.refused)]) {
      this.#made.delete(uid);
      if (!this.#unstored.delete(uid)) localStorage.removeItem(this.#prefix + uid);
    }
    return {
      ...answer,
      late: changes.filter(({ uid }) => answer.late.includes(uid)),
      refused: changes.filter(({ uid }) => uid in answer.refused).map((change) => ({ ...change, reason: answer.refused[change.uid] })),
    };
  }

  /** Hear of the changes that are made in other tabs. */
  listen(listener) {
    addEventListener("storage", ({ key, newValue }) => key?.startsWith(this.#prefix) && newValue && listener(JSON.parse(newValue)));
  }
}
