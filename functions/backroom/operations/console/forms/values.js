// Converting between a form's values, which are flat, and a request.

/** @import {Values} from "./form.js" */

/**
 * Turns `{"a.b": 1}` into `{a: {b: 1}}`.
 * @param {Values} flat
 */
export function nested(flat) {
  /** @type {Values} */
  const whole = {};
  for (const [path, value] of Object.entries(flat)) {
    const [outer, inner] = path.split(".");
    whole[outer] = inner ? { ...whole[outer], [inner]: value } : value;
  }
  return whole;
}

/** @param {Values} values */
export const withoutEmpty = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value != null));

/**
 * Keeps a list of records in a form's values, under names such as "lines[0].sku" and "lines.length".
 * @param {string} list
 * @param {string[]} fields of each record
 */
export const recordList = (list, fields) => ({
  /** @type {(records: Values[]) => Values} */
  toValues: (records) =>
    Object.fromEntries([
      [`${list}.length`, records.length],
      ...records.flatMap((record, index) => fields.map((field) => [`${list}[${index}].${field}`, record[field]])),
    ]),
  /** @type {(values: Values) => Values[]} */
  fromValues: (values) =>
    Array.from({ length: values[`${list}.length`] }, (_, index) =>
      Object.fromEntries(fields.map((field) => [field, values[`${list}[${index}].${field}`]])),
    ),
});
