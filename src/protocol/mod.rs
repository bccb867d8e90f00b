//! Kafka's vocabulary: names, record batches, requests, responses and error codes.

mod hashing;
mod ids;

pub use hashing::*;
pub use ids::*;
