import type { Field, Shape } from './shapes.ts';

// The rules are those of the Itanium C++ ABI, which gcc and clang follow on every ELF target. All figures are bits.

export const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

export const isMember = ({ kind }: Field): boolean => kind === 'member' || kind === 'bit-field';

export const isEmpty = (shape: Shape | undefined): boolean =>
  shape?.fields.every((field) => field.kind === 'base' && isEmpty(field.shape)) ?? false;

const isDynamic = (shape: Shape | undefined): boolean =>
  shape?.fields.some(({ kind, shape: base }) => (kind === 'base' ? isDynamic(base) : /^v/.test(kind))) ?? false;

/** Where the data of its members and ordinary bases ends. */
export function dataEnd(shape: Shape | undefined): number {
  const ends = (shape?.fields ?? []).map((field) => {
    if (field.kind === 'virtual-base') return 0;
    return field.kind === 'base' ? endOfBase(field) : field.offset + field.bits;
  });
  // With a virtual base it has a pointer to its table, even where it shares that with the base.
  const shared = shape?.fields.find(({ kind, shape: base }) => kind === 'virtual-base' && isNearlyEmpty(base));
  return roundUp(Math.max(shared ? dataEnd(shared.shape) : 0, ...ends), 8);
}

function isNearlyEmpty(shape: Shape | undefined): boolean {
  const holdsData = (inner: Shape | undefined): boolean =>
    inner?.fields.some((field) => isMember(field) || (field.kind === 'base' && holdsData(field.shape))) ?? true;
  return isDynamic(shape) && !holdsData(shape);
}

/** What a base takes of the class that derives from it. */
const bitsAsBase = (shape: Shape | undefined): number =>
  isEmpty(shape) ? 0 : shape?.isPlain ? 8 * shape.size : dataEnd(shape);

export const endOfBase = ({ offset, shape }: Field): number => (isEmpty(shape) ? 0 : offset + bitsAsBase(shape));

/** Direct and indirect, each once, in the order in which they are laid out. */
function virtualBasesOf(shape: Shape | undefined, found = new Map<string, Field>()): Field[] {
  for (const field of shape?.fields ?? []) {
    if (field.kind === 'virtual-base' && !found.has(field.name)) found.set(field.name, field);
    if (field.kind.endsWith('base')) virtualBasesOf(field.shape, found);
  }
  return [...found.values()];
}

const alignmentAsBase = (shape: Shape | undefined): number =>
  virtualBasesOf(shape).length === 0
    ? (shape?.alignment ?? 1)
    : Math.max(
        1,
        ...(shape?.fields ?? []).map((field) =>
          field.kind === 'virtual-base' ? 1 : field.kind === 'base' ? alignmentAsBase(field.shape) : field.alignment,
        ),
      );

const hasOwnPointer = (shape: Shape | undefined): boolean =>
  shape?.fields.some((field) => field.kind === 'vptr' || (field.kind === 'base' && isDynamic(field.shape))) ?? false;

/** The virtual bases that share their table pointer with this class or one of its bases, and so take no room. */
function primaryBasesOf(shape: Shape | undefined, found = new Set<string>()): Set<string> {
  for (const field of shape?.fields ?? []) if (field.kind.endsWith('base')) primaryBasesOf(field.shape, found);
  const hasDynamicBase = shape?.fields.some((field) => field.kind === 'base' && isDynamic(field.shape));
  const candidates = hasDynamicBase ? [] : virtualBasesOf(shape).filter((field) => isNearlyEmpty(field.shape));
  const primary = candidates.find(({ name }) => !found.has(name)) ?? candidates[0];
  return primary ? found.add(primary.name) : found;
}

/** Its virtual bases where they lie when the rest of it ends at `from`, and where they end. */
export function placeVirtualBases(shape: Shape, from: number): { bases: Field[]; end: number } {
  const primary = primaryBasesOf(shape);
  let end = roundUp(from, 8);
  const bases = virtualBasesOf(shape).map((field) => {
    const bits = bitsAsBase(field.shape);
    if (primary.has(field.name) || bits === 0) return { ...field, offset: 0, bits: hasOwnPointer(shape) ? 0 : bits };
    const offset = roundUp(end, 8 * alignmentAsBase(field.shape));
    end = offset + bits;
    return { ...field, offset, bits };
  });
  return { bases, end };
}

/** All its parts by offset, each base cut to what it really takes. `isExact` is false when virtual bases do not add up. */
export function placedFields(shape: Shape): { fields: Field[]; isExact: boolean } {
  const { bases, end } = placeVirtualBases(shape, dataEnd(shape));
  const direct = shape.fields.filter(({ kind }) => kind !== 'virtual-base');
  const starts = [...direct, ...bases].filter((field) => !isEmpty(field.shape)).map(({ offset }) => offset);
  const own = direct.map((field) => {
    if (field.kind !== 'base') return field;
    const whole = virtualBasesOf(field.shape).length > 0 || isEmpty(field.shape) ? bitsAsBase(field.shape) : field.bits;
    const room = Math.min(...starts.filter((start) => start > field.offset)) - field.offset;
    return { ...field, bits: Math.min(whole, room) };
  });
  return {
    fields: [...own, ...bases].sort((a, b) => a.offset - b.offset || Number(a.bits > 0) - Number(b.bits > 0)),
    isExact: bases.length === 0 || roundUp(end, 8 * shape.alignment) === 8 * shape.size,
  };
}

/** The bits after each field that nothing uses. */
export function holesAfter(fields: Field[], size: number): number[] {
  let end = 0;
  return fields.map(({ offset, bits }, index) => {
    end = Math.max(end, offset + bits);
    return Math.max(0, (fields[index + 1]?.offset ?? 8 * size) - end);
  });
}
