// Users' text enters a page only as text nodes and attribute values, never as markup.

export const $ = (selector, within = document) => within.querySelector(selector);

/** Make an element: el("p", {class: "quiet", onclick: ...}, "text", child). False and null are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** A preference, which outlasts the page where the browser allows this site some storage. */
export function remembered(name, initial) {
  const trying = (action) => {
    try {
      return action(`newscoder:${name}`);
    } catch {
      return null;
    }
  };
  return { get: () => trying((key) => localStorage.getItem(key)) ?? initial, set: (value) => trying((key) => localStorage.setItem(key, value)) };
}

/** The server's refusal. Any other failure means that it was not reached. */
export class Refusal extends Error {
  constructor(status, answer) {
    super(answer.detail);
    Object.assign(this, { status, answer });
  }
}

export async function ask(path, options = {}) {
  const response = await fetch(path, options);
  if (response.status === 500) {
    throw new Refusal(500, { detail: "The workbench failed. The window in which it runs shows the cause." });
  }
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

/** The second half of a double click would land on whatever the first has brought up. */
export const once = (action) => (event) => event.detail < 2 && action();

/** Half an emoji, as a field's limit can leave, is no text. */
export const wellFormed = (text) => text.replace(/\p{Surrogate}/gu, "");
