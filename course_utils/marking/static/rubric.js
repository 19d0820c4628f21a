// The score, the rubric and the comment.

import { $, button, draw, fromServer, make, number, readNumber, signed, toast } from "./dom.js";
import * as desk from "./hand.js";
import { itemsOf, markOf, model, scoreOf } from "./model.js";

const { hand, shown } = desk;
const OFFERED = 5; // earlier comments
export const editor = { isOpen: false };

export function drawMark() {
  const row = shown();
  const { question, rubric } = model;
  $("controls").disabled = !desk.canMark();
  $("undo").disabled = !desk.history.length;
  $("comment").disabled = !question.takesComment;
  $("edit").ariaPressed = editor.isOpen;
  const score = row ? scoreOf(row) : null;
  if (document.activeElement !== $("score")) $("score").value = score === null ? "" : number(score);
  if (!$("comment").matches(":focus") && !$("reuse").matches(":focus-within")) $("comment").value = row?.appraisal.comment ?? "";
  $("out-of").textContent = `of ${number(question.points)}${row?.extra ? `, and ${number(row.extra)} extra` : ""}`;
  $("by").textContent = row ? provenance(row) : "";
  const start = question.isAutomatic ? "the checks' score" : rubric.fromFull ? "full marks" : "0";
  const applied = row ? itemsOf(row.appraisal).map((item) => item.id) : [];
  const adjustment = applied.length ? row.appraisal.base - (question.isAutomatic ? row.automatic : 0) : 0;
  const byHand = Math.abs(adjustment) >= 0.005 ? `, ${signed(adjustment)} by hand` : "";
  $("counting").textContent = rubric.items.length ? `counts from ${start}${byHand}` : "";
  if (!editor.isOpen) draw($("rubric"), [question.id, rubric, applied], () => applying(applied));
  else if (!document.activeElement.matches("#rubric :is(input, textarea)")) draw($("rubric"), [question.id, rubric], editing);
  drawReuse();
}

function provenance(row) {
  const now = model.rows.get(row.who);
  if (now?.isUnsent && model.failure) return "✗ not saved yet";
  if (markOf(row.appraisal) !== null) return now?.marker ? `by ${now.marker}` : "";
  if (row.isExcused) return "excused";
  return row.automatic === null ? "not marked yet" : model.question.isAutomatic ? "by the checks" : "needs no mark";
}

function applying(applied) {
  const { items, html } = model.rubric;
  if (!items.length) return [make("p", { className: "quiet small" }, "No items yet. Make one as you meet each kind of answer, and apply it by its number.")];
  return items.map((item, index) =>
    make("button", { className: "item", "aria-pressed": applied.includes(item.id), onclick: () => desk.toggle(item) },
      make(index < 9 ? "kbd" : "span", {}, index < 9 && String(index + 1)),
      make("span", {}, ...(Object.hasOwn(html, item.text) ? fromServer(html[item.text]) : [item.text])),
      make("b", {}, signed(item.points))),
  );
}

/** Among deductions, a bare 0.5 may well be meant as one, and would give full marks. */
function lacksSign(typed) {
  const points = readNumber(typed);
  const isUnclear = model.rubric.fromFull && model.rubric.items.length > 0 && points > 0 && !typed.includes("+");
  if (isUnclear) toast(`This rubric counts down. Type ${signed(-points)} to take points away, or ${signed(points)} to add them.`);
  return isUnclear;
}

function editing() {
  const { items, starter, fromFull } = model.rubric;
  const inFile = starter.filter((one) => !items.some((item) => JSON.stringify(item) === JSON.stringify(one)));
  const current = (id) => model.rubric.items.find((item) => item.id === id) ?? null;
  const changing = (id, part, read) => ({ target }) => {
    const item = current(id);
    if (!item) return;
    const isRefused = (part === "points" && lacksSign(target.value)) || !desk.editItem(item, { ...item, [part]: read(target.value) });
    if (isRefused) target.value = part === "points" ? signed(item.points) : item.text;
  };
  return [
    ...items.map(({ id, text, points }, index) =>
      make("div", { className: "item-form" },
        make("textarea", { value: text, rows: 2, maxLength: 2000, "aria-label": `Item ${index + 1}'s words`, onchange: changing(id, "text", String) }),
        make("input", { value: signed(points), inputMode: "decimal", "aria-label": `Item ${index + 1}'s points`, onchange: changing(id, "points", readNumber) }),
        make("button", { "aria-label": `Remove item ${index + 1}`, onclick: () => desk.editItem(current(id), null) }, "✕")),
    ),
    make("p", { className: "quiet small" }, "A change here changes every mark that uses the item."),
    !model.question.isAutomatic && button(fromFull ? "Count up from 0" : "Count down from full marks", () => desk.countFrom(!fromFull)),
    inFile.length && button("Take the items in rubric.toml", () => inFile.forEach((item) => desk.editItem(current(item.id), item))),
  ];
}

function drawReuse() {
  const typed = $("comment").value.toLowerCase();
  const words = typed.split(/\s+/);
  const uses = Map.groupBy(model.stacks.map(([row]) => row.appraisal.comment).filter(Boolean), (comment) => comment);
  const offers = [...uses.keys()]
    .filter((comment) => comment.toLowerCase() !== typed && words.every((word) => comment.toLowerCase().includes(word)))
    .sort((a, b) => uses.get(b).length - uses.get(a).length)
    .slice(0, OFFERED);
  const reuse = (comment) => {
    $("comment").value = comment;
    document.activeElement.blur();
    saveComment();
  };
  draw($("reuse"), offers, () => offers.map((comment) => Object.assign(button(comment, () => reuse(comment)), { title: comment })));
}

export function saveComment() {
  const comment = $("comment").value.trim();
  if (desk.canMark() && comment !== shown().appraisal.comment.trim()) desk.give({ comment });
}

export function toggleEditor() {
  editor.isOpen = !editor.isOpen;
  drawMark();
  if (editor.isOpen) $("rubric").querySelector("textarea")?.focus();
}

export function startItem() {
  $("new-item").hidden = false;
  $("new-item").text.focus();
}

export function listen() {
  $("score").onfocus = () => $("score").select();
  $("score").onchange = () => ($("score").value.trim() ? desk.setScore(readNumber($("score").value)) : desk.give({ items: [], base: null }));
  $("comment").oninput = drawReuse;
  for (const part of [$("comment"), $("reuse")]) {
    part.addEventListener("focusout", (event) => event.relatedTarget?.closest("#comment, #reuse") || saveComment());
    part.addEventListener("keydown", (event) => {
      const stops = [$("comment"), ...$("reuse").children];
      const isAtEnd = event.target !== $("comment") || $("comment").selectionEnd === $("comment").value.length;
      const stop = stops[stops.indexOf(event.target) + ({ ArrowDown: isAtEnd ? 1 : NaN, ArrowUp: -1 }[event.key] ?? NaN)];
      if (stop) (stop.focus(), event.preventDefault());
    });
  }
  $("new-item").onsubmit = (event) => {
    event.preventDefault();
    const form = event.target;
    if (lacksSign(form.points.value)) return form.points.select();
    const item = desk.editItem(null, { text: form.text.value.trim(), points: readNumber(form.points.value) });
    if (!item) return;
    if (hand.html && !editor.isOpen) desk.toggle(item);
    form.reset();
    document.activeElement.blur();
    form.hidden = true;
  };
}
