// The buttons that add elements.

import * as mdi from "@mdi/js";
import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { chooseFiles, PICTURE_TYPES } from "../../../data/files.js";
import { add, inFreePlace } from "../model/commands.js";
import { withAsset } from "../model/media.js";
import { NEW_ELEMENTS, picture } from "../model/new-elements.js";
import { Icon, KIND_ICONS } from "./icons.js";

/**
 * @import {Media} from "../model/media.js"
 * @import {Workspace} from "../model/workspace.js"
 */

/** @type {(workspace: Workspace, media: Media, files: File[]) => Promise<void>} */
export async function addPictures(workspace, media, files) {
  for (const file of files) {
    const uploaded = await media.uploadPicture(file, workspace.design.fonts);
    const { design, url } = withAsset(workspace.design, file.name, uploaded.source);
    add(workspace, [picture(url, uploaded.picture)(workspace.paper)], [], design);
  }
}

/** @param {import("../screen.js").Editing} props */
export function Tools({ workspace, media }) {
  /** @type {(label: string, icon: string, onClick: () => unknown) => unknown} */
  const button = (label, icon, onClick) => html`
    <${Button} look="editor-tool" label="Add: ${label}" onClick=${onClick}><${Icon} path=${icon} />${label}<//>
  `;
  /** @type {(label: string, icon: string, name: string) => unknown} */
  const tool = (label, icon, name) =>
    button(label, icon, () => add(workspace, [inFreePlace(workspace, NEW_ELEMENTS[name](workspace.paper))]));
  const upload = async () => addPictures(workspace, media, await chooseFiles(PICTURE_TYPES, { multiple: true }));
  return html`
    <h2>For the customer</h2>
    ${tool("Photo", KIND_ICONS.photo, "photo")}
    ${tool("Round photo", mdi.mdiAccountCircleOutline, "roundPhoto")}
    ${tool("Their text", mdi.mdiFormTextbox, "customerText")}
    <h2>Your design</h2>
    ${tool("Text", KIND_ICONS.text, "text")}
    ${button("Picture, SVG", KIND_ICONS.picture, upload)}
    ${tool("QR code", KIND_ICONS.qr, "qr")}
    ${tool("Rectangle", mdi.mdiSquareOutline, "rectangle")}
    ${tool("Ellipse", mdi.mdiCircleOutline, "ellipse")}
    ${tool("Star", mdi.mdiStarOutline, "star")}
    ${tool("Line", mdi.mdiMinus, "line")}
    ${tool("Cut line", KIND_ICONS.cut, "cut")}
  `;
}
