// The API's names as words.

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

/** @param {string} text */
export const capitalise = (text) => text.replace(/^./, (first) => first.toUpperCase());

/** @param {string} name */
export const title = (name) => capitalise(words(name));

/**
 * An API message as a sentence for the screen, which says where a private address is allowed.
 * @param {string} detail
 */
export const sentence = (detail) =>
  capitalise(detail.replace("to the setting outbound.allow", "to “Allow” under Settings, Outbound"));
