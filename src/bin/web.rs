//! The wasm entry point, which `www/boot.ts` calls.

fn main() {}
