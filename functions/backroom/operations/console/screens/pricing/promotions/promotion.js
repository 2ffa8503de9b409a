// A promotion is a coupon with its relations and blocks. This loads one, and turns it into a form's values and back.

import { ApiError, calculate } from "../../../data/api.js";
import { getPages } from "../../../data/loading.js";
import { withoutEmpty } from "../../../forms/values.js";
import { changedFields, findRecord } from "../changes/saving.js";

/**
 * @typedef {{scope: string, target?: string | null, label?: string}} Target
 * @typedef {{relations: Target[], blocks: Target[]}} Links
 * @typedef {{coupon: Api.Coupon} & Links} Promotion
 * @typedef {Record<string, any>} Values
 */

/**
 * The fields that belong to some kinds of coupon only.
 * @type {Record<string, string[]>}
 */
const FIELDS_BY_KIND = {
  percent: ["percent", "cap", "layer"],
  amount: ["amount", "repeat", "cap", "layer"],
  multibuy: ["buy", "get", "percent", "cap", "layer"],
  free_freight: ["cap"],
};
const COMMON_FIELDS = [
  ...["title", "min_spend", "min_quantity", "currency", "marketplace", "group", "subsidy"],
  ...["starts_at", "ends_at", "preheat_at", "track", "code", "uses", "uses_per_customer", "budget"],
];

/** @param {Target} target */
export const targetKey = ({ scope, target }) => JSON.stringify([scope ?? "all", target ?? null]);

/** @type {(id: string) => Promise<Links>} */
export async function loadLinks(id) {
  const load = async (/** @type {string} */ list) => (await getPages(list, { coupon: id, limit: 200 })).items;
  const [relations, blocks] = await Promise.all([load("pricing/relations"), load("pricing/blocks")]);
  return { relations, blocks };
}

/** @type {(id: string) => Promise<Promotion>} */
export async function loadPromotion(id) {
  const [coupon, links] = await Promise.all([findRecord("coupons", { id }), loadLinks(id)]);
  if (!coupon) throw new ApiError({ code: "not_found", detail: `there is no coupon ${id}`, status: 404 });
  return { coupon: /** @type {Api.Coupon} */ (coupon), ...links };
}

/** @type {(promotion: Promotion) => Values} */
export function toValues({ coupon, ...links }) {
  const kind = coupon.free_freight ? "free_freight" : coupon.buy ? "multibuy" : coupon.percent ? "percent" : "amount";
  return { ...coupon, ...links, layer: coupon.layer ?? "shop_coupon", kind };
}

/** @type {(values: Values) => Promotion} */
export function fromValues(values) {
  const own = [...COMMON_FIELDS, ...FIELDS_BY_KIND[values.kind]];
  const all = [...COMMON_FIELDS, ...Object.values(FIELDS_BY_KIND).flat()];
  const fields = Object.fromEntries(all.map((field) => [field, (own.includes(field) && values[field]) || null]));
  const coupon = {
    ...fields,
    id: values.id ?? idFrom(values.title),
    free_freight: values.kind === "free_freight" || null,
  };
  return { coupon: /** @type {Api.Coupon} */ (coupon), relations: values.relations, blocks: values.blocks };
}

/** @param {string | null} title */
export const idFrom = (title) => (title?.toUpperCase().match(/[\p{L}\p{N}]+/gu) ?? ["COUPON"]).join("-").slice(0, 60);

/**
 * The change that turns what is stored into this promotion.
 * @param {Promotion} promotion
 * @param {Links & {coupon?: Api.Coupon}} stored
 * @returns {import("../changes/saving.js").Lists}
 */
export function toLists({ coupon, ...links }, stored) {
  /** @type {(from: Target[], other: Target[], more?: object) => object[]} */
  function only(from, other, more) {
    const known = new Set(other.map(targetKey));
    const rest = from.filter((each) => !known.has(targetKey(each)));
    return rest.map(({ scope, target }) => ({ coupon: coupon.id, scope, target, ...more }));
  }
  /** @param {keyof Links} list */
  const patches = (list) => [...only(links[list], stored[list]), ...only(stored[list], links[list], { deleted: true })];
  const patch = stored.coupon ? changedFields(coupon, stored.coupon) : coupon;
  return { coupons: [{ ...patch, id: coupon.id }], relations: patches("relations"), blocks: patches("blocks") };
}

/** @param {Promotion} promotion */
export function reachRequest({ coupon: { currency, marketplace, layer, free_freight }, relations, blocks }) {
  const plain = (/** @type {Target} */ { scope, target }) => ({ scope: scope ?? "all", target });
  const fields = withoutEmpty({ currency, marketplace, layer: free_freight ? null : layer });
  return { ...fields, relations: relations.map(plain), blocks: blocks.map(plain) };
}

/** @type {(promotion: Promotion) => Promise<Api.Reach>} */
export const countReach = (promotion) => calculate("pricing/reach", reachRequest(promotion));
