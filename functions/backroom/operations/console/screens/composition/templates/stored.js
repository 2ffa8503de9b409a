// A stored template's name, design and size, for its screens and the editor.

import { fieldError } from "../../../forms/form.js";
import { formatNumber } from "../../../locale/numbers.js";

/**
 * The template as `PUT /v1/templates/{id}` takes it.
 * @type {(template: Api.Template) => Record<string, any>}
 */
export const designOf = ({ id, slots, variables, updated_at, ...design }) => design;

/** @param {Api.Template} template */
export const pageCount = (template) => template.pages?.length ?? 1;

/** @param {Api.Template} template */
export const printSize = ({ print }) =>
  print ? `${formatNumber(print.width_mm)} × ${formatNumber(print.height_mm)} mm at ${print.dpi} dpi` : "In pixels";

/**
 * Throws an error for the form's field "id" unless a template may have this name.
 * @param {string} id
 */
export function checkName(id) {
  if (!/^(?!\.+$)[\p{L}\p{N}_.-]{1,100}$/u.test(id)) {
    throw fieldError("id", "Use up to 100 letters, digits, dots and dashes");
  }
}
