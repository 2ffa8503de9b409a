// The list of webhooks, and the form that makes or changes one.

import { html } from "htm/preact";
import { go, href } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { openDialog } from "../../components/dialogs.js";
import { Card, Empty, Heading } from "../../components/layout.js";
import { PagedTable } from "../../components/lists.js";
import { Badge, Notice } from "../../components/notices.js";
import { showSecret } from "../../components/secrets.js";
import { post } from "../../data/api.js";
import { getPages, useLoad } from "../../data/loading.js";
import { session } from "../../data/session.js";
import { ChoicesField, TextField } from "../../forms/fields.js";
import { Form, useForm } from "../../forms/form.js";
import { formatNumber } from "../../locale/numbers.js";

/** @param {Api.Webhook} webhook */
export const eventsOf = ({ events }) => (events.includes("*") ? "All" : events.join(", "));

/** @param {{webhook: Api.Webhook}} props */
export const WebhookState = ({ webhook: { enabled } }) => html`
  <${Badge} state=${enabled ? "enabled" : "disabled"} tone=${enabled ? "good" : "bad"} />
`;

/** @type {Record<string, (webhook: Api.Webhook) => unknown>} */
const COLUMNS = {
  URL: (webhook) => html`<a href=${href("webhooks", webhook.id)}>${webhook.url}</a>`,
  State: (webhook) => html`<${WebhookState} webhook=${webhook} />`,
  Events: eventsOf,
  Waiting: (webhook) => formatNumber(webhook.pending),
  Failed: (webhook) => formatNumber(webhook.failed),
};

export function Webhooks() {
  const empty = html`
    <${Empty} title="No webhooks yet">
      Have your server told when artwork is approved, a document is ready or a price changes.
    <//>
  `;
  return html`
    <${Heading} title="Webhooks" about="Signed, and tried again for three days.">
      <${Button} look="primary" onClick=${create}>New webhook<//>
    <//>
    <${Card}><${PagedTable} path="webhooks" empty=${empty} columns=${COLUMNS} /><//>
  `;
}

const create = () =>
  openDialog("New webhook", (close) => {
    /** @param {Api.WebhookRequest} request */
    async function save(request) {
      const { id, secret } = await post("webhooks", request);
      close();
      await showSecret("The signing secret", { Secret: secret });
      go("webhooks", id);
    }
    return html`<${WebhookForm} webhook=${{ url: "", events: [] }} submit="Create" onSave=${save} />`;
  });

/** @param {{webhook: Api.WebhookRequest, submit: string, onSave: (request: Api.WebhookRequest) => unknown}} props */
export function WebhookForm({ webhook, submit, onSave }) {
  const chosen = webhook.events.includes("*") ? [] : webhook.events;
  const form = useForm({ url: webhook.url, events: chosen });
  const { url, events } = form.values;
  const choices = [...new Set([...(session.me?.events ?? []), ...chosen])].map((name) => [name, name]);
  return html`
    <${Form} form=${form} look="single" submit=${submit}
      onSubmit=${() => onSave({ url, events: events.length ? events : ["*"] })}>
      <${TextField} name="url" label="URL" required placeholder="https://shop.example/webhook" />
      <${ChoicesField} name="events" label="Events" choices=${choices} help="Choose none for all of them." />
    <//>
  `;
}

/** A notice for each webhook that its receiver has disabled. */
export function DisabledWebhooks() {
  /** @type {Api.Webhook[]} */
  const webhooks = useLoad(() => getPages("webhooks"), "webhooks", 30).data?.items ?? [];
  /** @param {Api.Webhook} webhook */
  const notice = ({ id, url }) => html`
    <${Notice} tone="warn">
      The webhook <a href=${href("webhooks", id)}>${url}</a> is disabled, because it answered 410 Gone.
    <//>
  `;
  return html`${webhooks.filter((webhook) => webhook.disabled_by === "receiver").map(notice)}`;
}
