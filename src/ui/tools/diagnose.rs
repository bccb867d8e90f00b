//! The page that goes from a pasted config and a symptom to findings and mended settings. It stores nothing.

use gloo::file::callbacks::{FileReader, read_as_text};
use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::{findings, named, paste};
use crate::observe::Line;
use crate::scenario::Scenario;
use crate::tools::Client;
use crate::tools::diagnose::{Case, Change, Diagnosis, SEEDS, Symptom, Workload};
use crate::tools::import::{Answers, Import, TOO_LARGE, import};
use crate::ui::canvas::wall_clock;
use crate::ui::text::{code_spans, message, plain, plain_line, rich, t};
use crate::ui::widgets::value_of;
use crate::ui::{Action, Lab, Page};

const SLICE_MS: f64 = 25.0;
const STEPS_PER_CLOCK_READ: usize = 64;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub shown: bool,
    pub lab: Lab,
}

pub enum Msg {
    Paste(String),
    Drop(web_sys::File),
    Unreadable(String),
    Answer(Answers),
    Notice(Option<Symptom>),
    Log(String),
    Describe(usize, String),
    Run,
    Watch,
    Work,
    Cancel,
    Apply(Vec<Change>),
    Revert,
    Export(Client),
}

#[derive(Default)]
pub struct DiagnosePage {
    pub(super) text: String,
    pub(super) answers: Answers,
    /// `None` for Kafka's defaults. The error is in words.
    pub(super) import: Option<Result<Import, Line>>,
    pub(super) symptom: Option<Symptom>,
    log: String,
    workload: [String; 5],
    /// The suggestions that the visitor has taken.
    pub(super) changes: Vec<Change>,
    pub(super) diagnosis: Option<Diagnosis>,
    pub(super) export: Option<Client>,
    pub(super) file_refusal: Option<String>,
    refusal: Option<Html>,
    /// Dropping either stops it.
    working: Option<Timeout>,
    reading: Option<FileReader>,
    results: NodeRef,
    reveal: bool,
}

impl Component for DiagnosePage {
    type Message = Msg;
    type Properties = Props;

    fn create(_: &Context<Self>) -> Self {
        Self { workload: Workload::default().texts(), ..Self::default() }
    }

    fn update(&mut self, ctx: &Context<Self>, message: Msg) -> bool {
        match message {
            Msg::Paste(text) => {
                (self.text, self.answers, self.file_refusal) = (text, Answers::default(), None);
                self.read();
            }
            Msg::Drop(file) if file.size() > Scenario::MAX_BYTES as f64 => {
                self.file_refusal = Some(t(TOO_LARGE).into())
            }
            Msg::Drop(file) => {
                let done = ctx.link().callback(|read: Result<_, _>| read.map_or_else(Msg::Unreadable, Msg::Paste));
                self.reading =
                    Some(read_as_text(&file.into(), move |read| done.emit(read.map_err(|why| why.to_string()))));
            }
            Msg::Unreadable(why) => self.file_refusal = Some(plain("paste.unreadable", &[("detail", &why)])),
            Msg::Answer(answers) => {
                self.answers = answers;
                self.read();
            }
            Msg::Notice(symptom) => self.symptom = symptom,
            Msg::Log(line) => {
                (self.symptom, self.log) = (Symptom::in_log(&line).map(|(it, _)| it).or(self.symptom), line)
            }
            Msg::Describe(index, text) => {
                self.workload[index] = text;
                self.forget();
            }
            Msg::Run => self.run(ctx),
            Msg::Watch => match self.case().and_then(|case| case.playground().map_err(|why| would_not_start(&why))) {
                Ok(scenario) => {
                    let Lab { playground, act, .. } = &ctx.props().lab;
                    playground.load(scenario);
                    act.emit(Action::Go(Page::Playground));
                    playground.play();
                }
                Err(refusal) => self.refusal = Some(refusal),
            },
            Msg::Work => return self.work(ctx),
            Msg::Cancel => self.forget(),
            Msg::Apply(changes) => {
                for change in changes {
                    match change {
                        Change::Instances(count) => self.workload[0] = count.to_string(),
                        Change::Partitions(count) => self.workload[1] = count.to_string(),
                        change => {
                            self.changes.retain(|older| !change.replaces(older));
                            self.changes.push(change);
                        }
                    }
                }
                self.run(ctx);
            }
            Msg::Revert => {
                self.changes.clear();
                self.run(ctx);
            }
            Msg::Export(client) => self.export = Some(client),
        }
        true
    }

    fn view(&self, ctx: &Context<Self>) -> Html {
        let (Props { shown, lab }, link) = (ctx.props(), ctx.link());
        if !shown {
            return Html::default();
        }
        let file = |event: &DragEvent| event.data_transfer()?.files()?.get(0);
        let ondrop = link
            .batch_callback(move |event: DragEvent| file(&event).inspect(|_| event.prevent_default()).map(Msg::Drop));
        html! {
            <main class="diagnose" key={lab.language} {ondrop} ondragover={|event: DragEvent| event.prevent_default()}>
                <div class="asking">
                    { paste::view(self, link) }
                    { self.symptoms(ctx) }
                    { self.workload(ctx) }
                </div>
                <div class="answering" ref={&self.results}>
                    if let Some((diagnosis, _)) = self.diagnosis.as_ref().zip(self.working.as_ref()) {
                        { progress(diagnosis, link.callback(|_| Msg::Cancel)) }
                    }
                    { findings::view(self, lab, link) }
                </div>
            </main>
        }
    }

