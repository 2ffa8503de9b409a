// Modal dialogs: any content, and the question before a step that cannot be undone.

import { html, render } from "htm/preact";
import { useRef, useState } from "preact/hooks";
import { Button, useBusy } from "./button.js";
import { ErrorNotice, toastError } from "./notices.js";

/**
 * @import {Children} from "./layout.js"
 * @import {Messages} from "./notices.js"
 */

/**
 * Resolves with what the content passes to `close`, or with undefined if the user dismisses the dialog.
 * @template T
 * @param {string} title
 * @param {(close: (result?: T) => void) => Children} content
 * @param {{wide?: boolean, locked?: boolean}} [options] a locked dialog is closed only by its content
 * @returns {Promise<T | undefined>}
 */
export function openDialog(title, content, { wide = false, locked = false } = {}) {
  const dialog = document.createElement("dialog");
  const opened = new AbortController();
  const { promise, resolve } = /** @type {PromiseWithResolvers<T | undefined>} */ (Promise.withResolvers());
  /** @param {T} [result] */
  function close(result) {
    opened.abort();
    dialog.close();
    render(html``, dialog);
    dialog.remove();
    resolve(result);
  }
  const whileOpen = { signal: opened.signal };
  if (locked) {
    // A browser lets a page refuse Escape only once, so the dialog is opened again.
    dialog.addEventListener("cancel", (event) => event.preventDefault(), whileOpen);
    dialog.addEventListener("close", () => dialog.showModal(), whileOpen);
    addEventListener("beforeunload", (event) => event.preventDefault(), whileOpen);
  } else {
    dialog.addEventListener("close", () => close(), whileOpen);
    addEventListener("popstate", () => close(), whileOpen);
  }
  dialog.ariaLabel = title;
  dialog.classList.toggle("large", wide);
  const cross = html`<${Button} look="quiet" label="Close" onClick=${() => close()}>✕<//>`;
  render(html`<header><h2>${title}</h2>${!locked && cross}</header><div class="stack">${content(close)}</div>`, dialog);
  document.body.append(dialog);
  dialog.showModal();
  const first = /** @type {HTMLElement | null} */ (dialog.querySelector("input, select, textarea, .stack button"));
  first?.focus({ preventScroll: true }); // a long question is read from its start
  return promise;
}

/**
 * @typedef {object} Confirmation
 * @property {string} title such as "Delete 3 coupons?"
 * @property {Children} consequence what the step will touch, and how many
 * @property {string} action the button's text
 * @property {() => unknown} [run] the step. Its error is shown in the dialog
 * @property {"danger" | "primary"} [look]
 * @property {Messages} [messages]
 */

/**
 * Asks before a step that deletes, prints or changes live prices. The focus starts on Cancel, so Enter does no harm.
 * Resolves with whether the step was taken.
 * @param {Confirmation} confirmation
 */
export const confirm = async (confirmation) =>
  Boolean(await openDialog(confirmation.title, (close) => html`<${Question} ...${confirmation} close=${close} />`));

/** @param {Confirmation & {close: (isConfirmed: boolean) => void}} props */
function Question({ consequence, action, run, look = "danger", messages, close }) {
  const [error, setError] = useState(/** @type {unknown} */ (null));
  const [isRunning, runOnce] = useBusy();
  const buttons = useRef(null);
  async function proceed() {
    try {
      await runOnce(() => run?.());
      close(true);
    } catch (thrown) {
      if (buttons.current) setError(thrown);
      else toastError(thrown, messages); // the dialog has been dismissed meanwhile
    }
  }
  return html`
    ${typeof consequence === "string" ? html`<p>${consequence}</p>` : consequence}
    <${ErrorNotice} error=${error} messages=${messages} />
    <div class="row" ref=${buttons}>
      <${Button} disabled=${isRunning} onClick=${() => close(false)}>Cancel<//>
      <${Button} look=${look} onClick=${proceed}>${action}<//>
    </div>
  `;
}
