// Saving the template, and keeping unsaved work in this browser until then.

import { html } from "htm/preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { href } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { confirm, openDialog } from "../../components/dialogs.js";
import { toast } from "../../components/notices.js";
import { ApiError, path, put } from "../../data/api.js";
import { TextField } from "../../forms/fields.js";
import { Form, useForm } from "../../forms/form.js";
import { checkName, designOf } from "../composition/templates/stored.js";
import { withoutUnusedAssets } from "./model/design.js";
import { removeDraft, writeDraft } from "./model/drafts.js";
import { keysOf } from "./model/elements.js";

/**
 * @import {Design} from "./model/design.js"
 * @typedef {ReturnType<typeof useSaving>} Saving
 */

const NO_ROOM = "This browser has no room to keep your unsaved work. Save it before you leave";

/**
 * @param {import("./screen.js").Opened} opened
 * @param {import("./model/workspace.js").Workspace} workspace
 * @param {import("./model/media.js").Media} media
 */
export function useSaving({ draft, stored }, workspace, media) {
  const state = useRef({
    draft,
    /** The design as it is stored, unless someone has changed it since. */
    saved: stored && stored.updated_at === draft.version ? designOf(stored) : undefined,
    isOutdated: Boolean(draft.id) && stored?.updated_at !== draft.version,
    isSaving: false,
    isDiscarded: false,
    hasWarned: false,
  }).current;
  const [saveError, setSaveError] = useState(/** @type {{design: Design, error: ApiError} | null} */ (null));
  const { design } = workspace;
  const isUnsaved = useMemo(() => JSON.stringify(design) !== JSON.stringify(state.saved), [design, state.saved]);

  function keepDraft() {
    if (!isUnsaved || state.isDiscarded) return removeDraft(state.draft.key);
    try {
      writeDraft({ ...state.draft, design });
    } catch {
      if (!state.hasWarned) toast(NO_ROOM, "bad");
      state.hasWarned = true;
    }
  }
  useLayoutEffect(() => {
    keepDraft();
    if (!isUnsaved) return;
    // Another tab with the same template may have replaced or removed the draft.
    const stop = new AbortController();
    addEventListener("pagehide", keepDraft, { signal: stop.signal });
    addEventListener("beforeunload", (event) => state.hasWarned && event.preventDefault(), { signal: stop.signal });
    return () => stop.abort();
  }, [design, state.saved]);

  /** @param {string} id @param {import("../../data/api.js").Query} condition */
  async function store(id, condition) {
    const sent = workspace.design;
    try {
      const template = await put(path`templates/${id}`, withoutUnusedAssets(sent, stored), { query: condition });
      removeDraft(state.draft.key);
      state.draft = { key: id, id, name: id, version: template.updated_at, design: sent };
      Object.assign(state, { saved: sent, isOutdated: false });
      media.template = id;
      workspace.fixedKeys = keysOf(sent);
      history.replaceState(history.state, "", href("editor", id)); // with no event, so that the undo history stays
      toast(`Saved ${id}`);
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 422) throw error;
      setSaveError({ design: sent, error });
      toast("Not saved. The reason is under the preview", "bad");
    }
    workspace.announce();
  }

  async function saveAsNew(name = state.draft.name) {
    const onName = (/** @type {string} */ id) => store(id, { if_new: true });
    await openDialog(
      "Name the template",
      (close) => html`<${NameForm} name=${name} onName=${onName} close=${close} />`,
    );
  }

  async function discard() {
    const isConfirmed = await confirm({
      title: "Discard your changes?",
      consequence: "All that you have changed since you last saved is lost.",
      action: "Discard",
    });
    if (!isConfirmed) return;
    state.isDiscarded = true;
    removeDraft(state.draft.key);
    if (!state.draft.id) history.replaceState(null, "", href("editor"));
    location.reload();
  }

  async function resolveConflict() {
    const content = (/** @type {(next: () => unknown) => void} */ close) => html`
      <p>Someone has changed or deleted “${state.draft.id}” since you opened it. Saving would undo their work.</p>
      <div class="row">
        <${Button} look="primary" onClick=${() => close(() => saveAsNew(`${state.draft.name}-2`))}>
          Save mine under another name
        <//>
        <${Button} onClick=${() => close(discard)}>Discard mine and open theirs<//>
      </div>
    `;
    await (await openDialog("Not saved", content))?.();
  }

  async function save() {
    if (state.isSaving) return;
    state.isSaving = true;
    const { id, version } = state.draft;
    try {
      await (id ? store(id, { if_updated_at: version }) : saveAsNew());
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "template_changed")) throw error;
      state.isOutdated = true;
      workspace.announce();
      await resolveConflict();
    } finally {
      state.isSaving = false;
    }
  }

  const { id, name } = state.draft;
  const error = saveError?.design === design ? saveError.error : undefined;
  const saveCopy = () => saveAsNew(`${name}-2`);
  return { id, name, isUnsaved, isOutdated: state.isOutdated, error, save, saveCopy, discard };
}

/** @param {{name: string, onName: (id: string) => Promise<void>, close: () => void}} props */
function NameForm({ name, onName, close }) {
  const form = useForm({ id: name });
  async function submit() {
    const id = form.values.id.normalize().replace(/\s+/g, "-");
    checkName(id);
    await onName(id);
    close();
  }
  return html`
    <${Form} form=${form} look="single" submit="Save" onSubmit=${submit}>
      <${TextField} name="id" label="Name" required
        help="Your shop orders the template by this. Spaces become dashes." />
    <//>
  `;
}
