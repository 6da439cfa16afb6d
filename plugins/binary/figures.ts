/** Light enough for dark text. */
export const COLOURS = ['#9ecae1', '#a1d99b', '#fdd0a2', '#cbc9e2', '#fbb4c4', '#99d8c9', '#e7dc8f', '#d9c1a7'];

export function bytesText(bytes: number): string {
  const size = Math.abs(bytes);
  if (size < 10_000) return `${bytes} B`;
  return size < 10 * 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

export const deltaText = (delta: number): string => `${delta > 0 ? '+' : ''}${bytesText(delta)}`;
