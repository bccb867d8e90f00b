//! Finds settings in Java, C++ and Python. It reads literals, Kafka's constants and products of numbers.

use super::forms::regex;
use super::{Pair, fates, spring};
use crate::tools::{Client, Role};

/// A longer value is not one that can be read.
const MAX_VALUE_TOKENS: usize = 120;
/// What only changes a value's type, or makes a list.
const WRAPPERS: [&str; 13] = [
    "",
    "str",
    "int",
    "std::to_string",
    "std::string",
    "String.valueOf",
    "Integer.toString",
    "Integer.valueOf",
    "Long.toString",
    "Boolean.toString",
    "List.of",
    "Arrays.asList",
    "Collections.singletonList",
];
/// Kafka's and Spring's enums, whose names are a setting's values.
const ENUMS: [&str; 5] =
    ["IsolationLevel.", "OffsetResetStrategy.", "GroupProtocol.", "AckMode.", "ContainerProperties.AckMode."];
/// How code configures Spring's listener container, and Boot's name for the same.
const CONTAINER: [(&str, &str, &str); 5] = [
    (".setConcurrency", "(", "concurrency"),
    ("concurrency", "=", "concurrency"),
    (".setAckMode", "(", "ack-mode"),
    (".setAckCount", "(", "ack-count"),
    (".setAckTime", "(", "ack-time"),
];

pub(super) fn read(text: &str, is_python: bool) -> Vec<Pair> {
    let (lines, tokens) = lex(text, is_python);
    let token = |at: usize| tokens.get(at).copied().unwrap_or_default();
    let mut pairs = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let container = CONTAINER.iter().find(|(name, sign, _)| token(at).ends_with(name) && token(at + 1) == *sign);
        if let Some((name, _, property)) = container.filter(|_| !is_python) {
            let rest = &tokens[at + 2..tokens.len().min(at + MAX_VALUE_TOKENS)];
            let value = evaluate(split(rest, &[",", ";"]).next().unwrap_or_default());
            pairs.push(spring::bind_listener(Pair::new(lines[at], name.trim_start_matches('.'), value), property));
        }
        let (before, call) = (token(at.wrapping_sub(1)), token(at.wrapping_sub(2)));
        let is_setter =
            before == "(" && ["put", "putIfAbsent", "setProperty", "set"].iter().any(|it| call.ends_with(it));
        let start = key(token(at)).and_then(|(key, role)| {
            let is_known = role.is_some() || Client::ALL.iter().any(|client| fates::knows(*client, &key));
            match (token(at + 1), token(at + 2)) {
                (":", "{") => None,
                (":", _) if is_python => Some((key, role, at + 2)),
                ("]", "=") => Some((key, role, at + 3)),
                (",", _) if !is_python && (is_setter || is_known) => Some((key, role, at + 2)),
                _ => None,
            }
        });
        let Some((key, role, start)) = start else {
            at += 1;
            continue;
        };
        let ends_with_line = token(at + 1) == "]" && is_python;
        let on_line = (start..tokens.len().min(start + MAX_VALUE_TOKENS))
            .take_while(|next| !ends_with_line || lines[*next] == lines[at])
            .count();
        let value = split(&tokens[start.min(tokens.len())..][..on_line], &[",", ";"]).next().unwrap_or_default();
        pairs.push(Pair { role, ..Pair::new(lines[at], &key, evaluate(value)) });
        at = start + value.len();
    }
    pairs
}

