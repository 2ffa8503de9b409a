// A form holds its fields' values, checks them, and shows each error beside its field.

import { html } from "htm/preact";
import { createContext } from "preact";
import { useContext, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useRemembered } from "../app/router.js";
import { useBusy } from "../components/button.js";
import { describeError, Notice, toastError } from "../components/notices.js";
import { ApiError } from "../data/api.js";

/**
 * @import {Children} from "../components/layout.js"
 * @import {Messages} from "../components/notices.js"
 * @typedef {Record<string, any>} Values by field name
 * @typedef {{label: string, id: string, fault: string | null}} FieldState
 * @typedef {ReturnType<typeof useForm<Values>>} FormState
 */

/** The key in `errors` of an error that belongs to no field. */
const WHOLE_FORM = "";
const FormContext = createContext(/** @type {FormState | null} */ (null));

/**
 * `values` has each field's value by its name. A name is best the field's path in the request, such as "print.dpi" or
 * "lines[0].sku", since the API's errors then find it.
 * @template {Record<string, any>} T
 * @param {T} initial
 * @param {string | null} [rememberAs] with a name, the values survive Back
 */
export function useForm(initial, rememberAs = null) {
  const [values, setValues] = useRemembered(rememberAs, initial);
  const [errors, setErrors] = useState(/** @type {Record<string, string>} */ ({}));
  const fields = useRef(/** @type {Map<string, FieldState>} */ (new Map())).current;
  /** @param {Partial<T>} changes */
  function set(changes) {
    setValues((now) => ({ ...now, ...changes }));
    setErrors((now) => Object.fromEntries(Object.entries(now).filter(([name]) => name && !(name in changes))));
  }
  return { values, set, errors, setErrors, fields };
}

/**
 * An error for `onSubmit` to throw, which is shown beside that field.
 * @type {(name: string, detail: string) => ApiError}
 */
export const fieldError = (name, detail) =>
  new ApiError({ code: "invalid_value", detail, errors: [{ path: name, code: "invalid_value", detail }] });

/**
 * Connects a control to the form around it.
 * @param {string} name
 * @param {string} label
 * @param {(value: any) => string | null} check says what is wrong with the value
 */
export function useField(name, label, check) {
  const form = /** @type {FormState} */ (useContext(FormContext));
  const id = useId() + useRef(Math.random().toString(36).slice(2)).current; // dialogs are separate trees
  const value = form.values[name];
  useLayoutEffect(() => {
    form.fields.set(name, { label, id, fault: check(value) });
    return () => void form.fields.delete(name);
  });
  return { id, value, error: form.errors[name], set: (/** @type {unknown} */ next) => form.set({ [name]: next }) };
}

/**
 * Enter in a field submits, so an `onSubmit` that deletes, prints or changes live prices must `confirm` first.
 * @param {object} props
 * @param {FormState} props.form
 * @param {(values: any) => unknown} props.onSubmit called once the fields are valid
 * @param {string} [props.submit] the button's text
 * @param {Children} [props.actions] further buttons
 * @param {string} [props.within] the path in the request at which the fields are, such as "coupons[0]"
 * @param {Messages} [props.messages]
 * @param {"single" | "inline"} [props.look]
 * @param {Children} props.children
 */
export function Form({ form, onSubmit, submit, actions, within = "", messages, look, children }) {
  const [isBusy, runOnce] = useBusy();
  /** @param {Record<string, string>} errors */
  function show(errors) {
    form.setErrors(errors);
    document.getElementById(form.fields.get(Object.keys(errors)[0])?.id ?? "")?.focus();
  }
  /** @param {SubmitEvent} event */
  function send(event) {
    event.preventDefault();
    const faults = [...form.fields].flatMap(([name, { fault }]) => (fault ? [[name, fault]] : []));
    show(Object.fromEntries(faults));
    if (faults.length) return;
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    runOnce(() => onSubmit(form.values)).catch((error) => {
      if (element.isConnected) show(placeErrors(error, form.fields, within, messages));
      else toastError(error, messages); // the user has left the form meanwhile
    });
  }
  /** @param {MouseEvent} event */
  const ignoreDoubleClick = (event) => event.detail > 1 && event.preventDefault();
  const formError = form.errors[WHOLE_FORM];
  return html`
    <${FormContext.Provider} value=${form}>
      <form class=${look} novalidate onSubmit=${send}>
        ${children}
        ${formError && html`<div class="wide"><${Notice} tone="bad">${formError}<//></div>`}
        <div class="row submit">
          ${submit && html`<button class="primary" aria-busy=${isBusy} onClick=${ignoreDoubleClick}>${submit}</button>`}
          ${actions}
        </div>
      </form>
    <//>
  `;
}

/**
 * Maps each field's name to its message. A field that a message names in backticks is called by its label.
 * @param {unknown} error
 * @param {Map<string, FieldState>} fields
 * @param {string} within
 * @param {Messages} [messages]
 */
function placeErrors(error, fields, within, messages) {
  if (!(error instanceof ApiError)) console.error(error);
  const located = error instanceof ApiError ? error.errors : [];
  const longestFirst = [...fields.keys()].sort((a, b) => b.length - a.length);
  /** @param {unknown} each */
  const describe = (each) =>
    describeError(each, messages).replace(/`(.+?)`/g, (_, name) => `“${fields.get(name)?.label ?? name}”`);

  /** @type {Record<string, string>} */
  const placed = located.length ? {} : { [WHOLE_FORM]: describe(error) };
  for (const each of located) {
    const path = each.path.startsWith(within) ? each.path.slice(within.length).replace(/^\./, "") : each.path;
    const name = longestFirst.find((field) => path === field || [".", "["].some((c) => path.startsWith(field + c)));
    if (name) placed[name] ??= describe(each);
    else placed[WHOLE_FORM] ??= describe(path ? error : each);
  }
  return placed;
}
