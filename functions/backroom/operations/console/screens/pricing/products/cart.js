// The trial cart.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { Card } from "../../../components/layout.js";
import { calculate } from "../../../data/api.js";
import { useResult } from "../../../data/loading.js";
import { ListField, TextField, TimeField } from "../../../forms/fields.js";
import { Form, useForm } from "../../../forms/form.js";
import { recordList, withoutEmpty } from "../../../forms/values.js";
import { zone } from "../../../locale/times.js";
import { Receipt } from "../shared/explanation.js";
import { CountField, RegionField } from "../shared/fields.js";
import { SuggestingField } from "../shared/suggestions.js";

const MESSAGES = { unknown_sku: "There is no such product; pick one from the list" };
const LINES = recordList("lines", ["sku", "quantity"]);

/** @param {{query: Record<string, string>}} props */
export function TrialCart({ query }) {
  const firstLine = LINES.toValues([{ sku: query.sku, quantity: 1 }]);
  const form = useForm(Object.assign(firstLine, { codes: query.code && [query.code], at: query.at }), "cart");
  const { codes, tracks, region, customer, at } = form.values;
  const lines = LINES.fromValues(form.values);
  const request = withoutEmpty({ lines, codes, tracks, region, customer, at, user_time_zone: zone });
  const [cart, run] = useResult("receipt", request, () => calculate("pricing/carts", request));
  const setLines = (/** @type {object[]} */ next) => form.set(LINES.toValues(next));

  /** @type {(line: object, index: number) => unknown} */
  const line = (_, index) => html`
    <div class="wide pricing-line">
      <${SuggestingField} name="lines[${index}].sku" label="Product ${index + 1}" kind="sku" required />
      <${CountField} name="lines[${index}].quantity" label="Quantity ${index + 1}" required />
      <${Button} look="quiet" label="Remove product ${index + 1}" disabled=${lines.length === 1}
        onClick=${() => setLines(lines.toSpliced(index, 1))}>✕<//>
    </div>
  `;
  return html`
    <${Card}>
      <${Form} form=${form} submit="Price the cart" messages=${MESSAGES} onSubmit=${run}>
        ${lines.map(line)}
        <div class="wide"><${Button} onClick=${() => setLines([...lines, { quantity: 1 }])}>Add a product<//></div>
        <${ListField} name="codes" label="Codes" />
        <${TimeField} name="at" label="At" help="Now, if empty." />
        <${ListField} name="tracks" label="Customer groups" placeholder="Such as member" />
        <${RegionField} />
        <${TextField} name="customer" label="Customer" help="Their id, for codes that each may use only so often." />
      <//>
    <//>
    <div aria-live="polite">${cart && html`<${Card} title="The customer pays"><${Receipt} cart=${cart} /><//>`}</div>
  `;
}
