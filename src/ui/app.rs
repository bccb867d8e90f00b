//! The root component: which page is shown, and what lies over all of them.

use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{future_to_promise, spawn_local};
use yew::prelude::*;

use super::bench::Bench;
use super::compare::ComparePage;
use super::header::{Header, Intro};
use super::language::adopt;
use super::lesson::{Catalogue, Loaded, Route, Session, load};
use super::notice::Notice;
use super::on_demand::{OnDemand, Tool};
use super::shell::{Shell, complaint};
use super::text::{language, refusal, t};
use super::{Action, Lab, Page};
use crate::web::{Api, DEFAULT_CACHE_BYTES, Host, Playground};

const DIAGNOSE: &str = "diagnose";

/// Opens the workspace, or the link in the address, and mounts the page in `root`.
#[wasm_bindgen]
pub async fn start(root: web_sys::Element, cache_megabytes: Option<f64>, host: Host) -> Api {
    host.watch_for_panics();
    let cache_bytes =
        cache_megabytes.map_or(DEFAULT_CACHE_BYTES, |megabytes| (megabytes.clamp(1.0, 1024.0) * 1_048_576.0) as i64);
    let untranslated = adopt(&host, &host.wanted_language()).await.err();
    let playground = Playground::new(cache_bytes, host);
    let followed = follow_link(&playground).await;
    if followed != Some(Ok(())) {
        playground.open_last().await;
    }
    spawn_local(playground.clone().keep_saving());
    let complaint = followed.and_then(Result::err).or(untranslated);
    yew::Renderer::<App>::with_root_and_props(root, Props { playground: playground.clone(), complaint }).render();
    Api(playground)
}

/// `None` if the address is no share link, or that of the run on show.
async fn follow_link(playground: &Playground) -> Option<Result<(), String>> {
    let (host, route) = (playground.host(), playground.host().route());
    let followed = playground.state().link().map(str::to_owned);
    match followed {
        Some(link) if link == route => return None,
        // The browser's Back has left the link.
        Some(_) if route.is_empty() => playground.open_last().await,
        _ => {}
    }
    Some(match host.follow(&route).await? {
        Ok(moment) => {
            playground.visit(route, moment).await;
            Ok(())
        }
        Err(why) => Err(refusal(why)),
    })
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub playground: Playground,
    /// What went wrong before there was a page to say so.
    pub complaint: Option<String>,
}

pub enum Msg {
    Frame,
    /// The size or the colour scheme has changed.
    Restyled,
    /// The language has changed, or could not.
    Translated(Result<(), String>),
    /// The visitor has changed the address. If it is a share link, it has been followed.
    Routed(Option<Result<(), String>>),
    /// With the route that it was fetched for.
    Loaded(Route, Loaded),
    Act(Action),
}

pub struct App {
    lab: Lab,
    workspace: Bench,
    page: Page,
    /// The lesson on the lessons' page, and the one that is being fetched for it.
    session: Option<Session>,
    awaited: Option<Route>,
    /// The workspace was playing when it was left.
    resume: bool,
    shell: Shell,
}

impl Component for App {
    type Message = Msg;
    type Properties = Props;

    fn create(ctx: &Context<Self>) -> Self {
        let (playground, link) = (ctx.props().playground.clone(), ctx.link().clone());
        let workspace = playground.clone();
        let routed = move || {
            let (workspace, link) = (workspace.clone(), link.clone());
            future_to_promise(async move {
                let followed = follow_link(&workspace).await;
                let arrival = (followed == Some(Ok(()))).then(|| workspace.settled());
                link.send_message(Msg::Routed(followed));
                Ok(arrival.into())
            })
        };
        playground.host().on_route(Closure::<dyn Fn() -> js_sys::Promise>::new(routed).into_js_value());
        let mut app = Self {
            lab: Lab::new(playground.clone(), ctx.link().callback(Msg::Act)),
            workspace: Bench::new(playground),
            page: Page::Playground,
            session: None,
            awaited: None,
            resume: false,
            shell: Shell::default(),
        };
        listen(ctx, &app.workspace.playground);
        app.workspace.look(true, None);
        app.follow_address(ctx);
        app.look(true);
        app.workspace.complaint = ctx.props().complaint.clone().or(app.workspace.complaint.take());
        app
    }

