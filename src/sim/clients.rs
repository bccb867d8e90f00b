//! Clients and their processes: starting, stopping, crashing, and giving them their turns.

use serde::{Deserialize, Serialize};

use super::faults::Faults;
use super::{End, World};
use crate::app::{App, ClientSpec, ProducerSpec, Progress, Stores};
use crate::client::Bootstrap;
use crate::config::Library;
use crate::node::{ClientFact, Cx, Effect, Exit, Fault, Input, Peer, Rng};
use crate::protocol::{Millis, Name};

/// Part of the report and of the workspace format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientState {
    Running,
    Stopped,
    Crashed,
    Failed,
}

#[derive(Clone, Debug)]
pub struct Client {
    pub spec: ClientSpec,
    pub state: ClientState,
    pub(super) progress: Progress,
    pub process: Option<Process>,
    /// It was told to start while its last process was still closing.
    pub(super) restart: bool,
    pub(super) removed: bool,
}

#[derive(Clone, Debug)]
pub struct Process {
    pub number: u32,
    pub app: App,
    rng: Rng,
    faults: Faults,
}

impl Client {
    pub(super) fn new(spec: ClientSpec) -> Self {
        let progress = Progress::default();
        Self { spec, state: ClientState::Stopped, progress, process: None, restart: false, removed: false }
    }

    pub fn app(&self) -> Option<&App> {
        self.process.as_ref().map(|process| &process.app)
    }

    /// When the fault ends, if it is suffering from it.
    pub fn struck_until(&self, fault: Fault) -> Option<Millis> {
        let faults = &self.process.as_ref()?.faults;
        if fault == Fault::Freeze { faults.frozen_until } else { faults.isolated_until }
    }

    /// A producer has reached its `count`.
    pub fn has_sent_all(&self, spec: &ProducerSpec) -> bool {
        spec.count.is_some_and(|count| self.progress.paced >= count)
    }

    /// A removed client stays until it has closed, and a console consumer only for as long as it runs.
    pub fn is_present(&self) -> bool {
        !(self.removed || self.spec.is_console()) || self.process.is_some()
    }
}

impl World {
    /// Every client that there has been, in the order they were added.
    pub fn all_clients(&self) -> &[Client] {
        &self.clients
    }

    pub fn clients(&self) -> impl Iterator<Item = &Client> {
        self.clients.iter().filter(|client| client.is_present())
    }

    pub(super) fn client_index(&self, id: &Name) -> usize {
        self.clients
            .iter()
            .position(|client| client.spec.id() == id)
            .expect("a checked scenario names only its own clients")
    }

    pub(super) fn start(&mut self, index: usize) {
        let client = &mut self.clients[index];
        if let Some(process) = &client.process {
            client.restart = process.app.is_stopping();
            return;
        }
        self.last_process += 1;
        let (number, id) = (self.last_process, client.spec.id().clone());
        let (mut rng, mut out) =
            (Rng::new(self.scenario.seed, &id, number), vec![ClientFact::Started { process: number }.into()]);
        let bootstrap = Bootstrap { process: number, brokers: self.cluster.brokers, first_connection: 0 };
        let app = App::start(&client.spec, bootstrap, &mut Cx { now: self.now, rng: &mut rng, out: &mut out });
        (client.process, client.state) =
            (Some(Process { number, app, rng, faults: Faults::default() }), ClientState::Running);
        self.processes.insert(number, index);
        self.carry_out(End::Client(index), out);
        self.give_turn(index, Input::Wake);
    }

    pub(super) fn stop(&mut self, index: usize) {
        self.clients[index].restart = false;
        self.tell(index, |app, _| app.stop());
    }

    pub(super) fn crash(&mut self, index: usize) {
        self.clients[index].restart = false;
        self.exit(index, Exit::Crashed);
    }

    pub(super) fn strike(&mut self, index: usize, fault: Fault, lasts: Millis) {
        let client = &mut self.clients[index];
        let fact = match &mut client.process {
            Some(process) => {
                process.faults.strike(fault, self.now + lasts, process.app.connections());
                ClientFact::Struck { fault, lasts }
            }
            None => ClientFact::Ignored(if fault == Fault::Freeze { "freeze" } else { "isolate" }),
        };
        self.observer.client(self.now, client.spec.id(), fact);
        self.give_turn(index, Input::Wake);
    }

    /// Passes something to the application, if it is running, and lets it act.
    pub(super) fn tell(&mut self, index: usize, message: impl FnOnce(&mut App, &mut Cx)) {
        self.with_process(index, |app, _, _, cx| message(app, cx));
        self.give_turn(index, Input::Wake);
    }

    pub(super) fn deliver_to_process(&mut self, process: u32, input: Input) {
        if let Some(&index) = self.processes.get(&process) {
            self.give_turn(index, input);
        }
    }

    fn give_turn(&mut self, index: usize, input: Input) {
        let exit = self.with_process(index, |app, (progress, stores), faults, cx| {
            faults.receive(input, cx.now, cx.out);
            std::iter::from_fn(|| faults.next_input()).find_map(|input| app.handle(input, progress, stores, cx))
        });
        if let Some(exit) = exit.flatten() {
            self.exit(index, exit);
        }
    }

    fn exit(&mut self, index: usize, exit: Exit) {
        self.with_process(index, |app, _, _, cx| {
            app.disconnect(cx);
            cx.note(ClientFact::Exited(exit));
        });
        let client = &mut self.clients[index];
        let Some(process) = client.process.take() else { return };
        self.processes.remove(&process.number);
        self.buffered_bytes -= process.app.buffered_bytes();
        client.state = match exit {
            Exit::Stopped => ClientState::Stopped,
            Exit::Crashed => ClientState::Crashed,
            Exit::Failed(_) => ClientState::Failed,
        };
        if client.removed {
            self.observer.client(self.now, client.spec.id(), ClientFact::Removed);
        } else if std::mem::take(&mut client.restart) {
            self.start(index);
        }
    }

    fn with_process<T>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut App, (&mut Progress, &mut Stores), &mut Faults, &mut Cx) -> T,
    ) -> Option<T> {
        let client = &mut self.clients[index];
        let Process { number, app, rng, faults } = client.process.as_mut()?;
        let mut out = Vec::new();
        self.buffered_bytes -= app.buffered_bytes();
        let result =
            act(app, (&mut client.progress, &mut self.stores), faults, &mut Cx { now: self.now, rng, out: &mut out });
        self.buffered_bytes += app.buffered_bytes();
        self.network.wake(Peer::Process(*number), faults.deadline(app.deadline(&client.progress, self.now)), self.now);
        faults.filter(&mut out);
        if app.library() == Library::Librdkafka {
            out.iter_mut().for_each(rename_error);
        }
        self.carry_out(End::Client(index), out);
        Some(result)
    }
}

fn rename_error(effect: &mut Effect) {
    use ClientFact::*;
    match effect {
        Effect::Client(SendFailed { exception, .. }) if exception.is_timeout() => exception.0 = "_MSG_TIMED_OUT",
        Effect::Client(
            Error(exception) | Logged(exception) | SendFailed { exception, .. } | Exited(Exit::Failed(exception)),
        ) => {
            *exception = exception.in_librdkafka();
        }
        _ => {}
    }
}
