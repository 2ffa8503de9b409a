// The page's widgets, and the ways in which a page may name one.
import { Widget } from "../widget.js";
import { collectOptions } from "./options.js";

/** @import { Server } from "../server.js" */
/** @import { Options } from "./options.js" */
/** @import { Vendor } from "./vendors.js" */
/** @typedef {HTMLElement | string | number | null | undefined} Target a widget's id, its element, or that one's id or selector */

export class Registry {
  /** @type {Map<number, Widget>} */
  #widgets = new Map();
  #nextId = 0;
  /** @type {Promise<unknown>} */
  #lastTemporary = Promise.resolve();
  /** @type {Widget | undefined} */
  #failedTemporary;
  /** @type {Map<string, string>} Maps the id of each challenge that `executeOnce` has solved to the page's URL then. */
  #urlsOfSolved = new Map();

  /** @param {Server} server */
  constructor(server) {
    this.server = server;
  }

  /**
   * @param {Vendor} vendor
   * @param {Target} target
   * @param {Options | null} [options]
   * @returns {number} the id. An element that has a widget keeps it.
   */
  render(vendor, target, options) {
    const container = elementOf(target);
    if (!container) throw new Error(`captcha: there is no element ${target}`);
    const [id, widget] = this.#entry(vendor, container) ?? [this.#nextId++];
    if (widget) Object.assign(widget.options, options);
    else this.#widgets.set(id, new Widget(this.server, vendor, container, collectOptions(container, options)));
    return id;
  }

  /**
   * @param {Vendor} vendor
   * @param {Target} target none for the first widget
   */
  find(vendor, target) {
    return this.#entry(vendor, target)?.[1];
  }

  /**
   * @param {Vendor} vendor
   * @param {Target} target
   */
  remove(vendor, target) {
    const [id, widget] = this.#entry(vendor, target) ?? [-1];
    widget?.remove();
    this.#widgets.delete(id);
  }

  /**
   * A token for a site key alone, as in reCAPTCHA v3. Calls take turns, so that two puzzles never overlap.
   * @param {Vendor} vendor
   * @param {Options} options
   * @returns {Promise<string>}
   */
  executeOnce(vendor, options) {
    const token = this.#lastTemporary.then(async () => {
      this.#failedTemporary?.remove();
      this.#releaseEarlierViews();
      const url = location.href;
      const fixed = { size: "invisible", "response-field": false, temporary: true };
      const widget = new Widget(this.server, vendor, document.body, { ...options, ...fixed });
      this.#failedTemporary = widget; // if it fails, it stays to show why
      const token = await widget.execute();
      this.#urlsOfSolved.set(widget.challengeId, url);
      widget.remove();
      return token;
    });
    this.#lastTemporary = token.catch(() => {});
    return token;
  }

  /** A single-page app changes its URL instead of leaving the page. Its unused tokens must not add up to a puzzle. */
  #releaseEarlierViews() {
    for (const [id, url] of this.#urlsOfSolved) {
      if (url === location.href) continue;
      this.server.release(id);
      this.#urlsOfSolved.delete(id);
    }
  }

  /**
   * @param {Vendor} vendor
   * @param {Target} target
   */
  #entry(vendor, target) {
    for (const [id, widget] of this.#widgets) {
      if (!widget.view.wasDiscarded) continue;
      widget.remove();
      this.#widgets.delete(id);
    }
    const entries = [...this.#widgets];
    if (target == null || target === "") {
      const inPage = entries.filter(([, widget]) => widget.view.isInPage);
      return inPage.find(([, widget]) => widget.vendor === vendor) ?? inPage[0];
    }
    const container = elementOf(target);
    return entries.find(
      ([id, widget]) => [`${id}`, `widget-${id}`].includes(`${target}`) || widget.container === container,
    );
  }
}

/**
 * @param {Target} target
 * @returns {HTMLElement | null}
 */
export function elementOf(target) {
  if (typeof target === "object") return target;
  if (typeof target !== "string") return null;
  try {
    return document.getElementById(target) ?? document.querySelector(target);
  } catch {
    return null; // no selector, so a widget's id or a site key
  }
}
