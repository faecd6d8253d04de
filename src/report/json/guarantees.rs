//! The guarantees of one design as JSON. Times are in picoseconds, and jobs count from 1.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Diagnostic, FORMAT_VERSION, Figures, Remark, diagnostics, remarks};
use crate::analysis::guarantees::{self, Freshness, Guaranteed, Guarantees};
use crate::design::Design;
use crate::diagnostic;
use crate::report::outline;
use crate::source::Sources;

/// What `guarantees` prints. After an error it holds only the diagnostics.
#[derive(Serialize, JsonSchema)]
pub struct GuaranteesOutput<'a> {
    format_version: u32,
    root: Option<&'a str>,
    /// One for each combination of modes.
    designs: Vec<InModes<'a>>,
    /// Says so if combinations of modes were left out.
    left_out: Option<&'a str>,
    diagnostics: Vec<Diagnostic<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct InModes<'a> {
    /// Empty if the design has none.
    modes: &'a str,
    /// Absent with `--why`.
    #[serde(flatten)]
    overview: Option<Overview<'a>>,
    /// The answers to `--why`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    answers: Vec<Answer<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Overview<'a> {
    tasks: Vec<Task<'a>>,
    streams: Vec<Stream<'a>>,
    #[serde(flatten)]
    promises: Promises<'a>,
    /// What holds if unstated execution times are zero, where that differs and a check demands it.
    with_zero_times: Option<Promises<'a>>,
    /// The jobs whose frames start before this are listed. Null if there is no period.
    span_ps: Option<u64>,
    responses: Vec<Response<'a>>,
    figures: Figures<'a>,
    undecided: &'a [String],
    assumptions: Vec<&'a String>,
    not_analysed: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct Task<'a> {
    path: &'a str,
    thread: &'a str,
    /// Where it may run.
    cores: Vec<&'a str>,
    rate: &'a str,
    /// The first faults that can stop it: `messages`, `processors` or `jobs`; else `never` or
    /// `unknown`.
    lost_with: &'static str,
    /// One for each job.
    windows: Vec<Window>,
}

/// The job neither starts earlier nor ends later, on its own clock.
#[derive(Serialize, JsonSchema)]
struct Window {
    from_ps: u64,
    until_ps: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Stream<'a> {
    /// `port`, `parameter`, `request` or `reply`.
    kind: &'static str,
    producer: &'a str,
    consumers: Vec<&'a str>,
    source_port: &'a str,
    destination_port: &'a str,
    /// `sampled`, `immediate`, `in-order` or `delayed`.
    delivery: &'static str,
    blocking: bool,
    dispatches: bool,
    remote: bool,
    /// The hops of each connection that joins the two ports.
    routes: Vec<Vec<&'a str>>,
    lossy: bool,
}

#[derive(Serialize, JsonSchema)]
struct Promises<'a> {
    /// Every order that holds follows from these.
    orders: Vec<Order<'a>>,
    inputs: Vec<Input<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Order<'a> {
    first: &'a str,
    second: &'a str,
    /// That job of the first ends before that job of the second starts.
    jobs: Vec<[usize; 2]>,
}

#[derive(Serialize, JsonSchema)]
struct Input<'a> {
    producer: &'a str,
    consumer: &'a str,
    port: &'a str,
    /// `fresh`, `delayed` or `varies`.
    freshness: &'static str,
    /// In runs of the writer, back from that of the reader's frame.
    oldest: usize,
    newest: usize,
    /// False if those are only bounds.
    exact: bool,
}

/// From a release to the end of its run, with unstated times as zero.
#[derive(Serialize, JsonSchema)]
struct Response<'a> {
    thread: &'a str,
    /// No execution takes longer. Null if no bound is known.
    bound_ps: Option<u64>,
    /// A replayed execution takes this long.
    reached_ps: u64,
    exact: bool,
    /// Whether an execution was found that misses the deadline.
    late: bool,
}

#[derive(Serialize, JsonSchema)]
struct Answer<'a> {
    claim: &'a str,
    /// Null if that was not decided.
    holds: Option<bool>,
    reasons: Vec<Remark<'a>>,
    /// False if some of the reasons may not be needed.
    minimal: bool,
}

