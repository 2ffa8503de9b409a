// API keys.

import { html } from "htm/preact";
import { Button } from "../../components/button.js";
import { confirm, openDialog } from "../../components/dialogs.js";
import { Card, Heading, Time } from "../../components/layout.js";
import { PagedTable } from "../../components/lists.js";
import { Badge } from "../../components/notices.js";
import { showSecret } from "../../components/secrets.js";
import { path, post, remove } from "../../data/api.js";
import { session } from "../../data/session.js";
import { ChoicesField, ListField, NumberField, TextField } from "../../forms/fields.js";
import { Form, fieldError, useForm } from "../../forms/form.js";

const PUBLISHABLE = "composition:preview";
const SCOPES = ["admin", "composition", "conversion", "captcha", "pricing", "pricing:read", PUBLISHABLE];

/** @type {Record<string, (key: Api.Key) => unknown>} */
const COLUMNS = {
  Name: (key) => html`<strong>${key.name}</strong>`,
  Scopes: (key) => html`<div class="row">${key.scopes.map((scope) => html`<${Badge} state=${scope} />`)}</div>`,
  Origins: (key) => key.origins.join(", ") || "–",
  Made: (key) => html`<${Time} at=${key.created_at} />`,
  Actions: (key) =>
    key.id === session.me?.id
      ? html`<small>In use here</small>`
      : html`<${Button} look="small" label="Revoke ${key.name}" onClick=${() => revoke(key)}>Revoke<//>`,
};

export function Keys() {
  return html`
    <${Heading} title="Keys" about="Give each program its own, with the least that it needs.">
      <${Button} look="primary" onClick=${create}>New key<//>
    <//>
    <${Card}><${PagedTable} path="keys" columns=${COLUMNS} /><//>
  `;
}

const create = () => openDialog("New key", (close) => html`<${KeyForm} close=${close} />`);

/** @param {{close: () => void}} props */
function KeyForm({ close }) {
  const form = useForm({ name: "", scopes: /** @type {string[]} */ ([]), origins: [], requests_per_minute: 120 });
  const { name, scopes } = form.values;
  const isPublishable = scopes.includes(PUBLISHABLE);
  async function submit() {
    if (isPublishable && scopes.length > 1) throw fieldError("scopes", `${PUBLISHABLE} goes with no other scope`);
    const { key } = await post("keys", isPublishable ? form.values : { name, scopes });
    close();
    await showSecret("The new key", { Key: key });
  }
  const forShopPages = html`
    <${ListField} name="origins" label="Origins" required help="The pages that use it, such as https://shop.example" />
    <${NumberField} name="requests_per_minute" label="Requests a minute" required whole min=${1}
      help="For each visitor" />
  `;
  return html`
    <${Form} form=${form} submit="Create" onSubmit=${submit}>
      <${TextField} name="name" label="Name" required />
      <${ChoicesField} name="scopes" label="Scopes" choices=${SCOPES} required
        help="A shop's page may hold a key with ${PUBLISHABLE} alone." />
      ${isPublishable && forShopPages}
    <//>
  `;
}

/** @param {Api.Key} key */
const revoke = (key) =>
  confirm({
    title: `Revoke ${key.name}?`,
    consequence: "Whatever uses this key stops working at once.",
    action: "Revoke",
    run: () => remove(path`keys/${key.id}`),
  });
