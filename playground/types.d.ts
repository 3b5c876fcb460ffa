// What passes between the playground's parts, for tsc.

type Technique = { name: string; isCore: boolean; summary: string };
/** What bundle.mjs puts into the page. `program` is WebAssembly in base 64. */
type Contents = { program: string; worker: string; files: Record<string, string>; techniques: Technique[] };
type Job = { program: WebAssembly.Module; words: string[]; files: Record<string, string> };
type Outcome = { status: number; output: string; errors: string };

/** Emscripten's loader. */
declare function loadSlpc(settings: {
  instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void): void;
  stdout(byte: number): void;
  stderr(byte: number): void;
  onExit(status: number): void;
}): Promise<{
  FS: { createPath(parent: string, path: string): void; writeFile(path: string, text: string): void };
  callMain(words: string[]): void;
}>;
