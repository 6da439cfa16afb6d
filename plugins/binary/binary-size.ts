import { CHANGES, defineTool, pageArguments, pageOf, z } from 'ce-kit/plugin';
import { buildArguments, programArguments, sourceArguments } from 'ce-kit/toolchain';
import { unlessEmpty } from '../../src/util/collections.ts';
import { abridged, percentOf } from '../../src/util/figures.ts';
import { displayPath } from '../../src/util/paths.ts';
import { bytesText, deltaText } from './figures.ts';
import { measure, type Sizes } from './size/measure.ts';
import { listRows, renderSizes } from './size/render.ts';
import { type Row, ranked, type SizeResult, sizeSchema, withRest } from './size/result.ts';
import { baselineOf, subjectOf } from './size/subject.ts';
import { drawTreemap } from './size/treemap.ts';
import { DROP_UNUSED, tryChanges } from './size/try.ts';

const [USUAL_LIMIT, LONGEST_NAME] = [6, 120];
/** The share of what is loaded from which one symbol or template is worth a word. */
const NOTABLE = 0.1;

const loadedOf = ({ totals }: Sizes): number => totals.text + totals.data + totals.bss;
const describe = ({ name, file }: Row): string => `${abridged(name, LONGEST_NAME)}${file ? ` (${file})` : ''}`;
const plain = ({ name, bytes, delta }: Row) => ({ name, bytes, delta });

/** Code and data are what people look for, however much debug information outweighs them. */
const mainFirst = (sections: Row[]): Row[] => {
  const isMain = ({ name }: Row) => /^\.(text|rodata|data)$/.test(name);
  return sections.toSorted((a, b) => Number(isMain(b)) - Number(isMain(a)));
};

function summaryOf(name: string, now: Sizes, first: Row | undefined, before?: { sizes: Sizes; name: string }): string {
  if (!before) {
    const debug = now.totals.debug > 0 ? `, ${bytesText(now.totals.debug)} is debug information` : '';
    const largest = first ? ` The largest symbol is ${describe(first)}, ${bytesText(first.bytes)}.` : '';
    return `${name} is ${now.bytes} bytes: ${bytesText(loadedOf(now))} is loaded${debug}.${largest}`;
  }
  const most = first?.delta
    ? `${describe(first)} ${first.delta > 0 ? 'grew' : 'shrank'} most, by ${bytesText(Math.abs(first.delta))}.`
    : 'No symbol changed in size.';
  const [inFile, loaded] = [now.bytes - before.sizes.bytes, loadedOf(now) - loadedOf(before.sizes)];
  return `${most} Against ${before.name}, ${name} changed by ${deltaText(inFile)} to ${now.bytes} bytes, and what is loaded by ${deltaText(loaded)}.`;
}

function adviceOn(now: Sizes, { symbols: [symbol], templates = [], tried = [], delta }: SizeResult): string[] {
  const [template] = templates;
  const isNotable = (row: Row) =>
    delta === undefined ? row.bytes > NOTABLE * loadedOf(now) : (row.delta ?? 0) >= Math.max(1, symbol?.delta ?? 0);
  const hasRebuilt = tried.some(({ change }) => !change.startsWith('strip'));
  return [
    ...tried.map(
      ({ change, bytes }) =>
        `${change} was tried: ${bytes} bytes (${bytes > now.bytes ? '+' : ''}${percentOf(bytes - now.bytes, now.bytes)}%).`,
    ),
    ...(template && template.instances > 1 && isNotable(template)
      ? [
          `${template.name} has ${template.instances} instances. Move the part that does not depend on its arguments into a plain function.`,
        ]
      : []),
    ...(hasRebuilt || (delta !== undefined && delta <= 0)
      ? []
      : [`To see what flags would save, give "tryOptions": "${DROP_UNUSED.join(' ')}".`]),
  ];
}

