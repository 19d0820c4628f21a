// The stack in the marker's hand, and all that can be done to it.
// Its rows stay as the marker saw them, so the server can tell when a mark would go over somebody else's.

import { counted, newId, toast } from "./dom.js";
import { isOpen, itemsOf, model, openAfter, sameAppraisal, totalOf } from "./model.js";
import { announce, fetchPanels, panelOf, send, wake } from "./sync.js";

const AHEAD = 12; // answers that are fetched before they are needed, and so outlast a lost connection

export const hand = { question: null, rows: [], at: 0, isAlone: false, html: "", goal: null };
export const history = [];

export const shown = () => hand.rows[hand.at];
export const place = () => model.stackOf.get(shown()?.who) ?? -1;
export const chosen = () => (hand.isAlone ? [shown()] : hand.rows);
export const canMark = () => Boolean(hand.html) && hand.question === model.wanted;

export function pickUp(index, who) {
  const rows = model.stacks[index] ?? [];
  const at = Math.max(0, rows.findIndex((row) => row.who === who));
  const isAlone = rows[0]?.kind !== "answer"; // one slip must not change all who passed
  Object.assign(hand, { question: model.question.id, rows: rows.map((row) => ({ ...row })), at, isAlone, html: "" });
  announce(shown()?.who);
  look();
}

export function look() {
  if (!model.question) return;
  if (hand.question !== model.question.id) {
    const who = hand.goal;
    hand.goal = null;
    return pickUp(model.stackOf.get(who) ?? openAfter(-1)[0] ?? 0, who);
  }
  if (!shown()) return;
  hand.html ||= panelOf(shown()) ?? "";
  const index = place();
  const next = [...openAfter(index).slice(0, AHEAD), index + 1, index + 2, index - 1];
  fetchPanels([shown()]);
  fetchPanels([...next.map((i) => model.stacks[i]?.[0]), hand.rows[hand.at + 1]].filter(Boolean));
}

export const pickUpAgain = () => shown() && pickUp(place(), shown().who);

export function goTo(question, who = null) {
  if (question === model.question?.id && question === model.wanted) return who && pickUp(model.stackOf.get(who), who);
  [model.wanted, hand.goal] = [question, who];
  window.history.replaceState(null, "", `#${encodeURIComponent(question)}`);
  wake();
}

export const nextQuestion = () => model.reply.questions.find((one) => one.waiting && one !== model.question);

export function next() {
  const index = place();
  const [open] = openAfter(index);
  if (open !== undefined) pickUp(open);
  else if (!shown()) goTo((nextQuestion() ?? model.question).id);
  else if (model.stacks[index] && isOpen(model.stacks[index][0])) toast("This is the last one that needs a mark.");
  else pickUp(model.question.isAutomatic ? index + 1 : -1);
}

export function step(by) {
  const last = model.stacks.length - 1;
  pickUp(shown() ? Math.min(Math.max(place() + by, 0), last) : by > 0 ? 0 : last);
}

export function stepWithin(by) {
  if (hand.rows.length < 2) return;
  Object.assign(hand, { at: (hand.at + by + hand.rows.length) % hand.rows.length, html: "" });
  look();
}

export function stepQuestion(by) {
  const ids = model.reply.questions.map((question) => question.id);
  goTo(ids.at((ids.indexOf(model.wanted) + by) % ids.length));
}

/** `opposite` takes it back. */
export function act(action, opposite, words) {
  send(action);
  history.push({ opposite, words, question: hand.question, who: shown()?.who });
}

export function undo() {
  const last = history.pop();
  if (!last) return toast("There is nothing to undo.");
  send(last.opposite);
  goTo(last.question, last.who);
  toast(`Undid ${last.words}.`);
}

export function give(change) {
  if (!canMark()) return toast("There is no answer in view to mark.");
  const targets = chosen()
    .map(({ who, version, appraisal }) => ({ who, version, before: appraisal, after: { ...appraisal, ...change } }))
    .filter(({ before, after }) => !sameAppraisal(before, after));
  if (!targets.length) return;
  for (const row of chosen()) row.appraisal = { ...row.appraisal, ...change };
  const action = { type: "Give", question: hand.question, targets };
  const back = targets.map((target) => ({ ...target, before: target.after, after: target.before }));
  const what = Object.keys(change).join() === "comment" ? "comment" : "mark";
  act(action, { ...action, targets: back }, `the ${what} for ${counted(targets.length, "student")}`);
}

export function toggle(item) {
  if (!item || !shown()) return;
  const { appraisal, automatic } = shown();
  const had = itemsOf(appraisal).map((one) => one.id);
  const items = had.includes(item.id) ? had.filter((id) => id !== item.id) : [...had, item.id];
  const start = model.question.isAutomatic ? automatic : 0;
  give({ items, base: items.length ? (had.length ? appraisal.base : start) : null });
}

export function setScore(score) {
  if (!(score >= 0 && score <= model.question.points)) {
    return toast(`A score must be a number from 0 to ${model.question.points}.`);
  }
  const items = itemsOf(shown().appraisal).map((item) => item.id);
  give({ items, base: items.length ? Math.round((score - totalOf(shown().appraisal)) * 1e6) / 1e6 : score });
}

/** An answer that is just like this one, and has been marked. */
export const twin = () =>
  shown() && isOpen(shown()) && model.stacks.find(([row]) => row.group === shown().group && !isOpen(row) && row.appraisal.base !== null && row.who !== shown().who)?.[0];

export function editItem(before, after) {
  const { items } = model.rubric;
  if (after && !(after.text.trim() && Math.abs(after.points) <= model.question.points)) {
    return toast(`An item needs words, and points from −${model.question.points} to ${model.question.points}.`);
  }
  after &&= { id: newId(), ...after };
  const position = before ? items.findIndex((item) => item.id === before.id) : items.length;
  const from_full = items.length || !after ? model.rubric.fromFull : !model.question.isAutomatic && after.points < 0;
  const action = { type: "EditItem", question: model.question.id, before, after, position, from_full };
  act(action, { ...action, before: after, after: before }, "the change to the rubric");
  return after;
}

export function countFrom(from_full) {
  const action = { type: "CountFrom", question: model.question.id, from_full };
  act(action, { ...action, from_full: !from_full }, "the change to the rubric");
}

export function settle({ kind, about }, decision, versions) {
  const action = { type: "Settle", kind, about, decision, versions };
  if (kind === "held" || kind === "absent") act(action, { ...action, decision: "" }, "the decision");
  else send(action); // it makes ordinary marks, which are changed as any other is
}
