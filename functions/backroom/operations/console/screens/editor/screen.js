// The editor's screen: the ways to start, or one template with its canvas and panels.

import { html } from "htm/preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { href } from "../../app/router.js";
import { Heading } from "../../components/layout.js";
import { Loaded } from "../../components/lists.js";
import { toastError } from "../../components/notices.js";
import { get, isNotFound, path } from "../../data/api.js";
import { useLoad } from "../../data/loading.js";
import { designOf } from "../composition/templates/stored.js";
import { Canvas } from "./canvas/canvas.js";
import { readDraft } from "./model/drafts.js";
import { Media } from "./model/media.js";
import { Workspace } from "./model/workspace.js";
import { Layers } from "./panels/layers.js";
import { Legend, Pages } from "./panels/pages.js";
import { PreviewPanel, SampleValues, usePreview } from "./panels/preview.js";
import { addPictures, Tools } from "./panels/tools.js";
import { TopBar } from "./panels/top-bar.js";
import { Properties } from "./properties/index.js";
import { useSaving } from "./saving.js";
import { useShortcuts } from "./shortcuts.js";
import { Start } from "./start/start.js";

/**
 * @import {Draft} from "./model/drafts.js"
 * @typedef {{draft: Draft, stored?: Api.Template}} Opened
 * @typedef {{workspace: Workspace, canvas: Canvas, media: Media}} Editing what each panel is given
 */

/** @param {{id?: string}} props the id of a template, or the key of a new one's draft */
export function Screen({ id }) {
  const loading = useLoad(() => open(id ?? ""), id || null, 0);
  if (!id) return html`<${Start} />`;
  return html`
    ${!loading.data && html`<${Heading} title="Editor" back=${["Templates", href("templates")]} />`}
    <${Loaded} from=${loading}>${(/** @type {Opened} */ opened) => html`<${Editor} opened=${opened} />`}<//>
  `;
}

/** Unsaved work is opened even if its template has been deleted since. @type {(key: string) => Promise<Opened>} */
async function open(key) {
  const draft = readDraft(key);
  if (draft && !draft.id) return { draft };
  const stored = await get(path`templates/${key}`).catch((error) => {
    if (!(draft && isNotFound(error))) throw error;
  });
  return { stored, draft: draft ?? { key, id: key, name: key, version: stored.updated_at, design: designOf(stored) } };
}

/** @param {{opened: Opened}} props */
function Editor({ opened }) {
  const workspace = useMemo(() => new Workspace(opened.draft.design, opened.stored), []);
  const media = useMemo(() => new Media(opened.draft.id), []);
  const view = useRef(/** @type {HTMLElement | null} */ (null));
  const [canvas, setCanvas] = useState(/** @type {Canvas | null} */ (null));
  const [, setChanges] = useState(0);
  const [tab, setTab] = useState("Design");
  useLayoutEffect(() => {
    workspace.addEventListener("change", () => setChanges((count) => count + 1));
    const made = new Canvas(/** @type {HTMLElement} */ (view.current), workspace, media);
    setCanvas(made);
    return () => {
      made.close();
      media.close();
    };
  }, []);
  const saving = useSaving(opened, workspace, media);
  const preview = usePreview(workspace, media, saving.error);
  useShortcuts(workspace, canvas, saving.save);
  useEffect(() => canvas?.markProblems(preview.marked), [canvas, `${preview.marked.join(" ")}`]);
  useEffect(() => {
    if (workspace.selection.length && tab === "Sample values") setTab("Design");
  }, [workspace.selection.join(" ")]);

  const editing = { workspace, canvas, media };
  /** @param {DragEvent} event */
  function drop(event) {
    event.preventDefault();
    addPictures(workspace, media, [...(event.dataTransfer?.files ?? [])]).catch(toastError);
  }
  const tabButton = (/** @type {string} */ name) => html`
    <button type="button" aria-pressed=${tab === name} onClick=${() => setTab(name)}>${name}</button>
  `;
  const settings =
    tab === "Sample values"
      ? html`<${SampleValues} preview=${preview} />`
      : html`<${Properties} ...${editing} tab=${tab} artwork=${preview.image} />`;
  return html`
    <div class="editor">
      ${canvas && html`<${TopBar} ...${editing} saving=${saving} />`}
      <section class="editor-tools" aria-label="Add"><${Tools} ...${editing} /></section>
      <section class="editor-stage" aria-label="Page">
        <div class="editor-view" ref=${view} tabindex="0" role="application" aria-label="Canvas"
          onDragOver=${(/** @type {Event} */ event) => event.preventDefault()} onDrop=${drop}></div>
        <footer><${Pages} ...${editing} />${canvas?.showsGuides && html`<${Legend} ...${editing} />`}</footer>
      </section>
      <section class="editor-preview" aria-label="Print preview">
        <${PreviewPanel} workspace=${workspace} preview=${preview} />
      </section>
      <section class="editor-settings" aria-label="Settings">
        <div class="tabs editor-tabs">${["Design", "Customer", "Sample values"].map(tabButton)}</div>
        ${canvas && settings}
      </section>
      <section class="editor-layers" aria-label="Layers"><${Layers} ...${editing} marked=${preview.marked} /></section>
    </div>
  `;
}
