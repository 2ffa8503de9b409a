// What one product would cost with an edit that is not saved yet. It is a form of its own, so Enter saves nothing.

import { html } from "htm/preact";
import { ApiError, calculate } from "../../../data/api.js";
import { useResult } from "../../../data/loading.js";
import { TimeField } from "../../../forms/fields.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { withoutEmpty } from "../../../forms/values.js";
import { zone } from "../../../locale/times.js";
import { Explanation } from "../shared/explanation.js";
import { CountField, RegionField, TrackField } from "../shared/fields.js";
import { SuggestingField } from "../shared/suggestions.js";
import { fieldLabel, money, reword, stateOf } from "../shared/wording.js";
import { Warnings } from "./report.js";

/**
 * @param {object} props
 * @param {import("./saving.js").Lists} props.lists
 * @param {Record<string, any>} props.record the edited one. Its start, code, customer group and region are the defaults
 * @param {string} [props.sku] the default product
 */
export function Simulation({ lists, record, sku }) {
  const form = useForm({ quantity: 1 });
  const defaults = {
    sku,
    at: stateOf(record) === "coming" ? record.starts_at : null,
    track: record.track,
    region: record.region,
    codes: record.code && [record.code],
  };
  const asked = { ...withoutEmpty(defaults), ...withoutEmpty(form.values), user_time_zone: zone };
  const [result, run] = useResult("trial", [asked, lists], () =>
    Promise.all([
      calculate("pricing/simulate", { ...asked, changes: lists }).catch(explain),
      calculate("pricing/simulate", asked).catch(() => null),
    ]),
  );
  /** @type {(Api.Simulation | null)[]} */
  const [after, before] = result ?? [];
  const change = before && `${before.total === after?.total ? "It stays at" : "Without this edit:"} `;
  const outcome =
    after &&
    html`
      <${Warnings} warnings=${after.warnings} />
      ${before && html`<p class="muted">${change}${money(before.total, before.currency)}</p>`}
      <${Explanation} price=${after} rejected=${after.rejected} />
    `;
  return html`
    <${Form} form=${form} onSubmit=${run} actions=${html`<button>Try it</button>`}>
      <${SuggestingField} name="sku" label="Try on" kind="sku" required=${!sku} help=${sku && `${sku}, if empty.`} />
      <${CountField} name="quantity" label="Quantity" />
      <${TimeField} name="at" label="At" help="Now or when it starts, if empty." />
      <${TrackField} />
      <${RegionField} />
    <//>
    <div class="stack" aria-live="polite">${outcome}</div>
  `;
}

/** @param {ApiError} error */
function explain(error) {
  if (error.code === "not_found") throw fieldError("sku", "There is no such product; pick one from the list");
  const [first] = error.errors;
  if (!first?.path.startsWith("changes")) throw error;
  const field = first.path.match(/]\.(\w+)/)?.[1];
  const detail = `Complete the form first. ${field ? `${fieldLabel(field)}: ` : ""}${reword(first.detail)}`;
  throw new ApiError({ code: error.code, detail });
}
