// The screen of prices: the list of products, and the way to one product and to the trial cart.

import { html } from "htm/preact";
import { go, href } from "../../../app/router.js";
import { Card } from "../../../components/layout.js";
import { Badge } from "../../../components/notices.js";
import { may } from "../../../data/session.js";
import { TextField } from "../../../forms/fields.js";
import { Form, useForm } from "../../../forms/form.js";
import { PAST_PRICE, SKU } from "../records/kinds.js";
import { NewButton, RecordList, RecordTable } from "../records/list.js";
import { usePrices } from "../shared/prices.js";
import { Sections } from "../shared/sections.js";
import { SuggestingField } from "../shared/suggestions.js";
import { money, percent, SkuLink } from "../shared/wording.js";
import { TrialCart } from "./cart.js";
import { Product } from "./product.js";

/** @type {Record<string, import("../shared/sections.js").Section>} */
const FOR_READERS = {
  products: {
    label: "Products",
    about: "What a product costs at any time, for whom, and why.",
    actions: () => may("pricing") && html`<${NewButton} kind=${SKU} />`,
    Content: ({ query }) => html`<${may("pricing") ? Products : Lookup} query=${query} />`,
  },
  cart: { label: "Trial cart", about: "What a customer would pay. Nothing is ordered or counted.", Content: TrialCart },
};

/** @type {typeof FOR_READERS} */
const FOR_EDITORS = {
  ...FOR_READERS,
  past: {
    label: "Past prices",
    about: "What products cost before their first import, for a “was” price that is right from the first day.",
    actions: () => html`<${NewButton} kind=${PAST_PRICE} />`,
    Content: ({ query }) => html`
      <${RecordList} kind=${PAST_PRICE} query=${query}
        whenEmpty=${html`<a href=${href("files", "import", { list: "history" })}>Import past prices</a>`}>
        <${SuggestingField} name="sku" label="Product" kind="sku" />
      <//>
    `,
  },
};

/** @param {import("../../../app/router.js").ScreenProps} props */
export function Prices({ ids, query }) {
  const [page, id] = ids;
  if (page === "sku" && id) return html`<${Product} id=${id} />`;
  const sections = may("pricing") ? FOR_EDITORS : FOR_READERS;
  return html`<${Sections} screen="prices" title="Prices" sections=${sections} ids=${ids} query=${query} />`;
}

/** @param {{query: Record<string, string>}} props */
const Products = ({ query }) => html`
  <${RecordList} kind=${SKU} query=${query}
    table=${(/** @type {Api.Sku[]} */ skus) => html`<${ProductTable} skus=${skus} />`}
    whenEmpty=${html`Start by <a href=${href("files")}>importing a file</a>.`}>
    <${TextField} name="q" label="Name, SKU or barcode" type="search" />
    <${SuggestingField} name="shop" label="Shop" kind="shop" />
    <${SuggestingField} name="category" label="Category" kind="category" />
  <//>
`;

/** @param {{skus: Api.Sku[]}} props */
function ProductTable({ skus }) {
  const prices = usePrices(skus.map((sku) => sku.id));
  /** @param {Api.Price | undefined} price */
  const present = (price) =>
    price &&
    html`
      <strong class="figure">${money(price.goods, price.currency)}</strong>${" "}
      ${price.reduction_percent ? html`<${Badge} state="live">${percent(-price.reduction_percent)}<//>` : null}
    `;
  /** @type {Record<string, (sku: Api.Sku) => unknown>} */
  const columns = {
    Product: (sku) => html`<${SkuLink} id=${sku.id} title=${sku.title} />`,
    Shop: (sku) => sku.shop ?? "–",
    "List price": (sku) => html`<span class="figure">${money(String(sku.price), sku.currency)}</span>`,
    "Price now": (sku) => present(prices.get(sku.id)),
  };
  return html`<${RecordTable} kind=${SKU} records=${skus} columns=${columns} />`;
}

/** A key that may only read prices cannot search the catalogue. */
function Lookup() {
  const form = useForm({ sku: "" }, "lookup");
  return html`
    <${Card}>
      <${Form} form=${form} look="inline" submit="Look up" onSubmit=${() => go("prices", "sku", form.values.sku)}>
        <${TextField} name="sku" label="SKU" required />
      <//>
    <//>
  `;
}
