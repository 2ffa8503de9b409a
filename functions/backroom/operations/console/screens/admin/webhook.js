// One webhook: its state, each delivery's tries, and testing and replaying.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { go, href } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { confirm, openDialog } from "../../components/dialogs.js";
import { Card, Empty, Facts, Heading, Tabs, Time } from "../../components/layout.js";
import { Loaded, PagedTable } from "../../components/lists.js";
import { Badge, Notice, toast } from "../../components/notices.js";
import { OldSecrets, rotateSecret } from "../../components/secrets.js";
import { patch, path, post, remove } from "../../data/api.js";
import { useGet } from "../../data/loading.js";
import { count, formatDuration, formatNumber } from "../../locale/numbers.js";
import { formatTime } from "../../locale/times.js";
import { sentence } from "../../locale/words.js";
import { eventsOf, WebhookForm, WebhookState } from "./webhooks.js";

const TABS = { "": "All", pending: "Waiting", failed: "Failed", delivered: "Delivered" };
const REPLAY_RISK =
  "A server that does not recognise a repeated event may act on it twice, such as by printing an order.";

/** @param {{id: string}} webhook */
const pathOf = ({ id }) => path`webhooks/${id}`;

/** @param {number} number */
const deliveries = (number) => count(number, "delivery", "deliveries");

/** @param {{id: string, query: Record<string, string>}} props */
export function WebhookScreen({ id, query }) {
  const loading = useGet(pathOf({ id }), {}, 5);
  return html`
    <${Heading} title=${loading.data?.url ?? "Webhook"} about=${html`<code>${id}</code>`}
      back=${["Webhooks", href("webhooks")]} />
    <${Loaded} from=${loading} messages=${{ not_found: "There is no such webhook. It may have been deleted" }}>
      ${(/** @type {Api.Webhook} */ webhook) => html`<${Webhook} webhook=${webhook} status=${query.status ?? ""} />`}
    <//>
  `;
}

/** @param {{webhook: Api.Webhook, status: string}} props */
function Webhook({ webhook, status }) {
  const { id, enabled, failed } = webhook;
  const owner = pathOf(webhook);
  const [lastTest, setLastTest] = useState({ url: "", id: "" });
  const test = async () => setLastTest({ url: webhook.url, id: (await post(`${owner}/test`)).event_id });
  const rotate = () => rotateSecret(owner, "Until it stops, each request is signed with both secrets.");
  const facts = {
    State: html`<${WebhookState} webhook=${webhook} />`,
    Events: eventsOf(webhook),
    Waiting: formatNumber(webhook.pending),
    Failed: formatNumber(failed),
  };
  const tabs = Object.entries(TABS).map(([key, label]) => [key, label, href("webhooks", id, { status: key })]);
  return html`
    <${Interruption} webhook=${webhook} />
    <${OldSecrets} owner=${owner} ends=${webhook.old_secrets_expire_at} />
    <${Card}>
      <${Facts} facts=${facts} />
      <div class="row">
        <${Button} look="primary" onClick=${enabled ? test : () => patch(owner, { enabled: true })}>
          ${enabled ? "Send a test" : "Enable"}
        <//>
        ${enabled && failed > 0 && html`<${Button} onClick=${() => replayFailed(webhook)}>Replay the failed<//>`}
        <${Button} onClick=${() => edit(webhook)}>Edit<//>
        <${Button} onClick=${rotate}>New secret<//>
        ${enabled && html`<${Button} onClick=${() => disable(webhook)}>Disable<//>`}
        <${Button} onClick=${() => erase(webhook)}>Delete<//>
      </div>
      ${lastTest.url === webhook.url && html`<${TestOutcome} delivery="${owner}/deliveries/${lastTest.id}" />`}
    <//>
    <${Card} title="Deliveries">
      <${Tabs} label="Deliveries" current=${status} tabs=${tabs} />
      <${Deliveries} webhook=${webhook} status=${status} />
    <//>
  `;
}

/** @param {{webhook: Api.Webhook}} props */
function Interruption({ webhook: { disabled_by, held_until } }) {
  if (disabled_by) {
    const cause = disabled_by === "receiver" ? "Your server answered 410 Gone, so this" : "This";
    const text = `${cause} webhook is disabled. Its events count as failed. Enable it, and then replay them.`;
    return html`<${Notice} tone="warn">${text}<//>`;
  }
  if (!held_until) return null;
  return html`<${Notice} tone="warn">Your server asked to be sent nothing until ${formatTime(held_until)}.<//>`;
}

