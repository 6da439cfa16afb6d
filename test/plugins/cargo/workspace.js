import { execFileSync } from 'node:child_process';
import { folder } from '../../support/ce-kit.js';

export const manifest = (name, more = '') =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;

export const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  });

export function repository(files) {
  const root = folder({ '.gitignore': 'target\n', ...files });
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'first']]) git(root, ...args);
  return root;
}

/** A program, and a library with a build script, with every kind of test and every way for one to end. */
export const WORKSPACE = {
  'Cargo.toml': '[workspace]\nmembers = ["app", "util"]\nresolver = "2"\n',
  'app/Cargo.toml': manifest(
    'app',
    '[dependencies]\nutil = { path = "../util" }\n[[test]]\nname = "plain"\nharness = false\n',
  ),
  'app/src/main.rs': 'mod cli;\nfn main() { println!("{}", util::math::scale(cli::count())); }\n#[test] fn adds() {}\n',
  'app/src/cli.rs': '#[inline(never)] pub fn count() -> u64 { std::env::args().count() as u64 }\n',
  'app/tests/plain.rs': 'fn main() {}\n',
  'app/tests/whole.rs': `#[test] fn adds() { assert!(std::process::Command::new(env!("CARGO_BIN_EXE_app")).status().unwrap().success()) }
#[test] fn crashes() { std::process::abort() }
#[test] fn leaves() { std::process::exit(0) }
#[test] fn writes() { std::fs::write("left-behind", "").unwrap() }
`,
  'util/Cargo.toml': manifest('util'),
  'util/build.rs': `fn main() {
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "pub const FACTOR: u64 = 77;").unwrap();
    println!("cargo:rustc-env=GREETING=hi");
}
`,
  'util/src/math.rs': 'pub fn scale(x: u64) -> u64 { x * crate::FACTOR }\n',
  'util/src/lib.rs': `include!(concat!(env!("OUT_DIR"), "/made.rs"));
/// \`\`\`
/// assert_eq!(util::math::scale(1), 78);
/// \`\`\`
/// \`\`\`ignore
/// nothing
/// \`\`\`
/// \`\`\`compile_fail
/// let byte: u8 = "";
/// \`\`\`
pub mod math;
#[test] fn greets() { assert_eq!(std::env::var("GREETING").unwrap(), "hi") }
#[test] #[ignore] fn slow() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] fn fails() { println!("test fails ... ok"); assert_eq!(math::scale(1), 3) }
`,
};
