//! Events that strike brokers and links.

use super::Timeline;
use crate::app::ClientSpec;
use crate::config::wording::{nearest, quote};
use crate::node::{Election, LinkFault};
use crate::scenario::commands::lasting;
use crate::scenario::reader::{Checked, Field, Table};
use crate::scenario::verbs::{Verb, Written};
use crate::scenario::{Action, BrokerVerb, Target};

impl Timeline<'_> {
    /// `None` if the field does not mean a broker.
    pub(super) fn broker(&self, field: Field) -> Checked<Option<Target>> {
        let name = field.text()?;
        Ok(Some(if let Some(partition) = name.strip_prefix("leader:") {
            Target::Leader(self.topics.partition_called(partition, field)?)
        } else if let Some(group) = name.strip_prefix("coordinator:") {
            let groups = self.clients.values().filter_map(|client| match &client.spec {
                ClientSpec::Consumer(spec) => spec.config.group_id.as_deref(),
                ClientSpec::Producer(_) => None,
            });
            if groups.clone().all(|known| known != group) {
                return Err(field.fault(format!(
                    "`{}` names the unknown group {}{}",
                    field.name,
                    quote(group),
                    nearest(group, groups)
                )));
            }
            Target::Coordinator(group.into())
        } else if let Some(number) = name.strip_prefix("broker-").filter(|_| !self.clients.contains_key(name)) {
            let id = number.parse().ok().filter(|id| (1..=self.cluster.brokers).contains(id));
            let last = self.cluster.brokers;
            Target::Broker(id.ok_or_else(|| {
                field.fault(format!(
                    "`{}` names {}, but the brokers are `broker-1` to `broker-{last}`",
                    field.name,
                    quote(name)
                ))
            })?)
        } else {
            return Ok(None);
        }))
    }

    fn ends(&self, event: Written, field: Field) -> Checked<Vec<Target>> {
        match (self.broker(field)?, self.clients_named(event, field)) {
            (Some(broker), _) => Ok(vec![broker]),
            (None, Err(_)) if field.text()? == "controller" => Ok(vec![Target::Controller]),
            (None, clients) => Ok(clients?.into_iter().map(Target::Client).collect()),
        }
    }

    pub(super) fn link_fault(&mut self, event: Written) -> Checked<()> {
        let table = event.table;
        let (ones, others) = match (table.get("between"), table.get("target")) {
            (Some(_), Some(target)) => return Err(target.fault("give either `target` or `between`, not both")),
            (None, _) if event.verb != Verb::Cut => (self.ends(event, table.require("target")?)?, vec![None]),
            _ => {
                let between = table.require("between")?;
                let wrong =
                    || between.expected("two ends that talk to each other, such as `[\"broker-1\", \"broker-2\"]`");
                let [one, other] = between.items().ok_or_else(wrong)?.collect::<Vec<_>>()[..] else {
                    return Err(wrong());
                };
                let (ones, others) = (self.ends(event, one)?, self.ends(event, other)?);
                let is_broker = |end: &Target| !matches!(end, Target::Client(_) | Target::Controller);
                if ones == others || !ones.iter().chain(&others).any(is_broker) {
                    return Err(wrong());
                }
                (ones, others.into_iter().map(Some).collect())
            }
        };
        let fault = match event.verb {
            Verb::Cut => LinkFault::Cut,
            Verb::Slow => LinkFault::Slow(lasting(table.require("latency")?)?),
            _ => LinkFault::DropResponses,
        };
        let lasts = lasting(table.require("for")?)?;
        for ends in ones.iter().flat_map(|one| others.iter().map(|other| (one.clone(), other.clone()))) {
            self.emit(event.at, Action::Link { ends, fault, lasts });
        }
        Ok(())
    }
}

pub(super) fn of_broker(event: Written, target: Target) -> Checked<Action> {
    let lasts = || lasting(event.table.require("for")?);
    let verb = match event.verb {
        Verb::Start => BrokerVerb::Start,
        Verb::Stop => BrokerVerb::Stop,
        Verb::Crash => BrokerVerb::Crash,
        Verb::PowerLoss => BrokerVerb::PowerLoss,
        Verb::Freeze => BrokerVerb::Freeze(lasts()?),
        _ => return Ok(Action::Link { ends: (target, None), fault: LinkFault::Cut, lasts: lasts()? }),
    };
    Ok(Action::Broker { target, verb })
}

pub(super) fn election(event: Table) -> Checked<Action> {
    let chosen = event.optional("election", |field| field.choice(&["preferred", "unclean"]))?;
    Ok(Action::ElectLeaders([Election::Preferred, Election::Unclean][chosen.unwrap_or(0)]))
}
