//! What must not be kept: credentials, and the names of somebody's machines.

use super::Pair;

const SECRET_WORDS: [&str; 12] = [
    "password",
    "passphrase",
    "secret",
    "credential",
    "token",
    "jaas",
    "sasl",
    "ssl",
    "auth.",
    "servers",
    "broker.list",
    "url",
];
/// A shorter value could be part of any name by chance.
const MIN_SECRET_CHARS: usize = 6;

pub(super) fn is_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    SECRET_WORDS.iter().any(|word| key.contains(word))
}

/// The passwords and hosts that a text has, so that they are also noticed inside another setting's value.
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub fn among(pairs: &[Pair]) -> Self {
        let mut found = Vec::new();
        for pair in pairs.iter().filter(|pair| is_secret(&pair.name)) {
            let (name, value) = (pair.name.to_lowercase(), pair.value.as_deref().unwrap_or_default());
            if name.contains("servers") || name.contains("broker.list") {
                let words = value.split(|sign: char| !sign.is_alphanumeric() && !".-_".contains(sign));
                // A bare word such as `broker` or `localhost` is nobody's.
                let is_host = |word: &&str| word.contains(|sign: char| sign.is_ascii_digit() || ".-".contains(sign));
                found.extend(words.flat_map(|host| [host, host.split('.').next().unwrap_or(host)]).filter(is_host));
            } else if name.contains("jaas") {
                found.extend(value.split("password=").skip(1).filter_map(|rest| rest.split(['"', '\'']).nth(1)));
            } else if SECRET_WORDS[..5].iter().any(|word| name.contains(word)) {
                found.push(value);
            }
        }
        Self(found.into_iter().filter(|secret| secret.len() >= MIN_SECRET_CHARS).map(String::from).collect())
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| text.contains(secret))
    }
}
