// A shopper's values for a form: what they start as, when they are complete, and which page shows which.

/**
 * @typedef {object} Values
 * @property {Record<string, {source: string, crop: Api.Crop | null}>} uploads
 * @property {Record<string, string>} texts
 * @property {Record<string, Record<string, string>>} choices
 * @property {Record<string, string>} variables
 */

/** @returns {Values} */
export const noValues = () => ({ uploads: {}, texts: {}, choices: {}, variables: {} });

/** @param {Api.Slot} slot */
export const takesText = (slot) => slot.takes === "text" || slot.takes === "qr";

/**
 * The values that this form can take, of those that the shopper has given so far.
 * An optional text starts as its sample, so that the input always holds what will be printed.
 * @param {Api.ShopperForm} form
 * @param {Values} earlier
 * @returns {Values}
 */
export function valuesFor(form, earlier) {
  const values = noValues();
  for (const slot of form.slots) {
    const { key, sample } = slot;
    if (takesText(slot)) {
      const start = slot.required || slot.hide_if_empty ? "" : hasVariables(slot) ? undefined : (sample ?? "");
      const text = own(earlier.texts, key) ?? start;
      if (text !== undefined) values.texts[key] = text;
    }
    if (slot.takes === "photo" && own(earlier.uploads, key)) values.uploads[key] = earlier.uploads[key];
    const picks = Object.entries(own(earlier.choices, key) ?? {});
    const offered = picks.filter(([name, pick]) => slot.choices[name]?.includes(pick));
    if (offered.length) values.choices[key] = Object.fromEntries(offered);
  }
  values.variables = Object.fromEntries(
    Object.entries(earlier.variables).filter(([name]) => form.variables.includes(name)),
  );
  return values;
}

/**
 * The values without the texts that are still as they started.
 * @param {Api.ShopperForm} form
 * @param {Values} values
 * @returns {Values}
 */
export function withoutSamples(form, values) {
  const start = valuesFor(form, noValues()).texts;
  const typed = Object.entries(values.texts).filter(([key, text]) => text !== own(start, key));
  return { ...values, texts: Object.fromEntries(typed) };
}

/**
 * The first required slot that is empty.
 * @param {Api.ShopperForm} form
 * @param {Values} values
 */
export function firstMissing(form, values) {
  /** @param {Api.Slot} slot */
  const isGiven = (slot) => (takesText(slot) ? own(values.texts, slot.key)?.trim() : own(values.uploads, slot.key));
  return form.slots.find((slot) => slot.required && !isGiven(slot));
}

/**
 * Everything that decides what a page looks like. While it stays the same, the page need not be drawn again.
 * @param {Api.ShopperForm} form
 * @param {Values} values
 * @param {number} page
 */
export function pageContent(form, values, page) {
  const keys = form.slots
    .filter(({ key, frames }) => form.variables.includes(key) || frames.some((frame) => frame.page === page))
    .map(({ key }) => [own(values.texts, key), own(values.uploads, key), own(values.choices, key)]);
  return JSON.stringify([form.version, values.variables, keys]);
}

/**
 * The slot that an error's path, such as `texts.name`, is about.
 * @param {Api.ShopperForm} form
 * @param {string} path
 */
export function slotAt(form, path) {
  const key = path.slice(path.indexOf(".") + 1);
  return form.slots.find((slot) => slot.key === key) ?? form.slots.find((slot) => key.startsWith(`${slot.key}.`));
}

/**
 * Safe for any key, even "constructor".
 * @template T
 * @param {Record<string, T>} record
 * @param {string} key
 */
export const own = (record, key) => (Object.hasOwn(record, key) ? record[key] : undefined);

/** @param {Api.Slot} slot */
export const hasVariables = (slot) => /\{\{.+\}\}/.test(slot.sample ?? "");
