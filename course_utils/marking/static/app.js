// Keys and buttons, and drawing the page after each.

import { $, make, toast } from "./dom.js";
import * as desk from "./hand.js";
import { model } from "./model.js";
import { letters, post } from "./outbox.js";
import { drawPending } from "./pending.js";
import { drawMark, editor, listen, saveComment, startItem, toggleEditor } from "./rubric.js";
import { announce, events, keepInStep } from "./sync.js";
import { drawAnswer, drawHeader, drawRail, drawStatus } from "./view.js";

const COMMANDS = {
  next: [["Enter"], "The next answer that needs a mark", desk.next],
  forward: [["j", "ArrowRight"], "The next answer", () => desk.step(1)],
  back: [["k", "ArrowLeft"], "The answer before", () => desk.step(-1)],
  full: [["f"], "Full marks", () => desk.give({ items: [], base: model.question.points })],
  zero: [["0"], "No marks", () => desk.give({ items: [], base: 0 })],
  score: [["m"], "Type a score", () => $("score").focus()],
  clear: [["x"], "Take the mark away", () => desk.give({ items: [], base: null })],
  same: [["s"], "The mark that a like answer has", () => desk.twin() && desk.give(desk.twin().appraisal)],
  comment: [["c"], "Comment. ↓ picks an earlier one, Enter saves, Shift+Enter starts a line", () => $("comment").focus()],
  add: [["n"], "New rubric item", startItem],
  edit: [["e"], "Edit the rubric. Esc leaves it", toggleEditor],
  undo: [["u"], "Undo", desk.undo],
  member: [["."], "The next student in a group", () => desk.stepWithin(1)],
  memberBefore: [[","], "The student before", () => desk.stepWithin(-1)],
  alone: [["a"], "Mark the whole group, or only this student", () => (desk.hand.isAlone = !desk.hand.isAlone)],
  question: [["]"], "The next question", () => desk.stepQuestion(1)],
  questionBefore: [["["], "The question before", () => desk.stepQuestion(-1)],
  names: [["i"], "Show or hide names", toggleNames],
  pending: [["p"], "All that is pending", () => ($("pending").showModal(), drawPending())],
  help: [["?"], "These keys", () => $("help").showModal()],
};

function drawAll() {
  drawStatus();
  if (!model.question) return;
  desk.look();
  for (const part of [drawHeader, drawRail, drawAnswer, drawMark]) part();
}

async function toggleNames() {
  model.names = model.names ? null : await post("names").catch((error) => toast(error.message));
  drawAll();
}

function commandFor(event) {
  const { key, target } = event;
  if (event.isComposing || target.closest("dialog")) return null;
  if (key === "Escape" || (key === "Enter" && !event.shiftKey && target.matches("#comment, #score, #rubric :is(input, textarea)"))) {
    return () => {
      target.blur();
      editor.isOpen = false;
      $("new-item").hidden = true;
    };
  }
  if (target.matches("input, textarea, select") || (key === "Enter" && target.matches("button, summary, a"))) return null;
  if ((event.ctrlKey || event.metaKey) && !event.altKey) return key === "z" ? desk.undo : null;
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]; // on some layouts, digits need Shift
  const named = Object.values(COMMANDS).find(([keys]) => keys.includes(key));
  if (event.altKey && (digit || key.startsWith("Arrow")) && !"[]".includes(key)) return null;
  if (named || !digit) return named?.[2];
  return digit === "0" ? COMMANDS.zero[2] : () => event.repeat || desk.toggle(model.rubric.items[digit - 1]);
}

addEventListener("keydown", (event) => {
  const command = model.question && commandFor(event);
  if (!command) return;
  event.preventDefault();
  if (event.target.closest("#reuse")) event.target.blur(); // which saves the comment with the answer in view
  command();
  drawAll();
});

// A click leaves the focus on no button, or Enter would press that again in place of moving on.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button, summary") || event.target.closest("dialog, form")) return;
  event.preventDefault();
  if (!event.target.closest("#reuse")) document.activeElement.blur();
});
addEventListener("click", (event) => model.question && COMMANDS[event.target.closest("[data-do]")?.dataset.do]?.[2]());
for (const name of ["click", "submit"]) addEventListener(name, drawAll);
for (const name of ["change", "focusout"]) addEventListener(name, () => setTimeout(drawAll)); // once the focus has landed
addEventListener("beforeunload", (event) => {
  if (document.activeElement === $("comment")) saveComment();
  if (letters.length) event.preventDefault();
});

$("questions").onchange = (event) => (desk.goTo(event.target.value), event.target.blur());
$("marker").value = localStorage["course-mark-marker"] ?? $("marker").value;
$("marker").onchange = () => (localStorage["course-mark-marker"] = $("marker").value);
const ARROWS = { ArrowLeft: "←", ArrowRight: "→" };
for (const [keys, words] of [[["1 to 9"], "Apply a rubric item, or take it off"], ...Object.values(COMMANDS)]) {
  $("keys").append(make("dt", {}, ...keys.map((key) => make("kbd", {}, ARROWS[key] ?? key))), make("dd", {}, words));
}

events.addEventListener("overtaken", () => document.activeElement.matches("#comment, #score") || desk.pickUpAgain());
events.addEventListener("panels", drawAll);
events.addEventListener("change", () => {
  drawAll();
  drawPending();
  if (!letters.length) announce(desk.shown()?.who);
});
listen();
announce().then(keepInStep); // so that a second marker does not start on the first one's answer
