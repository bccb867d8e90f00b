//! A bounded history that is cheap to clone, because copies of the world share its full chunks.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::protocol::Millis;

const CHUNK: usize = 64;

/// Keeps about the last `KEPT` entries, each with its time.
#[derive(Clone, Debug)]
pub struct Journal<T, const KEPT: usize> {
    full: VecDeque<Rc<[(Millis, T)]>>,
    open: Vec<(Millis, T)>,
    written: u64,
    /// Entries up to this time may be missing.
    pub forgotten_until: Option<Millis>,
}

impl<T, const KEPT: usize> Default for Journal<T, KEPT> {
    fn default() -> Self {
        Self { full: VecDeque::new(), open: Vec::new(), written: 0, forgotten_until: None }
    }
}

impl<T, const KEPT: usize> Journal<T, KEPT> {
    pub(super) fn push(&mut self, at: Millis, entry: T) {
        self.written += 1;
        self.open.push((at, entry));
        if self.open.len() == CHUNK {
            self.full.push_back(self.open.drain(..).collect());
            if self.full.len() > KEPT / CHUNK {
                self.forgotten_until = self.full.pop_front().map(|chunk| chunk[CHUNK - 1].0);
            }
        }
    }

    /// A journal is not saved, so one that is empty at a reboot may have lost its past.
    pub(super) fn rebooted(&mut self, now: Millis) {
        if self.written == 0 {
            self.forgotten_until = Some(now);
        }
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &(Millis, T)> {
        self.full.iter().flat_map(|chunk| chunk.iter()).chain(&self.open)
    }

    /// How many of its entries an earlier copy does not share.
    pub(super) fn unshared(&self, earlier: Option<&Self>) -> i64 {
        let shared = earlier.map_or(0, |earlier| earlier.written - earlier.open.len() as u64);
        self.written.saturating_sub(shared).min((self.full.len() * CHUNK + self.open.len()) as u64) as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_forgets_its_oldest_says_so_and_shares_the_rest_with_its_copies() {
        let mut journal = Journal::<i64, 128>::default();
        (0..1000).for_each(|at| journal.push(at, at));
        assert_eq!(journal.forgotten_until, Some(831));
        assert!(journal.iter().map(|(at, _)| *at).eq(832..1000));
        let copy = journal.clone();
        journal.push(1000, 1000);
        assert!(Rc::ptr_eq(&copy.full[1], &journal.full[1]));
        assert_eq!([journal.unshared(Some(&copy)), journal.unshared(None)], [41, 169]);
    }
}
