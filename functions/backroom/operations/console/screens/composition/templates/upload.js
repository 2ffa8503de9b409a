// Uploading a template's file, with the pictures, fonts and colour profile that it names.

import { html } from "htm/preact";
import { go } from "../../../app/router.js";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { toast } from "../../../components/notices.js";
import { ApiError, path, put } from "../../../data/api.js";
import { upload } from "../../../data/files.js";
import { FileField, TextField } from "../../../forms/fields.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { checkName } from "./stored.js";

/** @param {Api.Template} [replaced] */
export async function uploadTemplate(replaced) {
  /** @type {Api.Template | undefined} */
  const saved = await openDialog(
    replaced ? `Replace ${replaced.id}` : "Upload a template",
    (close) => html`<${UploadForm} replaced=${replaced} onSaved=${close} />`,
  );
  if (!saved) return;
  toast(`Saved ${saved.id}`);
  go("templates", saved.id);
}

/** @param {{replaced?: Api.Template, onSaved: (template: Api.Template) => void}} props */
function UploadForm({ replaced, onSaved }) {
  const form = useForm(/** @type {Record<string, any>} */ ({ id: replaced?.id, others: [] }));
  async function submit() {
    const { id, file, others } = form.values;
    if (!replaced) checkName(id);
    const written = await readJson(file);
    const question = {
      title: `Replace ${id}?`,
      consequence: `From now on, new orders are printed from ${file.name}. Accepted orders keep the earlier design.`,
      action: "Replace",
    };
    if (replaced && !(await confirm(question))) return;
    const design = await withSources(written, others, replaced?.assets ?? {});
    onSaved(await put(path`templates/${id}`, design, { query: { if_new: !replaced } }).catch(placeError));
  }
  const help = "Orders name the template by this.";
  return html`
    <${Form} form=${form} look="single" submit="Save" onSubmit=${submit}>
      ${!replaced && html`<${TextField} name="id" label="Name" required help=${help} />`}
      <${FileField} name="file" label="Template" required accept=".json"
        help="A Leafer scene, or a file with a scene or pages and their print settings." />
      <${FileField} name="others" label="Its pictures, fonts and colour profile" multiple
        help="They are matched by file name. ${replaced ? "A picture that you leave out stays as it is." : ""}" />
    <//>
  `;
}

/** @param {File} file */
async function readJson(file) {
  const text = await file.text().catch(() => {
    throw fieldError("file", "The file has changed on disk. Choose it again");
  });
  try {
    return JSON.parse(text);
  } catch (error) {
    throw fieldError("file", `The file is not JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/** @param {unknown} error */
function placeError(error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.code === "template_exists")
    throw fieldError("id", "There is already a template of this name. Open it to replace it");
  if (error.status !== 422) throw error;
  if (!["missing_asset", "missing_font"].includes(error.code)) throw fieldError("file", error.message);
  throw fieldError("others", `${(error.errors[0]?.detail ?? error.message).split(";")[0]}. Add that file here`);
}

/**
 * Every picture that a scene names, clip art included.
 * @param {unknown} value
 * @returns {string[]}
 */
const urlsIn = (value) =>
  Object.entries(value instanceof Object ? value : {}).flatMap(([key, inner]) =>
    key === "url" ? [inner].flat().filter((url) => typeof url === "string") : urlsIn(inner),
  );

/**
 * The design as the API takes it: each file path is replaced by the id of its upload.
 * @param {any} written
 * @param {File[]} files
 * @param {Record<string, string>} earlierAssets
 */
async function withSources(written, files, earlierAssets) {
  const {
    scene,
    pages,
    print,
    fonts = [],
    assets = {},
  } = written?.scene || written?.pages ? written : { scene: written };
  const isSource = (/** @type {string} */ name) => /^(https?:|data:|s3:|file_[0-9a-z]+$)/i.test(name);
  const chosen = (/** @type {string} */ name) => files.find((file) => file.name === name.split(/[/\\]/).pop());
  /** @type {(name: string, earlier?: string) => Promise<string>} */
  async function source(name, earlier) {
    const file = chosen(name);
    if (isSource(name)) return name;
    if (file) return upload(file);
    if (earlier) return earlier;
    throw fieldError("others", `The template names “${name}”. Add that file here`);
  }

  // A sample photo that orders replace need not come along. The API names any other that is missing.
  for (const url of urlsIn([scene, pages]).filter((each) => !isSource(each))) {
    if (chosen(url) || (earlierAssets[url] && !assets[url])) assets[url] = url;
  }
  for (const [url, name] of Object.entries(assets)) assets[url] = await source(name, earlierAssets[url]);
  if (print?.icc_profile) print.icc_profile = await source(print.icc_profile);
  const unnamed = files.filter(
    (file) => /\.(ttf|otf|ttc|woff2?)$/i.test(file.name) && !fonts.map(chosen).includes(file),
  );
  const named = fonts.map((/** @type {string} */ name) => source(name));
  const photo = written?.product_photo;
  const product_photo = photo && { ...photo, source: await source(photo.source) };
  return { scene, pages, print, assets, product_photo, fonts: await Promise.all([...named, ...unnamed.map(upload)]) };
}
