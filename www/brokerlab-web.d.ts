// The part of wasm-bindgen's output that boot.ts uses, declared here so that type checking needs no build.

/** Fetches and instantiates the wasm module, then runs its `main`. */
export default function init(): Promise<unknown>;
