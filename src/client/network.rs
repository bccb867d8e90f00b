//! A client's connections. Each remembers what its requests were for, in order, and times them out.

use std::collections::VecDeque;

use super::Bootstrap;
use crate::node::{Connection, Cx, Effect, Input, Peer};
use crate::protocol::{BrokerId, ErrorCode, Millis, Request, Response};

/// A consumer talks to its coordinator on a connection of its own, so that a held fetch cannot delay
/// a heartbeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Broker(BrokerId),
    Coordinator(BrokerId),
}

#[derive(Clone, Debug)]
struct Link<C> {
    route: Route,
    connection: Connection,
    /// Each call with when the connection times out if it is still unanswered, so the first is the soonest.
    in_flight: VecDeque<(Millis, C)>,
}

impl<C> Link<C> {
    fn deadline(&self) -> Option<Millis> {
        self.in_flight.front().map(|(due, _)| *due)
    }
}

/// `C` is the caller's note of what a request was for.
#[derive(Clone, Debug)]
pub(super) struct Network<C> {
    bootstrap: Bootstrap,
    links: Vec<Link<C>>,
    opened: u32,
    /// Calls whose response has come or never will, for the caller to take.
    finished: VecDeque<(C, Response)>,
    /// Routes whose connection has closed, for the caller to take.
    lost: Vec<Route>,
}

impl<C> Network<C> {
    pub fn new(bootstrap: Bootstrap) -> Self {
        Self {
            bootstrap,
            links: Vec::new(),
            opened: bootstrap.first_connection,
            finished: VecDeque::new(),
            lost: Vec::new(),
        }
    }

    fn link(&mut self, route: Route) -> &mut Link<C> {
        let index = self.links.iter().position(|link| link.route == route).unwrap_or_else(|| {
            let (Route::Broker(broker) | Route::Coordinator(broker)) = route;
            let connection = Connection { peer: Peer::Process(self.bootstrap.process), broker, serial: self.opened };
            self.opened += 1;
            self.links.push(Link { route, connection, in_flight: VecDeque::new() });
            self.links.len() - 1
        });
        &mut self.links[index]
    }

    pub fn send(&mut self, route: Route, request: Request, call: C, timeout: Millis, cx: &mut Cx) {
        let (due, in_flight) = (cx.now + timeout, &mut self.link(route).in_flight);
        // Answers come in order, so no earlier request can have longer than this one.
        in_flight.iter_mut().rev().take_while(|(earlier, _)| *earlier > due).for_each(|(earlier, _)| *earlier = due);
        in_flight.push_back((due, call));
        self.send_unanswered(route, request, cx);
    }

    /// For acks=0.
    pub fn send_unanswered(&mut self, route: Route, request: Request, cx: &mut Cx) {
        cx.out.push(Effect::Request(self.link(route).connection, request));
    }

    pub fn connections(&self) -> impl Iterator<Item = Connection> {
        self.links.iter().map(|link| link.connection)
    }

    pub fn in_flight(&self, route: Route) -> usize {
        self.links.iter().find(|link| link.route == route).map_or(0, |link| link.in_flight.len())
    }

    /// The broker to ask a question that any can answer.
    pub fn least_loaded(&self, cx: &mut Cx) -> Route {
        let brokers = self.bootstrap.brokers;
        let first = cx.rng.below(brokers.into()) as BrokerId;
        let routes = (0..brokers).map(|step| Route::Broker((first + step) % brokers + 1));
        routes.min_by_key(|route| self.in_flight(*route)).expect("a cluster has a broker")
    }

    pub fn handle(&mut self, input: Input, cx: &mut Cx) {
        match input {
            Input::Response(connection, response) => {
                let link = self.links.iter_mut().find(|link| link.connection == connection);
                self.finished
                    .extend(link.and_then(|link| link.in_flight.pop_front()).map(|(_, call)| (call, response)));
            }
            Input::Closed(connection) => {
                self.close(|link| link.connection == connection, ErrorCode::NetworkException, cx)
            }
            // A late response could not be told from the next request's, so a timeout costs the connection.
            Input::Wake => {
                let now = cx.now;
                self.close(|link| link.deadline().is_some_and(|due| due <= now), ErrorCode::RequestTimedOut, cx);
            }
            Input::Request(..) | Input::Metadata(_) => {}
        }
    }

    pub fn next_finished(&mut self) -> Option<(C, Response)> {
        self.finished.pop_front()
    }

    pub fn next_lost(&mut self) -> Option<Route> {
        self.lost.pop()
    }

    pub fn disconnect(&mut self, route: Route, cx: &mut Cx) {
        self.close(|link| link.route == route, ErrorCode::NetworkException, cx);
    }

    pub fn disconnect_all(&mut self, cx: &mut Cx) {
        self.close(|_| true, ErrorCode::NetworkException, cx);
    }

    fn close(&mut self, which: impl Fn(&Link<C>) -> bool, error: ErrorCode, cx: &mut Cx) {
        for link in self.links.extract_if(.., |link| which(link)) {
            cx.out.push(Effect::Close(link.connection));
            if !self.lost.contains(&link.route) {
                self.lost.push(link.route);
            }
            self.finished.extend(link.in_flight.into_iter().map(|(_, call)| (call, Response::Error(error))));
        }
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.links.iter().filter_map(Link::deadline).min()
    }
}
