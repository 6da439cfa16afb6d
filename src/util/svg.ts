type Attributes = Record<string, string | number>;

/** The width of one character of the font that `drawing` sets. */
export const CHARACTER_WIDTH = 7.3;
export const INK = '#1f2328';
export const FAINT_INK = '#656d76';

/** XML cannot hold control characters or lone surrogates even as references. */
const escaped = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd').replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** `children` are elements. Text goes in through `label` and `tooltip`, which escape it. */
export function element(name: string, attributes: Attributes, ...children: string[]): string {
  const written = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === 'number' ? Number(value.toFixed(1)) : escaped(value)}"`,
  );
  return `<${name}${written.join('')}${children.length > 0 ? `>${children.join('')}</${name}>` : '/>'}`;
}

export const label = (x: number, y: number, text: string, attributes: Attributes = {}): string =>
  element('text', { x, y, ...attributes }, escaped(text));

export const tooltip = (text: string): string => element('title', {}, escaped(text));

export function drawing(width: number, height: number, title: string, parts: string[]): string {
  const attributes = {
    xmlns: 'http://www.w3.org/2000/svg',
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    'font-family': 'DejaVu Sans Mono, Menlo, Consolas, monospace',
    'font-size': 12,
    fill: INK,
  };
  const background = element('rect', { width, height, fill: '#ffffff' });
  const heading = label(16, 26, title, { 'font-size': 14, 'font-weight': 'bold' });
  return `${element('svg', attributes, ['', background, heading, ...parts, ''].join('\n'))}\n`;
}
