//! Links, attributes, snippets and exported files.

use std::collections::BTreeMap;

use serde_json::json;

use super::archive::*;
use super::*;
use crate::lesson::Part;
use crate::scenario::Scenario;
use crate::view::PRESETS;

fn attributes(pairs: &[(&str, &str)]) -> Result<Attributes, Refusal> {
    Attributes::read(
        &pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect::<BTreeMap<_, _>>(),
    )
}

fn snippet(text: &str, at: i64) -> (String, Option<String>) {
    let scenario = Scenario::parse(text).unwrap();
    let snippet = Snippet {
        site: "/lab/",
        scenario: &scenario,
        link: Some("share/1/abc"),
        at,
        autoplay: false,
        panels: &[],
        language: None,
    };
    (snippet.element(), snippet.address())
}

#[test]
fn a_moment_reads_back_as_it_was_written() {
    let scenario = PRESETS[0].scenario().with_events(900, &[json!({ "do": "crash", "target": "c1" })]).unwrap();
    let moment = Moment {
        scenario,
        now: 1000,
        horizon: 2500,
        digest: Some("ab".into()),
        ..Moment::start_of(PRESETS[0].scenario())
    };
    assert_eq!(Moment::read(&moment.text()), Ok(moment));
}

#[test]
fn a_moment_that_makes_no_sense_is_refused() {
    let read = |scenario: &str, time_ms: i64, played_to_ms: i64| {
        let written = json!({ "engine": "0", "scenario": scenario, "authored_events": 0, "time_ms": time_ms, "played_to_ms": played_to_ms });
        Moment::read(&written.to_string()).map(drop).map_err(|refusal| refusal.0)
    };
    assert_eq!(read("", 5, 5), Ok(()));
    assert_eq!([read("", -1, 5), read("", 6, 5), read("", 0, i64::MAX)], [Err("link.damaged"); 3]);
    assert_eq!(read("seed = ", 0, 0), Err("link.refused"));
}

#[test]
fn a_link_is_read_as_mail_and_chat_deliver_it() {
    let delivered = [
        "share/1/ab-_9A",
        "https://example.org/lab/?lang=en#share/1/ab-_9A",
        "#share/1/ab-_9A).",
        "#share%2F1%2Fab-_9A",
        " #share/1/ab-%0D%0A%20_9A ",
        "#share/1/ab\n  -_9A%3E",
    ];
    for link in delivered {
        assert_eq!(link::packed(link), Some(Ok("ab-_9A".into())), "{link}");
    }
    for other in ["", "#lessons/offsets", "#shares", "https://example.org/share/1/ab"] {
        assert_eq!(link::packed(other), None, "{other}");
    }
}

#[test]
fn a_link_that_cannot_be_read_says_why() {
    let why = |link: &str| link::packed(link).unwrap().unwrap_err().0;
    assert_eq!(["#share", "#share/1", "#share/x/ab", "#share/0/ab"].map(why), ["link.damaged"; 4]);
    assert_eq!(why("#share/2/ab"), "link.newer");
    let longest = "a".repeat(link::MAX_CHARS);
    assert_eq!(link::packed(&link::fragment(&longest).unwrap()), Some(Ok(longest.clone())));
    assert_eq!(why(&format!("#share/1/{longest}a")), "link.too-long");
    assert_eq!(link::fragment(&format!("{longest}a")), Err("share.too-long".into()));
}

#[test]
fn attributes_are_read_as_authors_type_them() {
    let given = [
        ("preset", " backlog "),
        ("at", "1.5s"),
        ("speed", "2"),
        ("panels", "topics, lag\n counts"),
        ("controls", "none"),
    ];
    let read = attributes(&given).unwrap();
    assert!(matches!(read.source, Source::Preset(preset) if preset.id == "backlog"));
    assert_eq!((read.at, read.speed, read.controls), (Some(1500), Some(2.0), vec![]));
    assert_eq!(
        [Part::Counts, Part::Consumers, Part::Controls].map(|part| read.focus.shows(part)),
        [true, false, false]
    );
    assert!(attributes(&[("class", "wide"), ("height", "300px")]).unwrap().focus.shows(Part::Controls));
    let autoplay = |value| attributes(&[("autoplay", value)]).unwrap().autoplay;
    assert_eq!(["", "autoplay", "false"].map(autoplay), [true, true, false]);
}

