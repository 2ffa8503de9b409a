// <backroom-customizer>: a shopper makes a design in it, and it gives the surrounding form that design's id.
//
// It has no shadow root, so that the shop's styles apply inside it. Its field is an ordinary hidden input, because
// jQuery's serialize(), which many shops send their forms with, skips form-associated custom elements.

import { html, render } from "htm/preact";
import { Client } from "./state/api.js";
import { recall, remember } from "./state/history.js";
import { Session } from "./state/session.js";
import cropperStyles from "./view/cropper.css";
import { Layout } from "./view/layout.js";
import styles from "./view/styles.css";
import { Words } from "./view/words.js";

const sheet = new CSSStyleSheet();
sheet.replaceSync(styles + cropperStyles);
let widgets = 0;

class Customizer extends HTMLElement {
  static observedAttributes = ["template", "key", "design", "name", "variables", "lang", "texts"];

  #id = `backroom-${++widgets}`;
  /** @type {Session | null} */
  #session = null;
  /** The attributes that the session was opened with. */
  #opened = "";
  #announced = "";
  /** @type {HTMLFormElement | null} */
  #form = null;
  #startAgain = () => this.#open({ design: this.getAttribute("design") ?? "" });
  /** @type {EventTarget | null} What had the focus when the form was sent too early. */
  #interrupted = null;

  /** The design's id, or "" while the current state cannot be printed. */
  get value() {
    return this.#session?.id ?? "";
  }

  connectedCallback() {
    const root = /** @type {Document | ShadowRoot} */ (this.getRootNode());
    if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    this.style.setProperty("--backroom-behind", colourBehind(this));
    this.#form = this.closest("form");
    this.#form?.addEventListener("reset", this.#startAgain);
    this.#followAttributes();
  }

  disconnectedCallback() {
    this.#form?.removeEventListener("reset", this.#startAgain);
    this.#session?.pause();
  }

  attributeChangedCallback() {
    queueMicrotask(() => this.#followAttributes()); // a script may be about to set more of them
  }

  #followAttributes() {
    if (!this.isConnected) return;
    const wanted = JSON.stringify(["template", "key", "design"].map((name) => this.getAttribute(name)));
    if (wanted !== this.#opened) {
      this.#opened = wanted;
      const design = this.getAttribute("design") ?? "";
      this.#open((!this.#session && recall(this.#storageKey, design)) || { design });
    }
    this.#session?.setVariables(this.#json("variables"));
    this.#session?.resume();
    this.#update();
  }

  /** Tells this widget's stored work from that of others which the tab has shown. */
  get #storageKey() {
    return `${this.#id} ${location.pathname} ${this.#opened}`;
  }

  /** @param {import("./state/history.js").Work} work */
  #open(work) {
    this.#session?.close();
    const client = new Client(this.getAttribute("key") ?? "");
    this.#session = new Session(client, this.getAttribute("template") ?? "", () => this.#update());
    this.#session.setVariables(this.#json("variables"));
    this.#session.open(work);
  }

  /** It runs in the same task as the edit, so a form can never be sent with the id of an earlier state. */
  #update() {
    const session = this.#session;
    if (!session) return;
    const words = new Words(this.closest("[lang]")?.getAttribute("lang") || navigator.language, this.#json("texts"));
    const blocker = session.id ? null : words.blocker(session);
    const slot = blocker?.slot?.takes === "choice" ? undefined : blocker?.slot;
    // An invalid control holds the form back. Where no slot's input is at fault, an unseen checkbox takes that part.
    const invalid = `${this.#id}-${slot ? session.form?.slots.indexOf(slot) : "status"}`;
    const onFocus = (/** @type {FocusEvent} */ event) => {
      this.#interrupted = event.relatedTarget;
    };
    const status = html`
      <input type="checkbox" id=${invalid} class="backroom-status" tabindex="-1" aria-label=${words.say("status")}
        onFocus=${onFocus} />`;
    const focused = this.querySelector(".backroom-status:focus");
    render(
      html`
        <div><${Layout} session=${session} words=${words} id=${this.#id} onReload=${this.#startAgain} /></div>
        <input type="hidden" name=${this.getAttribute("name")} value=${session.id} />
        ${blocker && !slot && status}`,
      this,
    );
    if (focused && !focused.isConnected) /** @type {HTMLElement | null} */ (this.#interrupted)?.focus();
    for (const input of [...this.querySelectorAll("input"), ...this.querySelectorAll("textarea")]) {
      input.setCustomValidity(blocker && input.id === invalid ? blocker.text : "");
    }
    const { work } = session;
    if (work) remember(this.#storageKey, work);
    if (session.id === this.#announced) return;
    this.#announced = session.id;
    this.dispatchEvent(new CustomEvent("designchange", { bubbles: true, detail: { design: session.id } }));
  }

  /**
   * @param {string} attribute
   * @returns {Record<string, string>}
   */
  #json(attribute) {
    try {
      return JSON.parse(this.getAttribute(attribute) || "{}") ?? {};
    } catch {
      console.error(`backroom-customizer: the attribute "${attribute}" must be a JSON object`);
      return {};
    }
  }
}

/**
 * The preview stays in view while the fields scroll under it, so it needs the page's background.
 * @param {Element | null} element
 * @returns {string}
 */
function colourBehind(element) {
  if (!element) return "Canvas";
  const colour = getComputedStyle(element).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? colourBehind(element.parentElement) : colour;
}

if (!customElements.get("backroom-customizer")) customElements.define("backroom-customizer", Customizer);
