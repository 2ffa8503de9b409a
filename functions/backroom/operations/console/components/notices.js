// Telling the user a state, a success or an error.

import { html } from "htm/preact";
import { ApiError } from "../data/api.js";
import { sentence, words } from "../locale/words.js";

/**
 * @import {Children} from "./layout.js"
 * @typedef {"good" | "warn" | "bad" | "busy" | "plain"} Tone
 * @typedef {Record<string, string | ((detail: string) => string)>} Messages the screen's own words, by error code
 */

/** @type {Record<string, string[]>} */
const STATES_BY_TONE = {
  good: ["completed", "approved", "delivered", "healthy", "live", "created"],
  bad: ["failed", "rejected", "failing", "permanent", "engine_failed", "crashed", "timeout", "deleted"],
  warn: ["waiting", "retryable", "interrupted", "degraded", "always_pass", "always_fail", "updated"],
  busy: ["pending", "processing", "running"],
};

/** @param {{state: string, tone?: Tone, children?: Children}} props */
export function Badge({ state, tone, children }) {
  const usualTone = Object.keys(STATES_BY_TONE).find((each) => STATES_BY_TONE[each].includes(state));
  return html`<span class="badge ${tone ?? usualTone ?? "plain"}">${children ?? words(state)}</span>`;
}

/** @param {{tone?: Tone, children: Children}} props */
export const Notice = ({ tone = "plain", children }) => html`
  <div class="notice ${tone}" role=${tone === "bad" ? "alert" : "status"}>${children}</div>
`;

/**
 * @param {unknown} error an exception, or the API's `{code, detail}`
 * @param {Messages} [messages]
 */
export function describeError(error, messages = {}) {
  const problem = /** @type {{code?: string, detail?: string, message?: string}} */ (error);
  const detail = problem.detail ?? problem.message ?? String(error);
  const message = messages[problem.code ?? ""] ?? detail;
  return sentence(typeof message === "string" ? message : message(detail));
}

/** @param {{error: unknown, messages?: Messages}} props */
export const ErrorNotice = ({ error, messages }) =>
  error ? html`<${Notice} tone="bad">${describeError(error, messages)}<//>` : null;

/** @type {(text: string, tone?: Tone) => void} */
export function toast(text, tone = "good") {
  const note = Object.assign(document.createElement("p"), { className: `notice ${tone}`, textContent: text });
  const toasts = /** @type {HTMLElement} */ (document.querySelector(".toasts"));
  toasts.append(note);
  toasts.togglePopover(false); // showing it again puts it above any open dialog
  toasts.togglePopover(true);
  setTimeout(() => note.remove(), tone === "good" ? 5000 : 12_000);
}

/** @type {(error: unknown, messages?: Messages) => void} */
export function toastError(error, messages) {
  if (!(error instanceof ApiError)) console.error(error);
  toast(describeError(error, messages), "bad");
}
