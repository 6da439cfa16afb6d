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
];

export const trim = {
  name: 'trim',
  setup(build) {
    const unmet = new Set(REPLACED.map(([filter]) => filter));
    for (const [filter, contents] of REPLACED)
      build.onLoad({ filter }, () => {
        unmet.delete(filter);
        return { contents };
      });
    build.onEnd(() => ({ errors: [...unmet].map((filter) => ({ text: `No file matches ${filter}: it has moved.` })) }));
  },
};
