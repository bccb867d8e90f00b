//! The page's English sentences, for the command line.

use std::sync::LazyLock;

use super::summary::printable;
use crate::language::{Texts, english};
use crate::observe::{Line, fill};

static TEXTS: LazyLock<Texts> = LazyLock::new(english);

pub fn text(key: &str) -> &'static str {
    TEXTS.get(key).map_or("?", String::as_str)
}

pub fn worded(line: &Line) -> String {
    let value = |name: &str| match line.values.iter().find(|(known, _)| *known == name) {
        Some((_, value)) => value.clone().into(),
        None => line.count.to_string().into(),
    };
    printable(&fill(&text(line.key).replace("**", ""), value))
}
