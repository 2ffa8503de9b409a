// The fields in which a user fills a template's slots, and the instance that their values stand for.

import { html } from "htm/preact";
import { ApiError } from "../../../data/api.js";
import { PICTURE_TYPES, upload } from "../../../data/files.js";
import { FileField, SelectField, TextField } from "../../../forms/fields.js";
import { reword } from "./findings.js";

/**
 * @import {Children} from "../../../components/layout.js"
 *
 * @typedef {object} ValueField
 * @property {string} name its path in an instance, such as "texts.name"
 * @property {"uploads" | "texts" | "choices" | "variables"} group
 * @property {string} key
 * @property {string} label
 * @property {string} [property] of a choice
 * @property {Api.Slot} [slot]
 * @property {boolean} [required]
 * @property {boolean} [isRare] the design does not ask for it, but an order may override it
 * @property {string} [help]
 *
 * @typedef {Record<string, any>} Values by field name. A photo is a File, or the API's `{source, crop}`
 * @typedef {Record<ValueField["group"], Record<string, any>>} Instance
 */

/** @type {Record<string, string>} */
const PROPERTIES = { fill: "colour", stroke: "outline colour", fontFamily: "font", url: "clip art" };

/** The screen's words for errors whose own words name parts of a request. */
export const VALUE_MESSAGES = {
  missing_glyph: reword,
  text_too_long: reword,
  missing_value: "Fill this in",
  unknown_source: "This file is gone. Choose it again",
};

/**
 * @param {Api.Slot[]} slots
 * @param {string[]} variables
 * @returns {ValueField[]}
 */
export function fieldsOf(slots, variables) {
  /** @type {(group: ValueField["group"], key: string, more: Partial<ValueField>) => ValueField} */
  const field = (group, key, more) => ({ name: `${group}.${key}`, group, key, label: key, ...more });
  const ofSlots = slots.flatMap((slot) => {
    const { key, label, takes } = slot;
    const usesVariables = variables.includes(key) || (!slot.required && Boolean(slot.sample?.includes("{{")));
    const isRare = !slot.declared || (takes !== "photo" && usesVariables);
    const required = slot.required && !isRare;
    const value = field(takes === "photo" ? "uploads" : "texts", key, { label, slot, required, isRare });
    const picks = Object.keys(slot.choices).map((property) => {
      const name = `choices.${key}.${property}`;
      return field("choices", key, { name, slot, property, label: `${label}: ${PROPERTIES[property] ?? property}` });
    });
    return takes === "choice" ? picks : [value, ...picks];
  });
  const all = [...ofSlots, ...variables.map((name) => field("variables", name, {}))];
  return [...new Map(all.map((each) => [each.name, each])).values()];
}

/**
 * It must stand inside a Form.
 * @param {{fields: ValueField[], values: Values, currentPhoto?: (field: ValueField) => Children}} props
 */
export function ValueFields({ fields, values, currentPhoto }) {
  /** @param {ValueField} field */
  const show = (field) => html`
    <${Field} key=${field.name} field=${field} value=${values[field.name]}>
      ${field.group === "uploads" && currentPhoto?.(field)}
    <//>
  `;
  const rare = fields.filter((each) => each.isRare);
  const others = html`
    <details class="wide" open=${rare.some((each) => values[each.name] != null) || undefined}>
      <summary class="disclosure">Other elements</summary>
      <div class="stack">${rare.map(show)}</div>
    </details>
  `;
  return html`${fields.filter((each) => !each.isRare).map(show)}${rare.length > 0 && others}`;
}

/** @param {{field: ValueField, value: unknown, children: Children}} props */
function Field({ field: { name, group, label, slot, property = "", required, help }, value, children }) {
  if (group === "choices") {
    const offered = (slot?.choices[property] ?? []).map((each) => [each, each]);
    return html`<${SelectField} name=${name} label=${label} choices=${[["", "As designed"], ...offered]} />`;
  }
  const whenEmpty = slot?.hide_if_empty ? "nothing is printed" : "the design's own is printed";
  const optional = slot && !required && value == null && `Optional. Left empty, ${whenEmpty}.`;
  const notes = [slot?.takes === "qr" && "What the QR code holds.", optional, help].filter(Boolean).join(" ");
  const props = { name, label, required, help: notes };
  if (group === "uploads") return html`<${FileField} ...${props} accept=${PICTURE_TYPES}>${children}<//>`;
  return html`<${TextField} ...${props} lines=${1} placeholder=${slot?.sample} />`;
}

/** @param {ValueField[]} fields @param {Values} values */
export const missingFields = (fields, values) => fields.filter((each) => each.required && !values[each.name]);

/**
 * A value for each field that needs one: the design's own words, and a plain stand-in for each photo.
 * @param {ValueField[]} fields
 * @returns {Values}
 */
export function sampleValues(fields) {
  const needed = fields.filter((each) => each.required || each.group === "variables");
  return Object.fromEntries(
    needed.map(({ name, group, slot, label }) => [
      name,
      group === "uploads" ? samplePhoto : slot?.sample?.trim() || label,
    ]),
  );
}

export const SAMPLE_PHOTO = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 60 60">
  <path d="M0 0h60v60H0z" fill="#bcd7e6"/><circle cx="40" cy="22" r="6" fill="#f7e3a1"/>
  <path d="M0 46 20 26l18 18 9-8 13 12v12H0z" fill="#5d8a72"/></svg>`;
const samplePhoto = new File([SAMPLE_PHOTO], "sample.svg");

/**
 * Each chosen file is uploaded once. Choosing it again gives another File, so a corrected file is read anew.
 * @type {WeakMap<File, Promise<string>>}
 */
let uploads = new WeakMap();

/** @param {File} file */
function uploadOnce(file) {
  const id = uploads.get(file) ?? upload(file);
  uploads.set(file, id);
  id.catch(() => uploads.delete(file));
  return id;
}

/**
 * Uploads the chosen photos, and passes the instance to `send`.
 * @template T
 * @param {ValueField[]} fields
 * @param {Values} values
 * @param {(instance: Instance) => Promise<T>} send
 */
export async function sendInstance(fields, values, send) {
  try {
    return await send(await toInstance(fields, values));
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "unknown_source")) throw error;
    uploads = new WeakMap(); // deleting an order has deleted its uploads
    return send(await toInstance(fields, values));
  }
}

/** @param {ValueField[]} fields @param {Values} values */
async function toInstance(fields, values) {
  /** @type {Instance} */
  const instance = { uploads: {}, texts: {}, choices: {}, variables: {} };
  for (const { name, group, key, property = "" } of fields) {
    const value = values[name] ?? (group === "variables" ? "" : null);
    if (value === null) continue;
    if (group === "choices") instance.choices[key] = { ...instance.choices[key], [property]: value };
    else instance[group][key] = value instanceof File ? await uploadOnce(value) : value;
  }
  return instance;
}

/**
 * The values that an instance stands for.
 * @param {ValueField[]} fields
 * @param {Instance} instance
 * @returns {Values}
 */
export const valuesOf = (fields, instance) =>
  Object.fromEntries(
    fields.map(({ name, group, key, property }) => {
      const value = instance[group][key];
      return [name, (property ? value?.[property] : value) ?? null];
    }),
  );