/** @param {{delivery: string}} props its path */
function TestOutcome({ delivery }) {
  /** @type {Api.Delivery | undefined} */
  const test = useGet(delivery, {}, (loaded) => (loaded.status === "pending" ? 0.5 : 0)).data;
  if (!test || test.status === "pending") return html`<${Notice} tone="busy">Sending the test…<//>`;
  if (test.last_error) return html`<${Notice} tone="bad">The test failed: ${sentence(test.last_error)}<//>`;
  return html`<${Notice} tone="good">The test was delivered.<//>`;
}

/** @param {{webhook: Api.Webhook, status: string}} props */
function Deliveries({ webhook, status }) {
  /** @type {Record<string, (delivery: Api.Delivery) => unknown>} */
  const columns = {
    Event: (each) => html`<strong>${each.type}</strong><br /><code>${each.event_id}</code>`,
    Happened: (each) => html`<${Time} at=${each.created_at} />`,
    Status: (each) => html`<${Badge} state=${each.status}>${TABS[each.status].toLowerCase()}<//>`,
    Tries: (each) => html`<${Tries} delivery=${each} />`,
    Actions: (each) =>
      webhook.enabled &&
      each.can_replay &&
      html`<${Button} look="small" label="Replay ${each.event_id}" onClick=${() => replay(webhook, each)}>Replay<//>`,
  };
  const keyOf = (/** @type {Api.Delivery} */ each) => each.event_id;
  const empty = html`<${Empty} title="No deliveries here">Those of the last 30 days are listed.<//>`;
  return html`
    <${PagedTable} path="${pathOf(webhook)}/deliveries" query=${{ status }} seconds=${3} empty=${empty}
      columns=${columns} keyOf=${keyOf} />
  `;
}

/** @param {{delivery: Api.Delivery}} props */
function Tries({ delivery: { history, last_error, next_try_at } }) {
  /** @param {Api.DeliveryTry} each */
  function row({ started_at, http_status, error, ms }) {
    const outcome = sentence(error ?? `HTTP ${http_status}`);
    const time = formatTime(started_at, { dateStyle: "short", timeStyle: "medium" });
    return html`<li><span class=${error && "error"}>${outcome}</span> <small>${time} · ${formatDuration(ms)}</small></li>`;
  }
  const otherCause = last_error !== history.at(-1)?.error && last_error;
  return html`
    <ol class="reasons">
      ${history.map(row)}
      ${otherCause && html`<li>${sentence(otherCause)}</li>`}
      ${next_try_at && html`<li><small>Next try: ${formatTime(next_try_at)}</small></li>`}
    </ol>
  `;
}

/** @type {(webhook: Api.Webhook, delivery: Api.Delivery) => Promise<boolean>} */
const replay = (webhook, { type, event_id }) =>
  confirm({
    title: `Send this ${type} again?`,
    consequence: `This one event goes to ${webhook.url} now, under the same id. ${REPLAY_RISK}`,
    action: "Replay",
    look: "primary",
    run: () => post(`${pathOf(webhook)}/deliveries/${event_id}/replay`),
  });

/** @param {Api.Webhook} webhook */
const replayFailed = (webhook) =>
  confirm({
    title: `Replay ${count(webhook.failed, "failed delivery", "failed deliveries")}?`,
    consequence: `The events go to ${webhook.url} now, under the same ids. ${REPLAY_RISK}`,
    action: "Replay",
    look: "primary",
    run: async () => toast(`Replaying ${deliveries((await post(`${pathOf(webhook)}/replay`)).replayed)}`),
  });

/** @param {Api.Webhook} webhook */
const edit = (webhook) =>
  openDialog("Edit the webhook", (close) => {
    const save = (/** @type {Api.WebhookRequest} */ change) => patch(pathOf(webhook), change).then(() => close());
    return html`<${WebhookForm} webhook=${webhook} submit="Save" onSave=${save} />`;
  });

/** @param {Api.Webhook} webhook */
const disable = (webhook) =>
  confirm({
    title: "Disable this webhook?",
    consequence: `Nothing is sent to ${webhook.url}. New events and the ${deliveries(webhook.pending)} now waiting count
      as failed, and can be replayed for 30 days.`,
    action: "Disable",
    run: () => patch(pathOf(webhook), { enabled: false }),
  });

/** @param {Api.Webhook} webhook */
async function erase(webhook) {
  const undelivered = count(webhook.pending + webhook.failed, "undelivered event");
  const consequence = `Nothing more is sent to ${webhook.url}. Its history is deleted, with ${undelivered}.`;
  const run = () => remove(pathOf(webhook));
  if (await confirm({ title: "Delete this webhook?", consequence, action: "Delete", run })) go("webhooks");
}
