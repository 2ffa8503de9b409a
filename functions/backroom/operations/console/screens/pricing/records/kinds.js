// The kinds of records that are edited in a dialog: their keys, fields and columns. Coupons have a page of their own.

import { html } from "htm/preact";
import { CheckField, ListField, NumberField, SelectField, TextField, TimeField } from "../../../forms/fields.js";
import { formatTime } from "../../../locale/times.js";
import * as shared from "../shared/fields.js";
import { SuggestingField } from "../shared/suggestions.js";
import { CouponLink, describeTarget, money, percent, SkuLink } from "../shared/wording.js";

const { AmountField, CountField, CurrencyField, MarketplaceField, RegionField, TrackField, WindowFields } = shared;

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {object} Kind
 * @property {string} list its name in the API
 * @property {string} noun
 * @property {string[]} key
 * @property {(record: Fields) => string} name what a question calls the record, after its noun
 * @property {(values: Fields) => unknown} keyFields shown only for a new record
 * @property {(isNew: boolean) => unknown} [fields]
 * @property {() => Fields} [initial]
 * @property {string} [erasedAlong]
 * @property {Record<string, (record: any) => unknown>} [columns]
 */

/** @type {[string, string][]} */
export const SCOPES = [
  ["category", "Category"],
  ["shop", "Shop"],
  ["sku", "Product"],
  ["listing", "Listing"],
  ["url", "URL"],
  ["all", "All products"],
];

/** @type {Kind} */
export const SKU = {
  list: "skus",
  noun: "product",
  key: ["id"],
  name: (sku) => sku.id,
  erasedAlong: "Its sale prices, tax, price history and place in coupons are erased with it.",
  keyFields: () => html`<${TextField} name="id" label="SKU" required />`,
  fields: () => html`
    <${TextField} name="title" label="Name" />
    <${AmountField} name="price" label="List price" required />
    <${CurrencyField} empty="The usual one" />
    <${SuggestingField} name="shop" label="Shop" kind="shop" />
    <${MarketplaceField} empty="The default" />
    <${ListField} name="categories" label="Categories" byLine help="One on each line." />
    <${TextField} name="product" label="Barcode" help="Shared by the offers of one article." />
    <${TextField} name="listing" label="Listing" help="Shared by the variants of one page." />
    <${TextField} name="url" label="URL" />
    <${CountField} name="purchase_limit" label="Purchase limit" />
  `,
};

/** @type {Kind} */
export const SALE = {
  list: "activities",
  noun: "sale price",
  key: ["id"],
  name: (sale) => `of ${sale.sku}`,
  initial: () => ({ id: `sale-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}` }),
  keyFields: () => null,
  fields: (isNew) => html`
    <${SuggestingField} name="sku" label="Product" kind="sku" required />
    <${AmountField} name="price" label="Sale price" required />
    <${TextField} name="title" label="Name" help="Sale prices with one name and time share a line in the calendar." />
    <${WindowFields} />
    <${TrackField} />
    <${AmountField} name="deposit" label="Deposit" help="Paid in advance." />
    <${AmountField} name="deposit_worth" label="The deposit counts as" />
    ${isNew && html`<${TextField} name="id" label="Id" required />`}
    <${CheckField} name="subsidy" label="Subsidised" help="Some marketplaces then allow only subsidised coupons." />
  `,
};

/** @param {Fields} tax */
const taxed = ({ sku, category }) => (sku ? `SKU: ${sku}` : category ? `Category: ${category}` : "All products");
/** @param {Fields} record */
const inRegion = ({ region }) => (region ? ` in ${region}` : "");

/** @type {Kind} */
export const TAX = {
  list: "taxes",
  noun: "tax",
  key: ["sku", "category", "region"],
  name: (tax) => `on ${tax.sku ?? tax.category ?? "all products"}${inRegion(tax)}`,
  initial: () => ({ included: true }),
  keyFields: () => html`
    <${SuggestingField} name="category" label="Category" kind="category" help="With neither, it is for all products." />
    <${SuggestingField} name="sku" label="Or one product" kind="sku" />
    <${RegionField} help="Such as AT." />
  `,
  fields: () => html`
    <${NumberField} name="percent" label="Percent" exact required min=${0} max=${1000} />
    <${CheckField} name="included" label="Prices already include it" help="Otherwise it is added to them." />
  `,
  columns: {
    For: taxed,
    Region: (tax) => tax.region ?? "Any other",
    Rate: (tax) => `${percent(tax.percent)}, ${tax.included ? "included" : "added"}`,
  },
};

/** @type {Kind} */
export const FREIGHT = {
  list: "freights",
  noun: "freight",
  key: ["shop", "region"],
  name: (freight) => `of ${freight.shop}${inRegion(freight)}`,
  keyFields: () => html`
    <${SuggestingField} name="shop" label="Shop" kind="shop" required />
    <${RegionField} help="Without one, it is the shop's default." />
  `,
  fields: () => html`
    <${AmountField} name="amount" label="Amount" required help="In the currency of the shop's products." />
    <${AmountField} name="free_from" label="Free from" />
    <${CheckField} name="free_after_discounts" label="“Free from” counts what is left after coupons" />
  `,
  columns: {
    Shop: (freight) => freight.shop,
    Region: (freight) => freight.region ?? "Any other",
    Amount: (freight) => money(freight.amount, freight.currency),
    "Free from": ({ free_from: from, currency, free_after_discounts: isAfter }) =>
      from ? `${money(from, currency)}${isAfter ? " after coupons" : ""}` : "–",
  },
};

/** @type {Kind} */
export const RELATION = {
  list: "relations",
  noun: "target",
  key: ["coupon", "scope", "target"],
  name: (link) => `of ${link.coupon} (${describeTarget(link)})`,
  initial: () => ({ scope: "category" }),
  keyFields: ({ scope }) => html`
    <${SuggestingField} name="coupon" label="Coupon" kind="coupon" required />
    <${SelectField} name="scope" label="For" choices=${SCOPES} />
    ${scope !== "all" && html`<${SuggestingField} name="target" label="Which" kind=${scope} required />`}
  `,
  columns: { Coupon: (link) => html`<${CouponLink} id=${link.coupon} />`, Target: describeTarget },
};

/** @type {Kind} */
export const BLOCK = { ...RELATION, list: "blocks", noun: "block" };

/** @type {Kind} */
export const PAST_PRICE = {
  list: "history",
  noun: "past price",
  key: ["sku", "starts_at"],
  name: (past) => `of ${past.sku} from ${formatTime(past.starts_at)}`,
  keyFields: () => html`
    <${SuggestingField} name="sku" label="Product" kind="sku" required />
    <${TimeField} name="starts_at" label="From" required />
  `,
  fields: () => html`
    <${TimeField} name="ends_at" label="Until" help="Until its next price, if empty." />
    <${AmountField} name="price" label="Price" required help="With tax, and without freight." />
  `,
  columns: {
    Product: (past) => html`<${SkuLink} id=${past.sku} />`,
    From: (past) => formatTime(past.starts_at),
    Until: (past) => (past.ends_at ? formatTime(past.ends_at) : "–"),
    Price: (past) => money(past.price, past.currency),
  },
};
