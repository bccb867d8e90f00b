//! The page's words in a language other than English, as read from `www/i18n/`. `docs/languages.md` has the formats.

mod catalogue;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use catalogue::Catalogue;

use crate::observe::Wording;

/// Texts by key, in English. Each file's name is given up to its language.
const ENGLISH: [(&str, &str); 6] = [
    ("", include_str!("../../www/i18n/en.json")),
    ("cluster.", include_str!("../../www/i18n/cluster.en.json")),
    ("disk.", include_str!("../../www/i18n/disk.en.json")),
    ("lessons.", include_str!("../../www/i18n/lessons.en.json")),
    ("share.", include_str!("../../www/i18n/share.en.json")),
    ("tools.", include_str!("../../www/i18n/tools.en.json")),
];
const CAUSES: &str = "causes.";
/// These have no English twin: their English is in the code.
const CATALOGUES: [&str; 3] = ["messages.", "settings.", "lesson-errors."];

pub type Texts = BTreeMap<String, String>;

pub fn english() -> Texts {
    let table = |(_, json)| serde_json::from_str::<Texts>(json).expect("a test reads these files");
    ENGLISH.into_iter().flat_map(table).collect()
}

/// Whatever it lacks stays English, so the empty translation is English itself.
#[derive(Default)]
pub struct Translation {
    pub texts: Texts,
    pub causes: Wording,
    pub messages: Catalogue,
}

impl Translation {
    /// What a language consists of, as paths from the site's folder.
    pub fn files(language: &str) -> Vec<String> {
        let stems = ENGLISH.into_iter().map(|(stem, _)| stem).chain([CAUSES]).chain(CATALOGUES);
        stems.map(|stem| format!("i18n/{stem}{language}.json")).collect()
    }

    /// Takes in one of [`Self::files`].
    pub fn add(&mut self, path: &str, json: &str) -> Result<(), String> {
        let is = |stem: &str| path.trim_start_matches("i18n/").starts_with(stem);
        let added = if is(CAUSES) {
            serde_json::from_str(json).map(|causes| self.causes = causes)
        } else if CATALOGUES.into_iter().any(is) {
            serde_json::from_str::<Texts>(json).map(|templates| self.messages.0.extend(templates))
        } else {
            serde_json::from_str::<Texts>(json).map(|texts| self.texts.extend(texts))
        };
        added.map_err(|error| format!("{path}: {error}"))
    }
}
