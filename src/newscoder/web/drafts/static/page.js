// A draft reaches the page only through textContent and text nodes, so markup in it stays text.
import { withUndo } from "./undo.js";

const $ = (id) => document.getElementById(id);
const draft = $("draft");
const replaceDraft = withUndo(draft, { get: () => ({ unread, isOther: $("other").checked }), set: setFacts });
const PAUSE_MS = 250;
const SLOW_MS = 600;
const SMALL_EDIT = 40; // characters
const URGENCY = ["avoid", "missing", "consider", "good"];

let pack = { rules: [] };
let passages = []; // the findings that have a place, in the textarea's own units, each with its note
let painted = "";
let timer;
let slow;
let unread = []; // what the reader of the opened file warned of
let latest = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// What is known of one draft must not stay when another takes its place.
function setFacts({ unread: warnings = [], isOther = false } = {}) {
  unread = warnings;
  $("file-problem").textContent = warnings.join(" ");
  $("other").checked = isOther;
}

// The region is a preference, which a browser without storage forgets.
function storedRegion(chosen) {
  try {
    const key = `newscoder:region:${pack.region}`; // so that another region on the command line wins
    if (chosen) localStorage.setItem(key, chosen);
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

async function ask(route, options) {
  const response = await fetch(route, options).catch(() => {
    throw new Error("The server does not answer, so the draft was not checked. Start newscoder serve again.");
  });
  const answer = await response.json().catch(() => ({ detail: "The server failed, so the draft was not checked." }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

async function check() {
  clearTimeout(timer);
  const text = draft.value;
  const turn = ++latest;
  if (!text.trim()) return show(null, "Nothing to check yet.");
  const about = $("other").checked ? "other" : "subject";
  const gaps = unread.map((warning) => `Not all of the file may have been checked: ${warning}`);
  const body = JSON.stringify({ text: text.toWellFormed?.() ?? text, region: $("region").value || null, about });
  try {
    const result = await ask("api/check", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (turn === latest) show(result, [result.drafts[0].message, ...gaps].join(" "));
  } catch (error) {
    if (turn === latest) show(null, error.message, true);
  }
}

function say(message, problem) {
  if ($("summary").textContent !== message) $("summary").textContent = message; // or it is read aloud again
  $("summary").className = problem ? "problem" : "";
}

function show(result, message, problem = false) {
  clearTimeout(slow);
  const focused = [...document.querySelectorAll(".passage")].indexOf(document.activeElement);
  const focusedText = document.activeElement.textContent;
  // The server counts code points, and JavaScript counts an emoji as two.
  const units = [0];
  for (const character of result ? draft.value : "") units.push(units.at(-1) + character.length);
  const placed = (found) => (found.start === null ? found : { ...found, start: units[found.start], end: units[found.end] });
  const findings = (result?.findings ?? []).map(placed);
  findings.sort((a, b) => URGENCY.indexOf(a.level) - URGENCY.indexOf(b.level));
  for (const finding of findings) finding.note = note(finding);
  passages = findings.filter((finding) => finding.start !== null);
  const variables = (result?.variables ?? []).map(placed);
  say(message, problem);
  $("headline").hidden = !result?.drafts[0].headline;
  $("headline").lastChild.textContent = result?.drafts[0].headline ?? "";
  $("checklist").replaceChildren(...pack.rules.map((rule) => checklistItem(rule, result)));
  $("notes").replaceChildren(...findings.map((finding) => finding.note));
  $("variables").replaceChildren(...variables.map(variableNote));
  $("notes-heading").hidden = !findings.length;
  $("variables-heading").hidden = !variables.length;
  $("results").setAttribute("aria-busy", false);
  paint();
  followCaret(false);
  if (focused >= 0) keepFocus(focused, focusedText);
}

// The notes were made anew. The keyboard stays on the same passage, or else in the same place.
function keepFocus(place, text) {
  const buttons = [...document.querySelectorAll(".passage")];
  const same = [buttons[place], ...buttons].find((button) => button?.textContent === text);
  (same ?? buttons[place] ?? buttons.at(-1) ?? draft).focus({ preventScroll: true });
}

// An earlier result must never pass for that of the text on screen.
function awaitResult(edited) {
  const checking = "Checking the draft…";
  if (edited > SMALL_EDIT) show(null, checking);
  clearTimeout(slow);
  slow = setTimeout(() => say(checking), SLOW_MS);
  $("results").setAttribute("aria-busy", true);
}

function checklistItem(rule, result) {
  const found = result?.findings.filter((finding) => finding.rule === rule.id) ?? [];
  const applied = result && !result.drafts[0].rules_not_applied.includes(rule.id)
    && (result.drafts[0].status === "checked" || rule.scope === "everywhere");
  const level = found[0]?.level;
  const states = { avoid: `${found.length} to avoid`, consider: `${found.length} to consider`, good: "included", missing: "missing" };
  const absent = !applied ? "not checked" : result.rules_not_run.includes(rule.id) ? "partly checked" : "nothing found";
  const item = element("li", level, rule.label, element("span", "", states[level] ?? absent));
  item.dataset.rule = rule.id;
  return item;
}

const labelOf = (finding) => pack.rules.find((rule) => rule.id === finding.rule).label;

function note(finding) {
  const made = element("li", finding.level, element("h3", "", element("span", "level", finding.level), " ", labelOf(finding)));
  if (finding.start !== null) made.append(passageButton(finding.text, finding));
  made.append(element("p", "", finding.advice));
  if (finding.better) made.append(element("p", "", element("strong", "", "Better: "), finding.better));
  made.append(element("p", "source", finding.source));
  return made;
}

function variableNote(code) {
  const answer = `${code.code_label || code.code}, confidence ${code.confidence.toFixed(2)}. Verdict: ${code.verdict}.`;
  return element("li", "", element("h3", "", code.label || code.variable), element("p", "", answer), passageButton(code.evidence, code));
}

function passageButton(text, passage) {
  const button = element("button", "passage", text);
  button.title = "Select this in the draft";
  button.addEventListener("click", () => {
    draft.focus();
    draft.setSelectionRange(passage.start, passage.end);
    const piece = [...$("highlights").children].findLast((child) => child.dataset.start <= passage.start);
    draft.scrollTop = piece.offsetTop - draft.clientHeight / 3;
    followCaret(false);
  });
  return button;
}

// Where passages overlap, the most urgent gives the colour.
function paint() {
  painted = draft.value;
  const edges = [...new Set([0, painted.length, ...passages.flatMap((p) => [p.start, p.end])])].sort((a, b) => a - b);
  const pieces = edges.slice(0, -1).map((start, n) => {
    const over = passages.find((p) => p.start <= start && start < p.end);
    const piece = element(over ? "mark" : "span", over?.level, painted.slice(start, edges[n + 1]));
    piece.dataset.start = start;
    return piece;
  });
  $("highlights").replaceChildren(...pieces, "\n");
  $("highlights").scrollTop = draft.scrollTop;
}

// Until the next answer comes, highlights move with their words, and one that was edited goes.
// Gives the size of the edit.
function moveWithEdit() {
  const text = draft.value;
  const shorter = Math.min(text.length, painted.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && text[head] === painted[head]) head++;
  while (tail < shorter - head && text.at(-1 - tail) === painted.at(-1 - tail)) tail++;
  passages = passages.filter((p) => p.end <= head || p.start >= painted.length - tail);
  for (const passage of passages.filter((p) => p.end > head)) {
    passage.start += text.length - painted.length;
    passage.end += text.length - painted.length;
  }
  const edited = Math.max(text.length, painted.length) - head - tail;
  paint();
  return edited;
}

function followCaret(reveal) {
  const { selectionStart: start, selectionEnd: end } = draft;
  const here = passages.find((p) => p.start === start && p.end === end) ?? passages.find((p) => p.start <= start && end <= p.end);
  for (const item of $("notes").children) item.classList.toggle("current", item === here?.note);
  const advice = here ? `${labelOf(here)}: ${here.advice}` : passages.length ? "Put the cursor in a highlight to see its advice." : "";
  if ($("here").textContent !== advice) $("here").textContent = advice;
  const besideTheNotes = getComputedStyle($("writing")).position === "sticky";
  if (here && reveal && besideTheNotes) here.note.scrollIntoView({ block: "nearest" });
}

async function open(file) {
  $("file-problem").textContent = unread.join(" ");
  try {
    const { text, warnings } = await ask(`api/read?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
    if (draft.value.trim() && !confirm(`Replace your draft with ${file.name}? Undo brings it back.`)) return;
    replaceDraft(text, { unread: warnings });
    draft.focus();
  } catch (error) {
    $("file-problem").textContent = error.message;
    $("file-problem").scrollIntoView({ block: "nearest" });
  }
}

try {
  pack = await ask("api/guidelines");
  $("pack").textContent = `· ${pack.title}`;
  $("notice").textContent = pack.notice;
  $("subject").textContent = pack.subject;
  const region = pack.regions.includes(storedRegion()) ? storedRegion() : pack.region;
  $("region").append(...pack.regions.map((name) => new Option(name, name, false, name === region)));
  $("region-choice").hidden = !pack.regions.length;
  check();
} catch (error) {
  say(error.message, true);
}

draft.addEventListener("beforeinput", (event) => {
  const replacesMost = 2 * (draft.selectionEnd - draft.selectionStart) > draft.value.length;
  if (replacesMost && !event.inputType.startsWith("history")) setFacts();
});
draft.addEventListener("input", () => {
  if (!draft.value.trim()) setFacts();
  latest++;
  awaitResult(moveWithEdit());
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MS);
});
addEventListener("beforeunload", (event) => {
  if (draft.value.trim()) event.preventDefault(); // the draft is stored nowhere else
});
draft.addEventListener("scroll", () => ($("highlights").scrollTop = draft.scrollTop));
draft.addEventListener("click", () => followCaret(true));
draft.addEventListener("keyup", (event) => followCaret(event.key.startsWith("Arrow")));
draft.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  open(event.dataTransfer.files[0]);
});
$("region").addEventListener("change", () => {
  storedRegion($("region").value);
  check();
});
$("other").addEventListener("change", check);
$("open").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", async () => {
  if ($("file").files.length) await open($("file").files[0]);
  $("file").value = ""; // so that the same file can be opened again
});
