//! What one design guarantees, and what a guarantee rests on.

mod question;

use index_vec::IndexVec;
pub use question::{Answer, Question};
use rayon::prelude::*;

use super::behaviour::{self, BadBase};
pub use super::behaviour::{Freshness, Input, Order, Promises, Survey, Window};
pub use super::faults::Level;
use super::modes::{Combination, Combinations};
use super::quantities::{self, Figures};
use super::wording::Wording;
use super::{Options, Pair, faults};
use crate::design::{Design, Lowering, TaskId};
use crate::diagnostic::Diagnostic;
use crate::instance::Instance;
use crate::prose::enumerate;

/// Each combination of modes keeps its design, so only this many are looked at.
const MAX_COMBINATIONS: usize = 256;

#[derive(Debug, Default)]
pub struct Guarantees {
    /// One for each combination of modes.
    pub designs: Vec<Guaranteed>,
    /// Says so if combinations were left out.
    pub left_out: Option<String>,
}

/// The guarantees of one combination of modes.
#[derive(Debug)]
pub struct Guaranteed {
    /// Empty if the design has none.
    pub modes: String,
    pub design: Design,
    /// Empty if a question was asked.
    pub survey: Survey,
    /// The first level of faults that can stop each task. Empty if that is not known.
    pub losses: IndexVec<TaskId, Option<Level>>,
    pub answers: Vec<Answer>,
    /// The design stands as the variant.
    pub figures: Figures,
}

/// What is wanted of a design.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// Only the combinations whose description holds each of these, such as `app in cruise`.
    pub modes: &'a [String],
    pub why: Option<&'a Question>,
}

impl Guarantees {
    pub fn is_complete(&self) -> bool {
        let is_decided = |it: &Guaranteed| {
            it.survey.undecided.is_empty() && it.answers.iter().all(|answer| answer.holds.is_some())
        };
        self.left_out.is_none() && self.designs.iter().all(is_decided)
    }
}

/// The guarantees are absent exactly if a diagnostic is an error.
pub fn of_instance(
    instance: &Instance,
    request: Request,
    options: &Options,
) -> (Option<Guarantees>, Vec<Diagnostic>) {
    let lowering = Lowering::new(instance);
    let combinations = Combinations::new(&lowering.modal, &lowering.modal);
    let mut chosen = combinations.list();
    chosen.retain(|combination| is_chosen(&combinations.describe(combination), request.modes));
    if chosen.is_empty() {
        let known = combinations.list().into_iter().map(|it| combinations.describe(&it));
        let known = enumerate(known.filter(|it| !it.is_empty()).map(|it| format!("`{it}`")), 5);
        let error = Diagnostic::error(super::codes::UNKNOWN_SUBJECT, None, "no such mode");
        let help = match known.is_empty() {
            true => "No mode changes this design.".to_owned(),
            false => format!("The combinations are {known}."),
        };
        return (None, vec![error.with_help(help)]);
    }
    let is_partial = chosen.len() > MAX_COMBINATIONS || combinations.are_too_many();
    chosen.truncate(MAX_COMBINATIONS);
    let left_out = is_partial.then(|| {
        format!("Only {} combinations of modes were looked at. `--mode` chooses.", chosen.len())
    });
    let look = |combination: &Combination| {
        let (design, mut said) = lowering.design(&combinations.choices(combination)[0]);
        if said.iter().any(Diagnostic::is_error) {
            return (None, said);
        }
        let found = of_design(design, request.why, options).map_err(|error| said.push(*error));
        (found.ok().map(|it| Guaranteed { modes: combinations.describe(combination), ..it }), said)
    };
    let (designs, said): (Vec<_>, Vec<_>) = chosen.par_iter().map(look).unzip();
    let (designs, mut said) = (designs.into_iter().flatten().collect::<Vec<_>>(), said.concat());
    // A task need not be active in every mode.
    if !designs.is_empty() {
        said.retain(|it| it.code != super::codes::UNKNOWN_SUBJECT);
    }
    said.sort();
    said.dedup();
    let is_sound = !said.iter().any(Diagnostic::is_error);
    (is_sound.then_some(Guarantees { designs, left_out }), said)
}

fn is_chosen(description: &str, wanted: &[String]) -> bool {
    wanted.iter().all(|wanted| {
        description.split(", ").any(|state| {
            let mode = state.rsplit(' ').next().unwrap_or(state);
            state.eq_ignore_ascii_case(wanted) || mode.eq_ignore_ascii_case(wanted)
        })
    })
}

pub fn of_design(
    design: Design,
    why: Option<&Question>,
    options: &Options,
) -> Result<Guaranteed, Box<Diagnostic>> {
    let modes = String::new();
    if let Some(question) = why {
        let (answers, survey) = (question.answer(&design, options)?, Survey::default());
        return Ok(Guaranteed {
            modes,
            design,
            survey,
            losses: IndexVec::new(),
            answers,
            figures: Figures::default(),
        });
    }
    let (survey, losses) =
        rayon::join(|| behaviour::survey(&design, options), || faults::exposure(&design));
    let mut survey = survey.map_err(|reason| refusal(&design, &reason))?;
    let losses = losses.unwrap_or_else(|reason| {
        survey.undecided.push(format!("The loss of tasks, since {reason}."));
        IndexVec::new()
    });
    let figures = quantities::of_design(&design, options);
    Ok(Guaranteed { modes, design, survey, losses, answers: Vec::new(), figures })
}

/// A design that could not serve as a base guarantees nothing.
fn refusal(design: &Design, reason: &BadBase) -> Box<Diagnostic> {
    let pair = Pair::alone(design);
    let mut error = Wording::new(&pair).bad_base(reason);
    error.message = error.message.replacen("the base", "the design", 1);
    error.into()
}
