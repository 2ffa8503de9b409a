// A text box that suggests the catalogue's products, shops, categories and coupons.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { get } from "../../../data/api.js";
import { useDebounced, useLoad } from "../../../data/loading.js";
import { may } from "../../../data/session.js";
import { checkGiven, controlAttributes, Labelled } from "../../../forms/fields.js";
import { useField } from "../../../forms/form.js";
import { count } from "../../../locale/numbers.js";
import { describeValue, money } from "./wording.js";

/** @typedef {{value: string, label: string, note: string}} Suggestion */

const SHOWN = 8;
const TYPING_PAUSE_MS = 200;

/**
 * @param {string} kind "coupon", or a relation's scope
 * @param {string} text
 * @returns {Promise<Suggestion[]>}
 */
async function suggest(kind, text) {
  const q = text.slice(0, 255);
  if (kind === "shop" || kind === "category") {
    /** @type {Api.SkuGroup[]} */
    const groups = (await get("pricing/groups", { by: kind, q, limit: SHOWN })).items;
    return groups.map(({ name, skus }) => ({ value: name, label: name, note: count(skus, "SKU") }));
  }
  const list = kind === "coupon" ? "pricing/coupons" : "pricing/skus";
  const field = kind === "listing" || kind === "url" ? kind : "id";
  const pages = await Promise.all([text && get(list, { [field]: text, limit: 1 }), get(list, { q, limit: SHOWN })]);
  const records = pages.flatMap((page) => page.items ?? []).filter((record) => record[field]);
  const found = records.map((record) => ({
    value: record[field],
    label: record.title ?? record[field],
    note: `${record[field]} · ${kind === "coupon" ? describeValue(record) : money(record.price, record.currency)}`,
  }));
  return [...new Map(found.map((each) => [each.value, each])).values()];
}

/**
 * While the list is open, Enter picks from it and never submits the form.
 * @param {object} props
 * @param {string} props.kind
 * @param {string} props.text
 * @param {(text: string) => void} props.onText
 * @param {(picked: Suggestion) => void} props.onPick
 * @param {{id: string}} props.control the input's attributes
 */
export function SuggestingInput({ kind, text, onText, onPick, control }) {
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const asked = useDebounced(text.trim(), TYPING_PAUSE_MS);
  const isShown = isOpen && may("pricing");
  const { data, error } = useLoad(() => suggest(kind, asked), isShown ? [kind, asked] : null, 0);
  const found = isShown && asked === text.trim() ? data : undefined;

  /** @param {boolean} open */
  function show(open) {
    setOpen(open);
    setActive(-1);
  }
  /** @param {Suggestion} picked */
  function pick(picked) {
    show(false);
    onPick(picked);
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && !(isShown && ["Enter", "Escape"].includes(event.key))) return;
    event.preventDefault();
    if (event.key === "Escape" || (event.key === "Enter" && found?.length === 0)) return show(false);
    setOpen(true);
    if (!found?.length) return;
    const meant = found[active] ?? found.find((each) => each.value === asked) ?? (found.length === 1 && found[0]);
    if (step) setActive(Math.max(0, Math.min(found.length - 1, active + step)));
    else if (meant) pick(meant);
  }
  /** @param {{currentTarget: HTMLInputElement}} event */
  function onInput(event) {
    show(true);
    onText(event.currentTarget.value);
  }
  const listId = `${control.id}-list`;
  /** @type {(each: Suggestion, index: number) => unknown} */
  const option = (each, index) => html`
    <li id="${listId}-${index}" role="option" aria-selected=${index === active} onClick=${() => pick(each)}>
      ${each.label}<small class="pricing-below">${each.note}</small>
    </li>
  `;
  const keepFocus = (/** @type {Event} */ event) => event.preventDefault();
  const status = error ? "The search failed" : found ? "Nothing matches" : "Searching…";
  const popup = found?.length
    ? html`<ul id=${listId} role="listbox" aria-label="Suggestions" onMouseDown=${keepFocus}>${found.map(option)}</ul>`
    : html`<p class="muted" role="status">${status}</p>`;
  return html`
    <div class="field pricing-suggesting">
      <input ...${control} role="combobox" autocomplete="off" autocapitalize="off" value=${text}
        aria-expanded=${Boolean(found?.length)} aria-controls=${listId} aria-autocomplete="list"
        aria-activedescendant=${found?.[active] ? `${listId}-${active}` : null}
        onInput=${onInput} onKeyDown=${onKeyDown} onClick=${() => show(true)} onBlur=${() => show(false)} />
      ${isShown && popup}
    </div>
  `;
}

/**
 * One id or name. It may also be typed, since a new shop or category is in no list yet.
 * @param {import("../../../forms/fields.js").FieldProps & {kind: string}} props
 */
export function SuggestingField({ name, label, help, required, kind }) {
  const field = useField(name, label, checkGiven(required));
  const [typed, setTyped] = useState("");
  const [picked, setPicked] = useState(/** @type {Suggestion | null} */ (null));
  const value = field.value ?? "";
  /** @param {string} text */
  function onText(text) {
    setTyped(text);
    field.set(text.trim() || null);
  }
  /** @param {Suggestion} suggestion */
  function onPick(suggestion) {
    setPicked(suggestion);
    field.set(suggestion.value);
  }
  const note = picked && picked.value === value && picked.label !== value ? picked.label : help;
  return html`
    <${Labelled} field=${field} label=${label} help=${note}>
      <${SuggestingInput} kind=${kind} text=${typed.trim() === value ? typed : value} onText=${onText}
        onPick=${onPick} control=${controlAttributes(field)} />
    <//>
  `;
}
