// One product: its price at any time, its sale prices, what it really cost, and its other offers.

import { html } from "htm/preact";
import { go, href } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { Card, Facts, Heading } from "../../../components/layout.js";
import { Loaded, PagedList, PagedTable } from "../../../components/lists.js";
import { toast } from "../../../components/notices.js";
import { calculate, get } from "../../../data/api.js";
import { useGet, useLoad } from "../../../data/loading.js";
import { may } from "../../../data/session.js";
import { TimeField } from "../../../forms/fields.js";
import { Form, useForm } from "../../../forms/form.js";
import { SaleTable } from "../promotions/sales.js";
import { create, edit, erase } from "../records/editor.js";
import { SALE, SKU } from "../records/kinds.js";
import { Explanation } from "../shared/explanation.js";
import { RegionField, TrackField } from "../shared/fields.js";
import { describePeriod, money, SkuLink } from "../shared/wording.js";
import { Timeline } from "./timeline.js";

/** @param {{id: string}} props */
export function Product({ id }) {
  /** @type {Api.Sku | undefined} */
  const sku = useGet(may("pricing") ? "pricing/skus" : null, { id }).data?.items[0];
  const lowest = useGet("prices/lowest", { sku: id });
  /** @param {Api.Price} price */
  const content = (price) => html`
    <${Card}><${Facts} facts=${factsOf(id, sku, price)} /><//>
    <${PriceOverTime} id=${id} />
    ${sku && html`<${Sales} id=${id} />`}
    <${History} id=${id} />
    ${sku?.product && html`<${Offers} product=${sku.product} />`}
  `;
  return html`
    <${Heading} title=${lowest.data?.steps[0].title ?? id} back=${["Prices", href("prices")]}>
      <${Button} onClick=${() => go("prices", "cart", { sku: id })}>Try in a cart<//>
      ${sku && html`<${Actions} sku=${sku} />`}
    <//>
    <${Loaded} from=${lowest} messages=${{ not_found: "There is no product with this SKU." }}>${content}<//>
  `;
}

/** @type {(id: string, sku: Api.Sku | undefined, lowest: Api.Price) => Record<string, unknown>} */
const factsOf = (id, sku, lowest) => ({
  SKU: id,
  "List price": money(lowest.steps[0].amount, lowest.currency),
  "Lowest total from now on": `${money(lowest.total, lowest.currency)}, ${describePeriod(lowest)}`,
  Shop: sku?.shop,
  Marketplace: sku?.marketplace,
  Categories: sku?.categories?.join(", "),
  Listing: sku?.listing,
  Barcode: sku?.product,
  URL: sku?.url,
  "Purchase limit": sku?.purchase_limit,
});

/** @param {{sku: Api.Sku}} props */
function Actions({ sku }) {
  async function verify() {
    const { drifted, pending } = await calculate("pricing/verify", { skus: [sku.id] });
    if (drifted.length) toast("The stored price differs from the records. Repair it under Changes", "bad");
    else toast(pending.length ? "A change has yet to reach this product" : "The stored price matches the records");
  }
  return html`
    <${Button} onClick=${verify}>Verify<//>
    <${Button} onClick=${() => edit(SKU, sku)}>Edit<//>
    <${Button} onClick=${async () => (await erase(SKU, sku)) && go("prices")}>Delete<//>
    <${Button} look="primary" onClick=${() => create(SALE, { sku: sku.id })}>New sale price<//>
  `;
}

/** @param {{id: string}} props */
function PriceOverTime({ id }) {
  const form = useForm(/** @type {Record<string, string | null>} */ ({}), "price");
  const { at, track, region } = form.values;
  const load = () =>
    Promise.all([get("prices", { sku: id, at, track, region }), get("prices/coupons", { sku: id, at, track })]);
  /** @param {[Api.Prices, {items: Api.AppliedCoupon[]}]} replies */
  const why = ([{ prices }, coupons]) =>
    prices[0] &&
    html`<${Explanation} price=${prices[0]} rejected=${coupons.items.flatMap((each) => each.rejection ?? [])} />`;
  return html`
    <div class="split flipped">
      <${Card} title="Price over time">
        <${Timeline} sku=${id} at=${at} track=${track} region=${region} onChoose=${form.set} />
        <${Form} form=${form} onSubmit=${form.set}>
          <${TimeField} name="at" label="At" help="Now, if empty." /><${TrackField} /><${RegionField} />
        <//>
      <//>
      <${Card} title="Why">
        <div class="stack" aria-live="polite"><${Loaded} from=${useLoad(load, [id, at, track, region])}>${why}<//></div>
      <//>
    </div>
  `;
}

/** @param {{id: string}} props */
const Sales = ({ id }) => html`
  <${Card} title="Sale prices">
    <${PagedList} path="pricing/activities" query=${{ sku: id }} seconds=${30} empty="None.">
      ${(/** @type {Api.Activity[]} */ sales) => html`<${SaleTable} sales=${sales} />`}
    <//>
  <//>
`;

/** @type {Record<string, (price: Api.ChargedPrice) => unknown>} */
const HISTORY_COLUMNS = {
  Price: (price) => html`<strong class="figure">${money(price.goods, price.currency)}</strong>`,
  When: describePeriod,
  Source: (price) => (price.source === "charged" ? "Charged" : "Imported past price"),
};

/** @param {{id: string}} props */
const History = ({ id }) => html`
  <${Card} title="Price history">
    <p class="muted">What it really cost, without freight or codes. Later edits never rewrite it.</p>
    <${PagedTable} path="prices/history" query=${{ sku: id }} seconds=${30} columns=${HISTORY_COLUMNS} />
  <//>
`;

/** @type {Record<string, (offer: Api.Offer) => unknown>} */
const OFFER_COLUMNS = {
  Product: (offer) => html`<${SkuLink} id=${offer.sku} title=${offer.title} />`,
  Shop: (offer) => offer.shop ?? "–",
  Marketplace: (offer) => offer.marketplace,
  "With freight": (offer) => html`<strong class="figure">${money(offer.total, offer.currency)}</strong>`,
};

/** @param {{product: string}} props */
const Offers = ({ product }) => html`
  <${Card} title="Offers with this barcode">
    <${PagedTable} path="prices/offers" query=${{ product }} seconds=${30} columns=${OFFER_COLUMNS} />
  <//>
`;
