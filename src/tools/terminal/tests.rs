//! What is the terminal's own. `real/terminal.rs` holds the tools' output to Kafka's.

use super::*;
use crate::node::Rng;
use crate::sim::Simulation;

const BUSY: &str = "topics = [{ name = 'orders', partitions = 2, config.index.interval.bytes = 100 }]
    producers = [{ id = 'p', topic = 'orders', rate = 5, count = 20, keys = 4, value_size = 5 }]
    consumers = [{ id = 'c', subscribe = 'orders', config.group.id = 'billing' }]";

struct Session(Simulation, Terminal);

impl Session {
    fn new() -> Self {
        let mut simulation = Simulation::new(Scenario::parse(BUSY).unwrap());
        simulation.run_until(10_000).unwrap();
        Self(simulation, Terminal::default())
    }

    /// Gives it five seconds, and returns the rows that have been added.
    fn enter(&mut self, text: &str) -> String {
        let before = self.screen().len();
        self.1.enter(text).unwrap();
        self.1.run_for(&mut self.0, 5000);
        self.screen()[before..].join("\n")
    }

    fn screen(&self) -> Vec<String> {
        let text = |row| match row {
            Row::Typed(prompt, text) => format!("{prompt}{text}"),
            Row::Output(text) | Row::Refusal(text) => text,
            Row::Note(note) => {
                format!("{} {}", note.key, note.values.iter().map(|(_, it)| &**it).collect::<Vec<_>>().join(" "))
            }
        };
        self.1.screen(&self.0.world).into_iter().map(text).collect()
    }
}

#[test]
fn a_command_works_as_a_tutorial_has_it() {
    for command in [
        "kafka-topics --list --exclude-internal",
        "$ ./bin/kafka-topics.sh \\ \r\n  --bootstrap-server\u{a0}broker:29092 \\\r\n  --list --exclude-int # all of them\r\n",
        "docker exec -it kafka-1 /opt/kafka/bin/kafka-topics.sh --list --exclude-internal",
        "docker exec -it kafka-1 bash -c 'kafka-topics --list --exclude-internal'",
        "> bin/kafka-topics.sh --list --exclude-internal",
        "bin\\windows\\kafka-topics.bat --list ^\n --exclude-internal",
    ] {
        assert!(Session::new().enter(command).ends_with("\norders"), "{command}");
    }
}

#[test]
fn a_pipe_reaches_into_a_container_and_an_id_that_is_a_host_stays_out_of_the_scenario() {
    let mut session = Session::new();
    session.enter("echo hi | docker exec -i kafka kafka-console-producer --topic t --command-property client.id=web.example.invalid");
    let read = session
        .enter("kafka-console-consumer --topic t --from-beginning --formatter kafka.tools.DefaultMessageFormatter");
    assert!(read.ends_with("\nhi"), "{read}");
    assert!(!session.0.scenario().text().contains("example"));
}

#[test]
fn what_it_cannot_do_is_named_and_a_retired_flag_gets_its_successor() {
    for (command, expected) in [
        (
            "kafka-topics --zookeeper zk:2181 --list --topic 'a b'",
            "terminal.retired zookeeper kafka-topics --bootstrap-server localhost:9092 --list --topic 'a b'",
        ),
        ("kafka-consumer-groups --delete --group billing", "terminal.unsupported delete kafka-consumer-groups"),
        ("kafka-topics --list | grep x", "terminal.no-shell |"),
        ("kafka-topics --topic 'open", "terminal.open-quote "),
        ("kafka-dump-log --files nowhere", "terminal.no-file broker-1/orders-0/00000000000000000000.log"),
        (
            "kafka-topics --create --topic t --partitions 5000",
            "`partitions` must be a whole number from 1 to 2,000, not `5000`",
        ),
    ] {
        let mut session = Session::new();
        assert_eq!(session.enter(command).lines().last(), Some(expected));
        assert_eq!(session.0.scenario().text(), BUSY);
    }
}

