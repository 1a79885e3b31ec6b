// The coding screen: what is shown, and what each key and button does.

import { nextTextSize, paint, reveal, showArticle } from "./article.js";
import { $, ask, counted, wellFormed } from "./dom.js";
import { Editor } from "./editor.js";
import { listenToKeys } from "./keys.js";
import { offerItems } from "./my-items.js";
import { QuestionList } from "./questions.js";
import { WordSelection } from "./selection.js";
import { showStatus } from "./status.js";
import {
  hasPassage, hasSeveral, isAnswered, isToDo, isTyped, keyOf, labelOf, markOf, marksOf, stepsOf, unanswered, withCode, withMark, withoutMark,
} from "./steps.js";
import { Work } from "./work.js";

const work = new Work(document.body.dataset);
const isPractice = work.round === 0;
const editor = new Editor(work);
const selection = new WordSelection({ onChange: followSelection, onRelease: () => field() && list.body.focus() });
const list = new QuestionList($("#questions"), {
  onOpen: open, onChoose: choose, onConfirm: confirm, onTake: take, onReveal: reveal, onRemove: removeMark,
  onCopyEvent: addEvent, onRemoveEvent: removeEvent,
  lookUp: (words, start) => work.valuesOf(item, active.question, words, start),
});
let item = null; // on the screen
let steps = []; // that apply to it
let active = null; // the open one
let kept = []; // passages that wait for the open question's code
let solution = null;
let commentTimer = null;
let isCommentBegun = false;

const isLocked = (one = item) => isPractice && one.state === "done";
const field = () => (item && list.body?.field) || null;
const say = (text) => { $("#said").textContent = text; };
const report = () => showStatus(work, commentTimer !== null);
const nextTo = (step, by) => steps[steps.findIndex(({ key }) => key === step?.key) + by];

// Showing

/** Only what the coder does `takesFocus`. News from the server must leave the keyboard where it is. */
function show(next, step = null, takesFocus = true) {
  const isNew = next !== item;
  if (isNew) saveComment();
  if (isNew || step?.key !== active?.key) saveText();
  const previous = active;
  item = work.shown = next;
  $("#desk").hidden = !item;
  $("#rest").hidden = Boolean(item);
  if (isNew) selection.reset(item);
  if (!item) return showRest();
  steps = stepsOf(work.questions, item);
  active = steps.find(({ key }) => key === step?.key) ?? unanswered(item, steps)[0] ?? steps.at(isToDo(item) ? -1 : 0) ?? null;
  if (isNew) begin();
  const hasMoved = isNew || active?.key !== previous?.key;
  if (hasMoved) [kept, selection.isByKeys] = [[], false];
  refresh(takesFocus);
  if (hasMoved && selection.current && !isLocked()) field()?.fill(selection.current);
}

function begin() {
  solution = null;
  editor.restartClock();
  showArticle(item);
  document.body.dataset.item = item.id;
  if (!work.history.size && matchMedia("(pointer: fine)").matches) say("Press the number beside an answer. ? shows all keys.");
  showComment();
  showSolution();
}

function showComment() {
  if (commentTimer === null && $("#comment").value !== item.comment) $("#comment").value = item.comment;
  $("#commenting").hidden = !item.comment && document.activeElement !== $("#comment");
}

function showRest() {
  delete document.body.dataset.item;
  list.clear();
  const skipped = [...work.history.values()].filter(({ state }) => state === "skipped").length;
  const [heading, text] = work.isClosed ? ["Nothing more to code here", "The round is closed, or you no longer code in it."]
    : work.failure ? ["Waiting for the workbench", "The next item will appear by itself."]
      : work.expectsMore || !work.next ? ["One moment", ""]
        : ["Nothing more to code here", skipped ? `You have skipped ${counted(skipped, "item")}, which you can find under My items.` : "Thank you. You can look over your work under My items."];
  $("#rest h2").textContent = heading;
  $("#rest p").textContent = text;
  $("#last").hidden = !work.history.size || work.isClosed;
  refresh();
}

function showProgress() {
  const done = [...work.history.values()].filter(({ state }) => state === "done").length;
  const left = work.left + (work.next?.length ?? 0);
  $("#progress").textContent = `${done.toLocaleString("en")} done · ${left.toLocaleString("en")} left`;
  Object.assign($("#bar"), { max: done + left || 1, value: done });
}

