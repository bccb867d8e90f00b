//! Calling a program of `runner/`: one line of JSON in, one JSON answer out.

use std::io::Write;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::{env, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The runner cleans up and exits when this closes, so it cannot outlive us however we end.
static LIFELINE: Mutex<Option<ChildStdin>> = Mutex::new(None);

/// What Kafka said, and which Kafka it was.
#[derive(Debug, Serialize, Deserialize)]
pub struct Observed<T> {
    pub kafka: String,
    pub answer: T,
}

/// Asks the runner to clean up and exit. Says whether one was running.
pub fn interrupt() -> bool {
    LIFELINE.lock().is_ok_and(|mut lifeline| lifeline.take().is_some())
}

/// `class` is relative to the package `brokerlab.runner`.
pub fn call<T: DeserializeOwned>(class: &str, request: &impl Serialize) -> Result<Observed<T>, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let built = root.join("runner/target");
    let jars = fs::read_to_string(built.join("classpath")).map_err(|_| "the runner is not built; use ./dev")?;
    let classpath = env::join_paths([built.join("classes")].into_iter().chain(env::split_paths(&jars)));
    let mut java = Command::new("java");
    java.env("CLASSPATH", classpath.map_err(|error| error.to_string())?)
        .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8"])
        .arg(format!("-Djava.io.tmpdir={}", env::temp_dir().display()))
        .arg(format!("-Dbrokerlab.root={}", root.display()))
        .arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=off")
        .arg(format!("brokerlab.runner.{class}"));
    ask(java, request)
}

/// `script` is in `runner/python/`.
pub fn call_python<T: DeserializeOwned>(script: &str, request: &impl Serialize) -> Result<Observed<T>, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(root.join(".tools/python/bin/python"));
    python.arg("-B").arg(root.join("runner/python").join(script));
    ask(python, request)
}

fn ask<T: DeserializeOwned>(mut command: Command, request: &impl Serialize) -> Result<Observed<T>, String> {
    let program = command.get_program().display().to_string();
    let failed = |error| format!("{program}: {error}");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?;
    let mut input = child.stdin.take().expect("it is piped");
    // If this fails the runner has died, which the missing answer shows.
    _ = writeln!(input, "{}", serde_json::to_string(request).map_err(|error| error.to_string())?);
    *LIFELINE.lock().map_err(|error| error.to_string())? = Some(input);
    let output = child.wait_with_output().map_err(failed)?;
    if !interrupt() {
        return Err("interrupted".into());
    }

    let reply: serde_json::Value = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("the runner ended without an answer ({})", output.status))?;
    match reply["error"].as_str() {
        Some(error) => Err(error.into()),
        None => serde_json::from_value(reply).map_err(|error| format!("the runner's answer: {error}")),
    }
}
