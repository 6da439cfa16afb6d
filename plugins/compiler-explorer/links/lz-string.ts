const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const [BYTE, WIDE_CHARACTER, END] = [0, 1, 2];

/**
 * Undoes lz-string's base64 form: LZW whose first three codes bring in a new character or end the text.
 * The lz-string package cannot serve: it has no bound on its output, and a short link can unpack to gigabytes.
 */
export function inflateLzString(packed: string, maxLength: number): string {
  let position = 0;
  const read = (width: number): number => {
    let number = 0;
    for (let bit = 0; bit < width; bit++, position++) {
      const sextet = ALPHABET.indexOf(packed[Math.floor(position / 6)] ?? '=');
      if (sextet === -1) throw new Error('its compressed part is cut short');
      number |= ((sextet >> (5 - (position % 6))) & 1) << bit;
    }
    return number;
  };
  const phrases = ['', '', ''];
  let text = '';
  let last = '';
  while (text.length <= maxLength) {
    // A code may name the phrase that is about to be added, so it has the bits for that one too.
    let code = read(last ? 32 - Math.clz32(phrases.length) : 2);
    if (code === END) return text;
    if (code === BYTE || code === WIDE_CHARACTER)
      code = phrases.push(String.fromCharCode(read(code === BYTE ? 8 : 16))) - 1;
    if (code > phrases.length || (code === phrases.length && !last)) throw new Error('its compressed part is damaged');
    const phrase = phrases[code] ?? last + last[0];
    if (last) phrases.push(last + phrase[0]);
    text += phrase;
    last = phrase;
  }
  throw new Error('it unpacks to too much');
}