function refresh(takesFocus = false) {
  showProgress();
  $("#undo").disabled = !editor.canUndo;
  $("#back").disabled = neighbour(-1) === undefined;
  $("#forward").disabled = !item || (neighbour(1) === undefined && isToDo(item));
  $("#show-items").disabled = work.isClosed;
  if (!item) return;
  const answered = steps.filter((step) => isAnswered(item, step)).length;
  const state = { done: "Finished", skipped: "Skipped" }[item.state] ?? `${answered} of ${steps.length} answered`;
  $("#answered").textContent = active?.event ? `Event ${item.events.indexOf(active.event) + 1} · ${state}` : state;
  $("#flag").ariaPressed = String(item.flagged);
  $("#add-comment").classList.toggle("filled", Boolean(item.comment));
  $("#skip").disabled = item.state === "done";
  $("#continue").hidden = isToDo(item);
  document.body.classList.toggle("selecting", selection.isByKeys);
  const hadFocus = $("#questions").contains(document.activeElement);
  list.show(item, steps, active, { solution, isLocked: isLocked(), selected: selection.current, kept });
  if (takesFocus || (hadFocus && !$("#questions").contains(document.activeElement))) focusQuestion();
  if (!selection.isNative) showMarks(); // painting would end a selection that is being made
}

function focusQuestion() {
  if (selection.isByKeys) $("#article").focus({ preventScroll: true });
  else list.body?.focus();
}

function showMarks() {
  const marked = steps.flatMap((step) => marksOf(item, step).filter(hasPassage).map(({ value, start, end }) => {
    const label = [step.event && `Event ${item.events.indexOf(step.event) + 1}`, step.question.label, value && labelOf(item, step.question, value)];
    return { start, end, kind: step.key === active?.key ? "current" : "other", label: label.filter(Boolean).join(": ") };
  }));
  const waiting = [...kept, selection.passage].filter(Boolean).map(({ start, end }) => ({ start, end, kind: "selected" }));
  paint([...marked, ...waiting]);
}

function followSelection() {
  if (!item) return;
  if (selection.isNative) for (const mark of document.querySelectorAll("#text .selected")) mark.classList.add("stale");
  if (selection.current && !isLocked()) field()?.fill(selection.current);
  refresh(selection.isByKeys);
  if (!selection.isByKeys) return;
  reveal(selection.passage);
  say(`“${selection.current.words}”`);
}

async function showSolution() {
  if (!item || !isLocked() || solution || work.outbox.waiting().length) return;
  const asked = item;
  const found = await ask(`/code/practice/${item.id}`).catch(() => null);
  if (item !== asked || !found) return;
  solution = new Map(found.map((settled) => [settled.variable ? keyOf(settled.event, settled.variable) : "events", settled]));
  const differing = steps.filter(({ key }) => solution.get(key)?.is_same === false);
  say(differing.length ? `You differ from the settled codes in ${counted(differing.length, "answer")}.` : "Your codes are the settled ones.");
  active = differing[0] ?? null;
  refresh();
}

// Answering

/** Give the open question's answer. If that `movesOn`, the next question or item follows. */
function answer(marks, movesOn, changes = {}) {
  const step = active;
  const wasDone = item.state === "done";
  editor.answer(item, step, marks ? [[step, marks]] : [], { finishes: movesOn, ...changes });
  selection.clear();
  kept = [];
  field()?.reset("");
  say("");
  steps = stepsOf(work.questions, item);
  if (!movesOn) return show(item, step);
  const next = unanswered(item, steps, step)[0] ?? (wasDone ? nextTo(step, 1) : undefined);
  if (next || isPractice) return show(item, next ?? step);
  say(`Finished ${item.name}.`);
  showNext();
}

function choose(option) {
  if (isLocked()) return;
  const { question } = active;
  if (question.kind === "events") {
    return option.code === "end" ? answer(null, true, { hasAllEvents: true }) : addEvent(option.code === "copy" ? item.events.at(-1) : null);
  }
  const passages = question.kind === "category" && !option.is_alone ? [...kept, selection.passage].filter(Boolean) : [];
  if (list.body.search?.value) list.body.endSearch();
  answer(withCode(question, marksOf(item, active), option, passages), !question.multiple || option.is_alone);
}

/** A number, date, place or text. One that is only corrected keeps its passage. */
function take({ value, label }, movesOn = !active.question.multiple) {
  const { question } = active;
  const marks = marksOf(item, active);
  const corrects = !question.multiple && !selection.current && !item.copied.has(active.key);
  if (question.kind === "place" && /^\d+$/.test(value)) item.places.set(value, label);
  answer(withMark(question, marks, markOf(value, corrects ? marks[0] : selection.passage)), movesOn);
}

/** Free text is kept when the coder leaves it without Enter. */
function saveText() {
  if (!field()?.isWritten || !field().text || active?.question.kind !== "text") return;
  const { text } = field();
  const marks = marksOf(item, active);
  field().reset(text);
  editor.answer(item, active, [[active, withMark(active.question, marks, markOf(text, selection.passage ?? (active.question.multiple ? null : marks[0])))]]);
  selection.clear();
}

