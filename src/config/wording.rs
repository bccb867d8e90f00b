//! The pieces that messages about bad input are made of.

/// How much of the user's text a message repeats, or compares with the known names.
const SHOWN_CHARS: usize = 80;

/// The user's text in backticks, on one line and of bounded length.
pub fn quote(text: &str) -> String {
    if text.is_empty() {
        return "empty text".into();
    }
    let mut shown = String::new();
    for (index, c) in text.chars().enumerate() {
        if index == SHOWN_CHARS {
            shown.push('…');
            break;
        } else if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    format!("`{shown}`")
}

/// `a`, `b` or `c`.
pub fn one_of(words: &[&str]) -> String {
    match words {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [rest @ .., last] => format!("`{}` or `{last}`", rest.join("`, `")),
    }
}

/// " (the nearest is `x`)", or nothing if there are no candidates. The first wins a tie.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let name = name.chars().take(SHOWN_CHARS).collect::<String>().to_lowercase();
    let scored = candidates.into_iter().map(|known| (known, strsim::normalized_damerau_levenshtein(&name, known)));
    let best = scored.min_by(|a, b| b.1.total_cmp(&a.1));
    best.map(|(known, _)| format!(" (the nearest is {})", quote(known))).unwrap_or_default()
}

/// 1,048,576.
pub fn thousands(number: i64) -> String {
    let mut text = number.to_string();
    let digits = text.trim_start_matches('-').len();
    let end = text.len();
    for back in (3..digits).step_by(3) {
        text.insert(end - back, ',');
    }
    text
}

pub fn whole_number(min: i64, max: i64) -> String {
    if min == max {
        return thousands(min);
    }
    format!("a whole number from {} to {}", thousands(min), thousands(max))
}
