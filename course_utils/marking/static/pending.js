// All that keeps scores from being final, each cause with the step that settles it for everyone.

import { $, button, counted, draw, make } from "./dom.js";
import * as desk from "./hand.js";
import { model } from "./model.js";
import { post } from "./outbox.js";
import { send, wake } from "./sync.js";
import { nameOf } from "./view.js";

const LISTED = 20;
let said = "";

export async function drawPending() {
  if (!$("pending").open) return;
  const causes = await post("pending").catch(() => null);
  if (!causes) return;
  draw($("causes"), [causes, said, !model.names], () => [
    said && make("p", { role: "status" }, said),
    ...causes.map(line),
    !causes.length && make("p", {}, "Nothing. Every score is final, and ready for ", make("code", {}, "course export"), "."),
  ]);
}

function line(cause) {
  const who = Object.keys(cause.versions);
  const show = () => ($("pending").close(), desk.goTo(cause.question, who[0]));
  const named = model.names && ` (${who.slice(0, LISTED).map(nameOf).join(", ")}${who.length > LISTED ? ", …" : ""})`;
  return make("div", { className: "group" },
    make("span", {}, make("b", {}, counted(who.length, "student")), `: ${cause.text}`, named),
    cause.question && button("Show", show),
    ...Object.entries(cause.decisions).map(([decision, words]) => button(words, () => desk.settle(cause, decision, cause.versions))),
    cause.kind === "regrade" && button("Grade now", grade),
    ...(cause.kind === "time" ? who.slice(0, LISTED).map(timeForm) : []),
    cause.kind === "file" && make("em", { className: "quiet" }, "Or leave only the right notebook in submitted/, and grade again."),
    cause.kind === "unscored" && make("em", { className: "quiet" }, "They need to hand in again."));
}

function timeForm(who) {
  const time = make("input", { required: true, placeholder: "2026-10-09 23:50" });
  const onsubmit = (event) => (event.preventDefault(), send({ type: "GiveTime", who, time: time.value }));
  return make("form", { onsubmit }, make("label", {}, `${nameOf(who)} handed in at `, time), " ", make("button", {}, "Set"));
}

async function grade() {
  said = "Grading…";
  ({ said } = await post("grade", {}, 86_400_000).catch((error) => ({ said: error.message })));
  wake();
}
