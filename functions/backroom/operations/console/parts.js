// What the screens are made of.

import { get } from "./api.js";
import { fill, h, href, newId, words } from "./dom.js";

export const heading = (name, about, ...actions) =>
  h("header.heading", h("div", h("h1", { tabindex: -1 }, name), about && h("p", about)), h(".row", actions));

export const card = (name, ...content) => h("section.card", name && h("h2", name), content);
export const empty = (what, how, ...actions) => h(".empty", h("strong", what), h("p", how), actions);
export const back = (name, ...to) => h("a.back", { href: href(...to) }, `← ${name}`);
export const code = (text) => h("code", text);

/** `describe` gives the sentence for one of the `errors`. Unless it has one for each, the error's own `detail` is shown. */
export function problem(error, describe = () => null) {
  const sentences = (error.errors ?? []).map((each) => describe(each));
  const detail = sentences.length && sentences.every(Boolean) ? sentences.join("; ") : (error.detail ?? error.message);
  return h("p.notice.bad", { role: "alert" }, detail.replace(/^./, (first) => first.toUpperCase()), " ", error.code && code(error.code));
}

const TONES = {
  good: ["completed", "approved", "delivered", "healthy", "live", "created"],
  bad: ["failed", "rejected", "failing", "permanent", "engine_failed", "crashed", "timeout", "deleted"],
  warn: ["waiting", "retryable", "interrupted", "degraded", "always_pass", "always_fail", "updated"],
  busy: ["pending", "processing", "running"],
};

export const badge = (state, label = words(state)) =>
  h(`span.badge.${Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain"}`, label);

export function toast(text, tone = "good") {
  const note = h(`p.notice.${tone}`, text);
  document.querySelector(".toasts").append(note);
  setTimeout(() => note.remove(), tone === "good" ? 4000 : 12_000);
}

/** Does `work` unless it is already under way. The control stays enabled, so that it keeps the focus. */
export async function busy(control, work, onError = (error) => toast(problem(error).textContent, "bad")) {
  if (control.getAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    onError(error);
  } finally {
    control.removeAttribute("aria-busy");
  }
}

/** `looks` is such as ".primary". `about` tells a screen reader which of many such buttons this is. */
export const button = (label, work, looks = "", about = "") =>
  h(`button${looks}`, { type: "button", "aria-label": about && `${label} ${about}`, onclick: (event) => busy(event.currentTarget, work) }, label);

export const copyable = (label, text) =>
  h(".copyable", h("strong", label), h("pre", text), button("Copy", () => copy(text), ".small", label));

async function copy(text) {
  if (!navigator.clipboard) throw new Error("a browser copies only on https; select the text instead");
  await navigator.clipboard.writeText(text);
  toast("Copied");
}

export const facts = (pairs) =>
  h("dl.facts", Object.entries(pairs).map(([name, value]) => value != null && h("div", h("dt", name), h("dd", value))));

export const tabs = (label, current, links) =>
  h("nav.tabs", { "aria-label": label }, links.map(([key, name, to]) => h("a", { href: to, "aria-current": key === current && "page" }, name)));

/** `columns` gives each heading's cell for an item. The heading "Actions" is not shown. */
export function table(columns, items) {
  const head = Object.keys(columns).map((name) => h("th", name === "Actions" ? h("span.unseen", name) : name));
  return h("table", h("thead", h("tr", head)), h("tbody", items.map((item) => row(columns, item))));
}

const row = (columns, item) => h("tr", Object.entries(columns).map(([name, cell]) => h("td", { "data-label": name }, h("div", cell(item)))));

/** A list of the API, with a button for each further page. `show` makes one element of all the items so far. */
export async function paged(path, query, show, nothing) {
  const list = h(".stack"), items = [];
  async function load(after) {
    const page = await get(...path, { limit: 24, ...query, after });
    items.push(...page.items);
    fill(list, items.length ? show(items) : nothing, page.next && h("div", button("Show more", () => load(page.next))));
    if (after) list.querySelectorAll("tbody tr, li.tile")[items.length - page.items.length]?.querySelector("a, button")?.focus();
  }
  await load();
  return list;
}

/** A modal. `content` is given the function that closes it. */
export function dialog(name, content) {
  const id = newId(), close = () => modal.close();
  const top = h("header", h("h2", { id }, name), h("button.quiet", { type: "button", "aria-label": "Close", onclick: close }, "✕"));
  const modal = h("dialog", { "aria-labelledby": id, onclose: () => modal.remove() }, top, content(close));
  document.body.append(modal);
  modal.showModal();
  modal.querySelector("input, select")?.focus();
}