impl<'a> GuaranteesOutput<'a> {
    pub fn new(
        sources: &'a Sources,
        found: Option<&'a Guarantees>,
        said: &'a [diagnostic::Diagnostic],
    ) -> Self {
        let designs = found.map_or(&[][..], |found| &found.designs);
        let answer = |it: &'a guarantees::Answer| Answer {
            claim: &it.claim,
            holds: it.holds,
            reasons: remarks(sources, &it.reasons),
            minimal: it.is_minimal,
        };
        let in_modes = |it: &'a Guaranteed| InModes {
            modes: &it.modes,
            overview: it.answers.is_empty().then(|| Overview::new(it)),
            answers: it.answers.iter().map(answer).collect(),
        };
        Self {
            format_version: FORMAT_VERSION,
            root: designs.first().map(|it| &*it.design.root.path),
            designs: designs.iter().map(in_modes).collect(),
            left_out: found.and_then(|found| found.left_out.as_deref()),
            diagnostics: diagnostics(sources, said),
        }
    }
}

impl<'a> Overview<'a> {
    fn new(it: &'a Guaranteed) -> Self {
        let (design, survey) = (&it.design, &it.survey);
        let window = |it: &guarantees::Window| Window {
            from_ps: it.from.0,
            until_ps: it.until.map(|time| time.0),
        };
        let tasks = design.tasks.iter_enumerated().map(|(id, task)| Task {
            path: &task.element.path,
            thread: &design.threads[design.thread_of(id)].element.path,
            cores: outline::cores(design, design.executor_of(id)),
            rate: &survey.rates[task.body],
            lost_with: it.losses.get(id).map_or("unknown", |it| it.map_or("never", outline::level)),
            windows: survey.windows.get(id).into_iter().flatten().map(window).collect(),
        });
        let streams = design.streams.iter().map(|it| Stream {
            kind: outline::kind(it),
            producer: outline::task(design, it.producer),
            consumers: it.consumers.iter().map(|&task| outline::task(design, task)).collect(),
            source_port: &it.source.name,
            destination_port: &it.destination.name,
            delivery: outline::delivery(it),
            blocking: it.is_blocking(),
            dispatches: it.triggers,
            remote: it.remote,
            routes: outline::routes(design, it),
            lossy: it.lossy,
        });
        let responses = survey.responses.iter().map(|it| Response {
            thread: &design.threads[it.thread].element.path,
            bound_ps: it.bound.map(|time| time.0),
            reached_ps: it.reached.0,
            exact: it.bound == Some(it.reached),
            late: it.is_late,
        });
        Self {
            tasks: tasks.collect(),
            streams: streams.collect(),
            promises: Promises::new(design, &survey.promises),
            with_zero_times: survey.with_zero_times.as_ref().map(|it| Promises::new(design, it)),
            span_ps: survey.span.map(|time| time.0),
            responses: responses.collect(),
            figures: Figures::new(&it.figures),
            undecided: &survey.undecided,
            assumptions: design.assumptions.iter().chain(&survey.assumptions).collect(),
            not_analysed: &design.not_analysed,
        }
    }
}

impl<'a> Promises<'a> {
    fn new(design: &'a Design, promises: &guarantees::Promises) -> Self {
        let orders = promises.orders.iter().map(|it| Order {
            first: outline::task(design, it.first),
            second: outline::task(design, it.second),
            jobs: it.jobs.iter().map(|&(first, second)| [first + 1, second + 1]).collect(),
        });
        let inputs = promises.inputs.iter().map(|it| {
            let stream = &design.streams[it.stream];
            Input {
                producer: outline::task(design, stream.producer),
                consumer: outline::task(design, stream.consumers[0]),
                port: &stream.destination.name,
                freshness: match it.freshness() {
                    Freshness::Fresh => "fresh",
                    Freshness::Delayed => "delayed",
                    Freshness::Varies => "varies",
                },
                oldest: it.oldest,
                newest: it.newest,
                exact: it.is_exact,
            }
        });
        Self { orders: orders.collect(), inputs: inputs.collect() }
    }
}