    fn update(&mut self, ctx: &Context<Self>, message: Msg) -> bool {
        match message {
            Msg::Frame => return self.look(false),
            Msg::Restyled => self.shell.theme = None,
            Msg::Translated(outcome) => {
                (self.lab.language, self.bench().complaint) = (language(), outcome.err());
                (self.shell.theme, self.shell.explanation) = (None, None);
                let route = self.awaited.clone().or(self.session.as_ref().map(Session::route));
                route.into_iter().for_each(|route| self.fetch(ctx, route));
            }
            Msg::Routed(None) => self.follow_address(ctx),
            Msg::Routed(Some(followed)) => {
                self.resume &= followed.is_err();
                self.go(Page::Playground);
                self.look(true);
                self.workspace.complaint = followed.err().or(self.workspace.complaint.take());
            }
            Msg::Loaded(route, loaded) if self.awaited.as_ref() == Some(&route) => self.open(ctx, &route, loaded),
            Msg::Loaded(..) => {}
            Msg::Act(Action::Speak(wanted)) => {
                let host = self.lab.playground.host().clone();
                host.language_chosen(wanted);
                ctx.link().send_future(async move { Msg::Translated(adopt(&host, wanted).await) });
            }
            Msg::Act(Action::Go(page)) => {
                self.navigate(page);
            }
            Msg::Act(Action::Examine) => {
                (self.resume, self.workspace.details) = (false, true);
                self.workspace.choice.kind = Default::default();
                self.navigate(Page::Playground);
            }
            Msg::Act(Action::Learn(route)) => {
                self.lab.playground.host().route_shown(&route.to_string(), false);
                self.learn(ctx, route);
            }
            Msg::Act(Action::Move(made)) => self.session.iter_mut().for_each(|session| session.make(made.clone())),
            Msg::Act(Action::Open(dialog)) => self.shell.dialog = dialog,
            Msg::Act(Action::Explain(explanation)) => self.shell.explanation = explanation,
            Msg::Act(action) => self.bench().act(action),
        }
        self.look(true)
    }

    fn view(&self, _: &Context<Self>) -> Html {
        let bench = self.session.as_ref().map_or(&self.workspace, |session| &session.bench);
        let (Some(now), Some(own)) = (&bench.snapshot, &self.workspace.snapshot) else { return Html::default() };
        let lab = &self.lab;
        let (class, content) = match (self.page, &self.session) {
            (_, Some(session)) => (Some("teaching"), session.view(lab, now)),
            (Page::Playground, _) => (bench.details.then_some("details"), bench.view(now)),
            (Page::Compare, _) => (Some("comparing"), Html::default()),
            (Page::Diagnose, _) => (Some("diagnosing"), Html::default()),
            (Page::Lessons, _) if self.awaited.is_some() => {
                (Some("listing"), html!(<p class="splash" role="status">{ t("lessons.loading") }</p>))
            }
            (Page::Lessons, _) => (Some("listing"), html!(<Catalogue key={lab.language} />)),
        };
        let page = html! {
            <>
                <Header heading={own.heading.clone()} page={self.page} />
                <div class="banners">
                    if let Some(trouble) = now.trouble.as_ref().filter(|_| self.page != Page::Lessons) {
                        <Notice trouble={trouble.clone()} />
                    }
                    { complaint(lab, bench.complaint.as_ref()) }
                    if class.is_none() {
                        <Intro key={lab.language} heading={now.heading.clone()} />
                    }
                </div>
                <ComparePage scenario={own.scenario.clone()} shown={self.page == Page::Compare} language={lab.language} />
                <OnDemand tool={Tool::Diagnose { shown: self.page == Page::Diagnose }} />
                <>{ content }</>
            </>
        };
        self.shell.view(lab, class.into(), page)
    }

