//! The files part of the suite.

pub fn record() -> Result<super::Findings, String> {
    Err("not written yet".into())
}
