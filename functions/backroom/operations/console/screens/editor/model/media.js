// A design's pictures and fonts: uploading them, and loading the copies that the canvas draws with.

import { ApiError, calculate } from "../../../data/api.js";
import { upload } from "../../../data/files.js";

/**
 * @import {Design} from "./design.js"
 * @typedef {{family: string, weight: number, italic: boolean}} FontStyle
 * @typedef {{characters: Set<string>, isLoading?: boolean, face?: FontFace}} LoadedFont
 */

export const FONT_TYPES = ".ttf,.otf,.ttc,.woff,.woff2";
const LATIN = Array.from({ length: 0x160 }, (_, index) => String.fromCodePoint(0x20 + index));
const RETRY_MS = 5000;

/** Sends "load" when a picture or a font has arrived. */
export class Media extends EventTarget {
  /** @type {Map<string, Api.ScreenPicture | undefined>} by source */
  #pictures = new Map();
  /** @type {Map<string, LoadedFont>} */
  #fonts = new Map();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #isClosed = false;

  /** @param {string} [template] the id of the stored template, whose files may be used */
  constructor(template) {
    super();
    this.template = template;
  }

  /**
   * The picture at a scene's `url`, if it has been loaded. Otherwise it is asked for.
   * @param {Design} design
   * @param {string} url
   */
  picture(design, url) {
    const source = design.assets?.[url] ?? (/^https?:/.test(url) ? url : null);
    return source ? this.source(source, design.fonts) : undefined;
  }

  /** @param {string} source @param {string[]} [fonts] for the text in an SVG */
  source(source, fonts) {
    if (!this.#pictures.has(source)) {
      this.#pictures.set(source, undefined);
      this.#enqueue(
        () => this.loadPicture(source, fonts),
        () => this.#pictures.delete(source),
      );
    }
    return this.#pictures.get(source);
  }

  /**
   * The CSS family of the font that the print uses. It comes from the stack, since this computer may not have it.
   * @param {Design} design
   * @param {FontStyle} style
   * @param {string} text
   */
  font({ fonts }, style, text) {
    const key = JSON.stringify([style, fonts]);
    const font = this.#fonts.get(key) ?? { characters: new Set() };
    this.#fonts.set(key, font);
    const needed = [...text, ...text.toUpperCase(), ...text.toLowerCase(), " "];
    if (!font.isLoading && !needed.every((each) => font.characters.has(each))) {
      Object.assign(font, { isLoading: true, characters: new Set([...font.characters, ...LATIN, ...needed]) });
      this.#enqueue(
        () => this.#loadFont(font, { ...style, fonts }),
        () => this.#fonts.delete(key),
      );
    }
    return font.face ? `${font.face.family}, sans-serif` : "sans-serif";
  }

  /** Throws if the file is no picture that can be printed. @param {File} file @param {string[]} [fonts] */
  async uploadPicture(file, fonts) {
    const source = await upload(file);
    return { source, picture: await this.loadPicture(source, fonts) };
  }

  /** @type {(fonts: string[]) => Promise<string[]>} */
  families = async (fonts) => (fonts.length ? (await this.#ask("font-families", { fonts })).families : []);

  close() {
    this.#isClosed = true;
    for (const { face } of this.#fonts.values()) if (face) document.fonts.delete(face);
  }

  /** @param {string} source @param {string[]} [fonts] */
  async loadPicture(source, fonts) {
    /** @type {Api.ScreenPicture} */
    const picture = await this.#ask("pictures", { source, fonts });
    this.#pictures.set(source, picture);
    return picture;
  }

  /** @param {LoadedFont} font @param {object} request */
  async #loadFont(font, request) {
    const subset = await this.#ask("font-subsets", { ...request, characters: [...font.characters].join("") });
    const bytes = Uint8Array.from(atob(subset.font), (letter) => letter.charCodeAt(0));
    const style = { weight: `${subset.weight}`, style: subset.italic ? "italic" : "normal" };
    const face = await new FontFace(`editor-${Math.random().toString(36).slice(2)}`, bytes, style).load();
    if (font.face) document.fonts.delete(font.face);
    document.fonts.add(face);
    Object.assign(font, { face, isLoading: false });
  }

  /** @param {string} what @param {object} request */
  #ask(what, request) {
    return calculate(`drafts/${what}`, { ...request, template: this.template });
  }

  /**
   * Loads one file at a time, which leaves the renderers free for previews. A file that is refused keeps its
   * placeholder, and the preview says why. After an outage it is forgotten, and so asked for again.
   * @param {() => Promise<unknown>} load
   * @param {() => void} forget
   */
  #enqueue(load, forget) {
    const announce = () => this.dispatchEvent(new Event("load"));
    /** @param {unknown} error */
    function retryLater(error) {
      if (!(error instanceof ApiError) || (error.status > 0 && error.status < 429)) return;
      setTimeout(() => {
        forget();
        announce();
      }, RETRY_MS);
    }
    this.#queue = this.#queue.then(() => this.#isClosed || load().then(announce, retryLater));
  }
}

/**
 * Adds a source to `assets`, under the file's name if that is free.
 * @type {(design: Design, name: string, source: string) => {design: Design, url: string}}
 */
export function withAsset(design, name, source) {
  const json = JSON.stringify(design);
  let url = name;
  for (let number = 2; json.includes(JSON.stringify(url)); number++) url = `${number}-${name}`;
  return { design: { ...design, assets: { ...design.assets, [url]: source } }, url };
}
