//! The guarantees of one design, and the answers to questions about them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{CODE, DOUBTFUL, FAINT, GOOD, PLAIN, Page, STRONG, columns};
use crate::analysis::guarantees::*;
use crate::design::{Design, Time};
use crate::prose::enumerate;
use crate::report::{figures, outline, words};
use crate::source::Sources;

/// How many items of a list are shown unless all are asked for.
const LISTED: usize = 24;
const MODES_LISTED: usize = 3;
/// How many items are shown in one line.
const IN_LINE: usize = 6;
/// Longer names do not widen a column.
const MAX_COLUMN: usize = 36;

impl Page {
    pub fn guarantees(&mut self, sources: &Sources, guarantees: &Guarantees) {
        self.list(0, &guarantees.designs, MODES_LISTED, |page, it| {
            let modes = if it.modes.is_empty() { "" } else { ", with " };
            page.heading(&format!("{}{modes}{}", it.design.root.path, it.modes));
            if it.answers.is_empty() {
                page.design(it);
            }
            it.answers.iter().for_each(|answer| page.answer(sources, answer));
            page.gap();
        });
        self.sentences("Left out", guarantees.left_out.as_slice());
    }

    fn design(&mut self, it: &Guaranteed) {
        let (design, survey) = (&it.design, &it.survey);
        self.threads(it);
        let streams = design.streams.iter().map(|stream| {
            let [from, to] =
                [stream.producer, stream.consumers[0]].map(|t| outline::task(design, t));
            (format!("{from} -> {to}"), outline::manner(design, stream))
        });
        self.table("Streams", streams.collect());
        let Promises { orders, inputs } = &survey.promises;
        self.orders("Orders, from which all others follow", design, orders.iter());
        self.inputs("Inputs", design, inputs.iter());
        if let Some(more) = &survey.with_zero_times {
            let known = (FxHashSet::from_iter(orders), FxHashSet::from_iter(inputs));
            let orders = more.orders.iter().filter(|order| !known.0.contains(order));
            self.orders("Further orders if unstated execution times are zero", design, orders);
            let inputs = more.inputs.iter().filter(|input| !known.1.contains(input));
            self.inputs("Inputs if unstated execution times are zero", design, inputs);
        }
        self.losses(it);
        self.schedule(it);
        for table in figures::tables(&it.figures) {
            let rows = table.rows.into_iter().map(|row| (row.subject, row.variant));
            self.table(table.title, rows.collect());
        }
        self.sentences("Undecided", &survey.undecided);
        self.sentences("Assumptions", &[&design.assumptions[..], &survey.assumptions].concat());
        self.sentences("Not analysed", &design.not_analysed);
    }

    fn threads(&mut self, it: &Guaranteed) {
        let design = &it.design;
        let rows = design.bodies.iter_enumerated().map(|(id, body)| {
            let (thread, first) = (&design.threads[body.thread], &design.tasks[body.first()]);
            let cores = outline::cores(design, body.thread).join(" or ");
            let mut text = format!("{} on {cores}", it.survey.rates[id]);
            text.extend(thread.priority.map(|it| format!(", priority {}", it.value)));
            if !first.is_call {
                return (first.element.path.clone(), text);
            }
            let prefix = format!("{}.", thread.element.path);
            let calls = body.task_ids().map(|task| outline::task(design, task));
            let calls = calls.map(|path| path.strip_prefix(&prefix).unwrap_or(path).to_owned());
            (thread.element.path.clone(), format!("{text}; calls {}", self.some(calls)))
        });
        let [threads, tasks] = [design.threads.len(), design.tasks.len()];
        let title = format!("Threads ({threads}, with {})", words::count(tasks, "task"));
        let rows = rows.collect_vec();
        self.rows(&title, &rows);
    }

