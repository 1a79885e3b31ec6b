// The text that is being coded, set for reading, with its marks.
// The paragraphs are the stored text itself, line ends and all, so a place on the page is a place in that text.
// Offsets count code points, as Python does. JavaScript's own count an emoji as two.

import { $, el, remembered } from "./dom.js";

const SIZES = ["small", "medium", "large", "larger"];

let paragraphs = []; // each with its element, its start and end, and what is painted on it

export function showArticle(item) {
  const dir = item.direction;
  const around = (texts) => texts.map((text) => el("p", { dir, class: "around" }, text));
  const isUnit = item.before.length + item.after.length > 0;
  let end = 0;
  paragraphs = item.paragraphs.map((text) => {
    const characters = [...text];
    return { element: el("p", { dir }, text), characters, start: end, end: (end += characters.length), painted: "[]" };
  });
  const text = el("div", { id: "text", class: isUnit ? "unit" : null }, paragraphs.map(({ element }) => element));
  const byline = [item.source, item.date, item.name].filter(Boolean).flatMap((part) => [" · ", el("bdi", {}, part)]).slice(1);
  $("#article").replaceChildren(el("article", { class: "article", dir },
    el("header", {},
      el("p", { class: "byline" }, byline),
      item.title && el("h2", { dir }, item.title),
      item.context && el("p", { class: "byline", dir: "auto" }, item.context)),
    around(item.before),
    isUnit && el("p", { class: "byline" }, "Code this passage"),
    text,
    around(item.after)));
  $("#article").scrollTop = 0;
  scrollTo(0, 0); // under a strong zoom, the page scrolls as a whole
  if (isUnit) text.scrollIntoView({ block: "nearest" });
}

/** Each passage has a `start`, an `end`, a `kind` for its colour and a `label`. They may overlap. */
export function paint(passages) {
  for (const paragraph of paragraphs) {
    const { element, characters, start, end } = paragraph;
    const here = passages.filter((passage) => passage.start < end && passage.end > start);
    if (paragraph.painted === JSON.stringify(here)) continue; // or the browser's selection would be lost
    paragraph.painted = JSON.stringify(here);
    const inside = here.flatMap((passage) => [passage.start, passage.end]).filter((edge) => start < edge && edge < end);
    const edges = [...new Set([start, ...inside, end])].sort((one, other) => one - other);
    element.replaceChildren(...edges.slice(1).map((to, n) => {
      const from = edges[n];
      const words = characters.slice(from - start, to - start).join("");
      const over = here.filter((passage) => passage.start <= from && from < passage.end);
      if (!over.length) return words;
      const labels = over.map(({ label }) => label).filter(Boolean);
      const kinds = [...new Set(over.map(({ kind }) => kind)), labels.length > 1 ? "overlap" : ""];
      return el("mark", { class: kinds.join(" ").trim(), title: labels.join("\n") || null, "data-start": from }, words);
    }));
  }
}

/** Scroll to a passage that is painted. */
export function reveal({ start }) {
  $(`#text mark[data-start="${start}"]`)?.scrollIntoView({ block: "nearest" });
}

/** Give the offset of a point of the page. One before the text is at its start, and one after it at its end. */
export function offsetOf(node, offset) {
  const range = new Range();
  range.setStart($("#text"), 0);
  range.setEnd(node, offset);
  return Math.min([...range.toString()].length, paragraphs.at(-1)?.end ?? 0);
}

/** Give the offset at which the first paragraph in sight starts. */
export function firstInSight() {
  const { top } = $("#article").getBoundingClientRect();
  return paragraphs.find(({ element }) => element.getBoundingClientRect().bottom > top + 20)?.start ?? 0;
}

const size = remembered("text-size", "medium");
$("#article").dataset.size = size.get();

export function nextTextSize() {
  const { dataset } = $("#article");
  dataset.size = SIZES[(SIZES.indexOf(dataset.size) + 1) % SIZES.length];
  size.set(dataset.size);
}
