//! Changes to the text of a scenario, other than adding events.
