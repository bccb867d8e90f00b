//! Messages in the air. A real one takes a millisecond, so each is shown for a minimum of wall-clock
//! time; simulated time does not wait for it.

use crate::view::{Cargo, Message};

/// More of one kind than this on one wire would be a blur.
const MOST_PER_WIRE: usize = 2;
const MOST_IN_ALL: usize = 80;

pub struct Flight {
    pub message: Message,
    launched: f64,
}

fn duration_ms(cargo: &Cargo) -> f64 {
    match cargo {
        Cargo::Fetch => 260.0,
        Cargo::Produce(_) => 320.0,
        Cargo::Records(offsets) if offsets.is_empty() => 380.0,
        Cargo::Records(_) => 560.0,
        Cargo::Commit(_) => 900.0,
    }
}

impl Flight {
    /// From 0 at launch to 1 on arrival.
    pub fn progress(&self, now: f64) -> f64 {
        (now - self.launched) / duration_ms(&self.message.cargo)
    }

    fn is_like(&self, other: &Message) -> bool {
        let mine = &self.message;
        mine.partition == other.partition
            && mine.client == other.client
            && duration_ms(&mine.cargo) == duration_ms(&other.cargo)
    }
}

#[derive(Default)]
pub struct Flights(pub Vec<Flight>);

impl Flights {
    pub fn update(&mut self, new: Vec<Message>, now: f64) {
        self.0.retain(|flight| flight.progress(now) < 1.0);
        for message in new {
            let alike = || self.0.iter().filter(|flight| flight.is_like(&message));
            if self.0.len() < MOST_IN_ALL
                && alike().count() < MOST_PER_WIRE
                && alike().all(|flight| flight.progress(now) > 0.3)
            {
                self.0.push(Flight { message, launched: now });
            }
        }
    }
}
