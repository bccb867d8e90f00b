//! The wasm entry point, whose exports the scripts in `www/scripts/` call.

#[cfg(target_arch = "wasm32")]
pub use brokerlab::ui::start;

/// Faster and smaller than the standard allocator. Its one heap lets freed neighbours merge.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::cell::TalcSyncCell<talc::wasm::WasmGrowAndExtend, talc::wasm::WasmBinning> =
    talc::cell::TalcSyncCell::new_wasm(talc::wasm::WasmGrowAndExtend::new());

fn main() {}
