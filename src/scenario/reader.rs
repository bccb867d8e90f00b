//! Typed access to parsed TOML, with errors that keep their place in the text.

use std::borrow::Cow;

use regex_lite::{Captures, Regex};
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::{ScenarioError, duration, limits};
use crate::config::Scope;
use crate::config::wording::{nearest, one_of, quote, whole_number};
use crate::protocol::Millis;

pub type Checked<T> = Result<T, Fault>;

/// An error at a byte offset. Lines and columns are counted once, for the one that is reported.
#[derive(Debug)]
pub struct Fault {
    offset: usize,
    pub message: String,
}

impl Fault {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    pub fn locate(self, text: &str) -> ScenarioError {
        let before = text[..text.floor_char_boundary(self.offset)].trim_start_matches('\u{feff}');
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        ScenarioError {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            message: self.message,
        }
    }
}

pub fn parse(text: &str) -> Checked<DeTable<'_>> {
    check_nesting(text)?;
    DeTable::parse(text).map(Spanned::into_inner).map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        Fault::new(at, format!("invalid TOML: {}{}", error.message(), pasting_hint(text, at)))
    })
}

/// Web pages and input methods give no-break and wide spaces. Outside strings and comments they become plain ones.
pub fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    const ODD: [char; 2] = ['\u{a0}', '\u{3000}'];
    const KEPT: &str = r#"(?s)#[^\n]*|"""(?:\\.|.)*?(?:"{3,5}|$)|'{3}.*?(?:'{3,5}|$)|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?"#;
    if !text.contains(ODD) {
        return text.into();
    }
    let tokens = Regex::new(&format!("{KEPT}|[{}]", String::from_iter(ODD))).expect("a test uses it");
    tokens.replace_all(text, |found: &Captures| if found[0].starts_with(ODD) { " " } else { &found[0] }.to_owned())
}

/// Text that was copied from a web page or a chat fails for reasons that are hard to see.
fn pasting_hint(text: &str, at: usize) -> &'static str {
    let start = text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
    match text[start..].lines().next().unwrap_or_default() {
        line if line.trim_start().starts_with("```") => "; remove the Markdown fence around the scenario",
        line if line.contains(['“', '”', '‘', '’']) => {
            "; this line has curly quotes, where TOML needs straight ones"
        }
        _ => "",
    }
}

/// The parser bounds brackets and dotted keys each on their own. Together they can still build tables thousands
/// deep, and dropping those overflows the stack.
fn check_nesting(text: &str) -> Checked<()> {
    let mut closers = Vec::new();
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::LeftCurlyBracket => closers.push(TokenKind::RightCurlyBracket),
            TokenKind::LeftSquareBracket => closers.push(TokenKind::RightSquareBracket),
            kind => drop(closers.pop_if(|closer| *closer == kind)),
        }
        if closers.len() > limits::NESTING {
            return Err(too_deep(token.span().start()));
        }
    }
    Ok(())
}

fn too_deep(offset: usize) -> Fault {
    Fault::new(offset, format!("lists and tables are nested deeper than the limit of {}", limits::NESTING))
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    /// What messages call it: "a producer".
    what: &'static str,
    offset: usize,
    entries: &'a DeTable<'a>,
}

impl<'a> Table<'a> {
    pub fn root(entries: &'a DeTable<'a>) -> Self {
        Self { what: "a scenario", offset: 0, entries }
    }

    pub fn offset(self) -> usize {
        self.offset
    }

    pub fn called(self, what: &'static str) -> Self {
        Self { what, ..self }
    }

    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.offset, message)
    }

    pub fn fields(self) -> impl Iterator<Item = Field<'a>> {
        self.entries.iter().map(|(key, value)| Field { name: key.get_ref(), name_offset: key.span().start, value })
    }

    /// Refuses the first field in the text that is not one of `allowed`.
    pub fn only(self, allowed: &[&str]) -> Checked<Self> {
        let unknown = self.fields().filter(|field| !allowed.contains(&field.name));
        let Some(field) = unknown.min_by_key(|field| field.name_offset) else { return Ok(self) };
        let hint = if allowed.contains(&"config")
            && Scope::ALL.iter().chain(&Scope::LIBRDKAFKA).any(|scope| scope.has(field.name))
        {
            " (Kafka's settings go in `config`)".into()
        } else {
            nearest(field.name, allowed.iter().copied())
        };
        let message =
            format!("unknown field {} in {}{hint}; expected {}", quote(field.name), self.what, one_of(allowed));
        Err(Fault::new(field.name_offset, message))
    }

    pub fn get(self, name: &str) -> Option<Field<'a>> {
        let (key, value) = self.entries.get_key_value(name)?;
        Some(Field { name: key.get_ref(), name_offset: key.span().start, value })
    }

    pub fn require(self, name: &str) -> Checked<Field<'a>> {
        self.get(name).ok_or_else(|| self.fault(format!("{} needs `{name}`", self.what)))
    }

    pub fn optional<T>(self, name: &str, read: impl FnOnce(Field<'a>) -> Checked<T>) -> Checked<Option<T>> {
        self.get(name).map(read).transpose()
    }

    /// The entries of an array of tables; none if it is absent.
    pub fn tables(self, name: &str, what: &'static str) -> Checked<Vec<Self>> {
        let Some(field) = self.get(name) else { return Ok(Vec::new()) };
        let wrong = |field: Field| field.expected(&format!("a list of tables, each headed `[[{name}]]`"));
        field.items().ok_or_else(|| wrong(field))?.map(|item| item.table(what).map_err(|_| wrong(item))).collect()
    }

    /// A fault at the field if it is there, else at the table.
    pub fn fault_at(self, name: &str, message: impl Into<String>) -> Fault {
        Fault::new(self.get(name).map_or(self.offset, Field::offset), message)
    }
}

