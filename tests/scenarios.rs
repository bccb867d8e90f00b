//! Runs every scenario under `tests/` and every preset against its own expectations. To add a test, add a file.

use std::fs;
use std::path::{Path, PathBuf};

use brokerlab::{Scenario, Simulation};
use serde_json::Value;

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(toml_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            files.push(path);
        }
    }
    files.sort();
    files
}

fn run(text: &str) -> Result<Value, Box<dyn std::error::Error>> {
    let scenario = Scenario::parse(text)?;
    let (duration, mut simulation) = (scenario.duration(), Simulation::new(scenario));
    simulation.run_until(duration)?;
    Ok(simulation.report())
}

/// A test, unlike a preset, must expect something, and may have warnings if it expects `warnings.length`.
fn faults(text: &str, is_test: bool) -> Vec<String> {
    let report = match run(text) {
        Ok(report) => report,
        Err(error) => return vec![error.to_string()],
    };
    let outcomes = report["expectations"].as_array().unwrap();
    let failed = outcomes.iter().zip(1..).filter(|(outcome, _)| outcome["ok"] != true);
    let mut faults: Vec<_> =
        failed.map(|(outcome, n)| format!("expectation {n}: {} is {}", outcome["path"], outcome["actual"])).collect();
    if is_test && outcomes.is_empty() {
        faults.push("it expects nothing".into());
    }
    if !(is_test && outcomes.iter().any(|outcome| outcome["path"] == "warnings.length")) {
        faults.extend(report["warnings"].as_array().unwrap().iter().map(|warning| format!("warning: {warning}")));
    }
    faults
}

fn check_folder(folder: &str, is_test: bool) {
    let files = toml_files(Path::new(folder));
    assert!(!files.is_empty(), "{folder} has no scenarios");
    let mut lines = Vec::new();
    for file in files {
        // Shown only on failure, where it names the scenario that made the engine panic.
        println!("running {}", file.display());
        let faults = faults(&fs::read_to_string(&file).unwrap(), is_test);
        lines.extend(faults.iter().map(|fault| format!("{}: {fault}", file.display())));
    }
    assert!(lines.is_empty(), "\n{}", lines.join("\n"));
}

#[test]
fn scenarios_and_presets_meet_their_expectations() {
    check_folder("tests/scenarios", true);
    check_folder("tests/fixtures", true);
    check_folder("tests/conformance/scenarios", true);
    check_folder("www/presets", false);
}

#[test]
fn a_scenario_that_proves_nothing_is_a_failure() {
    let passing = "expect = [{ path = 'time_ms', equals = 60000 }]";
    assert_eq!(faults(passing, true), [""; 0]);
    assert_eq!(faults("", true), ["it expects nothing"]);
    assert_eq!(faults("expect = [{ path = 'time_ms', max = 1 }]", true), [r#"expectation 1: "time_ms" is 60000"#]);
    assert_eq!(faults("expect = [{ path = 'groups.nobody', min = 0 }]", true).len(), 1);
    assert_eq!(faults(&format!("{passing}\ncluster.config = {{ 'num.io.threads' = 2 }}"), true).len(), 1);
}

/// Which partitions are picked is random, so no `expect` can state this.
#[test]
fn keyless_records_stick_to_a_partition_for_batch_size_bytes() {
    let report = run("
        duration = '100s'
        topics = [{ name = 'orders', partitions = 6 }]
        producers = [{ id = 'p1', topic = 'orders', rate = 20, count = 1940 }]
    ");
    let partitions = report.unwrap()["topics"]["orders"]["partitions"].take();
    let counts: Vec<_> = partitions.as_array().unwrap().iter().map(|log| log["records"].as_i64().unwrap()).collect();
    // Each record travels alone in 170 bytes, and the 97th takes a partition past 16,384.
    assert!(counts.iter().all(|count| count % 97 == 0), "{counts:?}");
    assert!(counts.iter().filter(|count| **count > 0).count() > 3, "{counts:?}");
    assert_eq!(counts.iter().sum::<i64>(), 1940);
}
