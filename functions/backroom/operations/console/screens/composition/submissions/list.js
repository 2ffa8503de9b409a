// The list of submissions, as pictures.

import { html } from "htm/preact";
import { href } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { Card, Empty, Heading, Tabs, Time } from "../../../components/layout.js";
import { PagedList } from "../../../components/lists.js";
import { useGet } from "../../../data/loading.js";
import { SelectField, TextField } from "../../../forms/fields.js";
import { Filters } from "../../../forms/filters.js";
import { count, formatNumber } from "../../../locale/numbers.js";
import { capitalise } from "../../../locale/words.js";
import { failureText, hasSeriousFinding, imagesOf, orderName, Picture, reasonText, State } from "./display.js";
import { startReviewing } from "./queue.js";

/** @type {[key: string, label: string, filter: Record<string, string>][]} */
const TABS = [
  ["", "All", {}],
  ["waiting", "Needs review", { review: "waiting" }],
  ["failed", "Failed", { status: "failed" }],
  ["approved", "Approved", { review: "approved" }],
  ["rejected", "Rejected", { review: "rejected" }],
];

/** @param {import("../../../app/router.js").ScreenProps} props */
export function SubmissionList({ query }) {
  const { q, trial, review, status } = query;
  const tab = review ?? status ?? "";
  /** @type {Record<string, number> | undefined} */
  const counts = useGet("submissions/counts").data;
  const tabs = TABS.map(([key, label, filter]) => [
    key,
    counts?.[key] ? `${label} (${formatNumber(counts[key])})` : label,
    href("submissions", { ...filter, q, trial }),
  ]);
  const isQueue = tab === "waiting";
  const kinds = [
    ["", tab === "approved" ? "Those to print" : "Orders and trials"],
    ["false", "Real orders only"],
    ["true", "Trials only"],
  ];
  const tiles = (/** @type {Api.Submission[]} */ found) => html`
    <ul class="tiles">${found.map((each) => html`<${Tile} key=${each.id} submission=${each} />`)}</ul>
  `;
  return html`
    <${Heading} title="Submissions" about=${isQueue ? "Those that have waited longest come first." : "Newest first."}>
      ${Boolean(counts?.waiting) && html`<${Button} look="primary" onClick=${startReviewing}>Review one by one<//>`}
    <//>
    <${Filters} query=${query}>
      <${TextField} name="q" label="Part of an order number" type="search" />
      <${SelectField} name="trial" label="Show" choices=${kinds} />
    <//>
    <${Tabs} label="State" current=${tab} tabs=${tabs} />
    <${PagedList} path="submissions" query=${{ q, trial, review, status, oldest_first: isQueue, limit: 24 }}
      seconds=${10} empty=${html`<${Card}><${Nothing} tab=${tab} q=${q} /><//>`}>${tiles}<//>
  `;
}

/** @param {{tab: string, q?: string}} props */
function Nothing({ tab, q }) {
  if (q && /^sub_\w{20,}$/.test(q)) return html`<a href=${href("submissions", q)}>Open the order with this id</a>`;
  if (q) {
    const everywhere = tab && html`<a href=${href("submissions", { q })}>Search all orders</a>`;
    return html`<${Empty} title="No order here has that in its number">${everywhere}<//>`;
  }
  if (tab === "waiting") return html`<${Empty} title="Nothing waits for review" />`;
  if (tab) return html`<${Empty} title="No ${tab} orders" />`;
  return html`
    <${Empty} title="No orders yet">
      Your shop sends them. You can also make a trial print of a <a href=${href("templates")}>template</a>.
    <//>
  `;
}

/** @param {{submission: Api.Submission}} props */
function Tile({ submission }) {
  const images = imagesOf(submission);
  const shown = images.find(hasSeriousFinding) ?? images[0];
  const note = submission.error ? failureText(submission.error) : reasonText(submission);
  return html`
    <li class="tile">
      <a href=${href("submissions", submission.id)}>
        <${Picture} file=${shown?.thumbnail} alt="" />
        <strong>${capitalise(orderName(submission))}</strong>
      </a>
      <${State} submission=${submission} />
      <small>${count(images.length, "picture")} · <${Time} at=${submission.created_at} /></small>
      ${note && html`<small>${note}</small>`}
    </li>
  `;
}
