// A form over stored values that go on refreshing. Only what the user has changed is saved.

import { useLayoutEffect, useState } from "preact/hooks";
import { useRemembered } from "../app/router.js";
import { toast } from "../components/notices.js";
import { fieldError, useForm } from "./form.js";

/** @import {Values} from "./form.js" */

/** @type {(a: unknown, b: unknown) => boolean} */
const isSame = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

/**
 * A field that the user has not touched follows `stored`.
 * @param {Values} stored
 * @param {string | null} [rememberAs] with a name, the edits survive Back
 */
export function useEdits(stored, rememberAs = null) {
  const form = useForm({});
  const none = { values: /** @type {Values} */ ({}), seen: /** @type {Values} */ ({}) };
  const [edits, setEdits] = useRemembered(rememberAs, none);
  // What was just saved is shown until the refresh brings it.
  const [saved, setSaved] = useState(/** @type {Values} */ ({}));
  useLayoutEffect(() => setSaved({}), [JSON.stringify(stored)]);
  const current = { ...stored, ...saved };

  /** @param {Values} changes */
  function set(changes) {
    const seen = Object.fromEntries(Object.keys(changes).map((name) => [name, current[name]]));
    setEdits((now) => ({ values: { ...now.values, ...changes }, seen: { ...seen, ...now.seen } }));
    form.set(changes);
  }

  /**
   * Refuses once if a changed field has also been changed elsewhere.
   * @param {(changes: Values) => Promise<unknown>} write resolves with false if the user cancels
   */
  async function save(write) {
    const changed = Object.entries(edits.values).filter(([name, value]) => !isSame(value, current[name]));
    const [clash] = changed.find(([name]) => ![stored, current].some((c) => isSame(edits.seen[name], c[name]))) ?? [];
    if (clash) {
      setEdits((now) => ({ ...now, seen: { ...now.seen, [clash]: current[clash] } }));
      const value = [current[clash] ?? []].flat().join(", ") || "nothing";
      throw fieldError(clash, `This was changed to “${value}” meanwhile. Save again to replace that`);
    }
    if ((await write(Object.fromEntries(changed))) === false) return;
    setSaved(edits.values);
    // Whatever was typed during the request stays.
    setEdits((now) => {
      const later = Object.entries(now.values).filter(([name, value]) => value !== edits.values[name]);
      const seen = later.map(([name]) => [name, name in edits.values ? edits.values[name] : now.seen[name]]);
      return { values: Object.fromEntries(later), seen: Object.fromEntries(seen) };
    });
    toast("Saved");
  }

  return { ...form, values: { ...current, ...edits.values }, set, save };
}
