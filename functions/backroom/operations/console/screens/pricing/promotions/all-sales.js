// Moving or deleting all the sale prices that a filter finds, such as those of one campaign.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { openDialog } from "../../../components/dialogs.js";
import { ApiError } from "../../../data/api.js";
import { getPages } from "../../../data/loading.js";
import { TimeField } from "../../../forms/fields.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { withoutEmpty } from "../../../forms/values.js";
import { count, formatNumber } from "../../../locale/numbers.js";
import { propose, submit } from "../changes/saving.js";

const RECORDS_PER_CHANGE = 10_000;
const PAGE = 200;

/** @param {{query: Record<string, string>}} props */
export const AllSalesActions = ({ query }) => html`
  <div class="row">
    <${Button} look="small" onClick=${() => move(query)}>Change the times of all that match<//>
    <${Button} look="small" onClick=${() => erase(query)}>Delete all that match<//>
  </div>
`;

/** @type {(query: Record<string, string>) => Promise<Api.Activity[]>} */
async function loadAll(query) {
  const { items, hasMore } = await getPages("pricing/activities", { ...query, limit: PAGE }, RECORDS_PER_CHANGE / PAGE);
  if (!hasMore) return items;
  const detail = `over ${formatNumber(RECORDS_PER_CHANGE)} match; export the sale prices, edit the file, and import it`;
  throw new ApiError({ code: "too_large", detail });
}

/** @param {Api.Activity[]} sales */
function describeNames(sales) {
  const names = [...new Set(sales.map((sale) => (sale.title ? `“${sale.title}”` : "no name")))];
  return `They have ${names.slice(0, 5).join(", ")}${names.length > 5 ? ", and other names" : ""}.`;
}

/** @param {Record<string, string>} query */
async function erase(query) {
  const sales = await loadAll(query);
  const lists = { activities: sales.map(({ id }) => ({ id, deleted: true })) };
  const subject = count(sales.length, "sale price");
  await propose({ subject, lists, note: describeNames(sales), erase: () => submit(lists, `Delete ${subject}`) });
}

/** @param {Record<string, string>} query */
async function move(query) {
  const sales = await loadAll(query);
  const title = `Change the times of ${count(sales.length, "sale price")}`;
  await openDialog(title, (close) => html`<${TimesForm} sales=${sales} onSaved=${close} />`);
}

/** @param {{sales: Api.Activity[], onSaved: () => void}} props */
function TimesForm({ sales, onSaved }) {
  const form = useForm({});
  async function review() {
    const times = withoutEmpty(form.values);
    if (!Object.keys(times).length) throw fieldError("ends_at", "Give a start, an end, or both");
    const lists = { activities: sales.map(({ id }) => ({ id, ...times })) };
    const subject = `the times of ${count(sales.length, "sale price")}`;
    const isSaved = await propose({ subject, lists, note: describeNames(sales) }).catch((error) => {
      const [first] = error.errors ?? [];
      throw first?.path.endsWith("ends_at") ? fieldError("ends_at", "Some would end before they start") : error;
    });
    if (isSaved) onSaved();
  }
  return html`
    <${Form} form=${form} submit="Review…" onSubmit=${review}>
      <${TimeField} name="starts_at" label="Starts" help="Each keeps its own, if empty." />
      <${TimeField} name="ends_at" label="Ends" help="The first minute without it. Each keeps its own, if empty." />
    <//>
  `;
}
