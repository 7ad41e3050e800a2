// What passes between the page, the worker and the C++ of jobs.h.

type Pair = [string, string];

interface Finding {
  rule: string; // Empty past a limit.
  place: string;
  cause: string;
  cure: string;
  steps: string[]; // Prose, and indented lines of Python.
}

interface Verdict {
  tone: "good" | "doubt" | "bad";
  headline: string;
  meaning: string;
  caution: string;
  findings: Finding[];
  facts: Pair[];
  canCopy: boolean;
  canTwin: boolean;
  text: string; // What `ptspec check` prints, without and with --json.
  json: string;
}

type Line = [
  depth: number,
  label: string,
  description: string,
  isPrefix: boolean,
  hasTensors: boolean,
  object: number | null, // Of a tensor, for the trace.
];

interface Jobs {
  verdict: { request: object; answer: Verdict };
  contents: { request: { all: boolean }; answer: { summary: string; lines: Line[]; sections: Pair[] } };
  explain: { request: { rule: string; cases: Pair[] }; answer: { text: string } };
  trace: { request: { object?: number }; answer: object };
  copy: { request: { output: string; profile: string }; answer: { notes: string[] } };
  twin: { request: { output: string }; answer: { report: string; program: string } };
}

// A message's File is a new object each time, so `serial` tells whether it is the same file.
interface Chosen {
  file: File;
  serial: number;
}

type Order = { code: WebAssembly.Module; job: string; request: object } & Chosen;
type Reply = { progress: number } | { answer: object; output: Blob } | { error: string };

interface Host {
  read(which: number, offset: number, out: Uint8Array): boolean;
  write(bytes: Uint8Array): void;
}

// What imports.js sees, inside emscripten's code.
declare function addToLibrary(functions: object): void;
declare const HEAPU8: Uint8Array;
declare const Module: { host: Host };

// What assemble.py lets the scripts import.
declare module "built/engine.js" {
  export default function start(options: {
    host: Host;
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
  }): Promise<{ ccall(name: string, result: "string", types: ["string"], values: [string]): string }>;
}
declare module "built/citations.json" {
  const byRule: Record<string, Pair[] | undefined>;
  export default byRule;
}
declare module "*.txt" {
  const text: string;
  export default text;
}
declare module "*.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
declare module "*.pt" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