    fn rendered(&mut self, ctx: &Context<Self>, _: bool) {
        // On a phone they are below the fold.
        let results = self.results.cast::<web_sys::Element>().and_then(|results| results.first_element_child());
        results
            .filter(|_| std::mem::take(&mut self.reveal))
            .inspect(|first| ctx.props().lab.playground.host().reveal(first));
    }
}

fn would_not_start(why: &str) -> Html {
    html!(<>{ t("diagnose.would-not-start") }{ " " }{ message(why) }</>)
}

fn progress(diagnosis: &Diagnosis, cancel: Callback<MouseEvent>) -> Html {
    let (trial, is_rerun) = diagnosis.progress().map_or(("", false), |(trial, it)| (named("trial", trial.name()), it));
    let key = if is_rerun { "diagnose.rerunning" } else { "diagnose.running" };
    html! {
        <p class="panel working">
            <progress aria-label={t("compare.progress")} />
            <span>{ plain(key, &[("run", &(diagnosis.runs_done() + 1)), ("trial", &trial)]) }</span>
            <button onclick={cancel}>{ t("cancel") }</button>
        </p>
    }
}

impl DiagnosePage {
    fn read(&mut self) {
        self.import = (!self.text.trim().is_empty()).then(|| import(&self.text, self.answers));
        (self.changes, self.export) = Default::default();
        self.forget();
    }

    /// Results never stand beside a question that they do not answer.
    fn forget(&mut self) {
        (self.diagnosis, self.working, self.refusal) = (None, None, None);
    }

    pub(super) fn case(&self) -> Result<Case, Html> {
        let setup = match &self.import {
            Some(Ok(import)) if import.asks_client || import.asks_role => return Err(t("diagnose.unanswered").into()),
            Some(Ok(import)) => import.setup.clone(),
            Some(Err(_)) => return Err(t("diagnose.unread").into()),
            None => Default::default(),
        };
        let workload = Workload::read(self.workload.each_ref().map(String::as_str));
        let case = Case { setup, workload: workload.map_err(|why| code_spans(&plain_line(&why)))? };
        Ok(case.with(&self.changes).unwrap_or(case))
    }

    fn run(&mut self, ctx: &Context<Self>) {
        self.forget();
        match self.case().and_then(|case| Diagnosis::new(case).map_err(|why| would_not_start(&why))) {
            Ok(diagnosis) => {
                (self.diagnosis, self.reveal) = (Some(diagnosis), true);
                self.go_on(ctx);
            }
            Err(refusal) => self.refusal = Some(refusal),
        }
    }

    /// Says whether there is anything new to show.
    fn work(&mut self, ctx: &Context<Self>) -> bool {
        let Some(diagnosis) = self.diagnosis.as_mut().filter(|_| self.working.take().is_some()) else { return false };
        let (started, done) = (wall_clock(), diagnosis.runs_done());
        while diagnosis.advance(STEPS_PER_CLOCK_READ) {
            if wall_clock() - started >= SLICE_MS {
                let has_news = diagnosis.runs_done() != done;
                self.go_on(ctx);
                return has_news;
            }
        }
        self.reveal = true;
        true
    }

    fn go_on(&mut self, ctx: &Context<Self>) {
        let link = ctx.link().clone();
        self.working = Some(Timeout::new(0, move || link.send_message(Msg::Work)));
    }

    fn symptoms(&self, ctx: &Context<Self>) -> Html {
        let choice = |symptom: Symptom| {
            let is_chosen = self.symptom == Some(symptom);
            let onclick = ctx.link().callback(move |_| Msg::Notice((!is_chosen).then_some(symptom)));
            html!(<button aria-pressed={is_chosen.to_string()} {onclick}>{ named("symptom", symptom.name()) }</button>)
        };
        let meaning =
            (!self.log.trim().is_empty()).then(|| Symptom::in_log(&self.log).map_or("log.unknown", |(_, it)| it));
        html! {
            <section class="panel" aria-label={t("symptom.title")}>
                <h2>{ t("symptom.title") }</h2>
                <div class="buttons">{ for Symptom::ALL.map(choice) }</div>
                <label class="question">
                    <span>{ t("log.ask") }</span>
                    <input value={self.log.clone()} autocomplete="off" spellcheck="false"
                        oninput={ctx.link().callback(|event: InputEvent| Msg::Log(value_of(&event)))} />
                </label>
                <p role="status">{ meaning.map(|key| rich(key, &[])) }</p>
            </section>
        }
    }

    fn workload(&self, ctx: &Context<Self>) -> Html {
        let link = ctx.link();
        let field = |(index, name): (usize, &str)| {
            let oninput = link.callback(move |event: InputEvent| Msg::Describe(index, value_of(&event)));
            html! {
                <label class="question">
                    <span>{ named("workload", name) }</span>
                    <input value={self.workload[index].clone()} {oninput} autocapitalize="off" spellcheck="false" />
                </label>
            }
        };
        let onsubmit = link.callback(|event: SubmitEvent| {
            event.prevent_default();
            Msg::Run
        });
        html! {
            <form class="panel" aria-label={t("workload.title")} {onsubmit}>
                <h2>{ t("workload.title") }</h2>
                <div class="numbers">{ for Workload::FIELDS.into_iter().enumerate().map(field) }</div>
                if let Some(refusal) = self.refusal.clone() {
                    <p class="refusal" role="alert">{ refusal }</p>
                }
                <p class="buttons">
                    <button class="primary">{ t("diagnose.run") }</button>
                    <button type="button" onclick={link.callback(|_| Msg::Watch)}>{ t("diagnose.watch") }</button>
                </p>
                <small>{ plain("diagnose.about", &[("seeds", &SEEDS)]) }</small>
            </form>
        }
    }
}
