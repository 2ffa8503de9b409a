// The fields of a form. An empty field has the value null.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { formatNumber, parseNumber } from "../locale/numbers.js";
import { fromClockTime, toClockTime, zone } from "../locale/times.js";
import { words } from "../locale/words.js";
import { useField } from "./form.js";

/**
 * @import {Children} from "../components/layout.js"
 * @typedef {{name: string, label: string, help?: Children, required?: boolean, wide?: boolean}} FieldProps
 * @typedef {string | [value: string, label: string]} Choice
 * @typedef {{currentTarget: HTMLInputElement}} InputEvent
 */

/** @type {(required: boolean | undefined, message?: string) => (value: any) => string | null} */
export const checkGiven =
  (required, message = "Fill this in") =>
  (value) =>
    required && (value == null || value.length === 0) ? message : null;

/**
 * The attributes that tie a control to its label, help and error.
 * @param {{id: string, error?: string}} field
 */
export const controlAttributes = ({ id, error }) => ({
  id,
  "aria-invalid": error ? true : null,
  "aria-describedby": `${id}-notes`,
});

/** @param {{field: {id: string, error?: string}, help?: Children}} props */
const Notes = ({ field, help }) => html`
  <div id="${field.id}-notes" class="notes">
    ${field.error && html`<p class="error" role="alert">${field.error}</p>`}
    ${help && html`<small>${help}</small>`}
  </div>
`;

/** @param {{field: {id: string, error?: string}, label: string, help?: Children, wide?: boolean, children: Children}} props */
export const Labelled = ({ field, label, help, wide, children }) => html`
  <div class="field ${wide ? "wide" : ""}">
    <label for=${field.id}>${label}</label>
    ${children}
    <${Notes} field=${field} help=${help} />
  </div>
`;

/**
 * Keeps the text that the user typed beside the value that it means, until the form sets another value.
 * @template T
 * @param {FieldProps} props
 * @param {(value: T) => string} format
 * @param {(text: string) => T | Error} parse
 */
function useTypedField({ name, label, required }, format, parse) {
  const [typed, setTyped] = useState({ text: "", value: /** @type {unknown} */ (null), fault: "" });
  const field = useField(name, label, (value) => (value == null && typed.fault) || checkGiven(required)(value));
  const isTyped = typed.value === (field.value ?? null);
  /** @param {InputEvent} event */
  function onInput({ currentTarget: { value: text, validity } }) {
    const parsed = validity.badInput ? new Error("Complete this, or empty it") : text.trim() ? parse(text) : null;
    const value = parsed instanceof Error ? null : parsed;
    setTyped({ text, value, fault: parsed instanceof Error ? parsed.message : "" });
    field.set(value);
  }
  const formatted = field.value == null ? "" : format(field.value);
  // Leaving the field shows how the text was understood.
  const onBlur = () => field.value != null && setTyped({ text: formatted, value: field.value, fault: "" });
  const control = { ...controlAttributes(field), value: isTyped ? typed.text : formatted, onInput, onBlur };
  return { field, control: { ...control, autocomplete: "off", autocapitalize: "off" } };
}

/**
 * The value is trimmed, unless it is a password. Other props become the input's attributes.
 * @param {FieldProps & {lines?: number, type?: string, list?: string, placeholder?: string}} props
 */
export function TextField({ name, label, help, required, wide, lines, ...attributes }) {
  const keep = (/** @type {string} */ text) => (attributes.type === "password" ? text : text.trim());
  const { field, control } = useTypedField({ name, label, required }, String, keep);
  return html`
    <${Labelled} field=${field} label=${label} help=${help} wide=${wide}>
      <${lines ? "textarea" : "input"} rows=${lines} ...${control} ...${attributes} />
    <//>
  `;
}

/**
 * A list of texts, typed with commas or on separate lines. With `byLine`, a text may hold commas.
 * @param {FieldProps & {placeholder?: string, byLine?: boolean}} props
 */
export function ListField({ help, wide, placeholder, byLine, ...props }) {
  const split = (/** @type {string} */ text) =>
    text.split(byLine ? "\n" : /[,;\n]/).flatMap((part) => part.trim() || []);
  const { field, control } = useTypedField(props, (list) => list.join(byLine ? "\n" : ", "), split);
  return html`
    <${Labelled} field=${field} label=${props.label} help=${help} wide=${wide}>
      <textarea rows="1" placeholder=${placeholder} ...${control} />
    <//>
  `;
}

/**
 * A number in the user's locale. With `exact` the value is a decimal string, as the API takes money.
 * @param {FieldProps & {min?: number, max?: number, whole?: boolean, exact?: boolean, placeholder?: string}} props
 */
