// The keyboard of the coding screen. A field gets all that is typed into it, and nothing there is a shortcut.

import { $, remembered } from "./dom.js";
import { isTyped } from "./steps.js";

/** Digits are taken by their place, as a French keyboard needs Shift for them. So are letters of other scripts. */
function nameOf(event) {
  const place = /^(?:Digit(\d)|Key(\w))$/.exec(event.code);
  const isPlain = /^[\x20-\x7e]$/.test(event.key);
  if (place && (place[1] ? !event.shiftKey : !isPlain && event.key.length === 1)) return (place[1] ?? place[2]).toLowerCase();
  return event.key.toLowerCase();
}

const isUndo = (event) => (event.ctrlKey || event.metaKey) && nameOf(event) === "z" && !event.shiftKey;

function scrollArticle(event, isBack) {
  $("#article").scrollBy({ top: (isBack ? -0.85 : 0.85) * $("#article").clientHeight, behavior: "smooth" });
  event.preventDefault();
}

/**
 * `commands` are functions by key, and `inFields` has such a table for each field's id. There, a function that
 * gives false leaves the key to the field.
 */
export function listenToKeys({ commands, inFields, question, choose, say }) {
  const allowed = $("#allow-keys");
  const choice = remembered("keys", "on");
  allowed.checked = choice.get() === "on";
  allowed.addEventListener("change", () => choice.set(allowed.checked ? "on" : "off"));
  $("#show-keys").addEventListener("click", () => $("#keys").showModal());

  let typed = ""; // the start of a key such as 12
  let typedFor = null;

  function type(key) {
    const { options } = question();
    const text = key === "enter" ? typed : typed + key;
    const fitting = options.filter((option) => option.key.startsWith(text));
    const exact = fitting.find((option) => option.key === text);
    typed = "";
    if (exact && (fitting.length === 1 || key === "enter")) return choose(exact);
    if (!fitting.length || key === "enter") return say(`No answer has the key ${text}.`);
    [typed, typedFor] = [text, $("#questions .body")];
    say(exact ? `${text}: press Enter for “${exact.label}”, or another digit.` : `${text}…`);
  }

  function inField(event) {
    const key = isUndo(event) ? "undo" : event.key.toLowerCase();
    if (key === "pageup" || key === "pagedown") return scrollArticle(event, key === "pageup");
    const table = inFields[event.target.id] ?? {};
    if (event.isComposing || event.shiftKey || !Object.hasOwn(table, key)) return;
    if ((event.repeat && key === "enter") || table[key]() !== false) event.preventDefault();
  }

  document.addEventListener("keydown", (event) => {
    if ($("dialog[open]")) return;
    if (event.target.closest("textarea, input, select")) return inField(event);
    const key = isUndo(event) ? "backspace" : nameOf(event);
    if (!isUndo(event) && (event.ctrlKey || event.metaKey || event.altKey || key === "shift")) return;
    if ((key === "enter" || key === " ") && event.target.closest("button, a, summary")) return;
    if ([" ", "pageup", "pagedown"].includes(key)) return scrollArticle(event, key === "pageup" || event.shiftKey);
    if (key.length === 1 && !allowed.checked) return;
    if (event.target.id === "article" && /^arrow(up|down)$/.test(key) && !document.body.classList.contains("selecting")) return;
    if (typedFor !== $("#questions .body")) typed = "";
    const isForCode = question() && (/^[\d-]$/.test(key) || (key === "enter" && typed));
    if (isForCode && isTyped(question())) {
      $("#value").focus(); // which then gets this key
      return $("#value").select();
    }
    if (!isForCode && !Object.hasOwn(commands, key)) return;
    event.preventDefault();
    if (event.repeat && !key.startsWith("arrow")) return; // a key that is held down must not code a row of items
    if (isForCode) return type(key);
    const wasTyping = typed;
    typed = "";
    if (wasTyping) say("");
    if (!(wasTyping && key === "backspace")) commands[key](event);
  });
}