/** The selected words become a passage of the open question, or justify its code. */
function mark() {
  const { question } = active;
  const marks = marksOf(item, active);
  if (!selection.passage) return say("Only words of the text itself can be marked, and not those above or around it.");
  const option = !question.multiple && isAnswered(item, active) && question.options.find(({ code, is_alone }) => code === marks[0].value && !is_alone);
  if (question.kind === "passage") answer(withMark(question, marks, markOf("", selection.passage)), false);
  else if (option) answer(withCode(question, marks, option, [selection.passage]), false);
  else {
    kept = [...kept, markOf("", selection.passage)];
    selection.clear();
    refresh(true);
  }
  say(kept.length ? "Now choose the code that these words justify, or select more." : "Marked.");
}

function removeMark(gone) {
  const marks = marksOf(item, active);
  const same = ({ value, start, end }) => value === gone.value && start === gone.start && end === gone.end;
  if (marks.some(same)) return answer(withoutMark(active.question, marks, marks.find(same)), false);
  kept = kept.filter((passage) => !same(passage));
  refresh(true);
}

/** Enter: use what is selected or typed, or else keep the answer that stands and go on. */
function confirm() {
  if (!item) return;
  if (!active || isLocked()) return showNext();
  const { question } = active;
  if (field() && selection.isByKeys && selection.current) return endSelecting(); // to see the value, and correct it
  if (field()?.isEdited && field().text) return field().confirm();
  if (selection.current && !field() && question.kind !== "events") return mark();
  if (kept.length) return say("Choose the code that these words justify first.");
  if (item.state === "done" && isAnswered(item, active)) {
    const next = (hasSeveral(question) || isTyped(question)) && nextTo(active, 1);
    return next ? open(next) : showNext();
  }
  if (question.kind === "events") return item.hasAllEvents ? answer(null, true) : say("Choose an answer first.");
  const marks = marksOf(item, active);
  const isKnown = ({ value }) => question.kind !== "category" || question.options.some(({ code }) => code === value);
  if (marks.length && marks.every(isKnown) && !(field()?.isEdited && !question.multiple)) return answer(marks, true);
  say(field() ? "Give an answer first, or type - for nothing here." : question.kind === "passage" ? "Select words first, or press 0 for nothing here." : "Choose an answer first.");
}

function addEvent(original = null) {
  if (!item || isLocked() || !steps.some(({ key }) => key === "events")) return;
  saveText();
  const event = editor.addEvent(item, active, original);
  show(item, stepsOf(work.questions, item).find((step) => step.event === event));
  say(`${original ? "Copied to" : "Added"} event ${item.events.length}.`);
}

function removeEvent(event) {
  if (!item || isLocked() || !event) return;
  const place = item.events.indexOf(event) + 1;
  saveText();
  editor.removeEvent(item, active, event);
  show(item, active.event === event ? { key: "events" } : active);
  say(`Removed event ${place}. Undo brings it back.`);
}

function undo() {
  if (work.isClosed) return;
  saveComment();
  saveText();
  if (!editor.canUndo) return;
  const { item: changed, at, isUndone } = editor.undo(isLocked);
  list.clear();
  show(changed, at);
  showComment();
  say(isUndone ? "Undone." : "Practice answers stay as they were given.");
}

function skip() {
  if (!item || item.state === "done") return;
  saveText();
  editor.set(item, active, "state", "skipped");
  say(`Skipped ${item.name}.`);
  showNext();
}

function flag() {
  if (!item) return;
  editor.set(item, active, "flagged", !item.flagged);
  say(item.flagged ? "Flagged." : "Flag removed.");
  refresh();
}

function openField(label, input) {
  if (!item) return;
  $(label).hidden = false;
  $(label).classList.add("open");
  $(input).focus();
}

function saveComment() {
  if (commentTimer === null) return;
  clearTimeout(commentTimer);
  commentTimer = null;
  editor.set(item, active, "comment", wellFormed($("#comment").value), isCommentBegun);
  isCommentBegun = true;
}

// Selecting by keys

function beginSelecting() {
  if (!item) return;
  selection.begin();
  refresh(true);
  say("Arrows move by words and sentences, Shift selects more, and Escape ends.");
}

function endSelecting() {
  selection.isByKeys = false;
  say("");
  refresh(true);
}

function escape() {
  if (!item) return;
  selection.clear();
  endSelecting();
}

function findWords() {
  if (selection.find($("#words").value)) refresh(true);
  else say("These words are not in the text.");
}

function arrow(unit, by, otherwise) {
  return ({ shiftKey }) => {
    if (!selection.isByKeys) return otherwise(by);
    selection.move(unit, unit === "word" && item.direction === "rtl" ? -by : by, shiftKey);
  };
}

// Moving

function open(step) {
  if (item && step) show(item, step);
}

const stepBy = (by) => open(nextTo(active, by) ?? active ?? steps[0]);

