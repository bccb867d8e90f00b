//! librdkafka's modelled keys: whether the real library takes the same values, alone and together.

use serde_json::json;

use super::trials::{self, Trial};
use crate::config::{ConsumerConfig, Library, ProducerConfig, Scope, Settings};
use crate::real::runner::{self, Observed};
use crate::real::{Findings, recording};

const RECORDING: &str = "settings-librdkafka";

/// The producer's trials and the consumer's, each with whether a client could be made.
type Recorded = [Vec<(Trial, bool)>; 2];

pub fn record() -> Result<Findings, String> {
    let [producer, consumer] = Scope::LIBRDKAFKA.map(trials::of_librdkafka);
    let observed: Observed<Recorded> =
        runner::call_python("settings.py", &json!({ "producer": producer, "consumer": consumer }))?;
    recording::write(RECORDING, &observed)?;
    let checked = format!("{} trials of {}", producer.len() + consumer.len(), observed.kafka);
    Ok(Findings { checked, disagreements: compare(&observed.answer) })
}

fn compare(recorded: &Recorded) -> Vec<String> {
    let mut found = Vec::new();
    for (scope, outcomes) in Scope::LIBRDKAFKA.into_iter().zip(recorded) {
        if !outcomes.iter().map(|(trial, _)| trial).eq(&trials::of_librdkafka(scope)) {
            found.push("librdkafka's keys or bounds are not those that were recorded; run ./dev conformance".into());
        }
        found.extend(outcomes.iter().filter(|(trial, taken)| is_taken(scope, trial) != *taken).map(
            |(trial, taken)| {
                format!(
                    "librdkafka {} {}, unlike the simulation",
                    if *taken { "takes" } else { "refuses" },
                    json!(trial)
                )
            },
        ));
    }
    found
}

fn is_taken(scope: Scope, trial: &Trial) -> bool {
    let mut settings = Settings::default();
    trial.iter().all(|(name, text)| scope.key(name).is_some_and(|key| settings.set(key, text).is_ok()))
        && match scope {
            Scope::LibrdkafkaProducer => ProducerConfig::new(&"p".into(), Library::Librdkafka, &settings).is_ok(),
            _ => ConsumerConfig::new(&"c".into(), Library::Librdkafka, &settings).is_ok(),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_and_checks_are_librdkafkas() {
        let found = compare(&recording::read(RECORDING).unwrap().answer);
        assert!(found.is_empty(), "{}", found.join("\n"));
    }
}
