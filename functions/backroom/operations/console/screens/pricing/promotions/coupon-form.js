// The one form that makes or edits a coupon together with what it applies to.

import { html } from "htm/preact";
import { href, useRemembered } from "../../../app/router.js";
import { Card, Heading } from "../../../components/layout.js";
import { Loaded } from "../../../components/lists.js";
import { useGet, useLoad } from "../../../data/loading.js";
import { CheckField, NumberField, SelectField, TextField } from "../../../forms/fields.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { capitalise } from "../../../locale/words.js";
import { changedMeanwhile, describeEffect, findRecord, isSame, propose } from "../changes/saving.js";
import { Simulation } from "../changes/simulation.js";
import * as shared from "../shared/fields.js";
import { describePeriod, describeValue, stateOf } from "../shared/wording.js";
import { countReach, fromValues, idFrom, loadLinks, loadPromotion, toLists, toValues } from "./promotion.js";
import { describeReach, Reach, TargetsField } from "./targets.js";

/** @import {Promotion, Values} from "./promotion.js" */

const { AmountField, CountField, CurrencyField, MarketplaceField, TrackField, WindowFields } = shared;
const KINDS = [
  ["percent", "A percentage off"],
  ["amount", "An amount off"],
  ["multibuy", "Buy some, get some"],
  ["free_freight", "Free freight"],
];
const NO_LINKS = { relations: [], blocks: [] };

