// What the widget says, in the page's language and in a shopper's words.

import { firstMissing, own, slotAt, takesText } from "../state/values.js";
import phrases from "./phrases.json";

/** @typedef {import("../state/session.js").Session} Session */
/** @typedef {{text: string, kind: "error" | "warning" | "note"}} Message */

export class Words {
  /**
   * @param {string} language such as "de-AT"
   * @param {Record<string, string>} overrides the shop's own phrases
   */
  constructor(language, overrides) {
    /** @type {Record<string, Record<string, string>>} */
    const languages = phrases;
    /** @type {Record<string, string>} */
    this.phrases = { ...phrases.en, ...own(languages, language.split("-")[0].toLowerCase()), ...overrides };
  }

  /**
   * @param {string} name
   * @param {Record<string, string | number>} values for the phrase's {placeholders}
   */
  say(name, values = {}) {
    return this.phrases[name].replace(/\{(\w+)\}/g, (whole, key) => String(own(values, key) ?? whole));
  }

  /** @param {Api.Slot} slot */
  label(slot) {
    return this.phrases[`label.${slot.key}`] ?? slot.label;
  }

  /**
   * @param {string} value a colour, a font's family or a picture's URL
   * @param {string} otherwise
   */
  choice(value, otherwise) {
    return this.phrases[`choice.${value}`] ?? otherwise;
  }

  /**
   * What stands under a slot's input: the reason that it cannot be printed, or its findings.
   * @param {Session} session
   * @param {Api.Slot} slot
   * @returns {Message[]}
   */
  about(session, slot) {
    const { form } = session;
    const uploadError = session.photos.uploads.get(slot.key)?.error;
    const error = uploadError ?? (form && session.error && slotAt(form, session.error.path) === slot && session.error);
    if (error) {
      const otherwise = uploadError ? "upload_failed" : "unprintable";
      return [{ text: this.#first(`${error.code}.${kindOf(slot)}`, error.code, otherwise), kind: "error" }];
    }
    const findings = session.findings.filter(
      ({ element }) => element === slot.key && !session.photos.uploads.has(slot.key),
    );
    const isSerious = new Map(findings.map(({ code, serious }) => [code, serious]));
    return [...isSerious].map(([code, serious]) => ({
      text: this.#first(`${code}.${kindOf(slot)}`, code, "check_preview"),
      kind: serious ? "warning" : "note",
    }));
  }

  /**
   * An error that belongs to no slot, or "".
   * @param {Session} session
   */
  generalError({ form, error }) {
    if (!error || (form && slotAt(form, error.path))) return "";
    if (!form) return this.say("not_loaded");
    return this.say(error.isTemporary ? "retrying" : error.status === 422 ? "unprintable" : "not_loaded");
  }

  /**
   * Why the form cannot be sent yet, and the slot that the shopper should go to.
   * @param {Session} session
   * @returns {{text: string, slot?: Api.Slot}}
   */
  blocker(session) {
    const { form } = session;
    const general = this.generalError(session);
    if (general || !form) return { text: general || this.say("loading") };
    for (const slot of form.slots) {
      const error = this.about(session, slot).find(({ kind }) => kind === "error");
      if (error) return { text: error.text, slot };
    }
    if (session.photos.isUploading) return { text: this.say("wait_for_upload") };
    const slot = firstMissing(form, session.values);
    return { text: this.say(slot ? `missing_value.${kindOf(slot)}` : "wait_for_preview"), slot };
  }

  /** @param {string[]} names */
  #first(...names) {
    return this.say(names.find((name) => Object.hasOwn(this.phrases, name)) ?? "unprintable");
  }
}

/** @param {Api.Slot} slot */
const kindOf = (slot) => (takesText(slot) ? "text" : "photo");
