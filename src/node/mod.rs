//! What a state machine sees: the time, timers, random numbers, connections, and a place to note facts.
//!
//! Brokers and clients are plain, cloneable values. Each takes an [`Input`], pushes [`Effect`]s, and
//! says when it next wants to be woken. None can see another.

mod fact;
mod metadata;
mod rng;
mod timers;

pub use fact::*;
pub use metadata::*;
pub use rng::Rng;
pub use timers::Timers;

use crate::protocol::{BrokerId, Millis, Request, Response, TopicPartition, TopicSerial};

/// A node that messages can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Peer {
    Broker(BrokerId),
    /// A client process. A restarted client is a new one, so it never hears its predecessor's replies.
    Process(u32),
    Controller,
    /// It is woken when a fault of a link ends.
    Network,
}

/// An ordered, two-way connection to a broker. Its first request opens it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Connection {
    pub peer: Peer,
    pub broker: BrokerId,
    pub serial: u32,
}

#[derive(Clone, Debug)]
pub enum Input {
    Request(Connection, Request),
    Response(Connection, Response),
    /// The other end is gone.
    Closed(Connection),
    ToController(BrokerId, ControllerRequest),
    FromController(ControllerResponse),
    /// The node's deadline has come.
    Wake,
}

#[derive(Debug)]
pub enum Effect {
    Request(Connection, Request),
    Response(Connection, Response),
    Close(Connection),
    ToController(ControllerRequest),
    FromController(BrokerId, ControllerResponse),
    /// The broker has begun to lead the partition in this epoch, so its log is now the one that counts.
    Lead(TopicPartition, TopicSerial, i32),
    /// The broker's process ends, after a controlled shutdown.
    Exit,
    Cluster(ClusterFact),
    Client(ClientFact),
}

/// A node's window on the world during one step.
pub struct Cx<'a> {
    pub now: Millis,
    pub rng: &'a mut Rng,
    pub out: &'a mut Vec<Effect>,
}

impl Cx<'_> {
    pub fn note(&mut self, fact: impl Into<Effect>) {
        self.out.push(fact.into());
    }
}

/// The soonest of some deadlines.
#[inline(always)]
pub fn earliest<const N: usize>(deadlines: [Option<Millis>; N]) -> Option<Millis> {
    // Every step comes here several times, and a build for size does not optimise `flatten().min()` away.
    let mut earliest = None;
    for deadline in &deadlines {
        if deadline.is_some() && (earliest.is_none() || *deadline < earliest) {
            earliest = *deadline;
        }
    }
    earliest
}
