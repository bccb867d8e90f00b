//! The wasm entry point, which `www/boot.ts` calls.

#[cfg(target_arch = "wasm32")]
pub use brokerlab::ui::start;

fn main() {}
