import { join } from 'node:path';

export const BUNDLE_FORMAT = 'ce-kit-bundle';
export const BUNDLE_VERSION = 1;
export const MANIFEST_NAME = 'manifest.json';
export const MAX_BUNDLE_BYTES = 1024 ** 3;
export const MAX_BUNDLE_FILES = 500_000;

export const recordEntry = (evidenceId: string): string => `records/${evidenceId}/record.json`;
export const viewEntry = (evidenceId: string, view: string): string => `records/${evidenceId}/views/${view}`;

/** Sources keep their whole path, so that includes between them still resolve. A drive becomes a folder. */
export function sourceEntry(path: string): string {
  return ['sources', ...path.split(/[\\/:]+/).filter((part) => part && part !== '.' && part !== '..')].join('/');
}

/** Where an imported bundle's sources are unpacked. `sourceEntry` gives the rest of each path. */
export function importedFolder(ledgerFolder: string, bundleId: string): string {
  return join(ledgerFolder, 'imported', bundleId.replace(/\W/g, ''));
}
