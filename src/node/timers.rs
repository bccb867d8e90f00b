//! Named timers, as data.

use std::collections::{BTreeMap, BTreeSet};

use crate::protocol::Millis;

#[derive(Clone, Debug)]
pub struct Timers<K> {
    by_name: BTreeMap<K, Millis>,
    by_time: BTreeSet<(Millis, K)>,
}

impl<K> Default for Timers<K> {
    fn default() -> Self {
        Self { by_name: BTreeMap::new(), by_time: BTreeSet::new() }
    }
}

impl<K: Ord + Clone> Timers<K> {
    /// Replaces any timer of that name.
    pub fn set(&mut self, name: K, at: Millis) {
        if let Some(old) = self.by_name.insert(name.clone(), at) {
            self.by_time.remove(&(old, name.clone()));
        }
        self.by_time.insert((at, name));
    }

    pub fn cancel(&mut self, name: &K) {
        if let Some((name, at)) = self.by_name.remove_entry(name) {
            self.by_time.remove(&(at, name));
        }
    }

    pub fn get(&self, name: &K) -> Option<Millis> {
        self.by_name.get(name).copied()
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.by_time.first().map(|(at, _)| *at)
    }

    pub fn pop_due(&mut self, now: Millis) -> Option<K> {
        if self.deadline()? > now {
            return None;
        }
        let (_, name) = self.by_time.pop_first()?;
        self.by_name.remove(&name);
        Some(name)
    }
}
