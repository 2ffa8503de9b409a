// The orders that have used coupons.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { Card, Empty, Time } from "../../../components/layout.js";
import { PagedTable } from "../../../components/lists.js";
import { path, remove } from "../../../data/api.js";
import { TextField } from "../../../forms/fields.js";
import { Filters } from "../../../forms/filters.js";
import { count } from "../../../locale/numbers.js";
import { Receipt } from "../shared/explanation.js";
import { SuggestingField } from "../shared/suggestions.js";
import { money } from "../shared/wording.js";

/** @type {Record<string, (redemption: Api.Redemption) => unknown>} */
const COLUMNS = {
  Order: (each) => html`<strong>${each.order_no}</strong>`,
  When: (each) => html`<${Time} at=${each.created_at} />`,
  Customer: (each) => each.customer ?? "–",
  Coupons: ({ cart }) =>
    cart.applied.map((used) => html`<div>${used.coupon}: ${money(used.amount, cart.currency)}</div>`),
  Total: ({ total, cart }) => html`<span class="figure">${money(total, cart.currency)}</span>`,
  Actions: (each) => html`
    <div class="row">
      <${Button} look="small" label="Cart of ${each.order_no}" onClick=${() => show(each)}>Cart<//>
      <${Button} look="small" label="Give back ${each.order_no}" onClick=${() => giveBack(each)}>Give back<//>
    </div>
  `,
};

/** @param {Api.Redemption} redemption */
const show = ({ order_no, cart }) =>
  openDialog(`Order ${order_no}`, () => html`<${Receipt} cart=${cart} />`, { wide: true });

/** @param {Api.Redemption} redemption */
const giveBack = ({ id, order_no, cart }) =>
  confirm({
    title: `Give back the coupons of order ${order_no}?`,
    consequence: `For a cancelled order. Its redemption is deleted, and ${count(cart.applied.length, "coupon")} can be
      used once more. The order in your shop stays as it is.`,
    action: "Give back",
    run: () => remove(path`pricing/redemptions/${id}`),
  });

/** @param {{query: Record<string, string>}} props */
export function RedemptionList({ query }) {
  const empty = html`<${Empty} title="No redemptions">Your shop's checkout sends one for each order.<//>`;
  return html`<${PagedTable} path="pricing/redemptions" query=${query} empty=${empty} columns=${COLUMNS} />`;
}

/** @param {{query: Record<string, string>}} props */
export const Redemptions = ({ query }) => html`
  <${Filters} query=${query}>
    <${TextField} name="order_no" label="Order number" type="search" />
    <${SuggestingField} name="coupon" label="Coupon" kind="coupon" />
  <//>
  <${Card}><${RedemptionList} query=${query} /><//>
`;