#[test]
fn commands_are_events_so_the_scenario_alone_gives_the_same_run() {
    let mut session = Session::new();
    session.enter(
        "echo -e 'one\\ntwo' | kafka-console-producer --topic fresh --producer-property sasl.jaas.config=FAKE-SECRET",
    );
    let read = session.enter(
        "kafka-console-consumer --topic fresh --from-beginning --group g --bootstrap-server k.example.invalid:1",
    );
    assert!(read.ends_with("\none\ntwo"), "{read}");
    assert_eq!(session.1.prompt(&session.0.world), None);
    session.1.interrupt();
    assert!(session.enter("kafka-consumer-groups --describe --group g").contains("Processed a total of 2 messages"));

    let text = session.0.scenario().text();
    assert!(!text.contains("FAKE-SECRET") && !text.contains("example.invalid"));
    let mut again = Simulation::new(Scenario::parse(text).unwrap());
    again.run_until(session.0.world.now()).unwrap();
    assert_eq!(again.report(), session.0.report());
    assert_eq!(again.report()["groups"]["g"]["offsets"]["fresh-0"]["committed"], 2);
}

#[test]
fn the_screen_and_the_prompt_rewind_with_the_run() {
    let mut session = Session::new();
    session.enter("kafka-console-producer --topic orders\nfirst");
    session.enter("second");
    session.1.end_input();
    session.enter("kafka-topics --delete --topic orders");
    session.0.seek(12_000).unwrap();
    assert_eq!(session.screen(), ["$ kafka-console-producer --topic orders", ">first"]);
    assert_eq!(session.enter("instead"), ">instead");
    let text = session.0.scenario().text();
    assert!(text.contains("instead") && !text.contains("second") && !text.contains("delete_topic"));
}

#[test]
fn indexes_are_dumped_from_the_named_broker() {
    let dumped = Session::new().enter("kafka-dump-log --files /data/broker-2/orders-0/00000000000000000000.index");
    assert!(dumped.lines().nth(2).is_some_and(|line| line.starts_with("offset: 2 position: ")), "{dumped}");
}

#[test]
fn tools_flags_topics_and_groups_are_completed() {
    let world = &Session::new().0.world;
    assert_eq!(complete("bin/kafka-top", world), ("bin/kafka-topics ".into(), vec![]));
    assert_eq!(complete("kafka-cons", world).0, "kafka-cons");
    assert_eq!(
        complete("kafka-topics.sh --de", world),
        ("kafka-topics.sh --de".into(), vec!["--delete".into(), "--describe".into()])
    );
    assert_eq!(complete("kafka-topics --topic o", world).0, "kafka-topics --topic orders ");
    assert_eq!(complete("kafka-consumer-groups --group ", world).0, "kafka-consumer-groups --group billing ");
}

#[test]
fn no_text_makes_it_panic_or_hang() {
    let values: Vec<_> =
        "orders orders:0,9 billing 0 1 -1 99999999999999999999 2147483647 账单 '' = a=b ( .* PT1H \\ \" | \
        orders-0/00000000000000000000.log orders-0/00000000000000000000.timeindex topics retention.ms=1 \
        parse.key=true key.separator= 0000-01-01T00:00:00 9999-01-01T00:00:00 __consumer_offsets \0"
            .split(' ')
            .collect();
    for seed in 0..60 {
        let (rng, mut session) = (&mut Rng::new(seed, "terminal", 0), Session::new());
        for _ in 0..40 {
            let tool = shell::TOOLS[rng.below(6) as usize];
            let flags: Vec<_> = tool.all_flags().collect();
            let mut line = tool.name.to_owned();
            for nth in 0..=rng.below(5) {
                // A tool's first flags are those that it cannot do without.
                let flag = flags[rng.below(if nth < 2 { 4 + 2 * nth } else { 99 }.min(flags.len() as i64)) as usize];
                let value = if flag.ends_with('=') {
                    values[rng.below(values.len() as i64).min(rng.below(40)) as usize]
                } else {
                    ""
                };
                line += &format!(" --{} {value}", args::flag_name(flag));
            }
            complete(&line, &session.0.world);
            session.1.enter(&line).unwrap();
            session.1.run_for(&mut session.0, 200);
            assert!(!session.screen().is_empty());
            if rng.below(2) == 0 {
                session.1.interrupt();
                session.1.run_for(&mut session.0, 200);
            }
        }
    }
    assert_eq!(Terminal::default().enter(&"a\n".repeat(1001)).unwrap_err().key, "terminal.too-much");
}
