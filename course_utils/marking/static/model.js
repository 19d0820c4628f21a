// One question across the class: what the server last said, with the unsent actions laid over it.

import { unsent } from "./outbox.js";

export const model = {
  wanted: decodeURIComponent(location.hash.slice(1)), // the question to show; "" lets the server choose
  reply: null,
  question: null,
  rubric: null,
  rows: new Map(),
  stacks: [], // answers that are alike and have the same mark
  stackOf: new Map(),
  others: [], // where the other markers are
  names: null,
  failure: "", // why the server is not taking marks
};

const stored = new Map();
const KINDS = ["answer", "passed", "blank"];

export const sameMark = (a, b) => a.base === b.base && String(a.items.toSorted()) === String(b.items.toSorted());
export const sameAppraisal = (a, b) => sameMark(a, b) && a.comment === b.comment;

export function take(reply) {
  if (reply.isWhole) stored.clear();
  for (const row of reply.rows) stored.set(row.who, row);
  model.reply = reply;
  model.wanted = reply.question;
  model.question = reply.questions.find((question) => question.id === reply.question);
  rebuild();
}

export function rebuild() {
  if (!model.question) return;
  const rubric = { ...model.reply.rubric };
  model.rows = new Map(stored);
  for (const { action } of unsent().filter((letter) => letter.action.question === model.question.id)) {
    if (action.type === "CountFrom" || (action.type === "EditItem" && !rubric.items.length)) {
      rubric.fromFull = action.from_full;
    }
    if (action.type === "EditItem") {
      rubric.items = rubric.items.filter((item) => item.id !== (action.before ?? action.after).id);
      if (action.after) rubric.items.splice(action.position, 0, action.after);
    }
    for (const { who, version, after } of action.targets ?? []) {
      const row = stored.get(who);
      if (row?.version === version) model.rows.set(who, { ...row, appraisal: after, marker: action.marker, isUnsent: true });
    }
  }
  model.rubric = rubric;
  stack();
}

function stack() {
  const groups = Map.groupBy([...model.rows.keys()].sort().map((who) => model.rows.get(who)), (row) => row.group);
  const weight = (rows) => (model.question.isAutomatic ? rows.length : 0);
  const ordered = [...groups.values()].sort(
    (a, b) => KINDS.indexOf(a[0].kind) - KINDS.indexOf(b[0].kind) || weight(b) - weight(a),
  );
  const standing = ({ appraisal, doubt, earlier, isExcused }) =>
    JSON.stringify([appraisal.items.toSorted(), appraisal.base, appraisal.comment, doubt?.text, earlier, isExcused]);
  model.stacks = ordered.flatMap((rows) => (rows.length > 1 ? [...Map.groupBy(rows, standing).values()] : [rows]));
  model.stackOf = new Map(model.stacks.flatMap((rows, index) => rows.map((row) => [row.who, index])));
}

export const itemsOf = (appraisal) => model.rubric.items.filter((item) => appraisal.items.includes(item.id));

export function lessRemoved(appraisal) {
  const items = itemsOf(appraisal).map((item) => item.id);
  return { ...appraisal, items, base: items.length || !appraisal.items.length ? appraisal.base : null };
}

export const totalOf = (appraisal) =>
  itemsOf(appraisal).reduce((sum, item) => sum + item.points, model.rubric.fromFull ? model.question.points : 0);

/** What the marker's own appraisal is worth, or null. The server works it out again for the record. */
export function markOf(appraisal) {
  if (!appraisal.items.length) return appraisal.base;
  if (!itemsOf(appraisal).length) return null;
  return Math.min(Math.max(totalOf(appraisal) + appraisal.base, 0), model.question.points);
}

export const scoreOf = (row) => markOf(row.appraisal) ?? row.automatic;
export const isOpen = (row) => markOf(row.appraisal) === null && (row.automatic === null || Boolean(row.doubt));

export const watchers = (index) =>
  model.others.filter((other) => other.question === model.question.id && model.stackOf.get(other.who) === index);

/** The stacks after this one that need a mark, round to the start. Those that others are at come last. */
export function openAfter(index) {
  const all = [...model.stacks.keys()];
  const open = [...all.slice(index + 1), ...all.slice(0, Math.max(index, 0))].filter((i) => isOpen(model.stacks[i][0]));
  return [...open.filter((i) => !watchers(i).length), ...open.filter((i) => watchers(i).length)];
}
