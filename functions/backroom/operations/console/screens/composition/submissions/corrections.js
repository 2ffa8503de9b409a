// Drawing an order again, as it is or with other values. The result always waits for approval.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { calculate, path, post } from "../../../data/api.js";
import { Form, useForm } from "../../../forms/form.js";
import { count } from "../../../locale/numbers.js";
import { Preview } from "../preview/preview.js";
import { fieldsOf, sendInstance, VALUE_MESSAGES, ValueFields, valuesOf } from "../preview/values.js";
import { imagesOf, orderName } from "./display.js";
import { CurrentPhoto } from "./photos.js";
import { CHANGE_MESSAGES, PrintedWarning } from "./review.js";

/**
 * @import {Instance, ValueField} from "../preview/values.js"
 * @typedef {{itemId: string, order: Api.ItemOrder, index: number, page: number}} Target one instance of an item
 */

const MESSAGES = {
  ...CHANGE_MESSAGES,
  unknown_template: "Its template has been deleted, so only the design that was ordered can be used",
  /** @param {string} detail */
  unknown_source: (detail) =>
    detail.includes("latest_template")
      ? "A file of the design that was ordered has been deleted. Draw again with the templates as they are now"
      : "One of its photos has been deleted. Use “Correct” to give it another",
};

/**
 * An instance, with the variables that it takes from its item.
 * @type {(order: Api.ItemOrder, index: number) => Instance}
 */
export const instanceAt = ({ instances, variables }, index) => ({
  ...instances[index],
  variables: { ...variables, ...instances[index].variables },
});

/** @type {(order: Api.ItemOrder, index: number) => ValueField[]} */
export function fieldsOfInstance(order, index) {
  const { texts, variables } = instanceAt(order, index);
  const keys = order.slots.filter((slot) => !(slot.key in texts)).map((slot) => slot.key);
  const overriding = Object.keys(variables).filter((name) => name === "page" || keys.includes(name));
  return fieldsOf(order.slots, [...order.template_variables, ...overriding]);
}

/** @type {(submission: Api.Submission, request: object) => Promise<Api.Accepted>} */
const recompose = ({ id, revision }, request) =>
  post(path`submissions/${id}/recompose`, { ...request, revision, hold: true });

/** @type {(submission: Api.Submission, target: Target) => Promise<unknown>} */
export const correct = (submission, target) =>
  openDialog(
    `Correct ${orderName(submission)}${target.order.instances.length > 1 ? `, copy ${target.index + 1}` : ""}`,
    (close) => html`<${Correction} submission=${submission} target=${target} onSent=${close} />`,
    { wide: true },
  );

/** @param {{submission: Api.Submission, target: Target, onSent: (accepted: Api.Accepted) => void}} props */
function Correction({ submission, target: { itemId, order, index, page }, onSent }) {
  const item = path`submissions/${submission.id}/items/${itemId}`;
  const own = order.instances[index].variables;
  const isShared = (/** @type {string} */ name) => name in order.variables && !(name in own);
  const copies = order.instances.length;
  const fields = fieldsOfInstance(order, index).map((field) =>
    field.group === "variables" && isShared(field.key) && copies > 1
      ? { ...field, help: `For all ${copies} copies, unless they have their own.` }
      : field,
  );
  const ordered = valuesOf(fields, instanceAt(order, index));
  const form = useForm(ordered);
  const [automaticCrops, setAutomaticCrops] = useState(/** @type {Record<string, Api.Crop>} */ ({}));
  const values = { ...form.values };
  for (const { name, group } of fields.filter((field) => ordered[field.name] !== null)) {
    // A text that the user has emptied prints nothing. Left out, it would print the design's sample.
    if (group === "texts") values[name] ??= "";
  }

  /** @param {Instance} instance */
  function send(instance) {
    const variables = Object.entries(instance.variables);
    const ownVariables = { ...own, ...Object.fromEntries(variables.filter(([name]) => !isShared(name))) };
    return recompose(submission, {
      items: [{ id: itemId, instances: order.instances.with(index, { ...instance, variables: ownVariables }) }],
      variables: Object.fromEntries(variables.filter(([name]) => isShared(name))),
    });
  }
  /** @param {ValueField} field */
  const currentPhoto = (field) =>
    ordered[field.name] &&
    html`
      <${CurrentPhoto} item=${item} instance=${index} field=${field} ordered=${ordered[field.name]}
        value=${values[field.name]} frames=${field.slot?.frames ?? []}
        automaticCrop=${automaticCrops[field.key]}
        onChange=${(/** @type {Api.Photo} */ photo) => form.set({ [field.name]: photo })} />
    `;
  /** @param {Instance} request */
  async function draw(request) {
    /** @type {Api.Preview} */
    const preview = await calculate(`${item}/previews`, { ...request, instance: index });
    const { uploads } = order.instances[index];
    /** @param {[string, Api.Crop]} entry */
    const isAutomatic = ([key]) => request.uploads[key]?.source === uploads[key]?.source && !request.uploads[key]?.crop;
    const found = Object.fromEntries(Object.entries(preview.crops).filter(isAutomatic));
    setAutomaticCrops((known) => ({ ...known, ...found }));
    return preview;
  }
  const submit = async () => onSent(await sendInstance(fields, values, send));
  const pictures = count(copies * order.pages, "picture");
  return html`
    <${PrintedWarning} submission=${submission} />
    <div class="split order-correction">
      <${Form} form=${form} look="single" submit="Save and draw again" within="items[0].instances[${index}]"
        messages=${{ ...VALUE_MESSAGES, ...MESSAGES }} onSubmit=${submit}>
        <${ValueFields} fields=${fields} values=${values} currentPhoto=${currentPhoto} />
        <small>Saving replaces this item's ${pictures}. The order then waits for approval.</small>
      <//>
      <div class="stack">
        <${Preview} fields=${fields} form=${{ ...form, values }} draw=${draw} version=${item} pages=${order.pages}
          firstPage=${page} alt="Preview of the correction" />
      </div>
    </div>
  `;
}

/** @param {Api.Submission} submission */
export function redraw(submission) {
  const request = { latest_template: false };
  /** @param {{currentTarget: HTMLInputElement}} event */
  const choose = (event) => Object.assign(request, { latest_template: event.currentTarget.checked });
  return confirm({
    title: `Draw ${orderName(submission)} again?`,
    consequence: html`
      <${PrintedWarning} submission=${submission} />
      <p>This replaces its ${count(imagesOf(submission).length, "picture")}. The order then waits for approval.</p>
      <label class="chip"><input type="checkbox" onChange=${choose} /> Use the templates as they are now</label>
    `,
    action: "Draw again",
    look: "primary",
    messages: MESSAGES,
    run: () => recompose(submission, request),
  });
}
