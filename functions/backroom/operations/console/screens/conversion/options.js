// The options of a conversion. Each field has the name that it has in the request.

import { html } from "htm/preact";
import { CheckField, NumberField, SelectField, TextField } from "../../forms/fields.js";
import { nested } from "../../forms/values.js";
import { sentence } from "../../locale/words.js";

/** @import {Values} from "../../forms/form.js" */

const FORMATS = Object.entries({ pdf: "PDF", png: "PNG", jpeg: "JPEG", webp: "WebP", text: "Text" });
const ARCHIVES = Object.entries({ "": "No", "1b": "PDF/A-1b", "2b": "PDF/A-2b", "3b": "PDF/A-3b" });
const NOTES = Object.entries({ "": "Leave out", below_slides: "Below each slide", after_slides: "After the slides" });
const PAPERS = [["", "A4, or the page's own"], "A3", "A4", "A5", "A6", "Letter", "Legal", "Tabloid"];

/** @param {Values} values */
const isPdf = ({ to }) => to === "pdf";

/**
 * `when` says whether an option goes with the others. All further properties go to the field.
 * @type {{name: string, label: string, field: Function, when?: (values: Values) => boolean, [more: string]: unknown}[]}
 */
const OPTIONS = [
  { name: "pages", label: "Pages", field: TextField, placeholder: "1-3, 7, 10-" },
  {
    name: "width",
    label: "Width",
    field: NumberField,
    whole: true,
    min: 1,
    help: "In pixels",
    when: ({ to }) => !["pdf", "text"].includes(to),
  },
  { name: "watermark", label: "Watermark", field: TextField, when: ({ to }) => to !== "text" },
  { name: "pdfa", label: "Archive format", field: SelectField, choices: ARCHIVES, when: isPdf },
  {
    name: "split.every",
    label: "Pages in each file",
    field: NumberField,
    whole: true,
    min: 1,
    help: "Splits the PDF",
    when: (values) => isPdf(values) && !values["split.ranges"],
  },
  {
    name: "split.ranges",
    label: "Split into ranges",
    field: TextField,
    placeholder: "1-3, 4-",
    when: (values) => isPdf(values) && !values["split.every"],
  },
  { name: "properties.Title", label: "Title", field: TextField, when: isPdf },
  { name: "properties.Author", label: "Author", field: TextField, when: isPdf },
  {
    name: "result_password",
    label: "Protect the PDF with",
    field: TextField,
    type: "password",
    autocomplete: "new-password",
    when: isPdf,
  },
  { name: "office.notes", label: "Speaker's notes", field: SelectField, choices: NOTES },
  { name: "page.paper", label: "Paper", field: SelectField, choices: PAPERS, help: "For web pages, mail and pictures" },
  {
    name: "page.margin",
    label: "Margin",
    field: TextField,
    placeholder: "10mm",
    help: "For web pages, mail and pictures",
  },
  { name: "engine", label: "Only this engine", field: TextField, help: "One of those under Engines" },
  { name: "office.landscape", label: "Turn Word files and sheets to landscape", field: CheckField },
  { name: "page.landscape", label: "Turn web pages, mail and pictures to landscape", field: CheckField },
  { name: "office.single_page_sheets", label: "Print each sheet on one page", field: CheckField },
  { name: "office.hidden_slides", label: "Print hidden slides", field: CheckField },
  { name: "office.comments_in_margin", label: "Print a Word file's comments", field: CheckField },
  { name: "browser.fetch", label: "Let web pages load pictures and styles", field: CheckField },
  {
    name: "browser.own_page",
    label: "Run web pages' scripts",
    field: CheckField,
    help: "Only for pages that you wrote",
  },
];

/** @type {Record<string, string>} */
const LABELS = {
  ...Object.fromEntries(OPTIONS.map(({ name, label }) => [name, label])),
  password: "Password",
  encoding: "Encoding",
};

/** @param {Values} values */
const shownOptions = (values) => OPTIONS.filter(({ when }) => values.hasOptions && (when?.(values) ?? true));

/** @param {{values: Values}} props */
export const OptionFields = ({ values }) => html`
  <${SelectField} name="to" label="Convert to" choices=${FORMATS} />
  <${CheckField} name="merges" label="Merge the files into one" />
  <${CheckField} name="hasOptions" label="More options" />
  ${shownOptions(values).map(({ field, when: _, ...props }) => html`<${field} key=${props.name} ...${props} />`)}
`;

/**
 * The request, without its sources. An option that is not shown does not count.
 * @param {Values} values
 */
export function requestOf(values) {
  const given = shownOptions(values).flatMap(({ name }) => (values[name] ? [[name, values[name]]] : []));
  return { to: values.to, ...nested(Object.fromEntries(given)) };
}

/**
 * An API message, with each option called by its label. `place` says where that field is, if it is on another screen.
 * @param {string} detail
 */
export function reword(detail, place = "") {
  const text = detail.replace(/`(.+?)`/g, (_, name) => (name in LABELS ? `“${LABELS[name]}”${place}` : name));
  return sentence(text)
    .replaceAll("the size_threshold", "the size limit for degraded results")
    .replaceAll("in the settings", "under Engines");
}
