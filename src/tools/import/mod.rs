//! Reads a pasted client config, in whichever form people keep it. Nothing in it is executed.
//!
//! A form's reader finds names and values, Spring's are mapped to Kafka's, and each is then given its fate.

mod code;
mod fates;
mod forms;
mod secrets;
mod spring;
#[cfg(test)]
mod tests;
mod yaml;

pub use spring::spring_property;

use super::{Client, Role, Setup, say};
use crate::observe::Line;
use crate::scenario::Scenario;

/// More than any config has.
const MAX_SETTINGS: usize = 2000;
const SIGNS_OF_SPRING: [&str; 6] = [
    "springframework",
    "spring.json.",
    "DefaultKafkaConsumerFactory",
    "DefaultKafkaProducerFactory",
    "ListenerContainer",
    "@KafkaListener",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Properties,
    SpringProperties,
    SpringYaml,
    LogDump,
    JavaCode,
    CppCode,
    PythonDict,
}

impl Form {
    pub fn name(self) -> &'static str {
        ["properties", "spring-properties", "spring-yaml", "log-dump", "java", "cpp", "python"][self as usize]
    }
}

/// In the order they are listed: what may be the bug comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Refused,
    Ignored,
    Unresolved,
    Applied,
    NotModelled,
    Secret,
}

impl Fate {
    pub fn name(self) -> &'static str {
        ["refused", "ignored", "unresolved", "applied", "not-modelled", "secret"][self as usize]
    }
}

/// One setting of the text. Only an applied one keeps its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub line: usize,
    /// As it was written. `None` for text that need not be a key, and so could be anything.
    pub name: Option<String>,
    pub fate: Fate,
    pub why: Option<Line>,
}

impl Entry {
    /// Its author most likely believes that it takes effect, and so would a reader of the findings.
    pub fn is_misleading(&self) -> bool {
        let is_meant = |why: &Line| ["why.profile", "why.overruled", "why.other-protocol"].contains(&why.key);
        matches!(self.fate, Fate::Refused | Fate::Ignored | Fate::NotModelled)
            && self.why.as_ref().is_some_and(|why| !is_meant(why))
    }
}

/// What the visitor has said, where the text does not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Answers {
    pub client: Option<Client>,
    pub role: Option<Role>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub form: Form,
    pub entries: Vec<Entry>,
    pub setup: Setup,
    /// Neither the text nor the visitor has said, so `setup` rests on a guess.
    pub asks_client: bool,
    pub asks_role: bool,
}

/// A name and a value, as a form's reader finds them.
#[derive(Clone, Debug, Default)]
struct Pair {
    line: usize,
    name: String,
    /// `None` if only running the program would tell.
    value: Option<String>,
    /// Kafka's name, or that of a listener's field.
    key: String,
    /// If the text says whose it is.
    role: Option<Role>,
    is_listeners: bool,
    /// Of two for one key the higher counts, and of equals the later.
    rank: u8,
    /// If that is known without Kafka's tables.
    fate: Option<(Fate, Option<Line>)>,
}

impl Pair {
    fn new(line: usize, name: &str, value: Option<String>) -> Self {
        Self { line, name: name.into(), key: name.into(), value, ..Self::default() }
    }

    fn fated(self, fate: Fate, why: impl Into<Option<Line>>) -> Self {
        Self { fate: Some((fate, why.into())), ..self }
    }
}

/// The refusal's key, also for a file that is not worth reading.
pub const TOO_LARGE: &str = "import.too-large";

pub fn import(text: &str, answers: Answers) -> Result<Import, Line> {
    if text.len() > Scenario::MAX_BYTES {
        return Err(say(TOO_LARGE));
    }
    let (form, mut pairs) = forms::read(text)?;
    if pairs.len() > MAX_SETTINGS {
        return Err(say("import.too-many").with("most", MAX_SETTINGS));
    }
    let secrets = secrets::Secrets::among(&pairs);
    let is_spring = matches!(form, Form::SpringProperties | Form::SpringYaml);
    if is_spring {
        pairs = spring::map(pairs);
    }
    if !is_spring && !pairs.iter().any(|pair| Client::ALL.iter().any(|client| fates::knows(*client, &pair.key))) {
        pairs.clear();
    }
    if pairs.is_empty() {
        return Err(say("import.nothing"));
    }

    let client =
        if is_spring { Some(Client::Spring) } else { answers.client.or_else(|| client_of(form, &pairs, text)) };
    if client != Some(Client::Spring) {
        pairs.retain(|pair| !pair.is_listeners);
    }
    let role = answers.role.or_else(|| role_of(client.unwrap_or_default(), &pairs));
    let mut setup = Setup { client: client.unwrap_or_default(), role: role.unwrap_or_default(), ..Setup::default() };
    let mut entries = fates::settle(&pairs, form, &secrets, &mut setup);
    entries.sort_by_key(|entry| (entry.fate, entry.line));
    Ok(Import { form, entries, setup, asks_client: client.is_none(), asks_role: role.is_none() })
}

fn client_of(form: Form, pairs: &[Pair], text: &str) -> Option<Client> {
    let java = if SIGNS_OF_SPRING.iter().any(|sign| text.contains(sign)) { Client::Spring } else { Client::Java };
    let only =
        |own, other| pairs.iter().filter(|it| fates::knows(own, &it.key) && !fates::knows(other, &it.key)).count();
    match form {
        Form::CppCode | Form::PythonDict => Some(Client::Librdkafka),
        Form::Properties => match only(Client::Java, Client::Librdkafka).cmp(&only(Client::Librdkafka, Client::Java)) {
            std::cmp::Ordering::Greater => Some(java),
            std::cmp::Ordering::Less => Some(Client::Librdkafka),
            std::cmp::Ordering::Equal => None,
        },
        _ => Some(java),
    }
}

fn role_of(client: Client, pairs: &[Pair]) -> Option<Role> {
    let has = |role, pair: &Pair| fates::has(client, role, &pair.key);
    let shows =
        |role, other| pairs.iter().any(|it| it.role.map_or(has(role, it) && !has(other, it), |own| own == role));
    match (shows(Role::Consumer, Role::Producer), shows(Role::Producer, Role::Consumer)) {
        (true, true) => Some(Role::Both),
        (true, false) => Some(Role::Consumer),
        (false, true) => Some(Role::Producer),
        (false, false) => None,
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Import {
    /// The modelled settings that the text itself sets, under the Java client's names.
    pub fn config(&self) -> std::collections::BTreeMap<&'static str, String> {
        [Role::Producer, Role::Consumer].into_iter().flat_map(|role| self.setup.in_java(role)).collect()
    }
}
