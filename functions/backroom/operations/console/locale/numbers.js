// Numbers as the user's locale writes them. Money stays a decimal string throughout, so that it is never rounded.

/**
 * @param {number | string} value
 * @param {Intl.NumberFormatOptions} [options]
 */
export function formatNumber(value, options) {
  const decimals = typeof value === "string" ? (value.split(".")[1]?.length ?? 0) : undefined;
  const exact = { minimumFractionDigits: decimals, maximumFractionDigits: decimals ?? 6 };
  return new Intl.NumberFormat(undefined, options ?? exact).format(/** @type {number} */ (value));
}

/** @param {number} share from 0 to 1 */
export const formatPercent = (share) => formatNumber(share, { style: "percent" });

/** @type {(value: number, noun: string, plural?: string) => string} */
export const count = (value, noun, plural = `${noun}s`) => `${formatNumber(value)} ${value === 1 ? noun : plural}`;

/** @type {<T>(items: T[], value: (item: T) => number) => number} */
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** @param {number} bytes */
export function formatSize(bytes) {
  const [unit, size] = bytes < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${formatNumber(bytes / size, { maximumFractionDigits: 1 })} ${unit}`;
}

/** @param {number | null} ms */
export function formatDuration(ms) {
  if (ms === null) return "–";
  if (ms < 1000) return `${formatNumber(Math.round(ms))} ms`;
  if (ms < 120_000) return `${formatNumber(ms / 1000, { maximumFractionDigits: 1 })} s`;
  return `${formatNumber(Math.round(ms / 60_000))} min`;
}

/**
 * Reads what the user typed: in a German browser, "5,50" is "5.50" and "1.200" is "1200". Null if it is no number.
 * @param {string} typed
 */
export function parseNumber(typed) {
  const format = new Intl.NumberFormat(undefined, { useGrouping: "always" });
  const decimalSign = format.formatToParts(0.5).find((part) => part.type === "decimal")?.value ?? ".";
  const digits = [..."0123456789"].map((digit) => format.format(Number(digit)));
  /** @param {string} text */
  const plain = (text) =>
    [...text.normalize("NFKC").trim()]
      .map((letter) => (digits.includes(letter) ? digits.indexOf(letter) : letter))
      .join("")
      .replace("−", "-")
      .replaceAll("’", "'");

  const text = plain(typed);
  const sign = text.startsWith("-") ? "-" : "";
  const [whole, fraction = "", ...rest] = text.slice(sign.length).split(decimalSign);
  const wholeDigits = whole.replace(/\D/g, "");
  const isGroupedRightly = [wholeDigits, plain(format.format(BigInt(wholeDigits)))].includes(whole);
  if (isGroupedRightly && /^\d*$/.test(fraction) && !rest.length && wholeDigits + fraction) {
    return `${sign}${BigInt(wholeDigits)}${fraction && `.${fraction}`}`;
  }
  // The other decimal sign is taken where it cannot be a separator of thousands.
  return /^-?(\d+[.,]\d{1,2}|0[.,]\d+)$/.test(text) ? text.replace(",", ".") : null;
}
