// Controls that edit the design as they are used. They wrap the console's fields, which otherwise wait for a submit.

import * as mdi from "@mdi/js";
import { html } from "htm/preact";
import { useRef, useState } from "preact/hooks";
import { CheckField, NumberField, SelectField, TextField } from "../../../forms/fields.js";
import { Form } from "../../../forms/form.js";
import { rounded } from "../model/paper.js";
import { IconButton } from "../panels/icons.js";

/**
 * @import {Children} from "../../../components/layout.js"
 * @typedef {{label: string, value: any, onChange: (value: any) => void} & Record<string, any>} ControlProps
 */

/**
 * With `waits`, the value is applied on Enter or on leaving the field, and only if it is valid.
 * @param {ControlProps & {field: Function, waits?: boolean}} props
 */
function LiveField({ field, waits, value, onChange, ...props }) {
  const [typed, setTyped] = useState(/** @type {{value: unknown} | null} */ (null));
  const [errors, setErrors] = useState(/** @type {Record<string, string>} */ ({}));
  const fields = useRef(new Map()).current;
  /** @param {{value: unknown}} next */
  function set(next) {
    setErrors({});
    if (waits) setTyped(next);
    else onChange(next.value);
  }
  function apply() {
    const fault = typed && fields.get("value")?.fault;
    if (fault) return setErrors({ value: fault });
    setTyped(null);
    if (typed && typed.value !== value) onChange(typed.value);
  }
  const form = { values: typed ?? { value }, set, errors, setErrors, fields };
  return html`
    <div class="editor-control ${field === NumberField ? "" : "wide"}" onFocusOut=${apply}>
      <${Form} form=${form} look="single" onSubmit=${apply}><${field} name="value" ...${props} /><//>
    </div>
  `;
}

/** Shows `value / per`, and passes on what is typed times `per`. @param {ControlProps & {per?: number}} props */
export const NumberControl = ({ value, onChange, per = 1, ...props }) => html`
  <${LiveField} field=${NumberField} waits required value=${rounded(value / per, 2)} ...${props}
    onChange=${(/** @type {number} */ typed) => onChange(typed * per)} />
`;

/** @param {ControlProps} props */
export const TextControl = (props) => html`<${LiveField} field=${TextField} ...${props} />`;

/** @param {ControlProps} props */
export const SelectControl = (props) => html`<${LiveField} field=${SelectField} ...${props} />`;

/** @param {ControlProps} props */
export const CheckControl = (props) => html`<${LiveField} field=${CheckField} ...${props} />`;

/** @param {ControlProps & {min: number, max: number, step?: number}} props */
export const SliderControl = ({ label, value, onChange, ...range }) => html`
  <label class="editor-inline wide">
    <span>${label}</span>
    <input type="range" ...${range} value=${value}
      onInput=${(/** @type {any} */ event) => onChange(event.currentTarget.valueAsNumber)} />
  </label>
`;

/** Any CSS colour as #rrggbb, which is all that a colour input takes. @param {unknown} colour */
export function toHex(colour) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  context.fillStyle = `${colour}`;
  const channels = context.fillStyle.match(/^rgba?\((\d+), (\d+), (\d+)/)?.slice(1);
  return channels
    ? `#${channels.map((each) => Number(each).toString(16).padStart(2, "0")).join("")}`
    : context.fillStyle;
}

/** @param {ControlProps} props */
export const Swatch = ({ label, value, onChange }) => html`
  <input type="color" class=${value ? "" : "none"} aria-label=${label} title=${label} value=${toHex(value ?? "#ffffff")}
    onInput=${(/** @type {any} */ event) => onChange(event.currentTarget.value)} />
`;

/**
 * A paint that is no plain colour is kept until a colour is picked.
 * @param {ControlProps & {optional?: boolean}} props
 */
export function ColourControl({ label, value, onChange, optional }) {
  const paint = value === "none" ? "" : value?.type === "solid" ? value.color : value;
  const colour = typeof paint === "string" ? paint : paint?.stops && (paint.stops[0].color ?? paint.stops[0]);
  const note = !paint ? "None" : typeof paint === "string" ? paint : paint.stops ? "Gradient" : "Custom";
  const clear = html`<${IconButton} icon=${mdi.mdiClose} label="${label}: none" onClick=${() => onChange("")} />`;
  return html`
    <div class="editor-inline wide">
      <span>${label}</span>
      <${Swatch} label=${label} value=${colour || undefined} onChange=${onChange} />
      <small>${note}</small>
      ${optional && paint && clear}
    </div>
  `;
}

/** @param {{title: string, children: Children}} props */
export const Section = ({ title, children }) => html`<div class="editor-group"><h2>${title}</h2>${children}</div>`;
