// Showing a new secret once, and replacing that of a captcha site or a webhook.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { post, remove } from "../data/api.js";
import { SelectField } from "../forms/fields.js";
import { Form, useForm } from "../forms/form.js";
import { count } from "../locale/numbers.js";
import { formatTime } from "../locale/times.js";
import { Button, Copyable } from "./button.js";
import { confirm, openDialog } from "./dialogs.js";
import { Notice } from "./notices.js";

const GRACE_PERIODS = [
  ["", "Choose"],
  ["3600", "Works for another hour"],
  ["86400", "Works for another day"],
  ["604800", "Works for another week"],
  ["0", "Has leaked: stop it and all older ones now"],
];

/**
 * Shows values that the API gives only once. The dialog stays until the user has copied the last, or says so.
 * @param {string} title
 * @param {Record<string, string>} values by label, with the secret last
 */
export const showSecret = (title, values) =>
  openDialog(title, (close) => html`<${Secret} values=${values} close=${close} />`, { locked: true });

/** @param {{values: Record<string, string>, close: () => void}} props */
function Secret({ values, close }) {
  const [isStored, setStored] = useState(false);
  const entries = Object.entries(values);
  return html`
    <p>Copy it now. It is not shown again.</p>
    ${entries.map(
      ([label, text], index) => html`
        <${Copyable} label=${label} text=${text} onCopy=${() => index === entries.length - 1 && setStored(true)} />
      `,
    )}
    <label class="chip">
      <input type="checkbox" checked=${isStored} onChange=${() => setStored(!isStored)} /> I have stored it
    </label>
    <div><${Button} look="primary" disabled=${!isStored} onClick=${() => close()}>Done<//></div>
  `;
}

/**
 * @param {string} owner its path in the API
 * @param {string} help what happens when a secret stops
 */
export const rotateSecret = (owner, help) =>
  openDialog("Make a new secret?", (close) => html`<${RotationForm} owner=${owner} help=${help} close=${close} />`);

/** @param {{owner: string, help: string, close: () => void}} props */
function RotationForm({ owner, help, close }) {
  const form = useForm({ grace: null });
  // The secret is shown from here, so that it also appears if this dialog was dismissed during the request.
  async function submit() {
    const { secret } = await post(`${owner}/secret`, { grace_seconds: Number(form.values.grace) });
    close();
    await showSecret("The new secret", { Secret: secret });
  }
  return html`
    <${Form} form=${form} look="single" submit="Make one" onSubmit=${submit}>
      <${SelectField} name="grace" label="The present secret" required choices=${GRACE_PERIODS} help=${help} />
    <//>
  `;
}

/** @param {{owner: string, ends: string[]}} props */
export function OldSecrets({ owner, ends }) {
  if (!ends.length) return null;
  const endNow = () =>
    confirm({
      title: `End ${count(ends.length, "old secret")}?`,
      consequence: "Only the newest secret will work. A server that still has an old one fails at once.",
      action: "End now",
      run: () => remove(`${owner}/old-secrets`),
    });
  return html`
    <${Notice} tone="warn">
      <div class="row">
        ${ends.map((end) => html`<span>An old secret works until ${formatTime(end)}.</span>`)}
        <${Button} look="small" onClick=${endNow}>End old secrets now<//>
      </div>
    <//>
  `;
}