    fn orders<'a>(&mut self, title: &str, design: &Design, all: impl Iterator<Item = &'a Order>) {
        let all = all.filter(|order| order.first != order.second).collect_vec();
        let is_plain = all.iter().all(|order| order.jobs == [(0, 0)]);
        let rows = all.chunk_by(|a, b| is_plain && a.first == b.first).map(|orders| {
            let first = outline::task(design, orders[0].first);
            let seconds = orders.iter().map(|it| outline::task(design, it.second).to_owned());
            let seconds = self.some(seconds);
            if is_plain {
                return (first.to_owned(), format!("before {seconds}"));
            }
            let jobs = orders[0].jobs.iter().map(|(a, b)| format!("#{}<#{}", a + 1, b + 1));
            (first.to_owned(), format!("before {seconds}: {}", self.some(jobs)))
        });
        self.table(title, rows.collect());
    }

    fn inputs<'a>(&mut self, title: &str, design: &Design, all: impl Iterator<Item = &'a Input>) {
        let rows = all.map(|input| {
            let stream = &design.streams[input.stream];
            let thread = &design.threads[design.threads_of(stream).1].element.path;
            let writer = outline::task(design, stream.producer);
            let name = format!("{thread}.{}", stream.destination.name);
            (name, format!("from {writer}: {}", input.describe_value()))
        });
        self.table(title, rows.collect());
    }

    fn losses(&mut self, it: &Guaranteed) {
        let classes = [
            (None, "never lost"),
            (Some(Level::Messages), "lost with a message"),
            (Some(Level::Processors), "lost with a processor"),
            (Some(Level::Jobs), "lost with a job"),
        ];
        let rows = classes.into_iter().filter_map(|(level, title)| {
            let tasks = it.losses.iter_enumerated().filter(|(_, own)| **own == level);
            let tasks =
                self.some(tasks.map(|(task, _)| outline::task(&it.design, task).to_owned()));
            (!tasks.is_empty()).then(|| (title.to_owned(), tasks))
        });
        let rows = rows.collect_vec();
        self.rows("Tasks under faults", &rows);
    }

    fn schedule(&mut self, it: &Guaranteed) {
        let (design, survey) = (&it.design, &it.survey);
        let windows = survey.windows.iter_enumerated().map(|(task, windows)| {
            let window = |Window { from, until }: &Window| {
                format!("{from}..{}", until.as_ref().map_or(String::new(), Time::to_string))
            };
            (outline::task(design, task).to_owned(), self.some(windows.iter().map(window)))
        });
        let span = survey.span.unwrap_or_default();
        self.table(&format!("Windows that hold the jobs of the first {span}"), windows.collect());
        let responses = survey.responses.iter().map(|it| {
            let time = match it.bound {
                Some(bound) if bound == it.reached => bound.to_string(),
                Some(bound) => format!("at most {bound} (a bound; {} is reached)", it.reached),
                None => format!("at least {} (no bound is known)", it.reached),
            };
            let late = if it.is_late { ", can miss its deadline" } else { "" };
            (design.threads[it.thread].element.path.clone(), format!("{time}{late}"))
        });
        self.table("Worst response times, with unstated times as zero", responses.collect());
    }

    fn answer(&mut self, sources: &Sources, answer: &Answer) {
        let lead = match answer.holds {
            Some(true) => (GOOD, "holds: "),
            Some(false) => (DOUBTFUL, "no guarantee: "),
            None => (DOUBTFUL, "undecided: "),
        };
        self.gap();
        self.hanging(0, lead, 2, (STRONG, &answer.claim));
        self.list(2, &answer.reasons, LISTED, |page, reason| {
            page.item(2, (PLAIN, "- "), &reason.text);
            page.line(4, &[(FAINT, &words::place(sources, reason.span))]);
        });
        if answer.holds == Some(true) && answer.reasons.is_empty() {
            self.paragraph(2, PLAIN, "This needs nothing that the model states.");
        }
        if !answer.is_minimal {
            self.paragraph(2, FAINT, "Some of these may not be needed.");
        }
    }

    /// The first few items, and how many more there are.
    fn some(&self, items: impl Iterator<Item = String>) -> String {
        enumerate(items, self.limit(IN_LINE))
    }

    fn table(&mut self, title: &str, rows: Vec<(String, String)>) {
        self.rows(&format!("{title} ({})", rows.len()), &rows);
    }

    fn rows(&mut self, title: &str, rows: &[(String, String)]) {
        if rows.is_empty() {
            return;
        }
        self.heading(title);
        let names = rows.iter().take(self.limit(LISTED + 1)).map(|row| columns(&row.0));
        let width = names.filter(|&width| width <= MAX_COLUMN).max().unwrap_or(2);
        self.list(2, rows, LISTED, |page, (name, text)| {
            if columns(name) <= width {
                page.item(2, (CODE, &format!("{name:width$}  ")), text);
            } else {
                page.line(2, &[(CODE, name)]);
                page.paragraph(width + 4, PLAIN, text);
            }
        });
    }
}
