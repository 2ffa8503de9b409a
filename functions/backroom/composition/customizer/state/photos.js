// A shopper's photos: their uploads, and the small copies that the cropper shows.

import { asApiError } from "./api.js";

/** @typedef {{progress: number, error?: import("./api.js").ApiError, stop: AbortController}} Upload */

export class Photos {
  /** @type {Map<string, Upload>} Uploads that are under way or have failed, by slot */
  uploads = new Map();
  /** @type {Map<string, Api.ScreenPicture>} By file id */
  copies = new Map();

  #client;
  #onChange;

  /**
   * @param {import("./api.js").Client} client
   * @param {() => void} onChange
   */
  constructor(client, onChange) {
    this.#client = client;
    this.#onChange = onChange;
  }

  get isUploading() {
    return [...this.uploads.values()].some((upload) => !upload.error);
  }

  /**
   * Replaces the slot's earlier upload. Neither callback is called once this one has been cancelled.
   * @param {string} key
   * @param {File} file
   * @param {{onDone: (source: string) => void, onError: () => void}} callbacks
   */
  async upload(key, file, { onDone, onError }) {
    this.cancel(key);
    /** @type {Upload} */
    const upload = { progress: 0, stop: new AbortController() };
    const { signal } = upload.stop;
    this.uploads.set(key, upload);
    /** @param {number} fraction */
    const onProgress = (fraction) => {
      upload.progress = fraction;
      this.#onChange();
    };
    try {
      const source = await this.#client.upload(file, onProgress, signal);
      await this.loadCopy(source);
      if (signal.aborted) return;
      this.uploads.delete(key);
      onDone(source);
    } catch (error) {
      if (signal.aborted) return;
      upload.error = asApiError(error);
      onError();
    }
  }

  /**
   * Returns whether the slot had an upload.
   * @param {string} key
   */
  cancel(key) {
    this.uploads.get(key)?.stop.abort();
    return this.uploads.delete(key);
  }

  /** @param {string} source */
  async loadCopy(source) {
    this.copies.set(source, await this.#client.postWithRetries("customizer/photos", { source }));
    this.#onChange();
  }
}
