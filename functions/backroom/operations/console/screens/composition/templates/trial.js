// Making print files from a template's sample values, as a trial or as a real order.

import { html } from "htm/preact";
import { go } from "../../../app/router.js";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { describeError } from "../../../components/notices.js";
import { ApiError, post } from "../../../data/api.js";
import { CheckField, NumberField, SelectField, TextField } from "../../../forms/fields.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { count } from "../../../locale/numbers.js";
import { sendInstance, VALUE_MESSAGES } from "../preview/values.js";
import { pageCount } from "./stored.js";

/** @import {ValueField, Values} from "../preview/values.js" */

const FORMATS = [
  ["", "The template's usual one"],
  ["pdf", "PDF"],
  ["png", "PNG"],
  ["jpeg", "JPEG"],
];
const SHEETS = ["A5", "A4", "A3", "A2", "SRA4", "SRA3", "Letter", "Legal", "Tabloid"];
const MAX_PICTURES = 500;

/** @type {(template: Api.Template, fields: ValueField[], values: Values) => Promise<void>} */
export async function printTrial(template, fields, values) {
  /** @type {Api.Accepted | undefined} */
  const accepted = await openDialog(
    "Trial print",
    (close) => html`<${TrialForm} template=${template} fields=${fields} values=${values} onAccepted=${close} />`,
  );
  if (accepted) go("submissions", accepted.id);
}

/** @param {Record<string, any>} options */
function outputOf({ format, sheet, width_mm, height_mm, gap_mm, two_sided }) {
  if (format !== "pdf" || !sheet) return { format };
  return { format, impose: { sheet: sheet === "other" ? { width_mm, height_mm } : sheet, gap_mm, two_sided } };
}

/** @param {{template: Api.Template, fields: ValueField[], values: Values, onAccepted: Function}} props */
function TrialForm({ template, fields, values, onAccepted }) {
  const form = useForm(/** @type {Record<string, any>} */ ({ copies: 1, two_sided: true }));
  const { order_no, copies, format, sheet, isReal } = form.values;
  const pages = pageCount(template);

  /** @param {import("../preview/values.js").Instance} instance */
  const order = ({ variables, ...instance }) =>
    post("submissions", {
      order_no,
      variables,
      trial: !isReal,
      output: outputOf(form.values),
      items: [{ template: template.id, instances: Array(copies).fill(instance) }],
    });
  /** @param {unknown} error */
  function explain(error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.code === "sheet_too_small")
      throw fieldError("sheet", "A page and its cut marks do not fit on this sheet");
    const field = fields.find((each) => error.errors[0]?.path.endsWith(each.name));
    if (!field) throw error;
    const detail = describeError(error.errors[0], VALUE_MESSAGES);
    throw new ApiError({ code: "invalid_value", detail: `Close this dialog and correct “${field.label}”: ${detail}` });
  }
  async function submit() {
    const pictures = count(copies * pages, "picture");
    const question = {
      title: `Order ${count(copies, "copy", "copies")} of ${template.id}?`,
      consequence: `Your shop is told of order ${order_no}, and may print its ${pictures} at once.`,
      action: "Place the order",
    };
    if (!isReal || (await confirm(question))) onAccepted(await sendInstance(fields, values, order).catch(explain));
  }

  const sheetSize = html`
    <${NumberField} name="width_mm" label="Sheet width in mm" required min=${1} max=${5000} />
    <${NumberField} name="height_mm" label="Sheet height in mm" required min=${1} max=${5000} />
  `;
  const gap = html`
    <${NumberField} name="gap_mm" label="Gap in mm" min=${0} max=${100} placeholder="Twice the bleed" />
  `;
  const imposition = html`
    <${SelectField} name="sheet" label="Sheet" help="As many pages as fit, with cut marks."
      choices=${[["", "Single pages"], ...SHEETS, ["other", "Another size"]]} />
    ${sheet === "other" && sheetSize}
    ${sheet && gap}
    ${sheet && pages > 1 && html`<${CheckField} name="two_sided" label="Every second page is a back" />`}
  `;
  return html`
    <${Form} form=${form} submit=${isReal ? "Order" : "Make the files"} onSubmit=${submit}>
      <${TextField} name="order_no" label="Order number" required=${isReal} help="It names the files." />
      <${NumberField} name="copies" label="Copies" required whole min=${1} max=${Math.floor(MAX_PICTURES / pages)} />
      <${SelectField} name="format" label="Format" choices=${FORMATS} help="A PDF can be laid out on sheets." />
      ${format === "pdf" && imposition}
      <${CheckField} name="isReal" label="Make it a real order"
        help="Your shop is told, and may print it. It hears nothing of a trial." />
    <//>
  `;
}
