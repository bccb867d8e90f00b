//! Putting values into a sentence: `{name}` is a value, and `{one|many}` goes by the value `count`.

use std::borrow::Cow;

use crate::protocol::Millis;

/// `value` decides what a name that it does not know shows as.
pub fn fill<'a>(template: &'a str, value: impl Fn(&str) -> Cow<'a, str>) -> String {
    let piece = |(index, piece): (usize, &'a str)| match (index % 2, piece.split_once('|')) {
        (0, _) => piece.into(),
        (_, Some((one, many))) => if value("count") == "1" { one } else { many }.into(),
        _ => value(piece),
    };
    template.split(['{', '}']).enumerate().map(piece).collect()
}

/// To the millisecond, without trailing zeros.
pub fn seconds(ms: Millis) -> String {
    format!("{} s", format!("{}.{:03}", ms / 1000, ms % 1000).trim_end_matches('0').trim_end_matches('.'))
}
