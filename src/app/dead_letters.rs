//! A consumer's own producer, which copies the records that it cannot process to the dead-letter topic.

use std::collections::VecDeque;

use super::DEAD_LETTER_TOPIC;
use crate::client::{Bootstrap, Producer, ProducerRecord};
use crate::config::{Library, ProducerConfig, Settings};
use crate::node::{Cx, Input};
use crate::protocol::{Headers, Name, Records};

#[derive(Clone, Debug)]
pub(super) struct DeadLetters {
    pub producer: Producer,
    unsent: VecDeque<Records>,
}

impl DeadLetters {
    pub fn new(id: &Name, library: Library, bootstrap: Bootstrap) -> Self {
        let config = ProducerConfig::new(id, library, &Settings::default()).expect("the defaults agree");
        let producer = Producer::new(config, Bootstrap { first_connection: 1 << 31, ..bootstrap });
        Self { producer, unsent: VecDeque::new() }
    }

    pub fn send(&mut self, record: Records, cx: &mut Cx) {
        self.unsent.push_back(record);
        self.handle(Input::Wake, cx);
    }

    /// The copy has the key and the value but not the mark, so that the topic can be read.
    pub fn handle(&mut self, input: Input, cx: &mut Cx) {
        self.producer.handle(input, cx);
        let topic = &DEAD_LETTER_TOPIC.into();
        let mut send = |letter: &mut Records| {
            let Some(record) = letter.batch.records().find(|record| record.offset == letter.offsets.start) else {
                return true;
            };
            let (key, value) = (record.key, record.value);
            self.producer
                .send(ProducerRecord { topic, partition: None, key, value, headers: Headers::NONE }, cx)
                .is_some()
        };
        while self.unsent.pop_front_if(&mut send).is_some() {}
        self.producer.run_sender(cx);
    }

    pub fn is_flushed(&self) -> bool {
        self.unsent.is_empty() && self.producer.is_flushed()
    }
}
