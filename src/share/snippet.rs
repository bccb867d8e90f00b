//! The HTML that embeds a run in another page.

use super::attributes::USUAL_PANELS;
use crate::protocol::Millis;
use crate::scenario::{Scenario, duration};
use crate::view::PRESETS;

const HEIGHT: u32 = 460;
const HEIGHT_WITH_VIEW: u32 = 700;

pub struct Snippet<'a> {
    /// The address of the site's folder.
    pub site: &'a str,
    pub scenario: &'a Scenario,
    /// The fragment of a link to the run, unless that would be too long.
    pub link: Option<&'a str>,
    pub at: Millis,
    pub autoplay: bool,
    /// To show besides the usual ones.
    pub panels: &'a [&'static str],
    /// Unless it is English. An element takes its page's, but an iframe cannot.
    pub language: Option<&'static str>,
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Snippet<'_> {
    fn preset(&self) -> Option<&'static str> {
        PRESETS.iter().find(|preset| preset.text == self.scenario.text()).map(|preset| preset.id)
    }

    fn has_view(&self) -> bool {
        self.panels.iter().any(|panel| *panel != "producers")
    }

    /// None of their values needs escaping.
    fn attributes(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("preset", self.preset().map(String::from)),
            ("at", (self.at > 0).then(|| duration::format(self.at))),
            ("panels", (!self.panels.is_empty()).then(|| format!("{USUAL_PANELS} {}", self.panels.join(" ")))),
            ("height", self.has_view().then(|| HEIGHT_WITH_VIEW.to_string())),
            ("autoplay", self.autoplay.then(String::new)),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// The scenario as a script's content, if neither HTML, Markdown nor a template engine would change it there.
    fn inline(&self) -> Option<String> {
        let text = self.scenario.text();
        let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
        let is_safe = !["<", "\"\"\"", "'''", "{{", "{%"].iter().any(|risk| text.contains(risk));
        is_safe.then(|| lines.map(|line| format!("{line}\n")).collect())
    }

    pub fn element(&self) -> String {
        let written = |(name, value): (_, String)| {
            if value.is_empty() { format!(" {name}") } else { format!(" {name}=\"{value}\"") }
        };
        let attributes: String = self.attributes().into_iter().map(written).collect();
        let rest = match self.inline() {
            _ if self.preset().is_some() => ">".into(),
            Some(text) => format!(">\n<script type=\"application/toml\">\n{text}</script>\n"),
            None => {
                let text = escape(self.scenario.text()).replace('{', "&#123;").replace('\r', "").replace('\n', "&#10;");
                format!(" scenario=\"{text}\">")
            }
        };
        format!(
            "<script src=\"{}brokerlab.js\"></script>\n<broker-lab{attributes}{rest}</broker-lab>",
            escape(self.site)
        )
    }

    /// The page that shows only the element.
    pub fn address(&self) -> Option<String> {
        let mut attributes = self.attributes();
        attributes.extend(self.language.map(|tag| ("lang", tag.into())));
        let fragment = if self.preset().is_some() { String::new() } else { format!("#{}", self.link?) };
        // Or the link's own moment would hold.
        if self.at == 0 && !fragment.is_empty() {
            attributes.push(("at", "0".into()));
        }
        let query: Vec<_> =
            attributes.iter().map(|(name, value)| format!("{name}={}", value.replace(' ', "+"))).collect();
        Some(format!("{}embed.html?{}{fragment}", self.site, query.join("&")))
    }

    pub fn iframe(&self) -> Option<String> {
        let (address, height) = (escape(&self.address()?), if self.has_view() { HEIGHT_WITH_VIEW } else { HEIGHT });
        Some(format!(
            "<iframe src=\"{address}\" title=\"brokerlab\" width=\"100%\" height=\"{height}\" loading=\"lazy\" frameborder=\"0\"></iframe>"
        ))
    }
}