export function NumberField({ help, wide, min = -Infinity, max = Infinity, whole, exact, placeholder, ...props }) {
  /** @param {string} text */
  function parse(text) {
    const decimal = parseNumber(text);
    if (decimal === null) return new Error(`Write a number such as ${formatNumber(whole ? "1200" : "1200.50")}`);
    if (whole && !Number.isInteger(Number(decimal))) return new Error("Write a whole number");
    if (Number(decimal) < min) return new Error(`The least is ${formatNumber(min)}`);
    if (Number(decimal) > max) return new Error(`The most is ${formatNumber(max)}`);
    return exact ? decimal : Number(decimal);
  }
  const { field, control } = useTypedField(props, formatNumber, parse);
  return html`
    <${Labelled} field=${field} label=${props.label} help=${help} wide=${wide}>
      <input inputmode=${whole ? "numeric" : "decimal"} placeholder=${placeholder} ...${control} />
    <//>
  `;
}

/**
 * An ISO time, shown in the console's zone. One that is not touched keeps its exact value.
 * @param {FieldProps} props
 */
export function TimeField({ help, wide, ...props }) {
  /** @param {string} text */
  const parse = (text) => fromClockTime(text) ?? new Error(`The clocks in ${zone} never show this time`);
  const { field, control } = useTypedField(props, toClockTime, parse);
  return html`
    <${Labelled} field=${field} label=${props.label} help=${html`${help} In ${zone}.`} wide=${wide}>
      <input type="datetime-local" ...${control} onKeyUp=${onIncomplete(control.onInput)} />
    <//>
  `;
}

/**
 * A half-filled date sends no input event. It must not pass as an empty one, which for a sale means "for ever".
 * @param {(event: InputEvent) => void} onInput
 */
const onIncomplete = (onInput) => (/** @type {InputEvent} */ event) => event.currentTarget.value || onInput(event);

/** @type {(choices: Choice[]) => [string, string][]} */
const labelled = (choices) => choices.map((each) => (typeof each === "string" ? [each, words(each)] : each));

/**
 * The choice "" is the value null.
 * @param {FieldProps & {choices: Choice[]}} props
 */
export function SelectField({ name, label, help, required, wide, choices }) {
  const field = useField(name, label, checkGiven(required, "Choose one"));
  const choose = (/** @type {InputEvent} */ event) => field.set(event.currentTarget.value || null);
  return html`
    <${Labelled} field=${field} label=${label} help=${help} wide=${wide}>
      <select ...${controlAttributes(field)} value=${field.value ?? ""} onChange=${choose}>
        ${labelled(choices).map(([value, text]) => html`<option value=${value}>${text}</option>`)}
      </select>
    <//>
  `;
}

/** @param {FieldProps} props */
export function CheckField({ name, label, help }) {
  const field = useField(name, label, () => null);
  const toggle = () => field.set(!field.value);
  return html`
    <div class="field check">
      <input type="checkbox" ...${controlAttributes(field)} checked=${Boolean(field.value)} onChange=${toggle} />
      <div><label for=${field.id}>${label}</label><${Notes} field=${field} help=${help} /></div>
    </div>
  `;
}

/**
 * Any number of the choices, as a list.
 * @param {FieldProps & {choices: Choice[]}} props
 */
export function ChoicesField({ name, label, help, required, choices }) {
  const field = useField(name, label, checkGiven(required, "Choose at least one"));
  /** @type {string[]} */
  const chosen = field.value ?? [];
  /** @param {string} value */
  const toggle = (value) =>
    field.set(chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value]);
  /** @param {[string, string]} choice */
  const box = ([value, text]) => html`
    <label class="chip">
      <input type="checkbox" checked=${chosen.includes(value)} onChange=${() => toggle(value)} /> ${text}
    </label>
  `;
  return html`
    <fieldset class="field wide" id=${field.id} tabindex="-1" aria-describedby="${field.id}-notes">
      <legend>${label}</legend>
      <div class="row">${labelled(choices).map(box)}</div>
      <${Notes} field=${field} help=${help} />
    </fieldset>
  `;
}

/**
 * A File, or with `multiple` a list of them. The input covers the box, so files can be dropped on it.
 * @param {FieldProps & {multiple?: boolean, accept?: string, onChoose?: (files: File[]) => void,
 *   children?: Children}} props the children stand above the box
 */
export function FileField({ name, label, help, required, multiple, accept, onChoose, children }) {
  const field = useField(name, label, checkGiven(required, "Choose a file"));
  /** @param {InputEvent} event */
  function choose({ currentTarget: input }) {
    const files = [...(input.files ?? [])];
    if (!files.length) return;
    input.value = ""; // or choosing the same file again, after it was corrected, would send no event
    field.set(multiple ? files : files[0]);
    onChoose?.(files);
  }
  const names = [field.value ?? []].flat().map((file) => file.name);
  return html`
    <${Labelled} field=${field} label=${label} help=${help} wide>
      ${children}
      <div class="drop">
        <span>${names.join(", ") || `Drop ${multiple ? "files" : "a file"} here, or choose`}</span>
        <input type="file" multiple=${multiple} accept=${accept} ...${controlAttributes(field)} onChange=${choose} />
      </div>
    <//>
  `;
}
