// The header, the list of answers, and the answer in hand.

import { $, button, counted, draw, fromServer, make, notice, number } from "./dom.js";
import * as desk from "./hand.js";
import { isOpen, lessRemoved, markOf, model, sameMark, sameAppraisal, scoreOf, watchers } from "./model.js";
import * as outbox from "./outbox.js";
import { questionPanel, send } from "./sync.js";

const { hand, shown } = desk;
const AROUND = 30; // answers listed on each side of the one in hand
export const nameOf = (who) => model.names?.[who] ?? `Student ${who.slice(0, 4)}`;

export function drawStatus() {
  const count = outbox.unsent().length;
  const waiting = count ? `${counted(count, "change")} not saved yet.` : "";
  const isTroubled = Boolean(model.failure) || outbox.letters.length > count;
  const calm = count ? "Saving…" : model.reply ? "✓ All saved" : "";
  draw($("status"), [isTroubled, calm], () => [isTroubled ? (outbox.letters.length ? "✗ Not saved" : "✗ Not connected") : calm]);
  $("status").className = isTroubled ? "failed" : "";
  const problems = outbox.letters.filter((letter) => letter.problem);
  draw($("problems"), [model.failure, model.failure && waiting, problems, !model.names], () => [
    model.failure && notice(`${model.failure} ${waiting} This browser keeps what you mark, and goes on trying.`),
    ...problems.map(problem),
  ]);
}

function problem(letter) {
  const { action, clashes } = letter;
  const close = () => (outbox.remove(letter), desk.pickUpAgain());
  const [first] = action.targets ?? [];
  const show = first && button("Show it", () => desk.goTo(action.question, first.who));
  const typed = first?.after.comment !== first?.before.comment ? ` Your comment was “${first.after.comment}”.` : "";
  if (!clashes) return notice(`Not saved: ${letter.problem}${typed}`, show, button("Dismiss", close));
  const whose = action.targets.length > 1 ? counted(action.targets.length, "student") : nameOf(first.who);
  const theirs = clashes[first.who];
  if (!theirs.appraisal) {
    return notice(`Not saved for ${whose}: the answer has changed since you saw it.${typed}`, show, button("Dismiss", close));
  }
  const insist = () => {
    const targets = action.targets.filter(({ who }) => clashes[who].appraisal).map(({ who, version, before, after }) => {
      const now = clashes[who].appraisal;
      const comment = after.comment === before.comment ? now.comment : after.comment;
      return { who, version, before: now, after: { ...(sameMark(before, after) ? now : after), comment } };
    });
    send({ ...action, targets });
    close();
  };
  const given = [theirs.score !== null && number(theirs.score), theirs.appraisal.comment && `“${theirs.appraisal.comment}”`];
  const mine = action.question === model.question?.id && markOf(first.after) !== null ? ` You gave ${number(markOf(first.after))}.` : "";
  const text = `Not saved for ${whose}: ${theirs.marker || "somebody else"} got there first, with ${given.filter(Boolean).join(" and ") || "no mark"}.`;
  return notice(text + mine + typed, show, button("Keep theirs", close), button("Use mine", insist));
}

export function drawHeader() {
  const { questions, size, final } = model.reply;
  draw($("questions"), [questions, model.question.id], () =>
    [false, true].map((isAutomatic) => {
      const options = questions
        .filter((one) => one.isAutomatic === isAutomatic)
        .map((one) => make("option", { value: one.id }, one.title, one.waiting && one !== model.question && ` (${one.waiting} waiting)`));
      return options.length && make("optgroup", { label: isAutomatic ? "Autograded" : "Marked by hand" }, ...options);
    }),
  );
  $("questions").value = model.wanted;
  const left = model.stacks.filter(([row]) => isOpen(row)).length;
  Object.assign($("progress"), { max: model.stacks.length || 1, value: model.stacks.length - left });
  $("left").textContent = left ? `${left.toLocaleString("en")} to mark` : "None to mark";
  $("final").textContent = `${final.toLocaleString("en")} of ${size.toLocaleString("en")} final`;
  $("names").ariaPressed = Boolean(model.names);
}

