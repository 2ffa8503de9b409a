// One shopper's work on one design. It keeps the previews and the saved design in step with the values.

import { asApiError } from "./api.js";
import { Photos } from "./photos.js";
import { firstMissing, noValues, own, pageContent, valuesFor, withoutSamples } from "./values.js";

const TYPING_PAUSE_MS = 150;
const BUSY_PAUSE_MS = 400;
const MIN_REFRESH_GAP_MS = 600; // keeps a shopper under a key's usual 120 requests a minute
const PREVIEW_SIZE = 1000;

/**
 * @import {ApiError, Client} from "./api.js"
 * @import {Work} from "./history.js"
 * @import {Values} from "./values.js"
 * @typedef {{preview: Api.Preview, content: string, edit: number}} DrawnPage
 */

export class Session {
  /** @type {Api.ShopperForm | null} */
  form = null;
  values = noValues();
  /** The saved design. It is empty unless it has exactly the current values, and every page could be drawn. */
  id = "";
  page = 1;
  /** @type {Map<number, DrawnPage>} */
  pages = new Map();
  /** @type {ApiError | null} */
  error = null;
  /** @type {"" | "design_gone" | "template_changed"} */
  notice = "";

  #client;
  #template;
  #onChange;
  /** Counts the edits. A reply belongs to the edit after which it was asked for. */
  #edit = 0;
  #timer = 0;
  #lastRefresh = Number.NEGATIVE_INFINITY;
  #runningRefreshes = 0;
  #series = "";
  #failures = 0;
  #isPaused = false;
  /** @type {Record<string, string>} */
  #variables = {};

