//! A cause in English words. Backticks mark settings and code; `{one|many}` goes by `{count}`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Cause;

#[derive(Deserialize)]
struct Entry {
    text: String,
    setting: Option<String>,
    prevent: Option<String>,
}

static ENTRIES: LazyLock<BTreeMap<String, Entry>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../www/i18n/causes.en.json")).expect("tests read this file")
});

impl Cause {
    fn keys(&self) -> impl DoubleEndedIterator<Item = &String> {
        [Some(&self.kind), self.then.as_ref()].into_iter().flatten()
    }

    fn entries(&self) -> impl DoubleEndedIterator<Item = &'static Entry> {
        self.keys().filter_map(|key| ENTRIES.get(key))
    }

    /// A key or a value that is missing shows as `?`, which the property tests look for.
    pub fn text(&self) -> String {
        self.keys()
            .map(|key| ENTRIES.get(key).map_or("?".into(), |entry| self.fill(&entry.text)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The Kafka setting, or the field of the scenario, that decided it.
    pub fn setting(&self) -> Option<String> {
        self.entries().rev().find_map(|entry| entry.setting.as_deref()).map(|setting| self.fill(setting))
    }

    pub fn prevention(&self) -> Option<String> {
        self.entries().rev().find_map(|entry| entry.prevent.as_deref()).map(|prevent| self.fill(prevent))
    }

    fn fill(&self, template: &str) -> String {
        let piece = |(index, piece): (usize, _)| match (index % 2, str::split_once(piece, '|')) {
            (0, _) => piece,
            (_, Some((one, many))) => {
                if self.values.get("count").is_some_and(|count| count == "1") {
                    one
                } else {
                    many
                }
            }
            _ if piece == "client" => self.client.as_deref().unwrap_or("?"),
            _ => self.values.get(piece).map_or("?", String::as_str),
        };
        template.split(['{', '}']).enumerate().map(piece).collect()
    }
}