export function drawRail() {
  const index = desk.place();
  const start = Math.max(0, index - AROUND);
  const lines = model.stacks.slice(start, start + 2 * AROUND).map((rows) => {
    const [row] = rows;
    const signs = [rows.some((one) => one.isUnsent) && model.failure && "✗", rows.some((one) => one.copy) && "⚑", rows.length > 1 && `×${rows.length}`];
    const words = model.names && rows.length === 1 ? nameOf(row.who) : row.label;
    return [isOpen(row) ? "○" : number(scoreOf(row)), words, signs.filter(Boolean).join(" ")];
  });
  const more = (count) => count > 0 && make("p", { className: "quiet small" }, `${count.toLocaleString("en")} more`);
  const line = ([score, words, signs], n) =>
    make("button", { tabIndex: -1, "aria-current": start + n === index, onclick: () => desk.pickUp(start + n) },
      make("b", { className: score === "○" ? "waiting" : "" }, score), make("span", { className: "words" }, words), signs);
  if (draw($("rail"), [index, lines], () => [more(start), ...lines.map(line), more(model.stacks.length - start - lines.length)])) {
    $("rail").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  }
}

export function drawAnswer() {
  const row = shown();
  const asked = questionPanel();
  if (asked !== undefined || $("question").dataset.id !== hand.question) draw($("question"), [asked], () => fromServer(asked ?? ""));
  $("question").dataset.id = hand.question;
  const count = hand.rows.length;
  const group = `${counted(count, "student")}, ${model.question.isAutomatic ? row?.label : "the same answer"}`;
  const whose = !row ? "Done" : count === 1 ? nameOf(row.who) : hand.isAlone ? `${nameOf(row.who)}: ${row.label}` : group;
  draw($("whose"), whose, () => [whose]);
  draw($("members"), [count, hand.at, hand.isAlone, row && nameOf(row.who)], () =>
    count < 2 ? [] : [
      make("button", { "aria-label": "The student before", title: "Key: ,", onclick: () => desk.stepWithin(-1) }, "‹"),
      `${model.names ? `${nameOf(row.who)}, ` : ""}${hand.at + 1} of ${count}`,
      make("button", { "aria-label": "The next student", title: "Key: .", onclick: () => desk.stepWithin(1) }, "›"),
      button(hand.isAlone ? `Mark all ${count}` : "Mark only this one", () => (hand.isAlone = !hand.isAlone), "a"),
    ],
  );
  drawNotices(row);
  const waiting = desk.nextQuestion();
  const done = `Nothing here needs a mark. ${waiting ? `Press Enter for “${waiting.title}”.` : "Press p for whatever else is pending."}`;
  const words = !row ? done : model.failure ? "This answer cannot be fetched until the server is back." : "…";
  if (draw($("answer"), [row?.who, hand.html || words], () => (hand.html ? fromServer(hand.html) : [make("p", { className: "quiet" }, words)]))) {
    const { top, bottom } = $("whose").getBoundingClientRect();
    if (top < $("desk").offsetTop || bottom > innerHeight) $("work").scrollIntoView();
  }
  for (const link of $("answer").querySelectorAll("a")) link.target = "_blank";
  $("answer").dataset.who = hand.html ? row.who : "";
}

function drawNotices(row) {
  const now = row && model.rows.get(row.who);
  const isReplaced = row && now?.version !== row.version;
  const isOvertaken = now && !sameAppraisal(lessRemoved(now.appraisal), lessRemoved(row.appraisal));
  const here = row ? watchers(desk.place()).map((other) => other.marker) : [];
  const doubt = row && isOpen(row) && row.doubt;
  const twin = desk.twin();
  const settle = (decision) => desk.settle(doubt, decision, Object.fromEntries(desk.chosen().map((one) => [one.who, one.work])));
  const earlier = row?.earlier?.score == null ? "" : ` It had ${number(row.earlier.score)} of ${number(row.earlier.points)}.`;
  draw($("notices"), [row?.who, isReplaced, isOvertaken && now, here, doubt, twin, row?.copy], () => [
    isReplaced && notice("This answer has just been replaced.", button("Show the new one", desk.pickUpAgain)),
    isOvertaken && !isReplaced && notice(`${now.marker || "Somebody else"} has just changed this mark.`, button("Show theirs", desk.pickUpAgain)),
    here.length && notice(`Also looking at this: ${here.join(", ")}.`),
    row?.copy && notice(`⚑ Possible copy. ${row.copy}`),
    doubt && notice(`Not final: ${doubt.text}.${earlier} Mark it, or:`,
      ...Object.entries(doubt.decisions).map(([decision, words]) => button(words, () => settle(decision)))),
    twin && notice(`An answer just like it has ${number(scoreOf(twin))}.`, button("Give the same", () => desk.give(twin.appraisal), "s")),
  ]);
}
