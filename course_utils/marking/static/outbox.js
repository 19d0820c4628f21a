// Each action stays in the browser's storage until the server has it, or the marker has given it up.

import { newId } from "./dom.js";

const PREFIX = `course-mark/${document.body.dataset.store}/`;
const PATIENCE = 60_000;

export class Refusal extends Error {}

export async function post(verb, body = {}, patience = PATIENCE) {
  const response = await fetch(`api/${verb}`, {
    method: "POST",
    headers: { "X-XSRFToken": document.body.dataset.xsrf },
    body: JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    signal: AbortSignal.timeout(patience),
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response.json();
  if (response.status === 403) throw new Error("You are signed out. Open the server's link in another tab.");
  const { error } = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  throw response.status === 422 ? new Refusal(error) : new Error(error);
}

/** In the order that they were made. One with a `problem` waits for the marker, and not for the server. */
export const letters = Object.keys(localStorage)
  .filter((key) => key.startsWith(PREFIX))
  .map((key) => JSON.parse(localStorage[key]))
  .sort((a, b) => a.at - b.at);

export const unsent = () => letters.filter((letter) => !letter.problem);

function store(letter) {
  try {
    localStorage[PREFIX + letter.id] = JSON.stringify(letter);
  } catch {
    // The storage is full. The letter is still sent, and the page asks before it is closed.
  }
}

export function add(action, more = {}) {
  const letter = { id: newId(), at: Math.max(Date.now(), (letters.at(-1)?.at ?? 0) + 1), action, ...more };
  letters.push(letter);
  store(letter);
}

export function remove(letter) {
  letters.splice(letters.indexOf(letter), 1);
  localStorage.removeItem(PREFIX + letter.id);
}

/** Sets aside the part of a letter that was not done. Several tries at one answer make one problem. */
export function setAside({ action }, clashes) {
  if (action.type !== "Give") return add(action, { problem: "Some of that work has changed since you saw it." });
  const targets = action.targets.filter((target) => clashes[target.who]);
  for (const old of letters.filter((one) => one.clashes && one.action.question === action.question)) {
    const firsts = new Map(old.action.targets.map((target) => [target.who, target.before]));
    for (const target of targets) target.before = firsts.get(target.who) ?? target.before;
    old.action.targets = old.action.targets.filter((target) => !clashes[target.who]);
    if (old.action.targets.length) store(old);
    else remove(old);
  }
  add({ ...action, targets }, { problem: "clash", clashes });
}