    fn rendered(&mut self, ctx: &Context<Self>, _: bool) {
        let Some((root, theme)) = self.shell.rendered(&self.lab, ctx.link().callback(|()| Msg::Restyled)) else {
            return;
        };
        match &mut self.session {
            Some(session) => session.rendered(&root, theme),
            None => self.workspace.rendered(theme),
        }
    }
}

fn listen(ctx: &Context<App>, playground: &Playground) {
    let link = ctx.link().clone();
    playground.on_frame(move || link.send_message(Msg::Frame));
}

impl App {
    /// The one on show.
    fn bench(&mut self) -> &mut Bench {
        self.session.as_mut().map_or(&mut self.workspace, |session| &mut session.bench)
    }

    fn follow_address(&mut self, ctx: &Context<Self>) {
        let address = self.lab.playground.host().route();
        match Route::parse(&address) {
            Some(route) => self.learn(ctx, route),
            None if Route::is_list(&address) => self.go(Page::Lessons),
            None if address == DIAGNOSE => self.go(Page::Diagnose),
            None if matches!(self.page, Page::Lessons | Page::Diagnose) => self.go(Page::Playground),
            None => {}
        }
    }

    /// Goes there, and puts that in the address if either page has one of its own.
    fn navigate(&mut self, page: Page) {
        let own = |page| [(Page::Lessons, Route::LIST), (Page::Diagnose, DIAGNOSE)].into_iter().find(|it| it.0 == page);
        if own(page).or(own(self.page)).is_some() {
            let state = self.workspace.playground.state();
            let route = own(page).map_or(state.link().unwrap_or_default(), |(_, route)| route);
            self.lab.playground.host().route_shown(route, false);
        }
        self.go(page);
    }

    fn go(&mut self, page: Page) {
        if self.session.take().is_some() {
            self.workspace.playground.scenario_changed();
        }
        if page == Page::Lessons || self.page == Page::Lessons {
            self.workspace.complaint = None;
        }
        (self.page, self.awaited, self.shell.dialog) = (page, None, None);
        if page == Page::Playground && std::mem::take(&mut self.resume) {
            self.workspace.playground.play();
        }
    }

    fn learn(&mut self, ctx: &Context<Self>, route: Route) {
        match self.session.as_ref().filter(|session| session.route().lesson == route.lesson && self.awaited.is_none()) {
            Some(session) => self.open(ctx, &route, Ok(session.lesson())),
            None => {
                self.go(Page::Lessons);
                self.fetch(ctx, route);
            }
        }
    }

    fn fetch(&mut self, ctx: &Context<Self>, route: Route) {
        let host = self.lab.playground.host().clone();
        self.awaited = Some(route.clone());
        ctx.link().send_future(async move { Msg::Loaded(route.clone(), load(&host, &route.lesson).await) });
    }

    fn open(&mut self, ctx: &Context<Self>, route: &Route, loaded: Loaded) {
        let (host, last) = (self.lab.playground.host().clone(), self.session.take());
        match loaded.and_then(|lesson| Session::open(&host, route, &lesson, last)) {
            Ok(session) => {
                host.route_shown(&session.route().to_string(), true);
                listen(ctx, &session.bench.playground);
                (self.session, self.awaited, self.shell.dialog) = (Some(session), None, None);
            }
            Err(why) => {
                self.go(Page::Lessons);
                self.workspace.complaint = Some(why);
            }
        }
    }

    /// Says whether the elements must be rendered again.
    fn look(&mut self, urgent: bool) -> bool {
        // The run does not go on unseen.
        if self.page != Page::Playground && self.workspace.playground.state().clock.playing {
            self.resume = true;
            self.workspace.playground.pause();
        }
        self.lab.playground = self.bench().playground.clone();
        self.lab.locked = self.session.as_ref().is_some_and(Session::is_locked);
        match &mut self.session {
            Some(session) => session.look(urgent, self.shell.theme.as_ref()),
            None => self.workspace.look(urgent, self.shell.theme.as_ref()),
        }
    }
}
