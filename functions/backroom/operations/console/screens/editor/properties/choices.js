// The lists that a customer picks from: colours, fonts and clip art.

import * as mdi from "@mdi/js";
import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { chooseFiles, PICTURE_TYPES } from "../../../data/files.js";
import { withReplaced } from "../model/design.js";
import { pictureName, withChoices } from "../model/elements.js";
import { withAsset } from "../model/media.js";
import { IconButton } from "../panels/icons.js";
import { SelectControl, Swatch, toHex } from "./controls.js";
import { useFamilies } from "./text.js";

/**
 * @import {Children} from "../../../components/layout.js"
 * @import {ElementProps} from "./index.js"
 */

const SUGGESTED_COLOURS = ["#000000", "#c2573a", "#1f6552", "#143d59", "#c9a24b", "#7a2e6d", "#ffffff"];

/** @type {(props: ElementProps, property: string) => [string[], (offered: string[], gesture?: string) => void]} */
const listOf = ({ workspace, node }, property) => [
  node.data?.choices?.[property] ?? [],
  (offered, gesture) => workspace.editSelected((each) => withChoices(each, property, offered), gesture),
];

/**
 * @param {object} props
 * @param {string} props.title
 * @param {string[]} props.offered
 * @param {(offered: string[]) => void} props.onChange
 * @param {(value: string, index: number) => Children} props.show
 * @param {number} [props.least] a shape with an empty list would become a photo's frame
 * @param {Children} props.children the control that adds to the list
 */
function List({ title, offered, onChange, show, least = 0, children }) {
  /** @type {(value: string, index: number) => unknown} */
  const chip = (value, index) => html`
    <span class="editor-chip">
      ${show(value, index)}
      <${IconButton} icon=${mdi.mdiClose} label="Do not offer ${pictureName(value)}" disabled=${offered.length <= least}
        onClick=${() => onChange(offered.toSpliced(index, 1))} />
    </span>
  `;
  return html`
    <fieldset class="editor-choices wide"><legend>${title}</legend>${offered.map(chip)}${children}</fieldset>
  `;
}

/** @param {ElementProps & {property: "fill" | "stroke"}} props */
export function ColourChoices(props) {
  const { node, property } = props;
  const [offered, setOffered] = listOf(props, property);
  const noun = property === "fill" ? "colour" : "outline colour";
  const unused = [toHex(node[property]), ...SUGGESTED_COLOURS].filter((each) => !offered.includes(each));
  const random = () => `#${Math.random().toString(16).slice(2, 8)}`;
  const add = () =>
    setOffered([...offered, ...(offered.length ? [unused[0] ?? random()] : [...new Set(unused)].slice(0, 2))]);
  /** @type {(index: number, colour: string) => unknown} */
  const replace = (index, colour) => offered.includes(colour) || setOffered(offered.with(index, colour), "colour");
  /** @type {(colour: string, index: number) => unknown} */
  const show = (colour, index) => html`
    <${Swatch} label="Offered ${noun} ${index + 1}" value=${colour}
      onChange=${(/** @type {string} */ next) => replace(index, next)} />
  `;
  return html`
    <${List} title="${property === "fill" ? "Colours" : "Outline colours"} to pick from" offered=${offered} show=${show}
      onChange=${setOffered} least=${Number(property === "fill" && node.tag !== "Text")}>
      <${IconButton} icon=${mdi.mdiPlus} label="Offer another ${noun}" onClick=${add} />
    <//>
  `;
}

/** @param {ElementProps} props */
export function FontChoices(props) {
  const [offered, setOffered] = listOf(props, "fontFamily");
  const others = useFamilies(props).filter((each) => !offered.includes(each));
  const first = offered.length ? offered : [props.node.fontFamily ?? "Noto Sans"];
  return html`
    <${List} title="Fonts to pick from" offered=${offered} show=${String} onChange=${setOffered}>
      <${SelectControl} key=${offered.length} label="Offer another font" value=${null}
        choices=${[["", "Add a font…"], ...others.map((each) => [each, each])]}
        onChange=${(/** @type {string} */ family) => setOffered([...first, family])} />
    <//>
  `;
}

/** @param {ElementProps} props */
export function ClipArtChoices(props) {
  const { workspace, media, node } = props;
  const [offered, setOffered] = listOf(props, "url");
  async function add() {
    const uploads = [];
    for (const file of await chooseFiles(PICTURE_TYPES, { multiple: true })) {
      uploads.push({ name: file.name, ...(await media.uploadPicture(file, workspace.design.fonts)) });
    }
    if (!uploads.length) return;
    let { design } = workspace;
    const urls = [...offered];
    for (const { name, source } of uploads) {
      const added = withAsset(design, name, source);
      design = added.design;
      urls.push(added.url);
    }
    workspace.edit({ design: withReplaced(design, node, withChoices(node, "url", urls)) });
  }
  const show = (/** @type {string} */ url) =>
    html`<img src=${media.picture(workspace.design, url)?.image} alt=${pictureName(url)} />`;
  return html`
    <${List} title="Pictures to pick from" offered=${offered} show=${show} onChange=${setOffered} least=${1}>
      <${Button} look="small" onClick=${add}>Add pictures…<//>
    <//>
  `;
}
