// Choosing, uploading and downloading files.

import { ApiError, calculate, get, path } from "./api.js";

export const PICTURE_TYPES = "image/*,.heic,.heif,.svg";

/**
 * Opens the browser's file chooser. Resolves with no files if the user cancels.
 * @type {(accept: string, options?: {multiple?: boolean}) => Promise<File[]>}
 */
export const chooseFiles = (accept, { multiple = false } = {}) =>
  new Promise((resolve) => {
    const input = Object.assign(document.createElement("input"), { type: "file", accept, multiple });
    input.onchange = input.oncancel = () => resolve([...(input.files ?? [])]);
    input.click();
  });

/**
 * Uploads the file as it is now, and returns its id. Nothing is remembered, since the file may change on disk.
 * @param {File} file
 * @returns {Promise<string>}
 */
export async function upload(file) {
  // A browser refuses to read a file that has changed since it was chosen.
  const content = await file.arrayBuffer().catch(() => {
    throw new ApiError({ code: "file_changed", detail: `${file.name} has changed on disk; choose it again` });
  });
  const { id, url, headers } = await calculate("uploads", { name: file.name, size: content.byteLength });
  const reply = await fetch(url, { method: "PUT", body: content, headers }).catch(() => null);
  if (!reply?.ok) throw new ApiError({ code: "upload_failed", detail: `${file.name} was not uploaded; try again` });
  return id;
}

/**
 * Asks for a new URL, since the one in an earlier reply may have expired.
 * @param {{id: string}} file
 */
export const download = async (file) => location.assign((await get(path`files/${file.id}`)).url);
