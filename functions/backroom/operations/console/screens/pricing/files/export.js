// Exporting prices or records.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { Card } from "../../../components/layout.js";
import { Notice } from "../../../components/notices.js";
import { finish, post } from "../../../data/api.js";
import { download } from "../../../data/files.js";
import { useResult } from "../../../data/loading.js";
import { SelectField, TimeField } from "../../../forms/fields.js";
import { Form, useForm } from "../../../forms/form.js";
import { withoutEmpty } from "../../../forms/values.js";
import { count, formatNumber } from "../../../locale/numbers.js";
import { zone } from "../../../locale/times.js";
import { CurrencyField, MarketplaceField, RegionField, TrackField } from "../shared/fields.js";
import { SuggestingField } from "../shared/suggestions.js";
import { LIST_LABELS } from "../shared/wording.js";

const FORMATS = [
  ["xlsx", "Excel workbook"],
  ["csv", "CSV"],
  ["google", "Google Merchant feed"],
];

export const DECIMAL_MARKS = [
  [".", "Point: 4.20"],
  [",", "Comma: 4,20"],
];

export const SelectionFields = () => html`
  <${SuggestingField} name="shop" label="Shop" kind="shop" help="All, if empty." />
  <${MarketplaceField} />
  <${CurrencyField} empty="Any" />
`;

export function Export() {
  /** @type {Record<string, any>} */
  const initial = { format: "xlsx", decimal: formatNumber(0.5).includes(",") ? "," : "." };
  const form = useForm(initial, "export");
  const { format, decimal, shop, marketplace, currency, at, track, region, changed_since } = form.values;
  const isTable = format !== "google";
  const list = isTable ? form.values.list : null;
  const hasSkus = !list || list === "skus";
  const request = withoutEmpty({
    format,
    list,
    time_zone: zone,
    ...(format === "csv" && { decimal }),
    ...(hasSkus && { shop, marketplace, currency }),
    ...(!list && { at, track, region }),
    ...(!list && isTable && { changed_since }),
  });
  const [result, run] = useResult("file", request, async () => {
    const job = await finish("jobs", await post("pricing/exports", request));
    await download(job.result.files[0]);
    return job.result;
  });
  const lists = [["", "Prices"], ...Object.entries(LIST_LABELS).map(([name, label]) => [name, `Records: ${label}`])];
  return html`
    <${Card}>
      <${Form} form=${form} submit="Export" onSubmit=${run}>
        <${SelectField} name="format" label="Format" choices=${FORMATS} />
        ${isTable && html`<${SelectField} name="list" label="Contents" choices=${lists} />`}
        ${format === "csv" && html`<${SelectField} name="decimal" label="Decimal mark" choices=${DECIMAL_MARKS} />`}
        ${hasSkus && html`<${SelectionFields} />`}
        ${!list && html`<${TimeField} name="at" label="Prices at" help="Now, if empty." />`}
        ${!list && html`<${TrackField} /><${RegionField} />`}
        ${!list && isTable && html`<${TimeField} name="changed_since" label="Only those changed since" />`}
      <//>
      ${result && html`<${Exported} file=${result.files[0]} rows=${result.rows} />`}
    <//>
  `;
}

/** @param {{file: Api.File, rows: number}} props */
const Exported = ({ file, rows }) => html`
  <${Notice} tone=${rows ? "good" : "warn"}>${file.name} has ${count(rows, "row")}.<//>
  <div><${Button} onClick=${() => download(file)}>Download it again<//></div>
`;
