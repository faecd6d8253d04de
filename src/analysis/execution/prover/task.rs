//! The questions about one shape that one solver answers. It stays on the thread that made it.

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Batch, Proof};
use crate::analysis::execution::Sample;
use crate::analysis::execution::encode::Encoding;
use crate::analysis::execution::shape::{Course, Kind, Question, Shape};
use crate::analysis::execution::slice::Slice;
use crate::analysis::execution::ticks::Precision;
use crate::analysis::sat;

/// How many earlier steps are tried as a reason why a later event cannot come first.
const MAX_STEPPING_STONES: usize = 16;

/// How often a question is asked again because its model has a cycle or an inversion.
const MAX_REFINEMENTS: usize = 200;

pub struct Task<'a> {
    pub shape: &'a Shape,
    pub precision: Precision,
    pub known: &'a Answers,
    pub items: Vec<&'a Item<'a>>,
}

pub struct Item<'a> {
    pub goal: usize,
    pub slice: &'a Slice,
    pub question: Question,
}

pub type Answers = FxHashMap<Question, Answer>;

/// What the solver has said. A course is only a hint, and is replayed for each slice that uses it.
#[derive(Clone)]
pub enum Answer {
    Impossible,
    First(Arc<Course>),
    /// The formula has nothing better to offer.
    Last(Arc<Course>),
}

pub enum Fate {
    Settled(Proof),
    /// The formula has a model, which could not be replayed.
    Open,
    TooHard,
    PutOff,
}

#[derive(Default)]
pub struct Report {
    pub fates: Vec<(usize, Fate)>,
    /// Those that are new.
    pub answers: Answers,
    pub clauses: usize,
    /// Whether the formula is too large, or the solver has given up on it.
    pub is_too_hard: bool,
    pub has_given_up: bool,
}

struct Worker<'a> {
    task: &'a Task<'a>,
    batch: Batch<'a>,
    /// Made when the first question comes whose answer is not known.
    encoding: Option<Encoding<'a>>,
    report: Report,
}

impl Task<'_> {
    pub fn run(&self, batch: Batch) -> Report {
        let mut worker = Worker { task: self, batch, encoding: None, report: Report::default() };
        let mut open = VecDeque::from_iter(self.items.iter().copied());
        while let Some(item) = open.pop_front() {
            let fate = match worker.batch.replays == 0 || batch.options.must_stop() {
                true => Fate::PutOff,
                false => worker.settle(item).unwrap_or(Fate::TooHard),
            };
            let fates = &mut worker.report.fates;
            if let Fate::Settled(proof @ Proof::Execution(sample)) = &fate {
                let goals = open.iter().map(|item| batch.goals[item.goal]);
                let mut reached = sample.reaches(batch.facts.graph, goals).into_iter();
                open.retain(|item| {
                    let is_reached = reached.next() == Some(true);
                    fates.extend(is_reached.then(|| (item.goal, Fate::Settled(proof.clone()))));
                    !is_reached
                });
            }
            fates.push((item.goal, fate));
        }
        Report { clauses: worker.encoding.map_or(0, |it| it.size()), ..worker.report }
    }
}

impl Answer {
    pub fn size(&self) -> usize {
        match self {
            Self::Impossible => 1,
            Self::First(course) | Self::Last(course) => course.places.len() + course.runs.len(),
        }
    }
}

/// Its methods give `None` if the formula is too hard.
impl<'a> Worker<'a> {
    fn settle(&mut self, item: &Item) -> Option<Fate> {
        let question = &item.question;
        let known = self.report.answers.get(question).or(self.task.known.get(question)).cloned();
        let mut answer = match known {
            Some(answer) => answer,
            None => {
                let answer = self.solve(question)?.map_or(Answer::Impossible, Answer::First);
                self.note(question, answer)
            }
        };
        let mut tried = None;
        loop {
            let (Answer::First(course) | Answer::Last(course)) = &answer else {
                return Some(Fate::Settled(Proof::Impossible));
            };
            let is_new =
                tried.replace(Arc::clone(course)).is_none_or(|it| !Arc::ptr_eq(&it, course));
            if let Some(sample) = is_new.then(|| self.replay(item, course)).flatten() {
                return Some(Fate::Settled(Proof::Execution(sample)));
            }
            let Answer::First(course) = answer else { return Some(Fate::Open) };
            let last = self.refine(question, course)?;
            answer = self.note(question, last);
        }
    }

