//! Kafka's vocabulary: names, record batches, requests, responses and error codes.

mod ids;

pub use ids::*;