#[test]
fn a_wrong_attribute_is_named() {
    let cases: [(&[_], _, _); 10] = [
        (&[("preset", "consumer-crsh")], "embed.attribute", "`consumer-crash`"),
        (&[("speed", "fast")], "embed.attribute", "`speed`"),
        (&[("at", "\"\nsoon")], "embed.attribute", "`at`"),
        (&[("panels", "topic")], "embed.attribute", "the nearest is `topics`"),
        (&[("controls", "play stop")], "embed.attribute", "`controls`"),
        (&[("theme", "black")], "embed.attribute", "`dark`"),
        (&[("height", "50%")], "embed.attribute", "`height`"),
        (&[("preset", "backlog"), ("src", "a.toml")], "embed.two-sources", "`preset`, `src`"),
        (&[("lesson", "offsets"), ("at", "1s")], "embed.not-for-lessons", "at"),
        (&[("step", "2")], "embed.step-alone", ""),
    ];
    for (given, key, detail) in cases {
        let refusal = attributes(given).unwrap_err();
        assert!(refusal.0 == key && refusal.1.contains(detail), "{given:?}: {refusal:?}");
    }
}

#[test]
fn a_snippet_names_an_untouched_preset_and_writes_anything_else_out() {
    let loader = "<script src=\"/lab/brokerlab.js\"></script>\n";
    assert_eq!(
        snippet(PRESETS[0].text, 2000),
        (
            format!("{loader}<broker-lab preset=\"first-look\" at=\"2s\"></broker-lab>"),
            Some("/lab/embed.html?preset=first-look&at=2s".into())
        )
    );
    assert_eq!(
        snippet("seed = 1\r\n\r\ntitle = 'a'", 0),
        (
            format!(
                "{loader}<broker-lab>\n<script type=\"application/toml\">\nseed = 1\ntitle = 'a'\n</script>\n</broker-lab>"
            ),
            Some("/lab/embed.html?at=0#share/1/abc".into())
        )
    );
    assert_eq!(
        snippet("title = \"</script>&{{x}}\"\n", 0).0,
        format!(
            "{loader}<broker-lab scenario=\"title = &quot;&lt;/script&gt;&amp;&#123;&#123;x}}}}&quot;&#10;\"></broker-lab>"
        )
    );
}

#[test]
fn an_exported_file_is_read_only_if_it_is_whole() {
    let header = Header {
        name: "账单".into(),
        manifest: "{}".into(),
        summary: None,
        chunks: vec![("a".into(), 3)],
        damaged: vec![],
    };
    let file = header.text() + "abc";
    let read = |file: &str| {
        let opening = Opening::read(&file.as_bytes()[..file.len().min(OPENING_BYTES)], file.len())?;
        opening.header(&file.as_bytes()[opening.header.clone()], file.len())
    };
    let why = |file: &str| read(file).unwrap_err().0;
    assert_eq!(read(&file), Ok(header));
    assert_eq!([&file[..file.len() - 1], &file[..45]].map(why), ["import.cut-off"; 2]);
    assert_eq!([&*file.replace("{}", "[]"), &format!("{file}d"), &file[..21]].map(why), ["import.damaged"; 3]);
    assert_eq!(["", "seed = 1"].map(why), ["import.foreign"; 2]);
    assert_eq!(why(&file.replacen(" 1 ", " 2 ", 1)), "import.newer");
    assert_eq!(Opening::read(file.as_bytes(), MAX_BYTES + 1), Err("workspaces.too-large".into()));
}

#[test]
fn names_are_tidied_and_never_steer_a_file_name() {
    assert_eq!(unused_name("  night\nshift ", &["night shift".into(), "night shift 2".into()]), "night shift 3");
    let long = "x".repeat(80);
    assert_eq!(unused_name(&long, std::slice::from_ref(&long)), format!("{} 2", &long[..76]));
    assert_eq!(
        ["../a: b.exe", "账单 2", "?"].map(file_name),
        ["a-b-exe.brokerlab", "账单-2.brokerlab", "workspace.brokerlab"]
    );
}