    fn note(&mut self, question: &Question, answer: Answer) -> Answer {
        if let (Answer::Impossible, Some(encoding)) = (&answer, &mut self.encoding) {
            encoding.learn(question);
        }
        self.report.answers.insert(question.clone(), answer.clone());
        answer
    }

    fn replay(&mut self, item: &Item, course: &Course) -> Option<Arc<Sample>> {
        let Batch { facts, goals, replay, .. } = self.batch;
        self.batch.replays = self.batch.replays.saturating_sub(1);
        replay(item.goal, &|plan| item.slice.steer(facts.graph, goals[item.goal], course, plan))
    }

    fn encoding(&mut self) -> Option<&mut Encoding<'a>> {
        if self.encoding.is_none() && !self.report.is_too_hard {
            self.encoding = Encoding::new(self.task.shape, self.task.precision);
            self.report.is_too_hard = self.encoding.is_none();
            // The checker hashes all its clauses anew for each variable that comes after a search.
            for item in
                self.task.items.iter().filter(|it| !self.task.known.contains_key(&it.question))
            {
                self.encoding.as_mut()?.assumptions(&item.question);
            }
            self.batch.options.work.spend(self.encoding.as_ref().map_or(0, Encoding::size));
        }
        self.encoding.as_mut().filter(|_| !self.report.is_too_hard)
    }

    fn solve(&mut self, question: &Question) -> Option<Option<Arc<Course>>> {
        let options = self.batch.options;
        let encoding = self.encoding()?;
        match encoding.solve(question, options) {
            sat::Answer::Model(model) => Some(Some(Arc::new(encoding.decode(&model)))),
            sat::Answer::Impossible => Some(None),
            sat::Answer::GaveUp => {
                (self.report.is_too_hard, self.report.has_given_up) = (true, true);
                None
            }
        }
    }

    /// Gets what more there is to get from the formula, after a course that is no execution.
    fn refine(&mut self, question: &Question, mut course: Arc<Course>) -> Option<Answer> {
        for _ in 0..MAX_REFINEMENTS {
            let encoding = self.encoding()?;
            if !(encoding.forbid_cycles(&course) | encoding.forbid_inversions(&course)) {
                break;
            }
            let Some(next) = self.solve(question)? else { return Some(Answer::Impossible) };
            course = next;
        }
        // A coarse encoding weighs priorities only at the cut. So the cut is also put before the
        // earlier steps that the goal needs, in case one of them is already impossible.
        if self.task.precision == Precision::Coarse {
            for earlier in stepping_stones(self.task.shape, question) {
                if self.solve(&earlier)?.is_none() {
                    return Some(Answer::Impossible);
                }
            }
        }
        Some(Answer::Last(course))
    }
}

/// The same question about the nearest ranked steps that its events wait for.
fn stepping_stones(shape: &Shape, question: &Question) -> Vec<Question> {
    let (mut frontier, mut seen) = (VecDeque::from_iter(&question.done), FxHashSet::default());
    let nearest = std::iter::from_fn(|| {
        let node = *frontier.pop_front()?;
        let causes = shape.nodes[node].waits.iter();
        frontier
            .extend(causes.filter(|&&it| shape.nodes[it].kind != Kind::Instant && seen.insert(it)));
        Some(node)
    });
    let is_ranked = |&node: &_| shape.leg_of(node).is_some_and(|leg| leg.rank.is_some());
    let is_new = |node: &_| question.done[..] != [*node] && !question.pending.contains(node);
    let stones = nearest.filter(is_ranked).filter(is_new).take(MAX_STEPPING_STONES);
    let ask = |stone| Question { done: [stone].into_iter().collect(), ..question.clone() };
    stones.map(ask).collect_vec()
}
