// Links from which Google Merchant fetches prices.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { Card, Empty, Time } from "../../../components/layout.js";
import { PagedTable } from "../../../components/lists.js";
import { showSecret } from "../../../components/secrets.js";
import { path, post, remove } from "../../../data/api.js";
import { Form, useForm } from "../../../forms/form.js";
import { withoutEmpty } from "../../../forms/values.js";
import { zone } from "../../../locale/times.js";
import { RegionField, TrackField } from "../shared/fields.js";
import { describeTrack } from "../shared/wording.js";
import { SelectionFields } from "./export.js";

/** @param {Api.Feed} feed */
const nameOf = ({ shop, marketplace, currency }) =>
  [shop, marketplace, currency].filter(Boolean).join(", ") || "All products";

/** @type {Record<string, (feed: Api.Feed) => unknown>} */
const COLUMNS = {
  Products: (feed) => html`<strong>${nameOf(feed)}</strong>`,
  For: (feed) => describeTrack(feed.track),
  Region: (feed) => feed.region ?? "Any",
  Made: (feed) => html`<${Time} at=${feed.created_at} />`,
  Actions: (feed) =>
    html`<${Button} look="small" label="Delete ${nameOf(feed)}" onClick=${() => erase(feed)}>Delete<//>`,
};

/** @type {import("../shared/sections.js").Section} */
export const FEEDS = {
  label: "Google feeds",
  about: "A link that always has the present prices. Add it in Merchant Center as a supplemental source.",
  actions: () => html`<${Button} look="primary" onClick=${create}>New feed<//>`,
  Content: () => html`
    <${Card}><${PagedTable} path="pricing/feeds" columns=${COLUMNS} empty=${html`<${Empty} title="No feeds" />`} /><//>
  `,
};

const create = () => openDialog("New feed", (close) => html`<${FeedForm} close=${close} />`);

/** @param {{close: () => void}} props */
function FeedForm({ close }) {
  const form = useForm({});
  async function submit() {
    const { url } = await post("pricing/feeds", { ...withoutEmpty(form.values), user_time_zone: zone });
    close();
    await showSecret("The feed's link", { Link: url });
  }
  return html`
    <${Form} form=${form} submit="Create" onSubmit=${submit}>
      <${SelectionFields} /><${TrackField} /><${RegionField} help="For tax." />
    <//>
  `;
}

/** @param {Api.Feed} feed */
const erase = (feed) =>
  confirm({
    title: `Delete the feed of ${nameOf(feed)}?`,
    consequence: "Its link stops working at once, and Google gets no more prices from it.",
    action: "Delete",
    run: () => remove(path`pricing/feeds/${feed.id}`),
  });
