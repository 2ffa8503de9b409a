// Making elements. Text is only ever added as text, so nothing a user wrote can become markup.

/** `h("a.button", {href}, "Open")`. The attributes may be left out, and a child that is null or false is. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

let ids = 0;
export const newId = () => `e${++ids}`;

/** The address of a screen: `href("jobs", id)`, or `href("jobs", {status})`. */
export function href(...parts) {
  const query = Object.entries(parts.at(-1)?.constructor === Object ? parts.pop() : {}).filter(([, value]) => value);
  return `#/${parts.map(encodeURIComponent).join("/")}${query.length ? `?${new URLSearchParams(query)}` : ""}`;
}

export const go = (...parts) => (location.hash === href(...parts) ? reload() : void (location.hash = href(...parts)));
export const reload = () => void dispatchEvent(new Event("reload"));

/** Runs `work` every so often, while the tab is visible and `element` is on the page. */
export function every(seconds, element, work) {
  setTimeout(async () => {
    if (!element.isConnected) return;
    if (!document.hidden) await work().catch(() => {});
    every(seconds, element, work);
  }, seconds * 1000);
  return element;
}

export const words = (name) => name.replaceAll("_", " ");
export const title = (name) => words(name).replace(/^./, (first) => first.toUpperCase());
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const sum = (items, of = (value) => value) => items.reduce((total, item) => total + of(item), 0);

export function duration(ms) {
  if (ms == null) return "–";
  return ms < 1000 ? `${ms} ms` : ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const when = (time) => (time ? h("time", { datetime: time, title: time }, moment(time)) : "–");
