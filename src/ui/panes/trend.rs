//! The charts of lag and latency. A click on either goes to that moment.

use yew::prelude::*;

use crate::protocol::Millis;
use crate::ui::Lab;
use crate::ui::text::{plain, rich, t};
use crate::view::{Series, Trend, clock, duration, seconds};

/// The side of the square that is stretched over a chart.
const SIDE: i64 = 1000;

fn latency(ms: Millis) -> String {
    if ms < 1000 { format!("{ms} ms") } else { seconds(ms) }
}

fn chart(lab: &Lab, trend: &Trend, key: &'static str, series: &Series, label: fn(i64) -> String) -> Html {
    let (end, playground) = (trend.end, lab.playground.clone());
    let x = |at: Millis| at * SIDE / end;
    let bars = |past: bool| -> String {
        let bar = |&(at, value): &(Millis, i64)| {
            let top = SIDE - (value * SIDE / series.peak.max(1)).max(SIDE / 100);
            format!("M{} {SIDE}V{top}H{}V{SIDE}z", x(at), x(at + trend.width))
        };
        series.values.iter().filter(|(at, _)| (*at <= trend.now) == past).map(bar).collect()
    };
    let onclick = move |event: MouseEvent| {
        let width = event.target_unchecked_into::<web_sys::Element>().client_width().max(1);
        playground.seek(Millis::from(event.offset_x()) * end / Millis::from(width));
    };
    let (present, peak) = (series.present.map_or("–".into(), label), label(series.peak));
    html! {
        <figure data-testid={key}>
            <figcaption>{ rich(key, &[("present", &present), ("peak", &peak)]) }</figcaption>
            <small><span>{ peak }</span><span>{ 0 }</span></small>
            <div class="plot" title={t("causes.go")} {onclick}>
                <svg viewBox={format!("0 0 {SIDE} {SIDE}")} preserveAspectRatio="none" aria-hidden="true">
                    <path d={bars(true)} />
                    <path class="ahead" d={bars(false)} />
                    <path class="now" d={format!("M{} 0V{SIDE}", x(trend.now))} />
                </svg>
            </div>
        </figure>
    }
}

pub fn view(lab: &Lab, trend: &Trend) -> Html {
    html! {
        <div class="trend">
            { chart(lab, trend, "trend.lag", &trend.lag, |lag| lag.to_string()) }
            { chart(lab, trend, "trend.latency", &trend.latency, latency) }
            <p class="ticks">{ for (0..=4).map(|quarter| html!(<time>{ clock(trend.end * quarter / 4, 0) }</time>)) }</p>
            <small>{ plain("trend.width", &[("width", &duration(trend.width))]) }</small>
        </div>
    }
}
