//! The walls that one package does not enforce by itself.

use std::fs;
use std::path::Path;

/// What would let a run depend on more than its scenario, or keep a world from being cloned.
const NOT_IN_THE_ENGINE: &[&str] = &[
    "HashMap",
    "HashSet",
    "RandomState",
    "RefCell",
    "Mutex",
    "thread_local",
    "Instant",
    "SystemTime",
    "async",
    "await",
    "gloo",
    "idb",
    "js_sys",
    "serde_wasm_bindgen",
    "wasm_bindgen",
    "wasm_bindgen_futures",
    "web_sys",
    "yew",
];

/// Each Rust file's path and text.
fn sources(path: &Path) -> Vec<(String, String)> {
    if path.is_dir() {
        fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect()
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        vec![(path.display().to_string(), fs::read_to_string(path).unwrap())]
    } else {
        Vec::new()
    }
}

/// The modules of `src/lib.rs`, in order.
fn layers() -> Vec<String> {
    let name = |line: &str| Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')?.to_owned());
    let layers: Vec<_> = fs::read_to_string("src/lib.rs").unwrap().lines().filter_map(name).collect();
    assert!(layers.contains(&"sim".into()), "src/lib.rs was misread");
    layers
}

fn layer_sources(layer: &str) -> Vec<(String, String)> {
    let folder = Path::new("src").join(layer);
    sources(&if folder.is_dir() { folder } else { folder.with_extension("rs") })
}

/// The words and signs of some code, without its comments and strings.
fn tokens(code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = code.trim_start();
    while let Some(first) = rest.chars().next() {
        let past = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let length = if rest.starts_with("//") {
            past("\n")
        } else if let Some(raw) = rest.strip_prefix("r#\"") {
            3 + raw.find("\"#").unwrap() + 2
        } else if rest.starts_with("'\"'") || rest.starts_with("'\\\"'") {
            past("\"'")
        } else if first == '"' {
            let mut escaped = false;
            let closes = |c| {
                let closes = c == '"' && !escaped;
                escaped = c == '\\' && !escaped;
                closes
            };
            rest[1..].find(closes).map_or(rest.len(), |at| at + 2)
        } else {
            let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            tokens.push(&rest[..word.max(first.len_utf8())]);
            word.max(first.len_utf8())
        };
        rest = rest[length..].trim_start();
    }
    tokens
}

/// What follows each `crate::`, also inside `crate::{a, b::c}`.
fn crate_paths(code: &str) -> Vec<&str> {
    let tokens = tokens(code);
    let mut names = Vec::new();
    for start in (3..tokens.len()).filter(|at| tokens[at - 3..*at] == ["crate", ":", ":"]) {
        let mut depth = 0;
        for at in start..tokens.len() {
            match tokens[at] {
                "{" => depth += 1,
                "}" => depth -= 1,
                name if depth == 0 || (depth == 1 && matches!(tokens[at - 1], "{" | ",")) => names.push(name),
                _ => {}
            }
            if depth == 0 {
                break;
            }
        }
    }
    names
}

#[test]
fn the_checks_see_code_and_only_code() {
    let code = r##"use crate::a::x; // crate::no
        use crate::{b::{y, z}, c}; f("crate::no \" \\", '"', r#"" crate::no"#, crate::d());"##;
    assert_eq!(crate_paths(code), ["a", "b", "c", "d"]);
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let layers = layers();
    for (index, layer) in layers.iter().enumerate() {
        for (path, code) in layer_sources(layer) {
            for used in crate_paths(&code) {
                assert!(layers[..=index].iter().any(|earlier| earlier == used), "{path} uses crate::{used}");
            }
        }
    }
}

#[test]
fn the_engine_has_no_clock_no_random_order_and_no_browser() {
    for (path, code) in layers().iter().take_while(|layer| *layer != "web").flat_map(|layer| layer_sources(layer)) {
        let found: Vec<_> = tokens(&code).into_iter().filter(|token| NOT_IN_THE_ENGINE.contains(token)).collect();
        assert!(found.is_empty(), "{path} uses {found:?}");
    }
}

#[test]
fn every_file_opens_by_saying_what_it_is_for() {
    for (path, code) in ["src", "tests"].into_iter().flat_map(|folder| sources(Path::new(folder))) {
        assert!(code.starts_with("//! "), "{path} does not open with a //! line");
    }
}
