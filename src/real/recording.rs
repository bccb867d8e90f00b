//! The files in `tests/conformance/recorded/`: what Kafka said, with its version.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::runner::Observed;

const LINE_WIDTH: usize = 160;

pub fn suite() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance")
}

pub fn path(name: &str) -> PathBuf {
    suite().join("recorded").join(format!("{name}.json"))
}

pub fn read<T: DeserializeOwned>(name: &str) -> Result<Observed<T>, String> {
    let failed = |error: &dyn std::fmt::Display| format!("the recording {name}.json: {error}; run ./dev conformance");
    serde_json::from_slice(&fs::read(path(name)).map_err(|error| failed(&error))?).map_err(|error| failed(&error))
}

pub fn write(name: &str, observed: &Observed<impl Serialize>) -> Result<(), String> {
    let (path, answer) = (path(name), serde_json::to_value(&observed.answer).map_err(|error| error.to_string())?);
    let text = format!("{{\n \"kafka\": {:?},\n \"answer\": {}\n}}\n", observed.kafka, lay_out(&answer, 1));
    let written = fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, text));
    written.map_err(|error| format!("{}: {error}", path.display()))
}

/// Whatever fits on a line stays on one, so that a recording is short and its changes easy to read.
fn lay_out(value: &Value, depth: usize) -> String {
    let (flat, indent) = (value.to_string(), " ".repeat(depth));
    let (open, lines, close): (_, Vec<_>, _) = match value {
        Value::Array(items) if flat.len() > LINE_WIDTH => {
            ('[', items.iter().map(|item| lay_out(item, depth + 1)).collect(), ']')
        }
        Value::Object(fields) if flat.len() > LINE_WIDTH => {
            let field = |(name, item): (&String, _)| format!("{}: {}", Value::from(&**name), lay_out(item, depth + 1));
            ('{', fields.iter().map(field).collect(), '}')
        }
        _ => return flat,
    };
    format!("{open}\n{indent} {}\n{indent}{close}", lines.join(&format!(",\n{indent} ")))
}
