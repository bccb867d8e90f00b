//! One workload under several settings, side by side.