/// A value and the name it stands under. The items of a list go by the list's name.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub name_offset: usize,
    pub value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Field<'a> {
    pub fn offset(self) -> usize {
        self.value.span().start
    }

    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.offset(), message)
    }

    pub fn expected(self, allowed: &str) -> Fault {
        self.fault(format!("`{}` must be {allowed}, not {}", self.name, self.found()))
    }

    /// The value as a message shows it.
    pub fn found(self) -> String {
        match self.value.get_ref() {
            DeValue::Array(items) if items.is_empty() => "an empty list".into(),
            DeValue::Array(_) => "a list".into(),
            DeValue::Table(_) => "a table".into(),
            DeValue::Datetime(_) => "a date or a time of day".into(),
            _ => quote(&self.scalar().unwrap_or_default()),
        }
    }

    /// A string, number or boolean as plain text, so that `5000`, `5e3` and `"5000"` read alike.
    pub fn scalar(self) -> Option<Cow<'a, str>> {
        Some(match self.value.get_ref() {
            DeValue::String(text) => Cow::Borrowed(text),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| number.to_string(), |number| number.to_string())
                .into(),
            DeValue::Float(number) => number.as_str().parse::<f64>().ok()?.to_string().into(),
            DeValue::Boolean(on) => on.to_string().into(),
            _ => return None,
        })
    }

    pub fn parsed<T>(self, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        parse(self.scalar()?.trim())
    }

    pub fn is(self, word: &str) -> bool {
        self.value.get_ref().as_str() == Some(word)
    }

    pub fn text(self) -> Checked<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn integer(self, min: i64, max: i64) -> Checked<i64> {
        let number = self.parsed(|text| text.parse().ok()).filter(|number| (min..=max).contains(number));
        number.ok_or_else(|| self.expected(&whole_number(min, max)))
    }

    /// A document's format.
    pub fn version(self, known: i64) -> Checked<i64> {
        if self.number().is_ok_and(|version| version > known as f64) {
            let found = self.found();
            return Err(
                self.fault(format!("`version` {found} is from a newer brokerlab; this one reads version {known}"))
            );
        }
        self.integer(known, known)
    }

    pub fn number(self) -> Checked<f64> {
        let number = self.parsed(|text| text.parse::<f64>().ok()).filter(|number| number.is_finite());
        number.ok_or_else(|| self.expected("a finite number"))
    }

    pub fn boolean(self) -> Checked<bool> {
        self.parsed(|text| text.to_ascii_lowercase().parse().ok()).ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub fn duration(self) -> Checked<Millis> {
        self.parsed(duration::parse).ok_or_else(|| self.expected(duration::FORMS))
    }

    /// The position in `words` of the one that was given.
    pub fn choice(self, words: &[&str]) -> Checked<usize> {
        words.iter().position(|word| self.is(word)).ok_or_else(|| {
            let mut fault = self.expected(&one_of(words));
            if let (Ok(text), [_, _, ..]) = (self.text(), words) {
                fault.message += &nearest(text, words.iter().copied());
            }
            fault
        })
    }

    /// The value as the report would hold it.
    pub fn json(self) -> Checked<Value> {
        json(self, 0)
    }

    pub fn table(self, what: &'static str) -> Checked<Table<'a>> {
        let entries = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Table { what, offset: self.offset(), entries })
    }

    /// `None` if it is not a list.
    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(move |value| Self { value, ..self }))
    }

    /// The items of a list that is not empty; anything else stands for a list of itself.
    pub fn one_or_more(self, allowed: &str) -> Checked<Vec<Self>> {
        let items = self.items().map_or_else(|| vec![self], Iterator::collect);
        if items.is_empty() { Err(self.expected(allowed)) } else { Ok(items) }
    }
}

fn json(field: Field, depth: usize) -> Checked<Value> {
    if depth > limits::NESTING {
        return Err(too_deep(field.offset()));
    }
    let inner = |value| json(Field { value, ..field }, depth + 1);
    Ok(match field.value.get_ref() {
        DeValue::String(text) => Value::from(&**text),
        DeValue::Boolean(on) => Value::from(*on),
        DeValue::Integer(_) | DeValue::Float(_) => match field.integer(i64::MIN, i64::MAX) {
            Ok(whole) => Value::from(whole),
            Err(_) => Value::from(field.number()?),
        },
        DeValue::Array(items) => Value::Array(items.iter().map(inner).collect::<Checked<_>>()?),
        DeValue::Table(entries) => Value::Object(
            entries
                .iter()
                .map(|(key, value)| Ok((key.get_ref().to_string(), inner(value)?)))
                .collect::<Checked<_>>()?,
        ),
        DeValue::Datetime(_) => return Err(field.expected("text, a number, a boolean, a list or a table")),
    })
}
