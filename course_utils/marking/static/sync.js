// Talking to the server: actions go one at a time and in order, and each reply brings the class up to date.

import { $, newId } from "./dom.js";
import { model, rebuild, take } from "./model.js";
import * as outbox from "./outbox.js";

const POLL = 2000;
const PAGE = newId();
export const events = new EventTarget();
const tell = (name) => events.dispatchEvent(new Event(name));

export let wake = () => {};

export function send(action) {
  outbox.add({ ...action, marker: $("marker").value });
  rebuild();
  wake();
}

async function exchange() {
  const [letter] = outbox.unsent();
  const { wanted, reply: last } = model;
  const known = last?.question === wanted ? { epoch: last.epoch, revision: last.revision } : {};
  try {
    const reply = await outbox.post("state", { question: wanted, ...known, action: letter?.action });
    const hasClashed = Object.keys(reply.clashes).length > 0;
    if (letter) outbox.remove(letter);
    if (hasClashed) outbox.setAside(letter, reply.clashes);
    if (wanted === model.wanted) take(reply);
    if (hasClashed || letter?.action.type === "Settle") tell("overtaken");
    model.failure = "";
  } catch (error) {
    if (!(letter && error instanceof outbox.Refusal)) return void (model.failure = error.message);
    outbox.remove(letter);
    outbox.add(letter.action, { problem: error.message });
    rebuild();
    tell("overtaken");
  }
}

export async function keepInStep() {
  for (;;) {
    await exchange();
    tell("change");
    if (model.failure || (!outbox.unsent().length && model.reply?.question === model.wanted)) {
      await new Promise((resolve) => setTimeout((wake = resolve), POLL));
    }
  }
}

export async function announce(who = "") {
  const place = { page: PAGE, question: model.wanted, who, marker: $("marker").value };
  model.others = await outbox.post("here", place).catch(() => []);
}

const panels = new Map(); // HTML, or null while it is on its way
const keyOf = (row) => JSON.stringify([model.question.id, row.who, row.version, row.work, model.reply.epoch]);
const questionKey = () => JSON.stringify([model.question.id, model.reply.epoch]);

export const panelOf = (row) => panels.get(keyOf(row));
export const questionPanel = () => panels.get(questionKey());

export async function fetchPanels(rows) {
  const missing = rows.filter((row) => !panels.has(keyOf(row)));
  if (!missing.length) return;
  const [keys, asked] = [missing.map(keyOf), questionKey()];
  for (const key of keys) panels.set(key, null);
  try {
    const versions = Object.fromEntries(missing.map((row) => [row.who, row.version]));
    const reply = await outbox.post("panels", { question: model.question.id, versions });
    missing.forEach((row, index) => panels.set(keys[index], reply.answers[row.who]));
    panels.set(asked, reply.question);
    tell("panels");
  } catch {
    for (const key of keys) panels.delete(key); // they are asked for again after the next exchange
  }
}
