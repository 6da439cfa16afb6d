import { readFileSync } from 'node:fs';

// Code that the bundle would parse at every start and never run.
const REPLACED = [
  // Messages are in English only.
  [/zod[\\/]v4[\\/]locales[\\/]index\.js$/, "export { default as en } from './en.js';"],
  // The server passes the SDK a validator of its own.
  [/sdk[\\/]dist[\\/]esm[\\/]validation[\\/]ajv-provider\.js$/, 'export class AjvJsonSchemaValidator {}'],
  // Config is read by ce-kit's loaders. These would bring in TypeScript, and the means to run a config file.
  [
    /cosmiconfig[\\/]dist[\\/]loaders\.js$/,
    "for (const kind of ['Js', 'JsSync', 'Ts', 'TsSync', 'Json', 'Yaml']) exports['load' + kind] = () => null;",
  ],
  // The SDK builds every schema of the protocol as it loads. Marked as pure, those that no server needs are dropped.
  [
    /sdk[\\/]dist[\\/]esm[\\/]types\.js$/,
    (code) =>
      code.replace(/^((?:export )?const \w+Schema = )(.*?);\n(?=[a-z/])/gms, '$1/* @__PURE__ */ (() => $2)();\n'),
  ],
];

export const trim = {
  name: 'trim',
  setup(build) {
    const unmet = new Set(REPLACED.map(([filter]) => filter));
    for (const [filter, contents] of REPLACED)
      build.onLoad({ filter }, ({ path }) => {
        unmet.delete(filter);
        return { contents: typeof contents === 'string' ? contents : contents(readFileSync(path, 'utf8')) };
      });
    build.onEnd(() => ({ errors: [...unmet].map((filter) => ({ text: `No file matches ${filter}: it has moved.` })) }));
  },
};
