//! Asks what to do about each finding.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::output::Output;
use super::spinner::with_spinner;
use crate::analysis::Finding;
use crate::repair::{Bench, Policy, Repair, Solution, State};
use crate::report::text::Page;
use crate::source::Sources;

pub struct Dialogue<'a> {
    output: &'a Output,
    policy: Policy,
    /// Later variants are not asked about.
    has_quit: bool,
}

impl<'a> Dialogue<'a> {
    pub fn new(output: &'a Output, policy: Policy) -> Self {
        Self { output, policy, has_quit: false }
    }

    pub fn choose(&mut self, sources: &Sources, bench: &Bench, mut state: State) -> Solution {
        let key = |finding: &Finding| (finding.kind, finding.tasks.clone());
        let mut skipped = FxHashSet::default();
        let mut history = Vec::new();
        while !self.has_quit {
            let mut open =
                state.comparison.findings.iter().filter(|it| !skipped.contains(&key(it)));
            let Some(finding) = open.next().cloned() else { break };
            let left = 1 + open.count();
            let mut choices = with_spinner("trying", || bench.choices(&state, &finding));
            self.show(|page| {
                page.question(sources, &state.comparison.variant, &finding, left, &choices)
            });
            let numbers = match choices.len() {
                0 => String::new(),
                1 => "1, ".to_owned(),
                last => format!("1-{last}, "),
            };
            let rest = if self.policy.allow_tolerances { "fix" } else { "strengthen" };
            let undo = if history.is_empty() { "" } else { "[u]ndo, " };
            let prompt = format!("{numbers}[s]kip, {rest} [a]ll the rest, {undo}[q]uit? ");
            loop {
                let answer = ask(&prompt).unwrap_or_else(|| "q".to_owned());
                let position = answer.parse::<usize>().ok().and_then(|it| it.checked_sub(1));
                match (answer.as_str(), position.filter(|&it| it < choices.len())) {
                    (_, Some(at)) => {
                        let before = std::mem::replace(&mut state, choices.swap_remove(at).next);
                        history.push((before, None));
                    }
                    ("s" | "skip", _) => {
                        skipped.insert(key(&finding));
                        history.push((state.clone(), Some(key(&finding))));
                    }
                    ("u" | "undo", _) if let Some((before, skip)) = history.pop() => {
                        state = before;
                        skipped.retain(|it| Some(it) != skip.as_ref());
                    }
                    ("a" | "all", _) => {
                        return with_spinner("searching", || bench.extend(state, self.policy));
                    }
                    ("q" | "quit", _) => self.has_quit = true,
                    _ => continue,
                }
                break;
            }
        }
        Solution { state, is_minimum: false }
    }

    /// Whether to write the changes.
    pub fn confirm(&mut self, sources: &Sources, repair: &Repair) -> bool {
        self.show(|page| page.diffs(sources, repair));
        loop {
            match ask("Write these changes? [y]es, [n]o? ").as_deref() {
                Some("y" | "yes") => return true,
                Some("n" | "no") | None => return false,
                Some(_) => {}
            }
        }
    }

    fn show(&mut self, fill: impl FnOnce(&mut Page)) {
        self.has_quit |= self.output.page(fill).is_err();
    }
}

/// Absent once the input has ended, or the question cannot be shown.
fn ask(prompt: &str) -> Option<String> {
    let (mut out, mut answer) = (io::stdout(), String::new());
    write!(out, "\n{prompt}").and_then(|()| out.flush()).ok()?;
    let length = io::stdin().read_line(&mut answer).ok()?;
    writeln!(out).ok()?;
    (length > 0).then(|| answer.trim().to_lowercase())
}
