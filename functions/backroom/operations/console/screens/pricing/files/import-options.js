// The options of an import: their fields, and the request that they make.

import { html } from "htm/preact";
import { Notice } from "../../../components/notices.js";
import { CheckField, NumberField, SelectField } from "../../../forms/fields.js";
import { withoutEmpty } from "../../../forms/values.js";
import { zone, zoneChoices } from "../../../locale/times.js";
import { CurrencyField, MarketplaceField } from "../shared/fields.js";
import { SuggestingField } from "../shared/suggestions.js";
import { LIST_LABELS } from "../shared/wording.js";
import { DECIMAL_MARKS } from "./export.js";
import { ColumnsField, Rows } from "./mapping.js";

/** @import {Values} from "../../../forms/form.js" */

const AUTOMATIC = ["", "As the file shows"];
const FORMATS = { shopify: "a Shopify export", woocommerce: "a WooCommerce export", google: "a Google Merchant feed" };
const DATE_ORDERS = [
  ["dmy", "Day first"],
  ["mdy", "Month first"],
  ["ymd", "Year first"],
];
const ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp850", "mac-roman"];
const ASIAN_ENCODINGS = ["gb18030", "big5", "cp932", "cp949"];

/** @type {(values: Values, preview?: Api.FilePreview) => string} */
const listOf = (values, preview) => values.list ?? preview?.list ?? "skus";

/** @param {string} list */
const belongsToShops = (list) => !["coupons", "relations", "blocks"].includes(list);

/**
 * The options that decide which columns a file has, and what they mean.
 * @param {Values} values
 */
export const readingOptions = ({ list, sheet, encoding, columns }) => withoutEmpty({ list, sheet, encoding, columns });

/** @type {(values: Values, preview?: Api.FilePreview) => Values} */
export function importOptions(values, preview) {
  const { currency, decimal, date_order, time_zone, confirm_large_changes, replace, max_delete_percent } = values;
  const list = listOf(values, preview);
  const within = belongsToShops(list) ? withoutEmpty({ shop: values.shop, marketplace: values.marketplace }) : {};
  return withoutEmpty({
    ...readingOptions(values),
    ...{ decimal, date_order, time_zone, confirm_large_changes, user_time_zone: zone },
    defaults: currency && preview?.fields[list].includes("currency") ? { currency } : null,
    within: Object.keys(within).length || (replace && values.all_shops) ? within : null,
    ...(replace && { replace, max_delete_percent }),
  });
}

/** @param {{preview?: Api.FilePreview}} props */
export function EncodingField({ preview }) {
  const names = [...ENCODINGS, ...ASIAN_ENCODINGS];
  const automatic = ["", preview?.encoding ? `As the file shows (${preview.encoding})` : AUTOMATIC[1]];
  return html`<${SelectField} name="encoding" label="Encoding" choices=${[automatic, ...names]} />`;
}

/** @param {{values: Values, preview: Api.FilePreview}} props */
export function ImportFields({ values, preview }) {
  const list = listOf(values, preview);
  const lists = [
    ["", `As the file shows (${LIST_LABELS[preview.list ?? ""] ?? "unclear"})`],
    ...Object.entries(LIST_LABELS),
  ];
  const sheets = [["", `As the file shows (${preview.sheet})`], ...preview.sheets.map((name) => [name, name])];
  const usualZone = ["", `As in the settings, else ${zone}`];
  const needsMapping = !preview.format || preview.error || values.columns;
  const whose = html`
    <${SuggestingField} name="shop" label="Shop" kind="shop" help="Whose records these are." />
    <${MarketplaceField} empty=${AUTOMATIC[1]} />
  `;
  const deleting = html`
    <${NumberField} name="max_delete_percent" label="Delete at most, in percent" min=${0} max=${100}
      help="As in the settings, if empty." />
    ${belongsToShops(list) && html`<${CheckField} name="all_shops" label="Those of other shops too" />`}
  `;
  return html`
    ${preview.format && html`<div class="wide"><${Notice} tone="good">This is ${FORMATS[preview.format]}.<//></div>`}
    <${SelectField} name="list" label="It holds" choices=${lists} />
    ${preview.sheets.length > 1 && html`<${SelectField} name="sheet" label="Sheet" choices=${sheets} />`}
    ${!preview.sheet && html`<${EncodingField} preview=${preview} />`}
    ${needsMapping && html`<${ColumnsField} preview=${preview} list=${list} />`}
    <${Rows} preview=${preview} />
    <h2 class="wide pricing-part">What the file does not say</h2>
    ${preview.fields[list].includes("currency") && html`<${CurrencyField} empty=${AUTOMATIC[1]} />`}
    <${SelectField} name="time_zone" label="Time zone" choices=${[usualZone, ...zoneChoices()]} />
    <${SelectField} name="decimal" label="Decimal mark" choices=${[AUTOMATIC, ...DECIMAL_MARKS]} />
    <${SelectField} name="date_order" label="Dates" choices=${[AUTOMATIC, ...DATE_ORDERS]} />
    ${belongsToShops(list) && whose}
    <${CheckField} name="confirm_large_changes" label="Accept prices that move more than tenfold, or to zero" />
    <${CheckField} name="replace" label="Delete the records that the file lacks" />
    ${values.replace && deleting}
  `;
}
