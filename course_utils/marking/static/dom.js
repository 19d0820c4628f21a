// Text only ever goes in as text. HTML comes from the server, which has made it inert.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.filter(Boolean));
  return element;
}

export const button = (label, onclick, key) =>
  make("button", { type: "button", onclick }, key && make("kbd", {}, key), key && " ", label);

export const notice = (text, ...buttons) => make("div", { className: "notice" }, make("span", {}, text), ...buttons);

const drawn = new WeakMap();

/** Builds the children again only when `basis` has changed, so that focus, selection and scrolling stay. */
export function draw(parent, basis, build) {
  const signature = JSON.stringify(basis);
  if (drawn.get(parent) === signature) return false;
  drawn.set(parent, signature);
  const controls = () => [...parent.querySelectorAll("button, input, textarea")];
  const focused = controls().indexOf(document.activeElement);
  parent.replaceChildren(...build().filter(Boolean));
  controls()[focused]?.focus();
  return true;
}

export const fromServer = (html) => [...make("template", { innerHTML: html }).content.childNodes];

let timer;

export function toast(text) {
  $("toast").textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => $("toast").replaceChildren(), 3500);
}

export const number = (value) => String(Math.round(value * 100) / 100);
export const signed = (value) => (value > 0 ? "+" : "") + number(value).replace("-", "−");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const readNumber = (text) => (text.trim() ? Number(text.replace(",", ".").replace("−", "-")) : NaN);
export const newId = () => Date.now().toString(36) + Math.random().toString(36).slice(2, 8);
