// One slot's part of the form: its text or photo, its swatches, and its messages.

import { html } from "htm/preact";
import { hasVariables, own, takesText } from "../state/values.js";
import { Cropper, croppingFrame } from "./cropper.js";

const LONG_SAMPLE = 60;

/**
 * @typedef {object} FieldProps
 * @property {import("../state/session.js").Session} session
 * @property {Api.ShopperForm} form
 * @property {Api.Slot} slot
 * @property {string} id of its input, unique on the page
 * @property {import("./words.js").Words} words
 */
/** @typedef {FieldProps & {attributes: object}} InputProps */

/** @param {FieldProps & {onFocus: () => void}} props */
export function Field(props) {
  const { session, form, slot, id, words, onFocus } = props;
  const messages = words.about(session, slot);
  const attributes = {
    id,
    "aria-describedby": `${id}-messages`,
    "aria-invalid": messages.some(({ kind }) => kind === "error"),
  };
  const Input = takesText(slot) ? TextInput : slot.takes === "photo" ? PhotoInput : null;
  // Slots of different kinds may share a key, and then share their picks.
  const lists = form.slots.find(({ key }) => key === slot.key) === slot ? Object.keys(slot.choices) : [];
  return html`
    <div class="backroom-field" onfocusin=${onFocus}>
      ${
        Input &&
        html`
          <div class="backroom-label">
            <label id="${id}-label" for=${id}>${words.label(slot)}</label>
            ${!slot.required && html`<span class="backroom-hint">${words.say("optional")}</span>`}
          </div>
          <${Input} ...${props} attributes=${attributes} />`
      }
      <div id="${id}-messages" aria-live="polite">
        ${messages.map(({ text, kind }) => html`<p class="backroom-message backroom-${kind}">${text}</p>`)}
      </div>
      ${lists.map((property) => html`<${Swatches} ...${props} property=${property} />`)}
    </div>
  `;
}

/** @param {InputProps} props */
function TextInput({ session, slot, attributes }) {
  const sample = slot.sample ?? "";
  /** @param {{currentTarget: HTMLInputElement}} event */
  const onInput = ({ currentTarget: { value } }) =>
    session.edit(({ texts }) => {
      texts[slot.key] = value;
      if (!value && !slot.required && hasVariables(slot)) delete texts[slot.key]; // back to the shop's wording
    });
  const shared = {
    ...attributes,
    onInput,
    value: own(session.values.texts, slot.key) ?? "",
    placeholder: (slot.required || slot.hide_if_empty) && !hasVariables(slot) ? sample : "",
    "aria-required": slot.required,
    autocomplete: "off",
    maxlength: 20_000,
    dir: "auto",
  };
  const hasLines = slot.takes === "text" && (sample.includes("\n") || sample.length > LONG_SAMPLE);
  return hasLines ? html`<textarea rows="3" ...${shared} />` : html`<input type="text" ...${shared} />`;
}

/** @param {InputProps} props */
function PhotoInput({ session, slot, id, words, attributes }) {
  const { key } = slot;
  const [upload, chosen] = [session.photos.uploads.get(key), own(session.values.uploads, key)];
  const photo = chosen && session.photos.copies.get(chosen.source);
  const frame = croppingFrame(slot.frames);

  /** @param {{currentTarget: HTMLInputElement}} event */
  function choose({ currentTarget: input }) {
    const file = input.files?.[0];
    if (file) session.setPhoto(key, file);
    input.value = ""; // so that the same file can be chosen again after a failure
  }

  function remove() {
    session.removePhoto(key);
    document.getElementById(id)?.focus();
  }

  /** @param {Api.Crop} crop */
  const onCrop = (crop) =>
    session.edit(({ uploads }) => {
      uploads[key].crop = crop;
    });
  const crop = chosen?.crop ?? (frame && session.automaticCrop(key, frame.page));
  // A form may have many photos, so a screen reader is told which one these controls belong to.
  const label = `${id}-label`;
  return html`
    <div class="backroom-row">
      <span class="backroom-file backroom-button">
        <span aria-hidden="true">${words.say(chosen ? "replace" : "choose")}</span>
        <input type="file" accept="image/*,.heic,.heif" ...${attributes} onChange=${choose} />
      </span>
      ${
        (chosen || upload) &&
        html`
          <button type="button" class="backroom-button" aria-describedby=${label} onClick=${remove}>
            ${words.say(chosen && upload ? "keep" : "remove")}
          </button>`
      }
    </div>
    ${upload && !upload.error && html`<progress value=${upload.progress} aria-label=${words.say("uploading")} />`}
    ${photo && frame && html`<${Cropper} ...${{ photo, frame, crop, onCrop, label, words }} />`}
    ${photo && !frame && html`<img class="backroom-thumbnail" src=${photo.image} alt="" />`}
  `;
}

/** @param {FieldProps & {property: string}} props */
function Swatches({ session, form, slot, id, words, property }) {
  const picked = own(session.values.choices, slot.key)?.[property] ?? slot.defaults[property];
  const isWholeField = slot.takes === "choice" && Object.keys(slot.choices)[0] === property;
  const name = `${id}-${property}`;
  /** @param {string} value */
  const pick = (value) =>
    session.edit(({ choices }) => {
      choices[slot.key] = { ...own(choices, slot.key), [property]: value };
    });

  /**
   * `form=""` keeps the radio buttons, which need a name, out of the shop's form.
   * @param {string} value
   * @param {number} index
   */
  function swatch(value, index) {
    const image = property === "url" ? form.clip_art[value] : property === "fontFamily" ? form.fonts[value] : "";
    const label = words.choice(value, property === "url" ? fileName(value) || String(index + 1) : value);
    return html`
      <label class="backroom-swatch" title=${label}>
        <input type="radio" form="" name=${name} aria-label=${label} checked=${value === picked}
          onChange=${() => pick(value)} />
        ${image ? html`<img src=${image} alt="" />` : html`<span style=${{ background: value }} />`}
      </label>
    `;
  }

  return html`
    <div role="radiogroup" aria-labelledby=${name}>
      <div id=${name} class=${isWholeField ? "backroom-label" : "backroom-hint"}>
        ${isWholeField ? words.label(slot) : words.say(property)}
      </div>
      <div class="backroom-row">${slot.choices[property].map(swatch)}</div>
    </div>
  `;
}

/** @param {string} url "art/red-heart.svg" gives "red heart" */
function fileName(url) {
  const name = url.startsWith("data:") ? "" : (url.split(/[?#]/)[0].split("/").at(-1) ?? "");
  return name.replace(/\.\w+$/, "").replace(/[-_]|%20/g, " ");
}
