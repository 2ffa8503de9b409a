// Fields that several pricing forms have.

import { html } from "htm/preact";
import { useGet } from "../../../data/loading.js";
import { NumberField, SelectField, TextField, TimeField } from "../../../forms/fields.js";
import { TRACKS } from "./wording.js";

/** @import {FieldProps} from "../../../forms/fields.js" */

/** @param {FieldProps} props */
export const AmountField = (props) => html`<${NumberField} exact min=${0} ...${props} />`;

/** @param {FieldProps} props */
export const CountField = (props) => html`<${NumberField} whole min=${1} max=${1_000_000} ...${props} />`;

/** @param {{help?: string}} props */
export const TrackField = ({ help }) => html`
  <${TextField} name="track" label="Customer group" placeholder="Everyone" list="pricing-tracks" help=${help} />
  <datalist id="pricing-tracks">${TRACKS.slice(1).map((track) => html`<option value=${track} />`)}</datalist>
`;

/** @param {{help?: string}} props */
export const RegionField = ({ help }) => html`
  <${TextField} name="region" label="Region" placeholder="Any" help=${help} />
`;

export const WindowFields = () => html`
  <${TimeField} name="starts_at" label="Starts" help="At once, if empty." />
  <${TimeField} name="ends_at" label="Ends" help="The first minute without it. Never, if empty." />
  <${TimeField} name="preheat_at" label="Announced from" help="Product pages may show it as coming." />
`;

/**
 * The catalogue's own currencies come first.
 * @param {{empty: string, help?: string}} props
 */
export function CurrencyField({ empty, help }) {
  /** @type {Api.SkuGroup[]} */
  const inUse = useGet("pricing/groups", { by: "currency" }, 0).data?.items ?? [];
  const codes = new Set([...inUse.map((each) => each.name), ...Intl.supportedValuesOf("currency")]);
  return html`<${SelectField} name="currency" label="Currency" choices=${[["", empty], ...codes]} help=${help} />`;
}

/** @returns {Api.MarketplaceOutput[]} */
export const useMarketplaces = () => useGet("pricing/marketplaces", {}, 0).data?.items ?? [];

/** @param {{empty?: string}} props */
export function MarketplaceField({ empty = "Any" }) {
  const names = useMarketplaces().map(({ id }) => [id, id]);
  return html`<${SelectField} name="marketplace" label="Marketplace" choices=${[["", empty], ...names]} />`;
}
