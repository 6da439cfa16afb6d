import type { Context } from 'ce-kit/plugin';
import type { Detection } from 'ce-kit/toolchain';
import { describePlace } from './result.ts';
import type { Sources } from './sources.ts';

/** UBSan's checks of what is defined, which are never turned on here. */
const NOT_USED = String.raw`(?!\s*"(unsigned-[\w-]+|implicit-[\w-]+|cfi[\w-]*|coverage|hwaddress)"\s*\))`;
const ANY = 'disable_sanitizer_instrumentation|__sanitizer_set_report_(path|fd)';
/** What code can say to turn each detector away. */
const IN_CODE: Record<string, string> = {
  address: String.raw`no_sanitize\w*\s*\([^)]*"(address|all)"|no_sanitize_address|no_address_safety_analysis|__asan_default_suppressions|__lsan_disable`,
  undefined: String.raw`no_sanitize\w*\s*\(${NOT_USED}[^)]*"(?!address|thread|memory|leak)[a-z-]+"|no_sanitize_undefined`,
  leak: '__lsan_disable',
  thread: String.raw`no_sanitize\w*\s*\([^)]*"(thread|all)"|no_sanitize_thread|AnnotateIgnore\w+Begin`,
  memory: String.raw`no_sanitize\w*\s*\([^)]*"(memory|all)"|no_sanitize_memory`,
};
const IN_FLAGS =
  /^-fsanitize-(ignore|black)list=|^-fno-sanitize-address-use-after-scope|\b[amt]san-[\w-]+=(0|false|never)$/;

/** The first of these flags that takes some of a sanitizer's checks out of a build. */
export const blindingFlag = (flags: string[]): string | undefined => flags.find((flag) => IN_FLAGS.test(flag));

/** Silence says nothing of code that has turned the detector away. */
export function withOptOuts<Check extends Detection>(ctx: Context<unknown>, check: Check, sources: Sources): Check {
  const patterns = check.detector.split('+').flatMap((name) => IN_CODE[name] ?? []);
  if (check.outcome !== 'clean' || patterns.length === 0) return check;
  const mentions = [...sources.find(new RegExp([ANY, ...patterns].join('|')))];
  const direct = mentions.find(({ isDirect }) => isDirect);
  const [other] = mentions;
  if (!direct) {
    if (other) ctx.noteLimitation(`Code that uses the exemption at ${describePlace(other)} was not checked.`);
    return check;
  }
  const reason = `${describePlace(direct)} turns the detector away with ${/^\w+/.exec(direct.text)?.[0]}`;
  return { ...check, outcome: 'incomplete', ground: 'channel', reason, fix: 'Take that out to have the code checked' };
}
