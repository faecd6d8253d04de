//! Wording that several formats share.

use std::borrow::Cow;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

use crate::analysis::certify::Certificate;
use crate::analysis::{Action, Comparison, Finding, TimelineEvent, Verdict};
use crate::design::Annotation;
use crate::design::Delivery;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::Severity;
use crate::repair::Reached;
use crate::source::{Position, Sources, Span};

/// Replaces the characters that could steer a terminal or turn the direction of text.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if text.contains(steers) {
        text.replace('\t', "  ").replace(steers, "\u{fffd}").into()
    } else {
        text.into()
    }
}

pub fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Equivalent => "equivalent",
        Verdict::Different => "different",
        Verdict::Undecided => "undecided",
    }
}

/// What the verdict means for this pair.
pub fn headline(comparison: &Comparison) -> String {
    match (comparison.verdict(), comparison.waived.len()) {
        (Verdict::Different, _) => {
            format!(
                "the variant breaks {} of the base",
                count(comparison.findings.len(), "guarantee")
            )
        }
        (Verdict::Undecided, _) => "no difference was found, but not all were ruled out".into(),
        (Verdict::Equivalent, 0) => "the variant keeps every guarantee of the base".into(),
        (Verdict::Equivalent, waived) => {
            format!("the variant keeps every guarantee of the base but {waived} waived")
        }
    }
}

pub fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

/// The message, and on a line of its own what to try.
pub fn with_help(diagnostic: &Diagnostic) -> String {
    [&diagnostic.message].into_iter().chain(&diagnostic.help).join("\n")
}

pub fn delivery(delivery: Delivery) -> &'static str {
    match delivery {
        Delivery::Sampled => "sampled",
        Delivery::Immediate => "immediate",
        Delivery::InOrder => "in order",
        Delivery::Delayed => "delayed",
    }
}

pub fn event(event: &TimelineEvent) -> String {
    let subject = &event.subject;
    let words = match event.action {
        Action::Released => format!("{subject} released"),
        Action::Starts => format!("{subject} starts"),
        Action::Ends => format!("{subject} ends"),
        Action::Sends => format!("sends {subject}"),
        Action::Arrives => format!("{subject} arrives"),
        Action::Reads => format!("reads {subject}"),
        Action::Takes => format!("takes {subject}"),
        Action::Waits => format!("waits for {subject}"),
        Action::Due => format!("{subject} is due"),
        Action::Lost => format!("{subject} is lost"),
        Action::Fails => format!("{subject} fails"),
        Action::Skipped => format!("{subject} does not run"),
    };
    words.trim().to_owned()
}

pub fn annotation(annotation: &Annotation) -> String {
    format!("{} on {}", annotation.property, holder(annotation))
}

pub fn holder(annotation: &Annotation) -> &str {
    if annotation.path.is_empty() { "the root" } else { &annotation.path }
}

/// How many tasks were matched, and how many guarantees of each kind compared.
pub fn compared(comparison: &Comparison) -> String {
    let kinds = comparison.compared.iter().filter(|&(_, &count)| count > 0);
    let kinds = kinds.map(|(kind, count)| format!("{} ({count})", kind.name())).join(", ");
    let tasks = count(comparison.matched_tasks, "matched task");
    match comparison.compared.values().sum() {
        0 => format!("{tasks} and no guarantees."),
        all => format!("{tasks}, and {} checked for {kinds}.", count(all, "guarantee")),
    }
}

/// What the checker confirmed, if it was asked to.
pub fn certified(comparison: &Comparison) -> Option<String> {
    let Certificate { confirmed, set_aside, rejected } = comparison.certificate.as_ref()?;
    let kinds = confirmed.iter().map(|(claim, count)| format!("{} ({count})", claim.description()));
    let mut text = match confirmed.values().sum() {
        0 => "No claim was confirmed.".to_owned(),
        all => format!("The checker confirmed {}: {}.", count(all, "claim"), kinds.format(", ")),
    };
    if *set_aside > 0 {
        text += &format!(" It set {set_aside} aside, which the verdict does not rest on.");
    }
    if !rejected.is_empty() {
        text += &format!(" It did not confirm {}.", count(rejected.values().sum(), "claim"));
    }
    Some(text)
}

/// What the implementation must do for a claim to be true.
pub fn obligation(property: &str) -> &'static str {
    match property {
        "InOrder" => "the receiver must not start before the message has arrived",
        _ => "the hardware must never fail or lose a message",
    }
}

/// What one claim asks of one part of the implementation.
pub fn duty(reached: &Reached) -> String {
    match reached {
        Reached::Stream { sender, receiver } => {
            format!("`{receiver}` must not start before this message from `{sender}` has arrived.")
        }
        Reached::Hardware(path) if path.is_empty() => "The processor must never fail.".to_owned(),
        Reached::Hardware(path) => format!("`{path}` must never fail or lose a message."),
    }
}

/// Such as `2 stale, 1 reorder`.
pub fn tally(findings: &[Finding]) -> String {
    let kinds = findings.iter().map(|finding| finding.kind).sorted().dedup_with_count();
    kinds.map(|(count, kind)| format!("{count} {}", kind.name())).join(", ")
}

/// `file:line:column`
pub fn place(sources: &Sources, span: Span) -> String {
    let Position { line, column } = sources.position(span);
    format!("{}:{line}:{column}", sources.path(span).display())
}

/// A path with forward slashes, as a part of a URI.
pub fn escaped_path(path: &str) -> PercentEncode<'_> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    utf8_percent_encode(path, ESCAPED)
}

pub fn first_sentence(text: &str) -> &str {
    text.split_inclusive(". ").next().unwrap_or_default().trim_end()
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[test]
fn control_characters_are_replaced() {
    assert_eq!(harmless("a\x1b[2J\u{9b}\u{202e}\r\tµ"), "a\u{fffd}[2J\u{fffd}\u{fffd}\u{fffd}  µ");
}
