//! The user's simulated code: programs that call the producer and consumer libraries.

mod spec;

pub use spec::*;
