// The screen of promotions: its tabs, and the way to one coupon and its form.

import { html } from "htm/preact";
import { go } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { SelectField, TextField } from "../../../forms/fields.js";
import { BLOCK, RELATION, SALE } from "../records/kinds.js";
import { NewButton, RecordList } from "../records/list.js";
import { Sections } from "../shared/sections.js";
import { SuggestingField } from "../shared/suggestions.js";
import { AllSalesActions } from "./all-sales.js";
import { Calendar } from "./calendar.js";
import { Coupon, CouponTable } from "./coupon.js";
import { CouponEditor } from "./coupon-form.js";
import { Redemptions } from "./redemptions.js";
import { SaleTable } from "./sales.js";

/** @import {Section} from "../shared/sections.js" */

const actions = () => html`
  <${NewButton} kind=${SALE} look="" />
  <${Button} look="primary" onClick=${() => go("promotions", "new")}>New coupon<//>
`;

const StateFilter = () => html`
  <${SelectField} name="state" label="State" choices=${[["", "Any"], "live", "coming", "ended"]} />
`;

/** @type {(kind: import("../records/kinds.js").Kind, label: string, about: string) => Section} */
const linkSection = (kind, label, about) => ({
  label,
  about,
  actions: () => html`<${NewButton} kind=${kind} />`,
  Content: ({ query }) => html`
    <${RecordList} kind=${kind} query=${query} whenEmpty="A coupon's form sets these too.">
      <${SuggestingField} name="coupon" label="Coupon" kind="coupon" />
      <${TextField} name="target" label="Exact shop, category or SKU" />
    <//>
  `,
});

/** @type {(query: Record<string, string>) => (sales: Api.Activity[]) => unknown} */
const salesTable = (query) => (sales) =>
  html`
  ${Object.keys(query).length > 0 && sales.length > 1 && html`<${AllSalesActions} query=${query} />`}
  <${SaleTable} sales=${sales} />
`;

/** @type {Record<string, Section>} */
const SECTIONS = {
  calendar: { label: "Calendar", about: "Which coupons and sale prices are on, and when.", actions, Content: Calendar },
  coupons: {
    label: "Coupons",
    about: "A coupon takes money off many products, by itself or with a code.",
    actions,
    Content: ({ query }) => html`
      <${RecordList} kind=${{ list: "coupons" }} query=${query} whenEmpty="Make one with “New coupon”."
        table=${(/** @type {Api.Coupon[]} */ coupons) => html`<${CouponTable} coupons=${coupons} />`}>
        <${TextField} name="q" label="Name, id or code" type="search" /><${StateFilter} />
      <//>
    `,
  },
  sales: {
    label: "Sale prices",
    about: "A sale price is a lower price for one product. Import a file to set many.",
    actions,
    Content: ({ query }) => html`
      <${RecordList} kind=${SALE} query=${query} whenEmpty="Make one with “New sale price”."
        table=${salesTable(query)}>
        <${TextField} name="q" label="Name or id" type="search" />
        <${SuggestingField} name="sku" label="Product" kind="sku" /><${StateFilter} />
      <//>
    `,
  },
  targets: linkSection(RELATION, "Targets", "A target gives a coupon to a category, a shop or a product."),
  blocks: linkSection(BLOCK, "Blocks", "A block keeps a coupon from some products, or from all."),
  redemptions: { label: "Redemptions", about: "The orders whose coupons have been counted.", Content: Redemptions },
};

/** @param {import("../../../app/router.js").ScreenProps} props */
export function Promotions({ ids, query }) {
  const [page, id] = ids;
  if (page === "coupon" && id) return html`<${Coupon} id=${id} />`;
  if (["new", "edit", "copy"].includes(page)) return html`<${CouponEditor} id=${id} isNew=${page !== "edit"} />`;
  return html`<${Sections} screen="promotions" title="Promotions" sections=${SECTIONS} ids=${ids} query=${query} />`;
}
