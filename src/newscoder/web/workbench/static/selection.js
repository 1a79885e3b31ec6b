// The words that a coder has selected, by mouse, touch or keyboard. They stay selected until they are used,
// since a tap on a button, or a move into a field, ends the browser's selection.

import { firstInSight, offsetOf } from "./article.js";
import { $ } from "./dom.js";
import { wordsOf } from "./steps.js";

const IN_A_WORD = /^[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\p{Mark}\d]{2}$/u;

export class WordSelection {
  /** Null, or `words` with `start` and `end`. Those are null for words outside the text, as in the headline. */
  current = null;
  /** Whether the browser shows it. Otherwise it must be painted. */
  isNative = false;
  /** Whether the arrow keys move it. */
  isByKeys = false;
  #item = null;
  #anchor = null; // the word or sentence at which a selection by keys began
  #cursor = null; // and the one that it has reached
  #segments = {};
  #onChange;

  constructor({ onChange, onRelease }) {
    this.#onChange = onChange;
    document.addEventListener("selectionchange", () => this.#follow());
    $("#article").addEventListener("click", () => getSelection().isCollapsed && this.current && this.#set(null));
    let isDragging = false;
    $("#article").addEventListener("pointerdown", ({ pointerType }) => { isDragging = pointerType === "mouse"; });
    document.addEventListener("click", () => {
      if (!isDragging) return;
      isDragging = false;
      this.#follow();
      onRelease();
    });
  }

  /** The selected passage, if it lies in the text. */
  get passage() {
    return this.current?.start == null ? null : this.current;
  }

  reset(item) {
    this.#item = item;
    this.#segments = {};
    this.#anchor = this.#cursor = null;
    this.isByKeys = false;
    this.clear();
  }

  clear() {
    if (this.isNative) getSelection().removeAllRanges();
    this.current = null;
    this.isNative = false;
  }

  /** Start selecting by keys, where the last selection was. */
  begin() {
    const from = this.passage?.start ?? this.#cursor?.start ?? firstInSight();
    const word = this.#units("word").find(({ end }) => end > from);
    if (word) this.#select(word, word);
  }

  /** Move by a "word" or a "sentence", forwards if `by` is 1, or extend the selection by it. */
  move(unit, by, isExtending) {
    const { start, end } = (isExtending ? this.#cursor : this.passage) ?? this.#cursor;
    const units = this.#units(unit);
    const around = unit === "sentence" && units.find((one) => one.start <= start && end <= one.end && one.end - one.start > end - start);
    const next = around || (by > 0 ? units.find((one) => one.start >= end) : units.findLast((one) => one.end <= start));
    if (next) this.#select(isExtending && this.passage ? this.#anchor : next, next);
  }

  /** Select the next place where these words stand. Tell whether there is one. */
  find(words) {
    const escaped = words.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]");
    const text = this.#item.characters.join("");
    const matches = escaped ? [...text.matchAll(new RegExp(escaped, "giu"))] : [];
    const after = this.#cursor ? this.#item.characters.slice(0, this.#cursor.end).join("").length : 0;
    const match = matches.find(({ index }) => index >= after) ?? matches[0];
    if (!match) return false;
    const start = [...text.slice(0, match.index)].length;
    const found = this.#whole(start, start + [...match[0]].length);
    this.#select(found, found);
    return true;
  }

  #select(anchor, cursor) {
    this.clear();
    [this.#anchor, this.#cursor, this.isByKeys] = [anchor, cursor, true];
    this.#set({ start: Math.min(anchor.start, cursor.start), end: Math.max(anchor.end, cursor.end) });
  }

  #set(passage, words = passage && wordsOf(this.#item, passage)) {
    const next = passage && { ...passage, words };
    if (JSON.stringify(next) === JSON.stringify(this.current)) return;
    this.current = next;
    this.#onChange();
  }

  #follow() {
    const selection = getSelection();
    const range = selection.isCollapsed ? null : selection.getRangeAt(0);
    const wasNative = this.isNative;
    this.isNative = Boolean(this.#item && range && $("#article").contains(range.startContainer));
    if (!this.isNative) return wasNative && this.current && this.#onChange();
    this.isByKeys = false;
    const passage = this.#whole(offsetOf(range.startContainer, range.startOffset), offsetOf(range.endContainer, range.endOffset));
    const outside = range.toString().trim();
    if (passage.start < passage.end) this.#set(passage);
    else this.#set(outside ? { start: null, end: null } : null, outside);
  }

  /** Leave out the space at both ends, and complete a word that was cut. */
  #whole(start, end) {
    const { characters } = this.#item;
    while (start < end && /\s/.test(characters[start])) start++;
    while (start < end && /\s/.test(characters[end - 1])) end--;
    const isInside = (at) => at > 0 && at < characters.length && IN_A_WORD.test(characters[at - 1] + characters[at]);
    while (start < end && isInside(start)) start--;
    while (start < end && isInside(end)) end++;
    return { start, end };
  }

  #units(granularity) {
    if (this.#segments[granularity]) return this.#segments[granularity];
    const segmenter = new Intl.Segmenter(undefined, { granularity });
    const units = [];
    let end = 0;
    for (const paragraph of this.#item.paragraphs) {
      for (const { segment } of segmenter.segment(paragraph.replace(/\s/g, " "))) {
        const start = end;
        end += [...segment].length;
        if (/[\p{Letter}\p{Number}]/u.test(segment)) units.push({ start: end - [...segment.trimStart()].length, end: start + [...segment.trimEnd()].length });
      }
    }
    return (this.#segments[granularity] = units);
  }
}
