// Saying which field each of a file's columns holds, and remembering that for files with the same headings.

import { html } from "htm/preact";
import { Table } from "../../../components/lists.js";
import { root } from "../../../data/session.js";
import { useField } from "../../../forms/form.js";
import { withoutEmpty } from "../../../forms/values.js";
import { capitalise } from "../../../locale/words.js";
import { fieldLabel, reword } from "../shared/wording.js";

const STORAGE_KEY = `backroom.mappings ${root}`;
const MAPPINGS_KEPT = 50;
/** How a file is read is remembered. What it may delete, or overrule, is asked each time. */
const REMEMBERED = [
  "list",
  "sheet",
  "columns",
  "currency",
  "decimal",
  "date_order",
  "time_zone",
  "shop",
  "marketplace",
];
const IGNORED = "-";
const ROWS_SHOWN = 5;

/** @type {() => [headings: string, options: Record<string, any>][]} */
const storedMappings = () => JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]");

/** @param {Api.FilePreview} preview of the file without options */
export const headingsOf = ({ sheets, columns }) =>
  JSON.stringify([sheets.length > 1 && sheets, columns.map((column) => column.name)]);

/** @param {string} headings */
export const recallMapping = (headings) => new Map(storedMappings()).get(headings);

/** @type {(headings: string, values: Record<string, any>) => void} */
export function rememberMapping(headings, values) {
  const options = withoutEmpty(Object.fromEntries(REMEMBERED.map((name) => [name, values[name]])));
  const others = storedMappings().filter(([own]) => own !== headings);
  localStorage.setItem(STORAGE_KEY, JSON.stringify([[headings, options], ...others].slice(0, MAPPINGS_KEPT)));
}

/** @type {(field: string, list: string | null) => string} */
const labelIn = (field, list) => (field === "id" && list === "skus" ? "SKU" : fieldLabel(field));

/** @param {{preview: Api.FilePreview, list: string}} props */
export function ColumnsField({ preview, list }) {
  const field = useField("columns", "Columns", () => null);
  /** @type {Record<string, string | null>} */
  const chosen = field.value ?? {};
  /** @param {Api.PreviewColumn} column */
  const fieldOf = ({ name, field }) => (Object.hasOwn(chosen, name) ? (chosen[name] ?? IGNORED) : (field ?? ""));
  /** @type {(name: string, value: string) => void} */
  function choose(name, value) {
    // A field comes from one column, so the one that had it is now ignored.
    const rivals = preview.columns.filter((each) => fieldOf(each) === value).map((each) => [each.name, null]);
    field.set({ ...chosen, ...Object.fromEntries(rivals), [name]: value === IGNORED ? null : value });
  }
  /** @type {(column: Api.PreviewColumn, index: number) => unknown} */
  const select = (column, index) =>
    column.name &&
    html`
      <div class="field">
        <label for="${field.id}-${index}">${column.name}</label>
        <select id="${field.id}-${index}" value=${fieldOf(column)} class=${fieldOf(column) ? null : "pricing-unmapped"}
          onChange=${(/** @type {{target: HTMLSelectElement}} */ event) => choose(column.name, event.target.value)}>
          <option value="" disabled>${column.read ? "Read by itself" : "Not recognised"}</option>
          <option value=${IGNORED}>Ignore this column</option>
          ${preview.fields[list].map((name) => html`<option value=${name}>${labelIn(name, list)}</option>`)}
        </select>
        <small class="pricing-sample">${preview.rows
          .flatMap((row) => row[index] || [])
          .slice(0, 3)
          .join(" · ")}</small>
      </div>
    `;
  const refusal = preview.error && (preview.error.errors?.[0] ?? preview.error).detail;
  const error = refusal ? capitalise(reword(refusal)) : field.error;
  return html`
    <fieldset class="fields pricing-box" id=${field.id} tabindex="-1">
      <legend>Columns</legend>
      ${error && html`<p class="error wide" role="alert">${error}</p>`}
      ${preview.columns.map(select)}
    </fieldset>
  `;
}

/**
 * The first rows, in the columns that are read.
 * @param {{preview: Api.FilePreview}} props
 */
export function Rows({ preview: { columns, rows, list } }) {
  const read = columns.flatMap(({ field }, index) =>
    field ? [[labelIn(field, list), (/** @type {string[]} */ row) => row[index]]] : [],
  );
  if (!read.length) return null;
  return html`
    <div class="wide pricing-rows" role="region" aria-label="The first rows" tabindex="0">
      <h2>The first rows</h2>
      <${Table} columns=${Object.fromEntries(read)} items=${rows.slice(0, ROWS_SHOWN)} />
    </div>
  `;
}