  /**
   * @param {Client} client
   * @param {string} template
   * @param {() => void} onChange
   */
  constructor(client, template, onChange) {
    this.#client = client;
    this.#template = template;
    this.#onChange = onChange;
    this.photos = new Photos(client, () => this.#onChange());
  }

  /** @returns {Work | null} */
  get work() {
    return this.form && { design: this.id, series: this.#series, values: withoutSamples(this.form, this.values) };
  }

  /** Whether a required slot is empty, or a photo has not arrived. */
  get isIncomplete() {
    return !this.form || this.photos.uploads.size > 0 || Boolean(firstMissing(this.form, this.values));
  }

  get isShownPageCurrent() {
    return this.#isDrawn(this.page);
  }

  /** Those of the shown page stay while it is redrawn, so that they do not flicker. */
  get findings() {
    const pages = [...this.pages].filter(([page]) => page === this.page || this.#isDrawn(page));
    return pages.flatMap(([, { preview }]) => preview.findings);
  }

  /**
   * The part of a slot's photo that the server chose, such as the part with the faces.
   * @param {string} key
   * @param {number} page
   */
  automaticCrop(key, page) {
    const drawn = this.pages.get(page);
    const isSamePhoto = drawn?.content.includes(this.values.uploads[key]?.source);
    return drawn && isSamePhoto ? own(drawn.preview.crops, key) : undefined;
  }

  /** @param {Work} work a saved design to open again, values to go on with, or neither */
  async open({ design, series, values }) {
    this.#onChange();
    try {
      const saved = design ? await this.#savedForm(design) : null;
      const form = saved ?? (await this.#currentForm());
      this.#series = series ?? form.series;
      this.#setForm(form, (!saved && values) || /** @type {Values} */ (form.values));
      this.page = form.product?.page ?? 1;
      if (saved) this.id = design;
      this.setVariables(this.#variables);
      for (const { source } of Object.values(this.values.uploads)) this.photos.loadCopy(source).catch(() => {});
      this.#schedule(0);
    } catch (error) {
      this.error = asApiError(error);
      console.error(`backroom-customizer: ${this.error.message}`);
    }
    this.#onChange();
  }

  /** Asks for nothing more, while the widget is off the page. */
  pause() {
    this.#isPaused = true;
    clearTimeout(this.#timer);
  }

  resume() {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    this.#schedule(0);
  }

  close() {
    this.pause();
    this.#onChange = () => {};
    for (const key of this.photos.uploads.keys()) this.photos.cancel(key);
  }

  /** @param {(values: Values) => void} change */
  edit(change) {
    const before = JSON.stringify(this.values);
    change(this.values);
    if (JSON.stringify(this.values) !== before) this.#invalidate();
  }

  /** @param {Record<string, string>} variables those that the shop's page knows */
  setVariables(variables) {
    const withdrawn = Object.keys(this.#variables).filter((name) => !Object.hasOwn(variables, name));
    this.#variables = variables;
    const printed = Object.entries(variables).filter(([name]) => this.form?.variables.includes(name));
    this.edit((values) => {
      for (const name of withdrawn) delete values.variables[name];
      for (const [name, value] of printed) values.variables[name] = String(value);
    });
  }

  /** @param {number} page */
  showPage(page) {
    if (page === this.page) return;
    this.page = page;
    if (!this.isShownPageCurrent) this.#schedule(0);
    this.#onChange();
  }

  /**
   * @param {string} key
   * @param {File} file
   */
  setPhoto(key, file) {
    /** @param {string} source */
    const onDone = (source) => {
      this.values.uploads[key] = { source, crop: null };
      this.#invalidate();
    };
    this.photos.upload(key, file, { onDone, onError: () => this.#invalidate() });
    this.#invalidate();
  }

  /**
   * Gives up the slot's upload, so that its earlier photo stays. If there is no upload, it removes the photo.
   * @param {string} key
   */
  removePhoto(key) {
    if (!this.photos.cancel(key)) delete this.values.uploads[key];
    this.#invalidate();
  }

  /** After an edit: drops the saved design's id, and schedules a refresh. */
  #invalidate() {
    this.#edit++;
    this.id = "";
    this.error = null;
    this.#failures = 0;
    // A pending refresh is kept, so that the preview moves on while the shopper is still typing. While a reply is due,
    // it is put off instead, or previews would pile up on a slow network.
    const pause = this.#runningRefreshes ? BUSY_PAUSE_MS : TYPING_PAUSE_MS;
    if (this.#runningRefreshes || !this.#timer)
      this.#schedule(Math.max(pause, this.#lastRefresh + MIN_REFRESH_GAP_MS - performance.now()));
    this.#onChange();
  }

  /** @param {number} milliseconds */
  #schedule(milliseconds) {
    clearTimeout(this.#timer);
    if (!this.#isPaused) this.#timer = window.setTimeout(() => this.#refresh(), milliseconds);
  }

  /** Draws the page that is shown. If the values are complete, it checks the other pages too, and saves the design. */
  async #refresh() {
    const [edit, form] = [this.#edit, this.form];
    this.#timer = 0;
    this.#lastRefresh = performance.now();
    if (!form) return;
    const saves = !this.id && !this.isIncomplete;
    const others = Array.from({ length: saves ? form.pages : 0 }, (_, index) => index + 1);
    const due = [...new Set([this.page, ...others])].filter((page) => !this.#isDrawn(page));
    if (saves && !due.length) due.push(this.page);
    this.#runningRefreshes++;
    try {
      for (const page of due) {
        await this.#draw(form, page, saves && page === due.at(-1));
        if (edit !== this.#edit || this.#isPaused) return;
      }
      if (this.error?.isTemporary) this.error = null;
    } catch (error) {
      if (edit === this.#edit) await this.#recover(asApiError(error));
    } finally {
      this.#runningRefreshes--;
      this.#onChange();
    }
  }

  /**
   * @param {Api.ShopperForm} form
   * @param {number} page
   * @param {boolean} saves
   */
  async #draw(form, page, saves) {
    const [edit, content] = [this.#edit, pageContent(form, this.values, page)];
    const request = { ...this.values, version: form.version, series: this.#series, page, size: PREVIEW_SIZE };
    const reply = await this.#client.post(saves ? "customizer/designs" : "customizer/previews", request);
    // Replies may arrive in any order. A late one replaces neither a newer picture nor one that is current.
    if (edit > (this.pages.get(page)?.edit ?? -1) && !this.#isDrawn(page)) {
      this.pages.set(page, { preview: saves ? reply.preview : reply, content, edit });
    }
    if (saves && edit === this.#edit) {
      this.pages.set(page, { preview: reply.preview, content, edit });
      this.id ||= reply.id;
    }
    this.#onChange();
  }

  /** @param {ApiError} error */
  async #recover(error) {
    if (error.code === "template_changed") {
      try {
        this.#setForm(await this.#currentForm(), this.values);
        this.setVariables(this.#variables); // the new template may print other variables
        this.notice = "template_changed";
        this.#invalidate();
        return;
      } catch (thrown) {
        error = asApiError(thrown);
      }
    }
    this.#failures++;
    // A busy moment passes without a message.
    if (!error.isTemporary || this.#failures > 1) this.error = error;
    if (error.isTemporary) this.#schedule(1000 * (error.retrySeconds || Math.min(15, this.#failures)));
    else this.id = ""; // a design that was opened again may have lost a photo
  }

  /**
   * @param {Api.ShopperForm} form
   * @param {Values} values
   */
  #setForm(form, values) {
    this.form = form;
    this.values = valuesFor(form, values);
    this.page = Math.min(this.page, form.pages);
    for (const page of this.pages.keys()) if (page > form.pages) this.pages.delete(page);
    for (const key of this.photos.uploads.keys()) {
      if (!form.slots.some((slot) => slot.key === key && slot.takes === "photo")) this.removePhoto(key);
    }
  }

  /** @returns {Promise<Api.ShopperForm>} */
  #currentForm() {
    return this.#client.postWithRetries("customizer/forms", { template: this.#template });
  }

  /**
   * @param {string} design
   * @returns {Promise<Api.ShopperForm | null>} null if the design has expired, or is of another template
   */
  async #savedForm(design) {
    try {
      const form = await this.#client.postWithRetries("customizer/forms", { design });
      this.#template ||= form.template;
      if (form.template === this.#template) return form;
    } catch (error) {
      if (asApiError(error).status !== 404) throw error;
    }
    this.notice = "design_gone";
    return null;
  }

  /** @param {number} page */
  #isDrawn(page) {
    return Boolean(this.form && this.pages.get(page)?.content === pageContent(this.form, this.values, page));
  }
}