/// Each token's line, and the tokens. A string or a comment that is never closed ends with its line or the text.
fn lex(text: &str, is_python: bool) -> (Vec<usize>, Vec<&str>) {
    // Go's map looks like a dict. Python's `//` has no quote after it.
    let comment = if is_python { r#"(?:#|// *["'])[^\n]*"# } else { r"//[^\n]*|/\*.*?(?:\*/|$)" };
    let strings = r#"""".*?(?:"""|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"#;
    let (mut line, mut seen) = (1, 0);
    let pattern = regex(&format!(r"(?s){comment}|{strings}|[\w.]+(?:::[\w.]+)*|\S"));
    let tokens = pattern.find_iter(text).map(|found| {
        line += text[std::mem::replace(&mut seen, found.start())..found.start()].matches('\n').count();
        (line, found.as_str())
    });
    tokens.filter(|(_, token)| !["#", "//", "/*"].iter().any(|mark| token.starts_with(mark))).unzip()
}

/// A string, or a constant such as `ConsumerConfig.MAX_POLL_RECORDS_CONFIG`, which also says whose it is.
fn key(token: &str) -> Option<(String, Option<Role>)> {
    if let Some(text) = string(token) {
        return Some((text, None));
    }
    let (class, constant) = token.rsplit_once('.').unwrap_or(("", token));
    if constant.contains(|sign: char| sign.is_ascii_lowercase()) || !constant.contains('_') {
        return None;
    }
    let stem = constant.trim_end_matches("_CONFIG").to_lowercase().replace('_', ".").replace("adpative", "adaptive");
    let names = ["", ".ms", ".bytes", ".config"].map(|ending| [stem.trim_end_matches(".class"), ending].concat());
    let name = [stem].into_iter().chain(names).find(|name| fates::knows(Client::Java, name))?;
    let roles = [("ConsumerConfig", Role::Consumer), ("ProducerConfig", Role::Producer)];
    Some((name, roles.into_iter().find(|(own, _)| class.ends_with(own)).map(|(_, role)| role)))
}

/// No modelled value needs an escape, so one that has any is not read.
fn string(token: &str) -> Option<String> {
    let inner = ['"', '\''].into_iter().find_map(|quote| token.strip_prefix(quote)?.strip_suffix(quote))?;
    (!inner.contains(['\\', '\n'])).then(|| inner.into())
}

/// The parts between separators that are outside brackets, as far as the bracket that closes round them all.
fn split<'a>(tokens: &'a [&'a str], separators: &'a [&str]) -> impl Iterator<Item = &'a [&'a str]> {
    let deepen = |depth: &mut i32, token: &str| {
        *depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
        *depth
    };
    let (mut outer, mut inner) = (0, 0);
    let end = tokens.iter().take_while(|token| deepen(&mut outer, token) >= 0).count();
    tokens[..end].split(move |token| deepen(&mut inner, token) == 0 && separators.contains(token))
}

fn evaluate(tokens: &[&str]) -> Option<String> {
    let factors: Vec<_> = split(tokens, &["*"]).collect();
    match tokens {
        _ if factors.len() > 1 => {
            let number = |factor| evaluate(factor).filter(|_| string(factor[0]).is_none())?.parse::<i64>().ok();
            Some(factors.into_iter().try_fold(1_i64, |product, it| product.checked_mul(number(it)?))?.to_string())
        }
        ["-", number] => Some(format!("-{}", atom(number)?)),
        ["(", "int" | "long", ")", rest @ ..] => evaluate(rest),
        [name, calls @ ..] if name.contains(".class") || ENUMS.iter().any(|prefix| name.starts_with(prefix)) => {
            let only_names = calls.iter().all(|call| ["(", ")", ".toLowerCase", "Locale.ROOT"].contains(call));
            atom([".getName", ".name", ".toString"].iter().fold(name, |name, call| name.trim_end_matches(call)))
                .filter(|_| only_names)
        }
        [token] => atom(token),
        [.., ")"] => {
            let (wrapper, inner) = tokens.split_at(usize::from(tokens[0] != "("));
            let inner = inner.strip_prefix(&["("])?.strip_suffix(&[")"])?;
            let is_whole = split(inner, &[]).next().is_some_and(|part| part.len() == inner.len());
            let items = split(inner, &[","]).map(evaluate).collect::<Option<Vec<_>>>()?;
            (is_whole && WRAPPERS.contains(&&*wrapper.concat())).then(|| items.join(","))
        }
        _ => None,
    }
}

fn atom(token: &str) -> Option<String> {
    let number = token.trim_end_matches(['L', 'l']).replace('_', "").parse::<i64>().ok();
    Some(match token {
        "true" | "True" | "Boolean.TRUE" => "true".into(),
        "false" | "False" | "Boolean.FALSE" => "false".into(),
        "Integer.MAX_VALUE" | "INT_MAX" => i32::MAX.to_string(),
        "Long.MAX_VALUE" => i64::MAX.to_string(),
        _ if token.starts_with(|first: char| first.is_ascii_digit()) => number?.to_string(),
        _ if let Some(value) = ENUMS.iter().find_map(|prefix| token.strip_prefix(prefix)) => value.to_lowercase(),
        _ => string(token).or_else(|| token.strip_suffix(".class").map(String::from))?,
    })
}