function showNext() {
  show(work.next?.find((other) => other !== item) ?? (item && isToDo(item) && !work.isClosed ? item : null));
}

function neighbour(by) {
  const ids = work.isClosed ? [] : [...work.history.keys()];
  return ids[(work.history.has(item?.id) ? ids.indexOf(item.id) : ids.length) + by];
}

async function visit(id) {
  try {
    show(await work.item(id));
    say("");
  } catch {
    say("That item cannot be fetched just now.");
  }
}

function turn(by) {
  const id = neighbour(by);
  if (id !== undefined) visit(id);
  else if (by > 0 && item) isToDo(item) ? say("Answer the questions, or skip this item.") : showNext();
}

// Wiring

work.isTyping = () => Boolean(field()?.isEdited || (item && list.body?.search?.value));
work.addEventListener("status", report);
work.addEventListener("queue", () => {
  if (work.isClosed) show(null);
  else if (!item) showNext();
  showProgress();
  showSolution();
});
work.addEventListener("item", ({ detail: changed }) => {
  editor.forget(changed);
  if (changed !== item) return;
  showComment();
  show(item, field() || list.body?.search?.value ? active : null, false);
});
work.addEventListener("codebook", ({ detail: { isFirst, isRespelled } }) => {
  const hadFocus = $("#questions").contains(document.activeElement);
  if (isRespelled) editor.forget();
  list.clear();
  if (!isFirst) say("The codebook has changed. These are the new questions.");
  if (item) show(item, active, hadFocus);
});

const comment = () => openField("#commenting", "#comment");
const actions = {
  undo, skip, flag, back: () => turn(-1), last: () => turn(-1), forward: () => turn(1), continue: showNext, "add-comment": comment, "text-size": nextTextSize,
  dismiss: () => { Object.assign(work, { refused: [], late: [] }); report(); },
};
for (const [id, action] of Object.entries(actions)) {
  $(`#${id}`).addEventListener("click", (event) => {
    if (event.detail > 1 && !["back", "forward", "undo", "text-size"].includes(id)) return;
    if (event.detail && item) focusQuestion(); // so that the keys go on serving the questions
    action();
  });
}
const myItems = offerItems(work, visit);
const leaveField = () => { document.activeElement.blur(); refresh(true); };
listenToKeys({
  commands: {
    u: undo, backspace: undo, s: skip, f: flag, c: comment, m: () => work.isClosed || myItems(), t: nextTextSize, "?": () => $("#keys").showModal(),
    e: () => $("#questions details")?.toggleAttribute("open"), l: () => $("#look-up")?.focus(),
    w: beginSelecting, "/": () => { openField("#finding", "#words"); $("#words").select(); }, escape, enter: confirm,
    a: () => addEvent(), d: () => item?.events.length && addEvent(active?.event || item.events.at(-1)), x: () => removeEvent(active?.event),
    arrowup: arrow("sentence", -1, stepBy), arrowdown: arrow("sentence", 1, stepBy), arrowleft: arrow("word", -1, turn), arrowright: arrow("word", 1, turn),
    home: () => open(steps[0]), end: () => open(steps.at(-1)),
  },
  inFields: {
    comment: { enter: leaveField, escape: leaveField },
    words: { enter: findWords, escape: leaveField },
    "look-up": { enter: () => (list.body.found ? choose(list.body.found) : leaveField()), escape: () => { list.body.endSearch(); leaveField(); } },
    value: {
      enter: confirm,
      escape: () => list.body.element.focus({ preventScroll: true }),
      arrowup: () => field().move(-1) || (field().isEdited && field().text ? false : stepBy(-1)),
      arrowdown: () => field().move(1) || (field().isEdited && field().text ? false : stepBy(1)),
      undo: () => (field().isEdited ? false : undo()),
    },
  },
  question: () => item && active?.question,
  choose,
  say,
});

$("#comment").addEventListener("input", () => {
  clearTimeout(commentTimer);
  commentTimer = setTimeout(saveComment, 600);
  report();
});
$("#comment").addEventListener("focus", () => { isCommentBegun = false; });
$("#comment").addEventListener("blur", () => {
  saveComment();
  if (document.hasFocus()) $("#commenting").classList.remove("open");
  if (item) refresh();
});
$("#words").addEventListener("blur", () => { $("#finding").hidden = document.hasFocus(); });
document.addEventListener("visibilitychange", () => {
  saveComment();
  saveText();
  editor.restartClock();
  if (!document.hidden) work.recheck(item?.id);
});
addEventListener("focus", () => work.recheck(item?.id));
addEventListener("beforeunload", (event) => {
  saveComment();
  saveText();
  if (!work.outbox.isDurable || (work.failure && work.outbox.waiting().length)) event.preventDefault();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
setInterval(() => !item && !document.hidden && work.sync(), 15_000);
work.sync();
