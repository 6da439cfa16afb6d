// The parts of CMake's File API objects that ce-kit reads: see cmake-file-api(7).

export interface Traced {
  backtrace?: number;
}

export interface Fragment extends Traced {
  fragment: string;
  role?: string;
}

export interface CompileGroup {
  language: string;
  sourceIndexes: number[];
  languageStandard?: { standard: string };
  compileCommandFragments?: Fragment[];
  includes?: (Traced & { path: string; isSystem?: boolean })[];
  frameworks?: (Traced & { path: string })[];
  defines?: (Traced & { define: string })[];
  precompileHeaders?: (Traced & { header: string })[];
  sysroot?: { path: string };
}

export type Edge = Traced & { id?: string };

export interface TargetObject extends Traced {
  name: string;
  id: string;
  type: string;
  imported?: boolean;
  folder?: { name: string };
  paths: { source: string; build: string };
  artifacts?: { path: string }[];
  /** All that is built first, direct or not. */
  dependencies?: Edge[];
  /** These four are direct, and come with CMake 4.2. */
  linkLibraries?: Edge[];
  interfaceLinkLibraries?: Edge[];
  objectDependencies?: Edge[];
  orderDependencies?: Edge[];
  sources?: (Traced & { path: string; compileGroupIndex?: number; isGenerated?: boolean })[];
  compileGroups?: CompileGroup[];
  link?: { language: string; commandFragments?: Fragment[]; lto?: boolean; sysroot?: { path: string } };
  archive?: { commandFragments?: Fragment[]; lto?: boolean };
  install?: { prefix: { path: string }; destinations: (Traced & { path: string })[] };
  fileSets?: { name: string; type: string; visibility: string; baseDirectories: string[] }[];
  backtraceGraph?: {
    commands: string[];
    files: string[];
    nodes: { file: number; line?: number; command?: number; parent?: number }[];
  };
}

export interface TargetReference {
  name: string;
  id: string;
  directoryIndex: number;
  projectIndex: number;
  jsonFile: string;
}

export interface ConfigurationObject {
  name: string;
  directories: { source: string; build: string }[];
  projects: { name: string; parentIndex?: number; directoryIndexes: number[]; targetIndexes?: number[] }[];
  targets: TargetReference[];
  abstractTargets?: TargetReference[];
}

export interface ReplyObjects {
  codemodel: {
    version: { major: number; minor: number };
    paths: { source: string; build: string };
    configurations: ConfigurationObject[];
  };
  cmakeFiles: {
    version: { major: number; minor: number };
    paths: { source: string; build: string };
    inputs: { path: string; isGenerated?: boolean; isExternal?: boolean; isCMake?: boolean }[];
    globsDependent?: { expression: string; recurse?: boolean; paths: string[] }[];
  };
  toolchains: {
    toolchains: {
      language: string;
      compiler: {
        id?: string;
        path?: string;
        commandFragment?: string;
        version?: string;
        target?: string;
        implicit?: Record<string, string[]>;
      };
      sourceFileExtensions?: string[];
    }[];
  };
}

export interface IndexObject {
  cmake: { version: { string: string }; generator: { name: string; multiConfig?: boolean } };
  objects: { kind: string; version: { major: number }; jsonFile: string }[];
}
