// The whole widget: the server's preview, the same on the product, and a field for each slot.

import { html } from "htm/preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Field } from "./fields.js";
import { drawOnProduct, loadImage } from "./product.js";

/** @typedef {{session: import("../state/session.js").Session, words: import("./words.js").Words}} Props */

/** @param {Props & {id: string, onReload: () => void}} props */
export function Layout({ session, words, id, onReload }) {
  const { form } = session;
  const [turned, setFacing] = useState(/** @type {number | undefined} */ (undefined));
  const error = words.generalError(session);
  const alert = error && html`<p class="backroom-message backroom-error" role="alert">${error}</p>`;
  if (!form) {
    const reload = html`<button type="button" class="backroom-button" onClick=${onReload}>${words.say("retry")}</button>`;
    return error ? [alert, reload] : html`<p role="status">${words.say("loading")}</p>`;
  }

  const firstRequired = form.slots.find(({ required }) => required);
  const facing = turned ?? facingOf(firstRequired, form.product) ?? 0.5;

  /** @param {Api.Slot} slot */
  const bringIntoView = (slot) => {
    if (!slot.frames.some(({ page }) => page === session.page)) session.showPage(slot.frames[0].page);
    if (slot.takes !== "choice") setFacing(facingOf(slot, form.product) ?? facing);
  };

  return html`
    <div class="backroom-layout">
      <${Stage} session=${session} words=${words} form=${form} facing=${facing} onTurn=${setFacing} />
      <div class="backroom-fields">
        ${session.notice && html`<p class="backroom-message" role="status">${words.say(session.notice)}</p>`}
        ${form.slots.map(
          (slot, index) => html`
            <${Field} key="${slot.takes} ${slot.key}" session=${session} form=${form} slot=${slot} words=${words}
              id="${id}-${index}" onFocus=${() => bringIntoView(slot)} />`,
        )}
        ${alert}
      </div>
    </div>
  `;
}

/** @param {Props & {form: Api.ShopperForm, facing: number, onTurn: (facing: number) => void}} props */
function Stage({ session, words, form, facing, onTurn }) {
  const { page, pages } = session;
  const preview = pages.get(page)?.preview;
  const product = form.product?.page === page ? form.product : null;
  const isStale = !session.isShownPageCurrent;
  /**
   * @param {number} step
   * @param {string} name
   */
  const pageButton = (step, name) => html`
    <button type="button" class="backroom-button"
      onClick=${() => session.showPage(((page - 1 + step + form.pages) % form.pages) + 1)}>${words.say(name)}</button>
  `;
  return html`
    <div class="backroom-stage">
      <div class="backroom-pictures ${isStale ? "backroom-stale" : ""}" aria-busy=${isStale && !session.error}>
        ${
          preview &&
          product &&
          html`<${OnProduct} product=${product} artwork=${preview.image} facing=${facing} words=${words} />`
        }
        ${preview && html`<img class="backroom-preview" src=${preview.image} alt=${words.say("preview")} />`}
        ${preview && html`<${Enlarger} image=${preview.image} words=${words} />`}
      </div>
      ${
        product?.mug &&
        html`
          <label class="backroom-slider">
            ${words.say("turn")}
            <input type="range" min="0" max="1" step="0.02" value=${facing}
              onInput=${(/** @type {any} */ event) => onTurn(Number(event.target.value))} />
          </label>`
      }
      ${
        form.pages > 1 &&
        html`
          <div class="backroom-row backroom-pages">
            ${pageButton(-1, "previous")}
            <span aria-live="polite">${words.say("page", { page, pages: form.pages })}</span>
            ${pageButton(1, "next")}
          </div>`
      }
    </div>
  `;
}

/**
 * On a phone, the preview is too small to proofread.
 * @param {{image: string, words: Props["words"]}} props
 */
function Enlarger({ image, words }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const [isOpen, setOpen] = useState(false);
  useEffect(() => dialog.current?.showModal(), [isOpen]);
  const enlarged = html`
    <dialog ref=${dialog} class="backroom-enlarged" aria-label=${words.say("preview")}
      onClick=${() => dialog.current?.close()} onClose=${() => setOpen(false)}>
      <img src=${image} alt="" />
      <button type="button" class="backroom-button">${words.say("close")}</button>
    </dialog>`;
  return html`
    <button type="button" class="backroom-enlarge" aria-label=${words.say("enlarge")} onClick=${() => setOpen(true)}>
      <svg viewBox="0 0 20 20" aria-hidden="true"><path d="M12 3h5v5M17 3l-5 5M8 17H3v-5M3 17l5-5" /></svg>
    </button>
    ${isOpen && enlarged}
  `;
}

/** @param {{product: Api.ShownProduct, artwork: string, facing: number, words: Props["words"]}} props */
function OnProduct({ product, artwork, facing, words }) {
  const [image, setImage] = useState(product.image);
  useEffect(() => {
    let isCurrent = true;
    Promise.all([product.image, artwork].map(loadImage)).then(([photo, flat]) => {
      if (!isCurrent) return;
      // A browser shrinks an <img> smoothly, and a <canvas> coarsely.
      const canvas = document.createElement("canvas");
      drawOnProduct(canvas, photo, flat, /** @type {import("./product.js").Placement} */ (product), facing);
      setImage(canvas.toDataURL());
    });
    return () => {
      isCurrent = false;
    };
  }, [product, artwork, facing]);
  return html`<img class="backroom-product" src=${image} alt=${words.say("on_product")} />`;
}

/**
 * How a mug must be turned to show this slot.
 * @param {Api.Slot | undefined} slot
 * @param {Api.ShownProduct | null} product
 */
function facingOf(slot, product) {
  const frame = slot?.frames.find(({ page }) => page === product?.page);
  if (!frame || !product) return undefined;
  const middle = frame.corners.reduce((sum, [x]) => sum + Number(x), 0) / frame.corners.length;
  return Math.max(0, Math.min(1, middle / product.page_width));
}
