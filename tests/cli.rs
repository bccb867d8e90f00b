//! The command line, run as a user runs it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

const SCENARIO: &str = r#"
duration = "10s"
topics = [{ name = "orders", replicas = [[1, 2]], config = { "segment.bytes" = 1000 } }]
producers = [{ id = "p1", topic = "orders", rate = 1, count = 7 }]
consumers = [{ id = "c1", subscribe = ["orders"], config = { "group.id" = "g", "auto.offset.reset" = "earliest" } }]
expect = [{ path = "groups.g.audit.processed", equals = 7 }]
"#;

struct Outcome {
    code: i32,
    out: String,
    err: String,
}

impl Outcome {
    fn report(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, reason: &str) {
        assert_eq!((self.code, &*self.out), (2, ""), "{}", self.err);
        assert!(self.err.contains(reason), "{}", self.err);
    }
}

fn run(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    brokerlab("run", args, input)
}

fn compare(args: &[&str], input: &str) -> Outcome {
    brokerlab("compare", args, input)
}

fn brokerlab(verb: &str, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_brokerlab"));
    command.arg(verb).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It may refuse its arguments and exit without reading.
    _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn a_file_and_standard_input_give_the_same_summary() {
    let file = empty_folder("file").join("订单 1.toml");
    fs::write(&file, SCENARIO).unwrap();
    let outcome = run(&[file.to_str().unwrap()], "");
    assert_eq!((outcome.code, &*outcome.err), (0, ""));
    assert!(outcome.out.contains("producer p1 (running): 7 sent, 7 acked, 0 failed"), "{}", outcome.out);
    assert!(outcome.out.contains("consumer c1 (running): 7 processed; owns orders-0"), "{}", outcome.out);
    assert_eq!(run(&["-"], SCENARIO).out, outcome.out);
    assert_eq!(run(&["-"], format!("\u{feff}{}", SCENARIO.replace('\n', "\r\n"))).out, outcome.out);
}

#[test]
fn a_failed_expectation_exits_with_1() {
    let failing = SCENARIO.replace("equals = 7", "equals = 8");
    let (summary, json) = (run(&["-"], &failing), run(&["-", "--json"], &failing));
    assert_eq!((summary.code, json.code), (1, 1));
    assert!(summary.out.contains("FAILED groups.g.audit.processed is 7"), "{}", summary.out);
    assert_eq!(json.report()["expectations"][0]["ok"], false);
}

#[test]
fn bad_input_exits_with_2_and_says_where() {
    run(&["-"], "title = 'x'\n[cluster]\nbrokers = 13").assert_refused("line 3, column 11");
    run(&["-"], "\n\ntitle = 'unclosed").assert_refused("line 3, column");
    run(&["-"], SCENARIO.replace("group.id", "grup.id")).assert_refused("group.id");
    run(&["-"], b"\ntitle = 'caf\xe9'").assert_refused("line 2, column 13: this is not UTF-8");
    run(&["no-such-file.toml"], "").assert_refused("no-such-file.toml");
    run(&["-", "--until", "soon"], SCENARIO).assert_refused("500ms");
    run(&["-", "--seed", "x"], SCENARIO).assert_refused("--seed");
}

#[test]
fn a_scenario_may_have_one_megabyte_and_no_more() {
    let comment = "#".repeat(1 << 20);
    assert_eq!(run(&["-"], &comment).code, 0);
    run(&["-"], comment + "\n").assert_refused("at most 1 MB");
}

#[test]
fn until_replaces_the_duration() {
    for (until, time_ms, sent) in [("2.5s", 2500, 3), ("1m", 60_000, 7)] {
        let report = run(&["-", "--json", "--until", until], SCENARIO).report();
        assert_eq!((&report["time_ms"], &report["producers"]["p1"]["sent"]), (&time_ms.into(), &sent.into()));
    }
}

#[test]
fn seed_replaces_the_scenarios() {
    let with_flag = run(&["-", "--json", "--seed", "5"], format!("seed = 1{SCENARIO}"));
    assert_eq!(with_flag.out, run(&["-", "--json"], format!("seed = 5{SCENARIO}")).out);
    assert_ne!(with_flag.report()["digest"], run(&["-", "--json"], format!("seed = 1{SCENARIO}")).report()["digest"]);
}

#[test]
fn names_cannot_control_the_terminal() {
    let outcome = run(&["-"], format!("{SCENARIO}cluster.brokers = 2").replace("groups.g", r"\u001b[2J"));
    assert!(outcome.out.contains(r"\u{1b}[2J") && !outcome.out.contains('\x1b'), "{}{}", outcome.out, outcome.err);
}

#[test]
fn export_writes_each_replicas_segments_once() {
    let folder = empty_folder("export").join("logs");
    let args = ["-", "--export", folder.to_str().unwrap()];
    assert_eq!(run(&args, SCENARIO).code, 0);
    let file = |broker: i32, name: &str| fs::read(folder.join(format!("broker-{broker}/orders-0/{name}"))).ok();
    // Five batches of 170 bytes fit in a segment.
    for (name, size) in [
        ("00000000000000000000.log", 850),
        ("00000000000000000000.index", 0),
        ("00000000000000000000.timeindex", 12),
        ("00000000000000000005.log", 340),
    ] {
        assert_eq!(file(1, name).map(|bytes| bytes.len()), Some(size), "{name}");
        assert_eq!((file(2, name), file(3, name)), (file(1, name), None), "{name}");
    }
    run(&args, SCENARIO).assert_refused("new or empty folder");
}

#[test]
fn compare_gives_each_strategy_the_report_that_run_would() {
    let (json, table) = (compare(&["-", "--json"], SCENARIO), compare(&["-"], SCENARIO));
    assert_eq!((json.code, table.code, &*table.err), (0, 0, ""));
    let entries = json.report();
    let variants: Vec<_> = entries.as_array().unwrap().iter().map(|entry| entry["variant"].as_str().unwrap()).collect();
    assert_eq!(variants, ["range", "roundrobin", "sticky", "cooperative-sticky", "uniform"]);
    assert!(variants.iter().all(|variant| table.out.contains(&format!("\n{variant} "))), "{}", table.out);
    let sticky = SCENARIO.replace(r#""group.id""#, r#""partition.assignment.strategy" = "sticky", "group.id""#);
    assert_eq!(entries[2]["report"], run(&["-", "--json"], sticky).report());
}

#[test]
fn compare_varies_any_setting_and_says_what_differs() {
    let outcome = compare(&["-", "--vary", "auto.offset.reset=earliest,latest"], SCENARIO);
    assert_eq!(outcome.code, 1);
    for line in [
        "Fewest records skipped: 0 under auto.offset.reset=earliest, against 4 under auto.offset.reset=latest.",
        "auto.offset.reset=latest: FAILED groups.g.audit.processed is 3",
    ] {
        assert!(outcome.out.contains(line), "{}", outcome.out);
    }
}

#[test]
fn compare_refuses_what_it_cannot_vary() {
    compare(&["-", "--vary", "max.poll.record=1,2"], SCENARIO).assert_refused("max.poll.records");
    compare(&["-", "--vary", "acks"], SCENARIO).assert_refused("KEY=A,B");
    compare(&["-", "--vary", "acks=1,"], SCENARIO).assert_refused("commas between");
    compare(&["-"], "topics = [{ name = 't' }]").assert_refused("no consumer");
    compare(&["-"], "\ntitle = ").assert_refused("line 2");
    let partly = compare(&["-", "--json", "--vary", "acks=all,7"], SCENARIO);
    assert_eq!((partly.code, partly.report()[0]["report"].is_object()), (2, true));
    assert!(partly.report()[1]["error"].as_str().unwrap().contains("acks") && partly.err.contains("acks=7"));
}

#[test]
fn lesson_plays_a_folder_and_names_the_file_and_line_of_a_mistake() {
    let played = brokerlab("lesson", &["www/lessons/offsets"], "");
    assert_eq!((played.code, &*played.err), (0, ""));
    assert!(played.out.contains("[x] 10, the committed offset"), "{}", played.out);

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lesson");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("mine.md"), "# Mine\n## One {#one}").unwrap();
    fs::write(folder.join("lesson.toml"), "[[steps]]\nid = 'one'\nuntill = '1s'").unwrap();
    let refused = brokerlab("lesson", &[folder.join("mine.md").to_str().unwrap()], "");
    refused.assert_refused("lesson.toml: line 3, column 1: unknown field `untill` in a step (the nearest is `until`)");
    brokerlab("lesson", &[folder.to_str().unwrap()], "").assert_refused("en.md: ");
}

#[test]
fn the_summary_names_brokers_that_are_down_and_explains_lost_records() {
    let scenario = r#"
        duration = "25s"
        topics = [{ name = "orders", replicas = [[1, 2]] }]
        producers = [{ id = "p1", topic = "orders", rate = 1, config = { acks = 1 } }]
        events = [
          { at = "4500ms", do = "cut", between = ["broker-1", "broker-2"], for = "5s" },
          { at = "7500ms", do = "crash", target = "broker-1" },
        ]"#;
    let out = run(&["-"], scenario).out;
    assert!(out.contains("broker-1: crashed, fenced") && !out.contains("broker-2: "), "{out}");
    assert!(out.contains("3 lost, caused at ") && out.contains("broker-2 then took over without them"), "{out}");
}

#[test]
fn files_are_read_however_they_were_saved() {
    let utf16 = |text: &str| {
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let commented = |text: &str| [b"# \xc5\xe4\xd6\xc3, caf\xe9\n", text.as_bytes()].concat();
    for saved in [utf16, commented] {
        assert_eq!(run(&["-", "--json"], saved(SCENARIO)).report(), run(&["-", "--json"], SCENARIO).report());
        let config = brokerlab("import", &["-", "--json"], saved("linger.ms=7\r\n")).report();
        assert_eq!(config["config"], serde_json::json!({ "linger.ms": "7" }));
    }
    brokerlab("import", &["-"], "#".repeat((1 << 20) + 1)).assert_refused("a config may have at most 1 MB");
    brokerlab("import", &["-"], "hello").assert_refused("No setting of a Kafka producer or consumer");
}

#[test]
fn import_says_what_becomes_of_each_setting_and_exports_them() {
    let file = "tests/fixtures/configs/spring-application.yml";
    let report = brokerlab("import", &[file, "--json"], "").report();
    let expected: Value = serde_json::from_str(&fs::read_to_string(format!("{file}.expected.json")).unwrap()).unwrap();
    assert_eq!((&report["config"], &report["client"]), (&expected, &"spring".into()));
    assert!(report["warnings"][0].as_str().unwrap().contains("`spring.kafka.producer.properties.linger.ms`"));
    let (listed, exported) = (brokerlab("import", &[file], ""), brokerlab("import", &[file, "--export", "java"], ""));
    assert!(listed.out.contains("Ignored by the real client") && !listed.out.contains("FAKE-SECRET"));
    assert!(exported.out.contains("\nmax.poll.records=60\n"), "{}", exported.out);
}

#[test]
fn check_reports_findings_whose_scenarios_run() {
    let args = ["-", "--client", "java", "--rate", "5", "--log", "NOT_LEADER_OR_FOLLOWER"];
    let report = brokerlab("check", &[&args[..], &["--json"]].concat(), "acks=1").report();
    let finding = &report["findings"][0];
    assert_eq!((&finding["kind"], &finding["fits"]), (&"lost".into(), &true.into()));
    let rerun = run(&["-", "--json"], finding["scenario"].as_str().unwrap()).report();
    assert_eq!(rerun["producers"]["producer"]["audit"]["lost"], finding["amount"]);
    assert!(brokerlab("check", &args, "acks=1").out.contains("-> acks = all, enable.idempotence = true: ended this"));
    brokerlab("check", &["-", "--work", "soon"], "acks=1").assert_refused("The time per record must be");
    brokerlab("check", &["-"], "acks=1\nenable.idempotence=true")
        .assert_refused("would not start: `acks` must be `all`");
}
