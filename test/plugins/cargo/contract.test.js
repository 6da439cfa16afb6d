import { describe } from 'vitest';
import { buildSystemTests } from '../../../dist/testing.js';
import { needs } from '../../support/programs.js';
import { manifest } from './workspace.js';

const library = (answer) => `pub fn answer() -> u8 {\n    ${answer}\n}\n`;
const table = {
  name: 'cargo',
  test: 'check',
  target: 'contract/bin/contract',
  files: {
    'Cargo.toml': manifest('contract'),
    'build.rs': 'fn main() { std::fs::write("{{mark}}", "").unwrap() }\n',
    'src/main.rs': 'fn main() {}\n#[test] fn check() { assert_eq!(contract::answer(), 42) }\n',
  },
  sources: {
    good: { 'src/lib.rs': library(42) },
    failing: { 'src/lib.rs': library(41) },
    broken: { file: 'src/lib.rs', text: library('missing'), line: 2 },
  },
};

describe('the contract of the project slot', () => {
  for (const { name, run } of buildSystemTests(table)) needs('cargo', 'cc', 'git')(name, run);
});
