// The server's findings and errors in the editor's words, each with the element that it is about.

import { ApiError } from "../../../data/api.js";
import { capitalise } from "../../../locale/words.js";
import { findingName } from "../../composition/preview/findings.js";
import { allElements, placeAtPath } from "../model/design.js";
import { keyOf } from "../model/elements.js";

/**
 * @import {Design, Place} from "../model/design.js"
 * @typedef {{title: string, detail: string, tone: "bad" | "warn" | "plain", place?: Place}} Problem
 */

/** What the editor's controls are called, by the API's names for what they set. @type {[RegExp, string][]} */
const WORDING = [
  [/set `data\.allowLowResolution`/, "tick “Blurry on purpose”"],
  [/raise `data\.curve`/, "curve it less"],
  [/(add it to )?the template's `fonts`.*/, "upload that font, or choose another"],
  [/give its source in `assets`/, "choose the picture again"],
  [/^.*`all_cmyk`.* needs the printer's `icc_profile`/, "printing all in CMYK needs your printer's colour profile"],
  [/`icc_profile`/, "the colour profile"],
  [/^scene(\.children\[\d+\])*: /, ""],
  [/`/g, ""],
];

/** @param {string} detail */
const reword = (detail) => capitalise(WORDING.reduce((text, [from, to]) => text.replace(from, to), detail));

/** @type {(finding: Api.Finding, page: number) => Problem} */
export const fromFinding = ({ code, detail, serious, position }, page) => ({
  title: findingName(code),
  detail: reword(detail),
  tone: serious ? "warn" : "plain",
  place: position ? { page, position } : undefined,
});

/** @type {(error: Error, design: Design) => Problem} */
export function fromError(error, design) {
  if (!(error instanceof ApiError) || error.status !== 422) {
    return { title: "No preview", detail: reword(error.message), tone: "bad" };
  }
  const place = placeOf(error.errors[0]?.path.replace(/^design\./, "") ?? "", design);
  return { title: "This cannot be printed", detail: reword(error.message), tone: "bad", place };
}

/** @type {(path: string, design: Design) => Place | undefined} */
function placeOf(path, design) {
  const [, group, name] = path.match(/^(\w+)\.(.*)$/s) ?? [];
  /** @type {(text: string) => Place | undefined} */
  const mentioning = (text) =>
    allElements(design).find(({ node }) => JSON.stringify({ ...node, children: null }).includes(text));
  if (group === "print") return { page: 0, position: [] };
  if (group === "assets") return mentioning(`"${name}`);
  if (group === "variables") return mentioning(`{{${name}`);
  if (!["texts", "uploads", "choices"].includes(group)) return placeAtPath(design, path);
  const key = group === "choices" ? name.replace(/\.\w+$/, "") : name;
  return allElements(design).find(({ node }) => `${keyOf(node)}` === key);
}
