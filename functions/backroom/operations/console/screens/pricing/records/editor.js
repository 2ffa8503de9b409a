// Making, editing and deleting one record.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { Button } from "../../../components/button.js";
import { openDialog } from "../../../components/dialogs.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { changedFields, changedMeanwhile, findRecord, isSame, propose, proposeDeleting } from "../changes/saving.js";
import { Simulation } from "../changes/simulation.js";

/** @import {Fields, Kind} from "./kinds.js" */

/** @type {(kind: Kind, record: Fields) => Fields} */
const keyOf = (kind, record) => Object.fromEntries(kind.key.map((field) => [field, record[field] ?? null]));

/** @type {(kind: Kind, record: Fields) => string} */
const subjectOf = (kind, record) => `the ${kind.noun} ${kind.name(record)}`;

/** @type {(kind: Kind, initial?: Fields) => Promise<unknown>} */
export const create = (kind, initial) =>
  openEditor(`New ${kind.noun}`, { kind, initial: { ...kind.initial?.(), ...initial } });

/** @type {(kind: Kind, stored: Fields) => Promise<unknown>} */
export const edit = (kind, stored) => openEditor(`Edit ${subjectOf(kind, stored)}`, { kind, initial: stored, stored });

/** @type {(kind: Kind, stored: Fields) => Promise<boolean>} */
export const erase = (kind, stored) =>
  proposeDeleting(kind.list, keyOf(kind, stored), { subject: subjectOf(kind, stored), note: kind.erasedAlong });

/** @type {(title: string, props: {kind: Kind, initial: Fields, stored?: Fields}) => Promise<unknown>} */
const openEditor = (title, props) =>
  openDialog(title, (close) => html`<${Editor} ...${props} onSaved=${close} />`, { wide: true });

/** @param {{kind: Kind, record: Fields}} props */
export function RecordActions({ kind, record }) {
  const subject = subjectOf(kind, record);
  const open = () => edit(kind, record);
  return html`
    <div class="row">
      ${kind.fields && html`<${Button} look="small" label="Edit ${subject}" onClick=${open}>Edit<//>`}
      <${Button} look="small" label="Delete ${subject}" onClick=${() => erase(kind, record)}>Delete<//>
    </div>
  `;
}

/** @param {{kind: Kind, initial: Fields, stored?: Fields, onSaved: () => void}} props */
function Editor({ kind, initial, stored, onSaved }) {
  const form = useForm(initial);
  const [isTrying, setTrying] = useState(false);
  const values = /** @type {Fields} */ ({ ...form.values, ...(form.values.scope === "all" && { target: null }) });
  const key = keyOf(kind, values);
  // A new record clears its empty fields, or it would inherit those of a deleted one with the same key.
  const cleared = Object.fromEntries([...form.fields.keys()].map((field) => [field, null]));
  const patch = stored ? changedFields(values, stored) : { ...cleared, ...values };
  const lists = { [kind.list]: [{ ...patch, ...key }] };

  async function guard() {
    const present = await findRecord(kind.list, key);
    if (!stored && present) throw fieldError(kind.key[0], `There is already ${subjectOf(kind, present)}`);
    if (stored && !isSame(present, stored)) throw changedMeanwhile(kind.noun);
  }
  async function submit() {
    if (values.sku && values.category) throw fieldError("sku", "Give a category or a product, not both");
    if (await propose({ subject: subjectOf(kind, values), lists, guard })) onSaved();
  }
  const sku = kind.list === "skus" ? values.id : values.scope === "sku" ? values.target : values.sku;
  return html`
    <${Form} form=${form} submit="Review…" within="${kind.list}[0]" onSubmit=${submit}>
      ${!stored && kind.keyFields(values)}${kind.fields?.(!stored)}
    <//>
    <details onToggle=${() => setTrying(!isTrying)}>
      <summary class="pricing-summary">Try it on one product</summary>
      <div class="stack">${isTrying && html`<${Simulation} lists=${lists} record=${values} sku=${sku} />`}</div>
    </details>
  `;
}
