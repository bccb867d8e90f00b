//! Tells which form a text has, and reads the two that go by lines: properties and the client's log dump.

use jprop::{Element, ParserError, ParserPosition, PropertyHandler};
use regex_lite::Regex;

use super::{Form, Pair, code, spring, yaml};
use crate::observe::Line;
use crate::tools::{Role, say};

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("tests use every pattern")
}

pub(super) fn read(text: &str) -> Result<(Form, Vec<Pair>), Line> {
    let text = &clean(text);
    // A comment may quote any other form.
    let is_comment = |line: &&str| ["#", "!", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    let said = text.lines().filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n");
    let has = |pattern| regex(pattern).is_match(&said);
    // The build fills these in. Until then the file is not YAML.
    let maven = regex(r"([:-] +)@([\w.-]+)@");
    let is_boots = |line: &str| line.trim_start().starts_with("spring.") && !spring::is_serializers(line.trim_start());
    Ok(if said.contains("Config values:") {
        (Form::LogDump, dump(text))
    } else if has(r#"(?:->|::|conf_)set\s*\("#) {
        (Form::CppCode, code::read(text, false))
    } else if has(r#"\.(?:put|putIfAbsent|setProperty)\s*\(|\bMap\.(?:of|entry)\s*\("#) {
        (Form::JavaCode, code::read(text, false))
    } else if has(r"(?m)^ *[A-Za-z_][\w.-]* *: *(?:#.*)?\n\s*[ \t][\w\x22'][^=\n]*:") {
        (Form::SpringYaml, spring::active(yaml::read(&maven.replace_all(text, "$1$${$2}"))?))
    } else if said.lines().any(is_boots) {
        (Form::SpringProperties, spring::active(properties(text)?))
    } else if has(r#"(?m)(?:^|[{,])\s*["'][a-z_.]+["']\s*:|\[["'][a-z.]+["']\]\s*="#) {
        (Form::PythonDict, code::read(text, true))
    } else {
        (Form::Properties, properties(text)?.concat())
    })
}

/// Undoes what editors, chats and web pages do to a file. Lines keep their numbers.
fn clean(text: &str) -> String {
    let plain = |character| match character {
        '\u{feff}' | '\u{200b}' => None,
        '\r' => Some('\n'),
        '\u{a0}' | '\u{3000}' => Some(' '),
        '“' | '”' => Some('"'),
        '‘' | '’' => Some('\''),
        _ => Some(character),
    };
    let text: String = text.replace("\r\n", "\n").chars().filter_map(plain).collect();
    text.lines()
        .map(|line| if line.trim_start().starts_with("```") { "" } else { line.trim_end() })
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// The pairs of each document, and the line on which the last element ended.
struct Documents(Vec<Vec<Pair>>, usize);

impl PropertyHandler for Documents {
    fn handle(&mut self, position: &ParserPosition, element: Element) -> bool {
        let line = std::mem::replace(&mut self.1, position.line as usize + 1) + 1;
        match (element, self.0.last_mut()) {
            (Element::Value(name, value), Some(pairs)) => pairs.push(Pair::new(line, &name, Some(value.trim().into()))),
            // Spring's.
            (Element::Comment(text), _) if text.trim_start_matches(['#', '!']) == "---" => self.0.push(Vec::new()),
            _ => {}
        }
        true
    }
}

fn properties(text: &str) -> Result<Vec<Vec<Pair>>, Line> {
    // Java drops a backslash that escapes nothing, as in a Windows path, where this parser would refuse the file.
    let text = regex(r"(\\(?:[\\=#!: \ntnrf]|u[0-9a-fA-F]{4}))|\\").replace_all(text, "$1");
    let mut documents = Documents(vec![Vec::new()], 0);
    match jprop::parse_str(&*text, &mut documents) {
        Ok(_) | Err(ParserError::UnexpectedEof) => Ok(documents.0),
        Err(_) => Err(say("import.bad-escape").with("line", documents.1 + 1)),
    }
}

/// A client logs every setting as it starts. Whatever a log collector has put before each line does not matter.
fn dump(text: &str) -> Vec<Pair> {
    let setting = regex(r"(?:^|\s)([a-z][a-z0-9.]*) +=(?: +(.*))?$");
    let (mut pairs, mut role) = (Vec::new(), None);
    for (line, text) in (1..).zip(text.lines()) {
        if let Some((before, _)) = text.split_once("Config values:") {
            let roles = [("Consumer", Role::Consumer), ("Producer", Role::Producer)];
            role = roles.into_iter().find(|(name, _)| before.ends_with(name)).map(|(_, role)| role);
            // Of several clients in one role, the first is read.
            role = role.filter(|role| pairs.iter().all(|pair: &Pair| pair.role != Some(*role)));
        } else if let Some(found) = role.and_then(|_| setting.captures(text)) {
            let value = found.get(2).map_or("", |value| value.as_str());
            let list = value.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
            let value = list.map_or(value.into(), |list| list.replace("class ", ""));
            if !matches!(&*value, "" | "null") {
                pairs.push(Pair { role, ..Pair::new(line, &found[1], Some(value)) });
            }
        }
    }
    pairs
}