/** @param {{id?: string, isNew: boolean}} props with both, the coupon is a copy */
export function CouponEditor({ id, isNew }) {
  /** @type {(stored?: Promotion) => unknown} */
  const form = (stored) => html`<${CouponForm} source=${stored} isNew=${isNew} />`;
  const loading = useLoad(() => loadPromotion(String(id)), id ?? null, 0);
  return html`
    <${Heading} title=${isNew ? "New coupon" : `Edit ${id}`} back=${["Coupons", href("promotions", "coupons")]}
      about="Nothing is saved until you have seen what it does to prices." />
    ${id ? html`<${Loaded} from=${loading}>${form}<//>` : form()}
  `;
}

/** @param {{source?: Promotion, isNew: boolean}} props */
function CouponForm({ source, isNew }) {
  const [stored] = useRemembered("stored", isNew ? undefined : source);
  /** @type {Values} */
  const initial = source ? toValues(source) : { kind: "percent", layer: "shop_coupon", ...NO_LINKS };
  const form = useForm(isNew ? { ...initial, id: null } : initial, "coupon");
  const promotion = fromValues(form.values);
  const layers = useLayers();
  const { kind, title, layer } = form.values;
  const firstSku = promotion.relations.find((each) => each.scope === "sku")?.target;

  async function submit() {
    if (await save(promotion, stored)) location.replace(href("promotions", "coupon", promotion.coupon.id));
  }
  const layerField = html`
    <${SelectField} name="layer" label="Layer" choices=${[...layers.add(layer)]}
      help="The best coupon of each layer counts. Those of different layers add up." />
  `;
  return html`
    <${Card}>
      <${Form} form=${form} submit="Review…" within="coupons[0]" onSubmit=${submit}>
        <${TextField} name="title" label="Name" required=${!form.values.id} help="Customers see it in their cart." />
        ${isNew && html`<${TextField} name="id" label="Id" placeholder=${idFrom(title)} help="Optional." />`}
        <h2 class="wide pricing-part">What it gives</h2>
        <${SelectField} name="kind" label="Kind" choices=${KINDS} help="It comes on top of sale prices." />
        <${ValueFields} key=${kind} kind=${kind} />
        <${AmountField} name="min_spend" label="Minimum spend" />
        <${CountField} name="min_quantity" label="Minimum quantity" />
        <${AmountField} name="cap" label="Worth at most" />
        <${CurrencyField} empty="That of its products" />
        ${kind !== "free_freight" && layerField}
        ${kind === "amount" && html`<${CheckField} name="repeat" label="Give it once for each minimum spend" />`}
        <h2 class="wide pricing-part">Which products</h2>
        <${TargetsField} name="relations" label="Applies to" />
        <${TargetsField} name="blocks" label="Except" />
        <div class="wide">${promotion.relations.length > 0 && html`<${Reach} promotion=${promotion} />`}</div>
        <h2 class="wide pricing-part">When</h2>
        <${WindowFields} />
        <h2 class="wide pricing-part">For whom, and how often</h2>
        <${TextField} name="code" label="Code" help="Without one, it applies by itself." />
        <${TrackField} />
        <${CountField} name="uses" label="Orders in all" />
        <${CountField} name="uses_per_customer" label="Orders for each customer" />
        <${AmountField} name="budget" label="Budget" help="The most that it gives in all." />
        <h2 class="wide pricing-part">For marketplaces</h2>
        <${MarketplaceField} />
        <${TextField} name="group" label="Stacking group" help="For a layer that takes one coupon of each group." />
        <${CheckField} name="subsidy" label="Subsidised" />
      <//>
    <//>
    <${Card} title="Try it on one product">
      <${Simulation} lists=${toLists(promotion, stored ?? NO_LINKS)} record=${promotion.coupon} sku=${firstSku} />
    <//>
  `;
}

/** The layers of the marketplaces that have products. */
function useLayers() {
  /** @type {Api.SkuGroup[]} */
  const groups = useGet("pricing/groups", { by: "marketplace" }, 0).data?.items ?? [];
  const inUse = groups.length ? groups.map((group) => group.name) : ["generic"];
  const marketplaces = shared.useMarketplaces().filter(({ id }) => inUse.includes(String(id)));
  return new Set(marketplaces.flatMap((each) => each.layers.map((layer) => layer.name)));
}

/** @param {{kind: string}} props */
function ValueFields({ kind }) {
  /** @param {string} [help] */
  const percent = (help) => html`
    <${NumberField} name="percent" label="Percent off" exact required min=${0.000001} max=${100} help=${help} />
  `;
  if (kind === "percent") return percent();
  if (kind === "amount") return html`<${AmountField} name="amount" label="Amount off" required />`;
  if (kind !== "multibuy") return null;
  return html`
    <${CountField} name="buy" label="Buy" required help="“3 for 2” is: buy 2, get 1, 100 percent off." />
    <${CountField} name="get" label="Get" required />
    ${percent("Off the units that they get.")}
  `;
}

/**
 * Resolves with whether the user saved it.
 * @param {Promotion} promotion
 * @param {Promotion} [stored] as it was when the form opened
 */
async function save(promotion, stored) {
  const { id } = promotion.coupon;
  // A new coupon must not inherit relations that were sent for its id.
  const [reach, before] = await Promise.all([countReach(promotion), stored ?? loadLinks(id)]);
  const coupon = { ...promotion.coupon, currency: currencyOf(promotion.coupon, reach) };
  const lists = toLists({ ...promotion, coupon }, before);
  // A code keeps a coupon out of product pages, so its drops are worked out as if everyone had the code.
  const withoutCode = { ...lists, coupons: [{ ...lists.coupons[0], code: null }] };

  async function guard() {
    if (!stored && (await findRecord("coupons", { id }))) throw fieldError("id", `There is already a coupon ${id}`);
    if (stored && !isSame(await loadPromotion(id), stored)) throw changedMeanwhile("coupon");
  }
  /** @param {Api.Report} report */
  function effect(report) {
    const prices = report.skus_changed ? describeEffect(report) : "No product page changes.";
    return `${describeReach(reach)} ${coupon.code ? "Only carts with the code get it." : prices}`;
  }
  const state = { live: "It counts at once.", coming: "", ended: "That is over, so nobody gets it." }[stateOf(coupon)];
  return propose({
    subject: `the coupon ${id}`,
    lists,
    dryRunLists: coupon.code ? withoutCode : lists,
    effect,
    note: `${capitalise(describeValue(coupon))}, ${describePeriod(coupon)}. ${state}`,
    reachesNothing: !reach.skus || (!stored && stateOf(coupon) === "ended"),
    guard,
  });
}

/**
 * An amount needs a currency. A percentage alone counts in all.
 * @type {(coupon: Api.Coupon, reach: Api.Reach) => string | null}
 */
function currencyOf({ currency, amount, min_spend, cap, budget }, { currencies }) {
  if (currency || !(amount || min_spend || cap || budget)) return currency;
  if (currencies.length === 1) return currencies[0];
  throw fieldError(
    "currency",
    currencies.length ? `Choose one: its products have ${currencies.join(", ")}` : "Choose one",
  );
}