export const binarySize = defineTool({
  name: 'binary_size',
  description:
    'Use to learn why a binary is large or why it grew: the real built file or target by section, source file, symbol and template, with a treemap. With "against", what changed since a git ref or another binary.',
  annotations: CHANGES,
  inputSchema: z.object({
    ...sourceArguments,
    file: sourceArguments.file.describe('A built ELF file or archive, or a source to build'),
    language: sourceArguments.language.describe('Of the source'),
    extraFiles: programArguments.extraFiles,
    ...buildArguments,
    against: z.string().min(1).optional().describe('A git ref, or another built file'),
    tryOptions: z
      .string()
      .min(1)
      .optional()
      .describe('Also build it with these flags, such as -Os, and give that size'),
    limit: pageArguments(USUAL_LIMIT).limit.describe(
      'Symbols and files to list. Above the default, names are whole and every section is listed',
    ),
    offset: pageArguments(USUAL_LIMIT).offset.describe('Symbols to skip'),
  }),
  resultSchema: sizeSchema,
  render: renderSizes,
  async run(input, ctx) {
    const subject = await subjectOf(ctx, input);
    const now = await measure(ctx, subject.built);
    const { against, limit } = input;
    const baseline = against === undefined ? undefined : await baselineOf(ctx, subject, against);
    const before = baseline && (await measure(ctx, baseline));
    const [symbols, files, templates, sections, zeroFilled] = (
      ['symbols', 'files', 'templates', 'sections', 'zeroFilled'] as const
    ).map((key) => ranked(now[key], before?.[key])) as [Row[], Row[], Row[], Row[], Row[]];

    const isUnnamed = ({ name, section }: Row) => name === `[${section}]`;
    const listed = symbols.filter((row) => !isUnnamed(row) && row.delta !== 0);
    const unnamed = (key: 'bytes' | 'delta') =>
      symbols.filter(isUnnamed).reduce((sum, row) => sum + (row[key] ?? 0), 0);
    const { items, ...page } = pageOf(listed, input);
    const groups = templates.filter(({ instances = 0, delta }) => instances > 1 && delta !== 0);
    const result: SizeResult = {
      file: displayPath(subject.built.path, ctx.host.cwd),
      bytes: now.bytes,
      delta: before && now.bytes - before.bytes,
      text: now.totals.text,
      data: now.totals.data,
      bss: now.totals.bss,
      symbols: items.map(({ name, bytes, delta, file }) => ({
        name: limit > USUAL_LIMIT ? name : abridged(name, LONGEST_NAME),
        bytes,
        delta,
        file,
      })),
      unnamed: { bytes: unnamed('bytes'), delta: before && unnamed('delta') },
      templates: unlessEmpty(
        groups.slice(0, Math.ceil(limit / 2)).map((row) => ({ ...plain(row), instances: row.instances ?? 0 })),
      ),
      files: withRest(files, limit, 'files').map(plain),
      sections: (limit > USUAL_LIMIT ? sections : withRest(mainFirst(sections), limit + 3, 'sections')).map(plain),
      zeroFilled: unlessEmpty(zeroFilled.map(plain)),
      tried: unlessEmpty(await tryChanges(ctx, subject, now, input.tryOptions, before !== undefined)),
      ...page,
    };
    ctx.saveView(
      'treemap.svg',
      drawTreemap(`${subject.name}: ${bytesText(loadedOf(now))} loaded, of a file of ${bytesText(now.bytes)}`, symbols),
    );
    ctx.saveView('symbols', listRows(symbols));
    ctx.saveView('files', listRows(files));
    ctx.saveView('sections', listRows(sections));
    const stripped = [now.isStripped && subject.name, before?.isStripped && against].filter(Boolean);
    return {
      summary: summaryOf(subject.name, now, listed[0], before && { sizes: before, name: against ?? '' }),
      inferred: adviceOn(now, result),
      limitations: [
        ...stripped.map((name) => `${name} is stripped, so only the symbols that it exports have names.`),
        ...(baseline && baseline.root !== subject.built.root
          ? [`${against} was built in another folder, so strings and debug information that hold paths differ too.`]
          : []),
      ],
      result,
    };
  },
});

declare module 'ce-kit/plugin' {
  interface Tools {
    binary_size: typeof binarySize;
  }
}
