// Pricing's records in words.

import { html } from "htm/preact";
import { href } from "../../../app/router.js";
import { Badge } from "../../../components/notices.js";
import { formatNumber } from "../../../locale/numbers.js";
import { formatTime } from "../../../locale/times.js";
import { title } from "../../../locale/words.js";

/** @typedef {{starts_at?: string | null, ends_at?: string | null}} Period */

export const TRACKS = ["normal", "member", "first_order", "new_user"];

/** @type {Record<string, string>} */
export const LIST_LABELS = {
  skus: "Products",
  coupons: "Coupons",
  relations: "What coupons apply to",
  blocks: "Blocks",
  activities: "Sale prices",
  taxes: "Taxes",
  freights: "Freight",
  history: "Past prices",
};

/** @type {Record<string, string>} */
const FIELD_LABELS = {
  sku: "SKU",
  url: "URL",
  title: "Name",
  product: "Barcode",
  track: "Customer group",
  starts_at: "Starts",
  ends_at: "Ends",
  preheat_at: "Announced from",
  min_spend: "Minimum spend",
  min_quantity: "Minimum quantity",
  cap: "Worth at most",
};

/** @param {string} field */
export const fieldLabel = (field) => FIELD_LABELS[field] ?? title(field);

/** @type {[RegExp, (found: string) => string][]} */
const REWORDINGS = [
  [/`\w+`/g, (name) => `“${fieldLabel(name.slice(1, -1))}”`],
  [/\bin this file of \w+, /g, () => ""],
  [/\bname it as ignored\b/g, () => "ignore it"],
  [/\bsale_(price|starts_at|ends_at)\b/g, (field) => `“${fieldLabel(field)}”`],
  [/\b(skus|activities|freights)\b/g, (list) => LIST_LABELS[list].toLowerCase()],
  [/\ban activity\b/g, () => "a sale price"],
  [/\bthe activity\b/g, () => "the sale price"],
  [/\bthe relation of\b/g, () => "a target of"],
  [/\brelations?\b/g, (word) => word.replace("relation", "target")],
  [/\bthe track\b/g, () => "the customer group"],
  [/(?<= )\d{4}-[\d-]+T[\d:.]+Z/g, (time) => formatTime(time)],
  [/(?<= )\d+\.\d+(?![\w.])/g, (amount) => formatNumber(amount)],
];

/**
 * A sentence of the API in the console's words, locale and zone. What it quotes is the user's, and stays.
 * @param {string} sentence
 */
export const reword = (sentence) =>
  sentence.replace(/"[^"]*"|[^"]+/g, (part) =>
    part.startsWith('"') ? part : REWORDINGS.reduce((text, [old, replace]) => text.replace(old, replace), part),
  );

/**
 * A sale price or a freight may have no currency of its own.
 * @type {(amount: string, currency?: string | null) => string}
 */
export const money = (amount, currency) =>
  currency
    ? formatNumber(amount, { style: "currency", currency, maximumFractionDigits: 6 })
    : formatNumber(amount, { minimumFractionDigits: 2, maximumFractionDigits: 4 });

/** @param {string | number} value out of 100 */
export const percent = (value) => formatNumber(Number(value) / 100, { style: "percent", maximumFractionDigits: 6 });

/** @param {Period} period */
export function describePeriod({ starts_at, ends_at }) {
  if (starts_at && ends_at) return `${formatTime(starts_at)} to ${formatTime(ends_at)}`;
  if (starts_at) return `from ${formatTime(starts_at)}`;
  return ends_at ? `until ${formatTime(ends_at)}` : "always";
}

/** @param {Period} period */
export function stateOf({ starts_at, ends_at }) {
  if (ends_at && Date.parse(ends_at) <= Date.now()) return "ended";
  return starts_at && Date.parse(starts_at) > Date.now() ? "coming" : "live";
}

/** @param {{of: Period}} props */
export const When = ({ of }) => html`
  <${Badge} state=${stateOf(of)} tone=${stateOf(of) === "coming" ? "busy" : undefined} />
  <small class="pricing-below">${describePeriod(of)}</small>
`;

/** @param {string | null | undefined} track */
export const describeTrack = (track) => (!track || track === "normal" ? "Everyone" : title(track));

/** @param {Api.Coupon} coupon */
export function describeValue(coupon) {
  const amount = (/** @type {unknown} */ value) => money(String(value), coupon.currency);
  const worth = coupon.percent ? percent(coupon.percent) : amount(coupon.amount);
  const parts = [
    coupon.free_freight ? "Free freight" : `${worth} off`,
    coupon.buy && `${coupon.get} of every ${coupon.buy + (coupon.get ?? 0)}`,
    Number(coupon.min_spend) && `${coupon.repeat ? "for each" : "from"} ${amount(coupon.min_spend)}`,
    coupon.min_quantity && `from ${coupon.min_quantity} units`,
    coupon.cap && `up to ${amount(coupon.cap)}`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** @param {{scope?: string | null, target?: string | null}} link a relation or a block */
export const describeTarget = ({ scope, target }) =>
  scope && scope !== "all" ? `${fieldLabel(scope)}: ${target}` : "All products";

/** @param {string} kind of a step in a price */
export const describeStep = (kind) => (kind === "activity" ? "Sale price" : title(kind));

/** @param {{id: string, title?: string | null, to: string}} props */
const NamedLink = ({ id, title, to }) => html`
  <a href=${to}>${title || id}</a>${title && html`<small class="pricing-below">${id}</small>`}
`;

/** @param {{id: string, title?: string | null}} props */
export const SkuLink = (props) => html`<${NamedLink} ...${props} to=${href("prices", "sku", props.id)} />`;

/** @param {{id: string, title?: string | null}} props */
export const CouponLink = (props) => html`<${NamedLink} ...${props} to=${href("promotions", "coupon", props.id)} />`;
