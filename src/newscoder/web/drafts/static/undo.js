// Undo for a textarea, a word at a time. The browser's own goes letter by letter on a page that is redrawn as
// one types, and forgets all when a file is opened.
const PAUSE_MS = 1000;
const STEPS = 200;

// `facts` gets and sets what else belongs to a text, and comes back with it.
export function withUndo(area, facts) {
  const past = [];
  const future = [];
  let typing = null; // the last input, while the next may join its step

  const state = () => ({ text: area.value, start: area.selectionStart, end: area.selectionEnd, known: facts.get() });
  const changed = () => area.dispatchEvent(new Event("input"));

  function remember() {
    past.push(state());
    if (past.length > STEPS) past.shift();
    future.length = 0;
  }

  function travel(event, from, to) {
    event.preventDefault();
    if (!from.length) return;
    to.push(state());
    const { text, start, end, known } = from.pop();
    area.value = text;
    facts.set(known);
    area.setSelectionRange(start, end);
    typing = null;
    changed();
  }

  area.addEventListener("beforeinput", (event) => {
    const { inputType: kind, timeStamp: time, data } = event;
    if (kind === "historyUndo") return travel(event, past, future);
    if (kind === "historyRedo") return travel(event, future, past);
    const goesOn = typing?.kind === kind && time - typing.time < PAUSE_MS && area.selectionStart === area.selectionEnd;
    if (!goesOn || data === " " || kind.startsWith("insertFrom")) remember();
    typing = { kind, time };
  });
  area.addEventListener("keydown", (event) => {
    if (/^(Arrow|Home|End|Page)/.test(event.key)) typing = null;
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    const key = event.key.toLowerCase();
    if (key === "z" && !event.shiftKey) travel(event, past, future);
    else if (key === "z" || key === "y") travel(event, future, past);
  });
  area.addEventListener("pointerdown", () => (typing = null));

  return function replace(text, known) {
    remember();
    facts.set(known);
    area.value = text;
    area.setSelectionRange(0, 0);
    typing = null;
    changed();
  };
}
